// Package audit checks the ledger against the chain, to the last unit, and against itself.
// It only reads, needs no key, and may run beside the service.
package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/timeutil"
	"github.com/autoagent/autoagent/market"
)

// maxTries is the number of attempts at a chain's audit, which must restart after a reorganisation.
const maxTries = 4

// PracticeChainKey is the ledger key under which the service stores its embedded chain, as a PracticeChain.
const PracticeChainKey = "practice/joined"

// PracticeChain locates the service's embedded chain. It is valid only while the service runs.
type PracticeChain struct {
	Market config.Market
}

// Run audits the ledger and the chain of each market. An unreadable chain is a fault in the report; an unreadable ledger is an error.
func Run(ctx context.Context, markets []config.Market, deps chain.Deps) (*Report, error) {
	l := deps.Ledger
	report := &Report{Faults: []Finding{}, Pending: []Finding{}, Capital: []Finding{}, Notes: []string{}, Chains: []ChainStatement{}}
	running, err := l.Fleet.IsServiceRunning(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkLedger(ctx, l, running, report); err != nil {
		return nil, err
	}
	if markets, err = resolvePracticeMarket(ctx, l, markets, running); err != nil {
		return nil, err
	}
	chains := connectChains(ctx, markets, deps, report)
	for _, c := range chains {
		defer c.client.Close()
		var part *Report
		err := retry(ctx, func() (err error) { part, err = c.runAudit(ctx); return err })
		if err != nil {
			report.addFault(Unreachable, "", "the chain of %s was not checked: %v", strings.Join(c.listMarketNames(), ", "), err)
			continue
		}
		report.add(part)
	}
	if err := checkOtherChains(ctx, l, chains, report); err != nil {
		return nil, err
	}
	report.OK = len(report.Faults) == 0
	return report, nil
}

func retry(ctx context.Context, do func() error) (err error) {
	for try := range maxTries {
		if err := timeutil.Sleep(ctx, time.Duration(try)*100*time.Millisecond); err != nil {
			return err
		}
		if err = do(); err == nil || errors.Is(err, market.ErrMisconfigured) {
			break
		}
	}
	return err
}

// checkLedger reports incorrect totals, and leaked holds and slots.
func checkLedger(ctx context.Context, l *ledger.Ledger, running bool, report *Report) (err error) {
	if report.Ledger, err = l.Inspect(ctx); err != nil {
		return fmt.Errorf("inspect the ledger: %w", err)
	}
	for _, fault := range report.Ledger.Faults {
		kind := WrongTotal
		if strings.HasSuffix(fault, "stuck") {
			kind = StuckHold
		}
		report.addFault(kind, "", "%s", fault)
	}
	if !running {
		if open := report.Ledger; open.OpenAttempts+open.OpenHolds > 0 {
			report.Pending = append(report.Pending, newFinding(AwaitingRestart, "",
				"the service is stopped; its next start recovers what is open (attempts: %d, holds: %d)", open.OpenAttempts, open.OpenHolds))
		}
		return nil
	}
	attempts, err := l.ListAttemptsWithoutJob(ctx)
	if err != nil {
		return err
	}
	for _, id := range attempts {
		report.addFault(StuckSlot, "", "attempt %d has not ended, and has no job; restart the service", id)
	}
	accountIDs, err := l.ListAbandonedAccounts(ctx)
	for _, id := range accountIDs {
		report.addFault(StuckHold, "", "%s holds part of the budget, and its process is gone; restart the service", id)
	}
	return err
}

// resolvePracticeMarket replaces the practice market with the running service's embedded chain, or removes it if the service is stopped.
func resolvePracticeMarket(ctx context.Context, l *ledger.Ledger, markets []config.Market, running bool) ([]config.Market, error) {
	isEmbedded := func(m config.Market) bool { return m.Kind == config.PracticeMarket }
	if !slices.ContainsFunc(markets, isEmbedded) {
		return markets, nil
	}
	markets = slices.DeleteFunc(slices.Clone(markets), isEmbedded)
	var practice PracticeChain
	found, err := kv.Get(ctx, l.DB, PracticeChainKey, &practice)
	if found && running {
		markets = append(markets, practice.Market)
	}
	return markets, err
}

// connectChains opens a client for each chain, and groups the markets by chain.
func connectChains(ctx context.Context, markets []config.Market, deps chain.Deps, report *Report) (chains []*chainGroup) {
	for _, m := range markets {
		if !m.Kind.IsBuiltIn() {
			report.addNote("skipped market %q: its kind, %q, is not built in", m.Name, m.Kind)
			continue
		}
		m.PollInterval = 0 // a long poll interval would give the audit a stale head
		client := chain.NewClient(m.Chain, deps)
		var head chain.Head
		err := retry(ctx, func() (err error) { head, err = client.Head(ctx); return err })
		known := slices.IndexFunc(chains, func(c *chainGroup) bool { return c.genesis == head.Chain })
		switch {
		case err != nil:
			report.addFault(Unreachable, "", "the chain of %s was not checked: %v", m.Name, err)
		case known >= 0:
			chains[known].markets = append(chains[known].markets, m)
		default:
			chains = append(chains, &chainGroup{client: client, deps: deps, genesis: head.Chain, markets: []config.Market{m}})
			continue
		}
		client.Close()
	}
	return chains
}

// checkOtherChains checks the entries on unreachable chains against the ledger alone.
func checkOtherChains(ctx context.Context, l *ledger.Ledger, checked []*chainGroup, report *Report) error {
	var count int
	chains, seen := map[string]bool{}, map[string]ledger.Entry{}
	practice := l.Kind() == "practice"
	err := l.ForEachEntry(ctx, func(e ledger.Entry) error {
		if e.Chain == "" || slices.ContainsFunc(checked, func(c *chainGroup) bool { return c.genesis == e.Chain }) {
			return nil
		}
		count, chains[e.Chain] = count+1, true
		key := e.Chain + e.TxHash + formatTransfer(e)
		// On a practice chain each transaction is for one prompt, so identical entries are duplicates.
		if first, again := seen[key]; again && practice {
			report.addFault(CountedTwice, e.TxHash, "%s repeats %s", describeEntry(e), describeEntry(first))
		}
		seen[key] = e
		return nil
	})
	switch {
	case count == 0:
	case practice:
		report.addNote("checked only against the ledger itself: %s on %s. "+
			"A practice chain is gone once its process ends, so run the audit while that runs", format.Plural(count, "entry"), format.Plural(len(chains), "practice chain"))
	default:
		report.addNote("checked only against the ledger itself: %s on %s that no configured market reaches", format.Plural(count, "entry"), format.Plural(len(chains), "chain"))
	}
	return err
}
