package jobs

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/ledger"
)

// Approver requests the operator's approval to reserve and to submit. It is safe for concurrent use.
type Approver struct {
	Ledger *ledger.Ledger
	Config func() *config.Config
	// OnPending is called once for each approval that is pending.
	OnPending func(approvals.Approval)

	// alwaysAllowed caches the set of actions that the operator has allowed permanently.
	alwaysAllowed sync.Map
	// pendingIDs is the set of pending approvals that were passed to OnPending.
	pendingIDs sync.Map
	// manuallyAllowed is the set of prompt keys whose reservation the operator has allowed.
	manuallyAllowed sync.Map
}

func (a *Approver) isManuallyAllowed(promptKey string) bool {
	_, found := a.manuallyAllowed.Load(promptKey)
	return found
}

func (a *Approver) clearManualApproval(promptKey string) { a.manuallyAllowed.Delete(promptKey) }

// IsPreapproved reports whether action is allowed without asking the operator.
func (a *Approver) IsPreapproved(action config.Action) bool {
	cfg := a.Config()
	_, always := a.alwaysAllowed.Load(action)
	return always || cfg.Autonomous || slices.Contains(cfg.AlwaysAllow, action)
}

// RequestApproval records request if it is new, and returns its status. It is allowed without the operator if its action
// is preapproved, or if an earlier approval includes it (isImplied).
func (a *Approver) RequestApproval(ctx context.Context, request approvals.Approval, isImplied bool) (approvals.Approval, error) {
	if !isImplied && !a.IsPreapproved(request.Action) {
		if always, err := approvals.IsAlwaysAllowed(ctx, a.Ledger.DB, request.Action); err != nil {
			return request, err
		} else if always {
			a.alwaysAllowed.Store(request.Action, true)
		}
	}
	allowed := isImplied || a.IsPreapproved(request.Action)
	if allowed {
		request.State = approvals.Allowed
	}
	approval, err := approvals.Request(ctx, a.Ledger.DB, request)
	if err != nil {
		return approval, err
	}
	_, wasPending := a.pendingIDs.LoadAndDelete(approval.ID)
	switch {
	case approval.State == approvals.Pending && allowed:
		approval, err = approvals.Resolve(ctx, a.Ledger.DB, approval.ID, approvals.Answer{State: approvals.Allowed})
		if errors.Is(err, approvals.ErrAnswered) {
			err = nil
		}
	case approval.State == approvals.Pending:
		a.pendingIDs.Store(approval.ID, true)
		if !wasPending {
			a.OnPending(approval)
		}
	case approval.State == approvals.Allowed && request.Action == config.Reserve && (!allowed || wasPending || approval.Always):
		a.manuallyAllowed.Store(request.Subject, true)
	}
	return approval, err
}

// WithdrawApproval cancels an approval whose prompt has closed.
func (a *Approver) WithdrawApproval(ctx context.Context, approval approvals.Approval) error {
	a.pendingIDs.Delete(approval.ID)
	a.clearManualApproval(approval.Subject)
	return approvals.LapsePending(ctx, a.Ledger.DB, approval.Subject)
}
