package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/runner/record"
)

// resolveApproval sets and records whether approval is allowed. It asks the operator unless a setting allows the action. With mustAsk,
// no setting applies.
func (r *run) resolveApproval(ctx context.Context, approval *record.Approval, mustAsk bool) error {
	if !r.mode.inOperatorWorkspace {
		approval.Allowed = true
		return nil
	}
	approval.Allowed = !mustAsk
	switch {
	case mustAsk:
	case r.goal.Autonomous:
		approval.By = "autonomous"
	case slices.Contains(r.state.AlwaysAllowed, approval.Kind), slices.Contains(r.root().state.AlwaysAllowed, approval.Kind):
		approval.By = "always allow"
	case slices.Contains(r.Config().AlwaysAllow, approval.Kind):
		approval.By = "alwaysAllow"
	default:
		approval.Allowed = false
	}
	if !approval.Allowed {
		answer, err := r.askOperator(ctx, approval, mustAsk)
		if err != nil {
			return err
		}
		approval.By, approval.Allowed, approval.Comment = record.Operator, answer.State == approvals.Allowed, answer.Comment
		approval.Always = approval.Allowed && answer.Always && !mustAsk
		// The run may have been paused or stopped during the wait.
		if err := r.applyControlState(ctx); err != nil {
			return err
		}
	}
	return r.appendEvent(ctx, record.Event{Approval: approval})
}

// askOperator creates an approval request and waits for its answer.
func (r *run) askOperator(ctx context.Context, approval *record.Approval, mustAsk bool) (approvals.Approval, error) {
	request := approvals.Approval{Action: approval.Kind, Subject: r.id, Summary: fmt.Sprintf("%s: %s %s", r.id, approval.Kind, approval.Subject), Detail: approval.Detail}
	// The key identifies the tool call and its effect, so a resumed run reuses an answer only for the exact action that was shown.
	call := fmt.Sprint("start/", r.state.EventCount)
	if !approval.Start {
		call = fmt.Sprint(r.state.Rounds, "/", len(r.state.Conversation.Pending))
	}
	for retryCount := 0; ; retryCount++ {
		request.Key = fmt.Sprintf("%s/%s/%s/%d", r.id, call, hashText(approval.Subject+approval.Detail), retryCount)
		answer, err := approvals.Request(ctx, r.Ledger.DB, request)
		if err == nil && answer.State == approvals.Pending {
			waitCtx, cancel := context.WithCancel(ctx)
			if r.OnApprovalRequest != nil {
				r.OnApprovalRequest(waitCtx, ApprovalRequest{Approval: answer, MustAsk: mustAsk})
			}
			err = r.pollUntil(ctx, AwaitingApproval, "", func() (bool, error) {
				answer, err = approvals.Request(ctx, r.Ledger.DB, request)
				return answer.State != approvals.Pending, err
			})
			cancel()
		}
		if err != nil || answer.State != approvals.Lapsed {
			return answer, err
		}
	}
}

// ApprovalRequest is an approval that a run waits for.
type ApprovalRequest struct {
	approvals.Approval
	// MustAsk means that no setting or earlier "always" answer can allow the action.
	MustAsk bool
}

// newDeniedToolResult returns the tool result that reports a denial to the model.
func newDeniedToolResult(approval record.Approval) (record.Tool, error) {
	subject := approval.Subject
	if approval.Kind == config.Command {
		subject = approval.Detail
	}
	return newFailedToolResult(subject, errors.New("the operator denied this, and nothing was done"+addLabel(". They said: ", approval.Comment)))
}
