package audit_test

import (
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/audit"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/chain/devnet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/market/conformance"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

var usd = decimal.RequireFromString

// marketDriver drives a market as the executor does, but books only what the test specifies.
type marketDriver struct {
	t      *testing.T
	cfg    config.Market
	deps   chain.Deps
	market market.Market
}

type attempt struct {
	market.Attempt
	claim ledger.FencingToken
}

// submit takes a prompt as far as the submission.
func (w *marketDriver) submit(id string) attempt {
	var at attempt
	testenv.WaitUntil(w.t, "the prompt is listed", func() bool {
		listing, err := w.market.Scan(w.t.Context())
		require.NoError(w.t, err)
		prompt := conformance.FindPrompt(listing, id)
		if prompt != nil {
			at.claim, at.Attempt = ledgertest.Start(w.t, w.deps.Ledger, *prompt, decimal.Zero)
		}
		return prompt != nil
	})
	require.NoError(w.t, w.market.Reserve(w.t.Context(), at.Attempt))
	w.waitForProgress(at, func(p market.Progress) bool { return p.Stage == market.Held })
	require.NoError(w.t, w.market.Submit(w.t.Context(), at.Attempt, "42"))
	w.waitForProgress(at, func(p market.Progress) bool { return p.Stage == market.Submitted })
	return at
}

func (w *marketDriver) waitForProgress(at attempt, reached func(market.Progress) bool) (progress market.Progress) {
	testenv.WaitUntil(w.t, "the attempt moves on", func() bool {
		var err error
		progress, err = w.market.Follow(w.t.Context(), at.Attempt)
		require.NoError(w.t, err)
		return reached(progress)
	})
	return progress
}

// endAttempt books the attempt's final transfers, after applying the mutations.
func (w *marketDriver) endAttempt(at attempt, mutations ...mutation) {
	progress := w.waitForProgress(at, func(p market.Progress) bool { return p.Final })
	for _, mutation := range mutations {
		progress.Transfers = mutation(progress.Transfers)
	}
	_, err := w.deps.Ledger.AdvanceAttempt(w.t.Context(), at.claim, ledger.Step{State: ledger.Ended, Result: progress.Result, Transfers: progress.Transfers})
	require.NoError(w.t, err)
}

// mutation injects a bookkeeping error.
type mutation func([]market.Transfer) []market.Transfer

// mutateFirst replaces the first transfer of a kind with the result of edit.
func mutateFirst(kind market.TransferKind, edit func(market.Transfer) []market.Transfer) mutation {
	return func(transfers []market.Transfer) []market.Transfer {
		i := slices.IndexFunc(transfers, func(m market.Transfer) bool { return m.Kind == kind })
		return slices.Replace(transfers, i, i+1, edit(transfers[i])...)
	}
}

func omit(market.Transfer) []market.Transfer { return nil }

// runAudit runs with no key, as the command does.
func (w *marketDriver) runAudit() *audit.Report {
	report, err := audit.Run(w.t.Context(), []config.Market{w.cfg}, chain.Deps{Ledger: w.deps.Ledger})
	require.NoError(w.t, err)
	require.Equal(w.t, len(report.Faults) == 0, report.OK)
	return report
}

// requireExactAudit runs the audit, and requires no fault and no unexplained amount.
func (w *marketDriver) requireExactAudit() *audit.Report {
	w.t.Helper()
	report := w.runAudit()
	require.Empty(w.t, report.Faults)
	require.Equal(w.t, []string{"0", "0"}, []string{report.Chains[0].Token.Unexplained.String(), report.Chains[0].Gas.Unexplained.String()})
	return report
}

func kinds(findings []audit.Finding) (kinds []audit.Kind) {
	for _, f := range findings {
		kinds = append(kinds, f.Kind)
	}
	return kinds
}

// fixture is a trader on a PromptMarket, which the audit reads through a proxy.
type fixture struct {
	marketDriver
	chain  *devnet.Chain
	proxy  *chaintest.Proxy
	poster *promptmarket.Operator
	// direct is the market without the proxy.
	direct config.Market
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	node, err := devnet.Start(devnet.Options{Keys: 2, BlockTime: 10 * time.Millisecond, IdleTime: time.Hour})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, node.Close()) })
	owner := chain.Deps{Key: node.Keys[0]}
	cfg := config.Market{Name: "team", Chain: node.Config()}
	cfg.PollInterval = 10 * time.Millisecond
	cfg, err = promptmarket.Deploy(t.Context(), cfg, owner, promptmarket.DeployOptions{FeeUSD: usd("0.02")})
	require.NoError(t, err)
	cfg.Judges = []common.Address{owner.Wallet()}

	w := &fixture{chain: node, proxy: chaintest.NewProxy(t, node.URL), poster: promptmarket.NewOperator(cfg, owner), direct: cfg}
	w.marketDriver = marketDriver{t: t, cfg: cfg, deps: chain.Deps{Ledger: ledgertest.New(t), Key: node.Keys[1]}}
	w.cfg.RPCURLs = []string{w.proxy.URL}
	w.market, err = promptmarket.New(cfg, w.deps)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, errors.Join(w.market.Close(), w.poster.Close())) })
	require.NoError(t, w.poster.Mint(t.Context(), usd("100"), owner.Wallet(), w.deps.Wallet()))
	require.NoError(t, audit.RecordOpeningPosition(t.Context(), cfg, w.deps))
	return w
}

// createJudgedAttempt creates an attempt that has a verdict and no entries.
func (w *fixture) createJudgedAttempt(pass bool) attempt {
	id, err := w.poster.Post(w.t.Context(), promptmarket.Posting{
		Document:  promptmarket.Document{Category: "DATA", Text: "Six times seven?"},
		RewardUSD: usd("2.500001"), BondUSD: usd("0.1"), OpenFor: 24 * time.Hour, TimeAllowed: time.Hour,
	})
	require.NoError(w.t, err)
	at := w.submit(strconv.FormatUint(id, 10))
	testenv.WaitUntil(w.t, "the answer is judged", func() bool {
		waiting, err := w.poster.ListSubmissions(w.t.Context())
		require.NoError(w.t, err)
		i := slices.IndexFunc(waiting, func(s promptmarket.PromptStatus) bool { return s.ID == id })
		return i >= 0 && w.poster.SubmitVerdict(w.t.Context(), waiting[i], pass) == nil
	})
	return at
}

func (w *fixture) sender(deps chain.Deps) (*chain.Client, *chain.Sender) {
	client := chain.NewClient(w.direct.Chain, deps)
	w.t.Cleanup(client.Close)
	return client, chain.NewSender(client)
}

func (w *fixture) send(deps chain.Deps, call chain.Call) *chain.Receipt {
	_, sender := w.sender(deps)
	receipt, err := sender.SendAndWait(w.t.Context(), call)
	require.NoError(w.t, err)
	return receipt
}
