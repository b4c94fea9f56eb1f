package jobs

import (
	"context"
	"fmt"
	"strings"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

// ReservationApprovals tracks the approval requests for reserving prompts. It is not safe for concurrent use.
type ReservationApprovals struct {
	Approver *Approver
	// requests maps a prompt's key to its request, which is pending, or allowed and waiting for a limit.
	requests map[string]approvals.Approval
}

// LoadPending replaces the tracked requests with those pending in the ledger. It must be called before Request.
func (r *ReservationApprovals) LoadPending(ctx context.Context) error {
	r.requests = map[string]approvals.Approval{}
	pending, err := approvals.ListPending(ctx, r.Approver.Ledger.DB)
	for _, approval := range pending {
		if approval.Action == config.Reserve {
			r.requests[approval.Subject] = approval
		}
	}
	return err
}

// Count returns the number of tracked requests.
func (r *ReservationApprovals) Count() int { return len(r.requests) }

// IsRequested reports whether the prompt has a tracked request.
func (r *ReservationApprovals) IsRequested(promptKey string) bool {
	_, isRequested := r.requests[promptKey]
	return isRequested
}

// CanRequestMore limits the requests that need an answer to maxConcurrent.
func (r *ReservationApprovals) CanRequestMore() bool {
	return len(r.requests) < r.Approver.Config().MaxConcurrent || r.Approver.IsPreapproved(config.Reserve)
}

// Request creates or polls the request for prompt's current terms, and withdraws one for earlier terms.
func (r *ReservationApprovals) Request(ctx context.Context, prompt *market.Prompt, quote *pricing.Quote) (approvals.State, error) {
	promptKey := prompt.Key()
	request := approvals.Approval{
		Key: "reserve/" + promptKey + "/" + prompt.DigestTerms(), Action: config.Reserve, Subject: promptKey,
		Summary: formatReservation(prompt, quote), Detail: prompt.Text,
	}
	if previous, exists := r.requests[promptKey]; exists && !strings.HasPrefix(previous.Key, request.Key) {
		if err := r.Approver.WithdrawApproval(ctx, previous); err != nil {
			return "", err
		}
	}
	approval, err := r.Approver.RequestApproval(ctx, request, false)
	for err == nil && approval.State == approvals.Lapsed { // the prompt is open again, and needs a new request
		request.Key += "+"
		approval, err = r.Approver.RequestApproval(ctx, request, false)
	}
	if err != nil {
		return "", err
	}
	r.requests[promptKey] = approval
	return approval.State, nil
}

// Forget stops tracking the request of a prompt whose attempt has started.
func (r *ReservationApprovals) Forget(promptKey string) { delete(r.requests, promptKey) }

// WithdrawIf withdraws the request of each prompt for which isObsolete returns true.
func (r *ReservationApprovals) WithdrawIf(ctx context.Context, isObsolete func(promptKey string) bool) error {
	for promptKey, approval := range r.requests {
		if !isObsolete(promptKey) {
			continue
		}
		if err := r.Approver.WithdrawApproval(ctx, approval); err != nil {
			return err
		}
		delete(r.requests, promptKey)
	}
	return nil
}

func formatReservation(prompt *market.Prompt, q *pricing.Quote) string {
	summary := fmt.Sprintf("reserve %s on %s: reward %s, cost about %s on %s, %s likely",
		prompt.ID, prompt.Market, format.USD(q.RewardUSD), format.USD(q.CostUSD), strings.Join(q.Models, " then "), format.Percent(q.Success))
	if q.BondUSD.IsPositive() {
		summary += fmt.Sprintf("; stakes a bond of %s, and submits without asking again", format.USD(q.BondUSD))
	}
	return summary
}
