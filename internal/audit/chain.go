package audit

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
)

// nodeLag is how far the audit's node may be behind the one that the service booked an entry from.
const nodeLag = time.Minute

// chainGroup is one chain and the markets on it.
type chainGroup struct {
	client  *chain.Client
	deps    chain.Deps
	genesis string
	markets []config.Market
}

func (s *chainGroup) listMarketNames() (names []string) {
	for _, m := range s.markets {
		names = append(names, m.Name)
	}
	return names
}

// chainAudit is one pass over a chain, at a single head.
type chainAudit struct {
	*chainGroup
	Report
	statement          ChainStatement
	head               chain.Head
	openings, closings []position

	// open reports, by attempt key, whether an attempt can still book transfers.
	open map[string]bool
	// prompts reports the same by the log topic that identifies the prompt in a market's events.
	prompts map[common.Hash]bool
	// hasOpenTaskmarketAttempt means that a Taskmarket attempt is open. Its payments carry no prompt ID.
	hasOpenTaskmarketAttempt bool
	// marketAddresses is the set of addresses known to belong to a market.
	marketAddresses map[common.Address]bool
	// entries are by asset and transaction.
	entries map[string]map[common.Hash][]ledger.Entry
}

func (s *chainGroup) runAudit(ctx context.Context) (*Report, error) {
	c := &chainAudit{
		chainGroup: s, open: map[string]bool{}, prompts: map[common.Hash]bool{}, marketAddresses: map[common.Address]bool{},
		entries: map[string]map[common.Hash][]ledger.Entry{chain.TokenAsset: {}, chain.GasAsset: {}},
	}
	// The service may be running, so the order matters: every transfer up to the head either belongs to an attempt that is then
	// read as open, or is among the entries that are read after that.
	for _, read := range []func(context.Context) error{c.readPositions, c.readAttempts, c.readEntries} {
		if err := read(ctx); err != nil {
			return nil, err
		}
	}
	if len(c.openings) == 0 && c.statement.Entries == 0 {
		c.addNote("nothing has been attempted on the chain of %s yet", c.markets[0].Name)
		return &c.Report, nil
	}
	transfers, err := c.checkToken(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.checkGas(ctx, transfers); err != nil {
		return nil, err
	}
	c.statement.Token.computeUnexplained()
	c.statement.Gas.computeUnexplained()
	c.Chains = []ChainStatement{c.statement}
	return &c.Report, nil
}

// readPositions reads the closing balances first of all, while a pruned node still has the head's state.
func (c *chainAudit) readPositions(ctx context.Context) (err error) {
	if _, err := kv.Get(ctx, c.deps.Ledger.DB, openingsKey(c.genesis), &c.openings); err != nil {
		return err
	}
	if c.head, err = c.client.Head(ctx); err != nil {
		return err
	}
	c.statement = ChainStatement{
		ChainID: c.markets[0].ChainID, Genesis: c.genesis, Markets: c.listMarketNames(), Block: c.head.Number,
		Token: AssetStatement{Asset: chain.TokenAsset}, Gas: AssetStatement{Asset: chain.GasAsset},
	}
	for _, opening := range c.openings {
		if opening.Block > c.head.Number {
			return fmt.Errorf("the node is at block %d, before the opening block %d; use one that is up to date", c.head.Number, opening.Block)
		}
		closing, err := fetchPosition(ctx, c.client, c.head, c.head.Number, opening.Wallet, opening.Token)
		if err != nil {
			return err
		}
		c.closings = append(c.closings, closing)
	}
	return nil
}

func (c *chainAudit) readAttempts(ctx context.Context) error {
	kinds := map[string]config.MarketKind{}
	for _, m := range c.markets {
		kinds[m.Name] = m.Kind
		for _, address := range append([]common.Address{m.Address}, m.Payees...) {
			c.marketAddresses[address] = true
		}
	}
	delete(c.marketAddresses, common.Address{}) // a mint is a deposit
	return c.deps.Ledger.ForEachAttempt(ctx, func(a ledger.Attempt) error {
		open := a.State != ledger.Ended
		c.open[c.deps.Ledger.AttemptKey(a.ID)] = open
		if id, ok := new(big.Int).SetString(a.PromptID, 0); ok && kinds[a.Market] != "" {
			c.prompts[common.BigToHash(id)] = open || c.prompts[common.BigToHash(id)]
		}
		c.hasOpenTaskmarketAttempt = c.hasOpenTaskmarketAttempt || (open && kinds[a.Market] == config.Taskmarket)
		return nil
	})
}

func (c *chainAudit) readEntries(ctx context.Context) error {
	return c.deps.Ledger.ForEachEntry(ctx, func(e ledger.Entry) error {
		beforeOpening := !slices.ContainsFunc(c.openings, func(p position) bool { return e.Block > p.Block })
		afterHead := e.Block > c.head.Number && e.BookedAt.After(c.head.SeenAt.Add(-nodeLag))
		if e.Chain != c.genesis || afterHead || (e.Kind == ledger.Capital && beforeOpening) {
			return nil
		}
		c.statement.Entries++
		byHash, known := c.entries[e.Asset]
		if !known {
			c.addFault(NoTransfer, e.TxHash, "%s is in an asset that the wallet does not trade", describeEntry(e))
			return nil
		}
		hash := common.HexToHash(e.TxHash)
		byHash[hash] = append(byHash[hash], e)
		if statement := c.getStatement(e.Asset); e.Kind == ledger.Capital {
			statement.Capital = statement.Capital.Add(e.Amount)
		} else {
			statement.Booked = statement.Booked.Add(e.Amount)
			if common.IsHexAddress(e.Counterparty) {
				c.marketAddresses[common.HexToAddress(e.Counterparty)] = true
			}
		}
		return nil
	})
}

func (c *chainAudit) getStatement(asset string) *AssetStatement {
	if asset == chain.GasAsset {
		return &c.statement.Gas
	}
	return &c.statement.Token
}

// balanceChange is one transaction's net change to the wallets' balance of one asset.
type balanceChange struct {
	asset  string
	hash   common.Hash
	block  uint64
	amount decimal.Decimal
	// description is for messages, such as "from 0x12…".
	description string
}

// classification says whether a change is market activity, and if so whether its attempt can still book it.
type classification struct{ isMarketActivity, open bool }

// match compares a balance change with its entries, and removes those from c.entries. It calls classify only on a mismatch,
// since that can need an RPC call.
func (c *chainAudit) match(m balanceChange, classify func() (classification, error)) error {
	entries := c.entries[m.asset][m.hash]
	delete(c.entries[m.asset], m.hash)
	unbooked := m.amount
	for _, e := range entries {
		unbooked = unbooked.Sub(e.Amount)
	}
	if unbooked.IsZero() {
		return nil
	}
	d, err := classify()
	if err != nil {
		return err
	}
	statement, hash := c.getStatement(m.asset), m.hash.Hex()
	detail := fmt.Sprintf("%s %s %s in block %d", unbooked, m.asset, m.description, m.block)
	isUnderbooked := unbooked.Sign() == m.amount.Sign()
	switch duplicates := findDuplicates(entries); {
	case duplicates != nil:
		c.addFault(CountedTwice, hash, "%s repeats %s; the chain moved %s", describeEntry(duplicates[1]), describeEntry(duplicates[0]), m.amount)
	case len(entries) == 0 && !d.isMarketActivity:
		c.addCapital(statement, unbooked, hash, detail)
	case isUnderbooked && m.block > c.head.Safe.Number:
		c.addPending(statement, unbooked, newFinding(NotSafe, hash, "%s is not safe yet", detail))
	case isUnderbooked && d.open:
		c.addPending(statement, unbooked, newFinding(OpenAttempt, hash, "%s belongs to an attempt that is still open", detail))
	case len(entries) == 0 || (isUnderbooked && lacksReward(m, entries)):
		c.addFault(missingEntryKind(m), hash, "%s has no entry", detail)
	default:
		c.addFault(WrongAmount, hash, "the chain moved %s %s, but the ledger has %s, starting with %s", m.amount, m.asset, m.amount.Sub(unbooked), describeEntry(entries[0]))
	}
	return nil
}

func (c *chainAudit) addPending(statement *AssetStatement, amount decimal.Decimal, f Finding) {
	statement.Pending, c.Pending = statement.Pending.Add(amount), append(c.Pending, f)
}

func (c *chainAudit) addCapital(statement *AssetStatement, amount decimal.Decimal, hash, detail string) {
	kind := Deposit
	if amount.IsNegative() {
		kind = Withdrawal
	}
	statement.Capital, c.Capital = statement.Capital.Add(amount), append(c.Capital, Finding{kind, detail, hash})
}

// reportUnmatched reports the entries of an asset that match no balance change.
func (c *chainAudit) reportUnmatched(asset string) {
	var unmatched []ledger.Entry
	for _, entries := range c.entries[asset] {
		unmatched = append(unmatched, entries...)
	}
	slices.SortFunc(unmatched, func(a, b ledger.Entry) int { return int(a.ID - b.ID) })
	for _, e := range unmatched {
		c.addFault(NoTransfer, e.TxHash, "%s has no such transfer on chain up to block %d", describeEntry(e), c.head.Number)
	}
}

func missingEntryKind(m balanceChange) Kind {
	switch {
	case m.asset == chain.GasAsset:
		return GasMissed
	case m.amount.IsPositive():
		return RewardMissed
	}
	return PaymentMissed
}

// lacksReward reports whether an incoming transfer has entries but no reward entry, such as a returned bond only.
func lacksReward(m balanceChange, entries []ledger.Entry) bool {
	return m.amount.IsPositive() && !slices.ContainsFunc(entries, func(e ledger.Entry) bool { return e.Kind == market.Reward })
}

// findDuplicates returns the first two identical entries, or nil.
func findDuplicates(entries []ledger.Entry) []ledger.Entry {
	seen := map[string]ledger.Entry{}
	for _, e := range entries {
		if first, again := seen[formatTransfer(e)]; again {
			return []ledger.Entry{first, e}
		}
		seen[formatTransfer(e)] = e
	}
	return nil
}

func formatTransfer(e ledger.Entry) string {
	return fmt.Sprintf("%s of %s %s", e.Kind, e.Amount, e.Asset)
}

func describeEntry(e ledger.Entry) string {
	if e.AccountID == "" {
		return fmt.Sprintf("entry %d (%s)", e.ID, formatTransfer(e))
	}
	return fmt.Sprintf("entry %d (%s for %s)", e.ID, formatTransfer(e), e.AccountID)
}
