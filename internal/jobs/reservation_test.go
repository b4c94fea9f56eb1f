package jobs

import (
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

func TestAnApprovalCoversOnlyTheTermsThatItShowed(t *testing.T) {
	for name, change := range map[string]func(*market.Prompt){
		"text":   func(p *market.Prompt) { p.Text = "another task" },
		"reward": func(p *market.Prompt) { p.RewardUSD = decimal.New(1, 0) },
		"bond":   func(p *market.Prompt) { p.BondUSD = decimal.New(1, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			cfg := ledgertest.Config(t)
			cfg.Autonomous = false
			l := ledgertest.Open(t, ledger.Options{Config: cfg})
			reservations := &ReservationApprovals{Approver: &Approver{Ledger: l, Config: func() *config.Config { return cfg }, OnPending: func(approvals.Approval) {}}}
			require.NoError(t, reservations.LoadPending(t.Context()))
			prompt := market.Prompt{Market: "test", ID: "1", Text: "a task", RewardUSD: decimal.New(4, 0)}
			isAllowed := func() bool {
				state, err := reservations.Request(t.Context(), &prompt, &pricing.Quote{})
				require.NoError(t, err)
				return state == approvals.Allowed
			}
			require.False(t, isAllowed())
			_, err := approvals.Resolve(t.Context(), l.DB, reservations.requests[prompt.Key()].ID, approvals.Answer{State: approvals.Allowed})
			require.NoError(t, err)
			prompt.ProtocolUSD = decimal.New(1, -3)
			require.True(t, isAllowed(), "a change in the gas price is no change of terms")

			change(&prompt)
			require.False(t, isAllowed())
			prompt.Text += " and more"
			require.False(t, isAllowed())
			pending, err := approvals.ListPending(t.Context(), l.DB)
			require.NoError(t, err)
			require.Len(t, pending, 1)
			require.Equal(t, prompt.Text, pending[0].Detail)
		})
	}
}
