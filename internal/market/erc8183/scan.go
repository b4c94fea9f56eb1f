package erc8183

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/market"
)

// The reasons for which a job is refused.
const (
	ReasonEvaluator   = "judge"
	ReasonHook        = "hook"
	ReasonUnsupported = "unsupported"
	ReasonOversized   = "oversized"
	ReasonMalformed   = "malformed"
)

var quoteGas = chain.GasUse{ExpectedGas: 75_000, MaxGas: 120_000, ExpectedBytes: 132, MaxBytes: 132}

// assignedJob is a job that names the wallet, cached as of its newest event.
type assignedJob struct {
	job
	id *big.Int
	// unreadable means that the job is not in the layout that is supported, and so is empty.
	unreadable bool
	identity   common.Hash
	block      uint64
	seenAt     time.Time

	eventCount  int
	newestBlock common.Hash
}

// Scan implements market.Market.
func (m *Market) Scan(ctx context.Context) (market.Listing, error) {
	head, err := m.Client.Head(ctx)
	if err != nil {
		return market.Listing{}, err
	}
	feeRates, err := m.readFees(ctx, head)
	if err != nil {
		return market.Listing{}, err
	}
	scanState, err := m.BeginScan(ctx)
	if err != nil || scanState.Listing.Blocked != "" {
		return scanState.Listing, err
	}
	listing, head := scanState.Listing, scanState.Snapshot.Head
	if feeRates.providerBasisPoints() == 0 {
		listing.Blocked = "the escrow's fees take the whole of each budget; work starts again when its admin lowers them"
		return listing, nil
	}
	offers, err := m.readAssignedJobs(ctx, scanState.Snapshot)
	if err != nil {
		return market.Listing{}, err
	}
	for _, o := range offers {
		if o.unreadable || o.Status <= funded && head.ToChainTime(m.Deps.Time()) < o.due() {
			listing.Prompts = append(listing.Prompts, m.buildPrompt(scanState, feeRates, o))
		}
	}
	if m.Deps.Key == nil {
		listing.Warnings = append(listing.Warnings, "no wallet is open, so every provider's jobs are listed; the service takes only those that name its wallet")
		return listing, nil
	}
	walletStatus, err := m.ReadWalletStatus(ctx, head)
	if err != nil {
		return market.Listing{}, err
	}
	need := chain.Funds{Gas: chain.WeiToEther(scanState.Cost(quoteGas, chain.EstimateSubmitGas(scanState.MaxAnswerBytes)).MaxWei)}
	blocked, warnings := walletStatus.CheckFunds(need)
	listing.Shortfalls = walletStatus.ListShortfalls(need)
	listing.Blocked, listing.Warnings = blocked, append(listing.Warnings, warnings...)
	listing.FundsUSD, listing.GasFunds, listing.OnlyGas = &walletStatus.Token, &walletStatus.Gas, true
	return listing, nil
}

// readAssignedJobs returns the live jobs that name the wallet, oldest first. It calls the contract only for those with new events.
func (m *Market) readAssignedJobs(ctx context.Context, snapshot *chain.Snapshot) ([]*assignedJob, error) {
	var offers []*assignedJob
	for id, logs := range snapshot.Subjects() {
		known, _ := m.assignedJobs.Load(id)
		o, _ := known.(*assignedJob)
		if o == nil || o.eventCount != len(logs) || o.newestBlock != logs[len(logs)-1].BlockHash {
			var err error
			if o, err = m.readAssignedJob(ctx, snapshot.Head, id.Big(), logs); err != nil {
				return nil, err
			}
			m.assignedJobs.Store(id, o)
		}
		if o.id != nil {
			offers = append(offers, o)
		}
	}
	for id := range m.assignedJobs.Range {
		if snapshot.Logs(id.(common.Hash)) == nil {
			m.assignedJobs.Delete(id)
		}
	}
	slices.SortFunc(offers, func(a, b *assignedJob) int { return a.id.Cmp(b.id) })
	return offers, nil
}

// readAssignedJob leaves id nil for a job that has ended or names another provider.
func (m *Market) readAssignedJob(ctx context.Context, head chain.Head, id *big.Int, logs []types.Log) (o *assignedJob, err error) {
	h := readHistory(logs)
	o = &assignedJob{eventCount: len(logs), newestBlock: logs[len(logs)-1].BlockHash}
	if h.provider == (common.Address{}) || h.computeExpiry(m.Deps.Wallet()) <= head.Time {
		return o, nil
	}
	o.id, o.block, o.seenAt = id, h.assigned.BlockNumber, head.SeenAt
	if h.assigned.BlockTimestamp != 0 { // Not every node gives it.
		o.seenAt = head.ToLocalTime(h.assigned.BlockTimestamp)
	}
	j, err := m.readJob(ctx, head, id)
	switch {
	case errors.Is(err, errLayout) || chain.IsRevert(err) || err == nil && h.contradicts(j):
		o.unreadable = true
	case err != nil:
		return nil, err
	case j.Provider != h.provider: // Some deployments let the client change the provider.
		o.id = nil
	default:
		o.job, o.identity = j, j.fingerprint()
	}
	return o, nil
}

func (m *Market) buildPrompt(scanState chain.ScanState, feeRates fees, o *assignedJob) market.Prompt {
	head := scanState.Snapshot.Head
	prompt := market.Prompt{Market: m.Name(), ID: o.id.String(), Scope: m.Scope(head), PostedAt: o.seenAt, Refusal: m.findRefusal(o)}
	if o.unreadable {
		return prompt
	}
	prompt.Requester, prompt.Deadline, prompt.InputBytes = o.Client.Hex(), head.ToLocalTime(o.due()), len(o.Description)
	if len(o.Description) <= MaxBytes {
		prompt.Text, prompt.NeedsTriage = o.Description, true
	}
	jobTerms := terms{Contract: m.Config.Address, ID: o.id, Fingerprint: o.identity, Block: o.block, Fees: feeRates}
	submitGas := chain.EstimateSubmitGas(scanState.MaxAnswerBytes)
	cost := scanState.Cost(quoteGas, submitGas)
	if o.Status == funded {
		jobTerms.Budget, prompt.RewardUSD, cost = o.Budget, chain.UnitsToUSD(feeRates.net(o.Budget)), scanState.Cost(submitGas)
	} else {
		prompt.Margin = &m.Config.Margin
	}
	prompt.ProtocolUSD, prompt.ProtocolCapUSD, prompt.MaxAnswerBytes = cost.ExpectedUSD, cost.MaxUSD, scanState.MaxAnswerBytes
	prompt.Terms, _ = json.Marshal(jobTerms) // It holds nothing that JSON refuses.
	return prompt
}

func (m *Market) findRefusal(o *assignedJob) *market.Refusal {
	refuse := func(reason, format string, args ...any) *market.Refusal {
		return &market.Refusal{Reason: reason, Detail: fmt.Sprintf(format, args...)}
	}
	switch {
	case o.unreadable:
		return refuse(ReasonUnsupported, "%v", errLayout)
	case !slices.Contains(m.Config.Judges, o.Evaluator):
		return refuse(ReasonEvaluator, "its evaluator, %s, decides whether the work is paid; add that to judges only if you trust it", o.Evaluator)
	case o.Hook != (common.Address{}) && !slices.Contains(m.Config.Hooks, o.Hook):
		return refuse(ReasonHook, "its hook, %s, would run inside the agent's calls; add that to hooks only if you trust it", o.Hook)
	case len(o.Description) > MaxBytes:
		return refuse(ReasonOversized, "its description is %d bytes, over the limit of %d KB", len(o.Description), MaxBytes>>10)
	case !utf8.ValidString(o.Description) || strings.TrimSpace(o.Description) == "":
		return refuse(ReasonMalformed, "its description is empty, or not text")
	}
	return nil
}
