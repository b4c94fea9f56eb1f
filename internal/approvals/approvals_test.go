package approvals_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/runner/runstore"
)

func TestAStoppedRunAndItsWorkersWaitForNoApproval(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		ctx := t.Context()
		for _, run := range []runstore.Run{
			{ID: "goal-1", Kind: runstore.GoalRun}, {ID: "goal-1.1", Kind: runstore.WorkerRun, LeadID: "goal-1"}, {ID: "goal-2", Kind: runstore.GoalRun},
		} {
			_, err := runstore.AddRun(ctx, f.DB, run)
			require.NoError(t, err)
			_, err = approvals.Request(ctx, f.DB, approvals.Approval{Key: run.ID, Action: config.Edit, Subject: run.ID})
			require.NoError(t, err)
		}
		require.NoError(t, runstore.ControlRun(ctx, f.DB, "goal-1", runstore.RunStop))
		pending, err := approvals.ListPending(ctx, f.DB)
		require.NoError(t, err)
		require.Len(t, pending, 1)
		require.Equal(t, "goal-2", pending[0].Subject)

		require.NoError(t, runstore.ReopenRun(ctx, f.DB, "goal-1"))
		pending, err = approvals.ListPending(ctx, f.DB)
		require.NoError(t, err)
		require.Len(t, pending, 3, "a goal that is resumed finds its questions again")
	})
}

func TestSecondAnswerToApprovalIsRejected(t *testing.T) {
	ledgertest.RunOnEachDatabase(t, func(t *testing.T, f *ledgertest.Fixture) {
		ask := approvals.Approval{Key: "k", Action: config.Submit, Subject: "s", Detail: "'); DROP TABLE approvals; --\x00\xff"}
		approval, err := approvals.Request(t.Context(), f.DB, ask)
		require.NoError(t, err)
		require.Equal(t, approvals.Pending, approval.State)
		_, err = approvals.Resolve(t.Context(), f.DB, approval.ID, approvals.Answer{State: approvals.Denied, Comment: "no"})
		require.NoError(t, err)
		_, err = approvals.Resolve(t.Context(), f.DB, approval.ID, approvals.Answer{State: approvals.Allowed})
		require.ErrorIs(t, err, approvals.ErrAnswered)

		require.NoError(t, approvals.LapsePending(t.Context(), f.DB, "s"))
		approval, err = approvals.Request(t.Context(), f.DB, ask)
		require.NoError(t, err)
		require.Equal(t, approvals.Denied, approval.State)
	})
}
