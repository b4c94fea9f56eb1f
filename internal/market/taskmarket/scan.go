package taskmarket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/market"
)

// A scan stops at the first of these bounds, and says so.
const (
	pageSize        = 100
	maxPages        = 2000
	maxTasks        = pageSize * maxPages
	maxListingBytes = 256 << 20
)

// Scan implements market.Market. With no ledger nothing can be taken, so it reads the API alone.
func (m *Market) Scan(ctx context.Context) (market.Listing, error) {
	listing := market.Listing{PollInterval: m.cfg.PollInterval}
	if err := m.listTasks(ctx, &listing); err != nil {
		if asAPIError(err).hasReason(reasonChainNotServed) {
			err = fmt.Errorf("%w: it does not serve chain %d; correct chainId or apiUrl", market.ErrMisconfigured, m.cfg.ChainID)
		}
		return market.Listing{}, err
	}
	if m.deps.Key != nil && m.deps.Ledger != nil {
		switch err := m.checkWallet(ctx, &listing); {
		case errors.Is(err, market.ErrMisconfigured):
			return market.Listing{}, err
		case errors.Is(err, errTermsNotAccepted):
			listing.Blocked = err.Error()
		case err != nil:
			listing.Blocked = "no task is taken until the wallet can be checked: " + err.Error()
		}
	}
	m.payerCache.attachPayers(ctx, listing.Prompts)
	return listing, ctx.Err()
}

// listTasks reads every page of open tasks.
func (m *Market) listTasks(ctx context.Context, listing *market.Listing) error {
	state := scanState{listing: listing, seen: map[string]bool{}}
	defer state.warnMissingIDs()
	cursors := map[string]bool{}
	for query := ""; ; {
		var page struct {
			Tasks      []json.RawMessage
			NextCursor string
			HasMore    bool
		}
		path := fmt.Sprintf("/api/tasks?chainId=%d&status=open&limit=%d%s", m.cfg.ChainID, pageSize, query)
		if err := m.api.get(ctx, path, nil, &page); err != nil {
			return fmt.Errorf("list the tasks: %w", err)
		}
		if page.Tasks == nil {
			return errors.New("the reply holds no list of tasks; check apiUrl")
		}
		for _, raw := range page.Tasks[:min(len(page.Tasks), maxTasks-state.taskCount)] {
			m.addTask(&state, raw)
		}
		switch {
		case !page.HasMore:
			return nil
		case page.NextCursor == "" || cursors[page.NextCursor]:
			listing.Warnings = append(listing.Warnings, "the market's page cursor is missing or repeated, so some tasks may be missing")
			return nil
		case len(cursors)+1 >= maxPages || state.taskCount >= maxTasks || state.byteCount >= maxListingBytes:
			listing.Warnings = append(listing.Warnings, "the market lists more than one scan reads, so its last tasks are left out")
			return nil
		}
		cursors[page.NextCursor] = true
		state.byteCount += len(page.NextCursor)
		query = "&cursor=" + url.QueryEscape(page.NextCursor)
	}
}

// scanState is the state of a scan in progress.
type scanState struct {
	listing                              *market.Listing
	seen                                 map[string]bool
	taskCount, byteCount, missingIDCount int
}

func (r *scanState) warnMissingIDs() {
	if r.missingIDCount > 0 {
		r.listing.Warnings = append(r.listing.Warnings, fmt.Sprintf("%d of the listed tasks had no usable id, and were skipped", r.missingIDCount))
	}
}

func (m *Market) addTask(r *scanState, raw json.RawMessage) {
	r.taskCount++
	r.byteCount += len(raw)
	t, err := parseTask(raw)
	m.api.clock.localizeTask(t)
	switch {
	case !taskIDPattern.MatchString(t.ID):
		r.missingIDCount++
		return
	case r.seen[t.ID]: // a task can be on two pages when another is posted during the scan
	case err != nil:
		r.listing.Prompts = append(r.listing.Prompts, market.Prompt{
			Market: m.cfg.Name, ID: t.ID, Refusal: &market.Refusal{Reason: "malformed", Detail: format.SanitizeLine(err.Error(), 200)},
		})
	case t.Status == statusOpen && !t.expired(m.deps.Time()):
		r.listing.Prompts = append(r.listing.Prompts, t.toPrompt(m.cfg))
	}
	r.seen[t.ID] = true
}

// checkWallet blocks the listing if work could not be submitted or paid, and refuses the prompts that the wallet cannot afford.
func (m *Market) checkWallet(ctx context.Context, listing *market.Listing) error {
	head, err := m.chain.Head(ctx)
	if err != nil {
		return err
	}
	if err := m.chain.CheckToken(ctx, head); err != nil {
		return err
	}
	walletStatus, err := m.chain.ReadWalletStatus(ctx, head, m.deps.Wallet())
	if err != nil {
		return err
	}
	listing.FundsUSD = &walletStatus.Token
	listing.Blocked, _ = walletStatus.CheckFunds(chain.Funds{})
	if listing.Blocked != "" {
		return nil
	}
	for i := range listing.Prompts {
		p := &listing.Prompts[i]
		if need := p.BondUSD.Add(p.ProtocolUSD); p.Refusal == nil && need.GreaterThan(walletStatus.Token) {
			p.Refusal = &market.Refusal{Reason: "unsupported", Detail: fmt.Sprintf(
				"it takes %s, which the wallet lacks; send %s to %s", format.USD(need), chain.TokenAsset, walletStatus.Account)}
		}
	}
	return m.CheckTerms(ctx)
}
