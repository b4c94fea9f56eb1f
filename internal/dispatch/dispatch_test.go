package dispatch

import (
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/strategy"
)

var usd = decimal.RequireFromString

func newState(markets ...Market) *State {
	return &State{Now: time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC), Limits: risk.Limits{Config: config.Default()}, Markets: markets}
}

// startAll admits prompts with a $0.10 hold on the market "a" until one is refused.
func startAll(s *State, bondUSD string) (startedCount int, refusal error) {
	d := &strategy.Decision{
		Prompt: &market.Prompt{Market: "a", BondUSD: usd(bondUSD)},
		Quote:  pricing.Quote{HoldUSD: usd("0.10"), CostUSD: usd("0.02"), BondUSD: usd(bondUSD)},
	}
	for ; ; startedCount++ {
		holdUSD, err := s.Admit(d, d.Quote.HoldUSD)
		if err != nil {
			return startedCount, err
		}
		s.AddAttempt(d, holdUSD)
	}
}

func TestAdmissionStopsAtTheFirstConstraint(t *testing.T) {
	healthy := func(name string) Market { return Market{Name: name, IsReservable: true, IsHealthy: true} }
	for name, c := range map[string]struct {
		markets               []Market
		committedUSD, bondUSD string
		expectedCount         int
		expectedErr           error
	}{
		"slots":                     {nil, "0", "0", 5, risk.Concurrency},
		"budget":                    {nil, "9.70", "0", 3, risk.DailyBudget},
		"one hold left for retries": {nil, "9.70", "0.10", 2, risk.DailyBudget},
		"the last hold is usable":   {nil, "9.90", "0.10", 1, risk.DailyBudget},
		"stale market":              {[]Market{{Name: "a"}}, "0", "0", 0, errMarketUnavailable},
		"a slot for another market": {[]Market{healthy("a"), healthy("b"), {Name: "down"}}, "0", "0", 4, errMarketUnavailable},
		"wallet":                    {[]Market{{Name: "a", IsReservable: true, FundsUSD: new(usd("0.25"))}}, "0", "0.10", 2, errInsufficientFunds},
	} {
		t.Run(name, func(t *testing.T) {
			s := newState(c.markets...)
			s.Exposure.CommittedUSD = usd(c.committedUSD)
			count, err := startAll(s, c.bondUSD)
			require.Equal(t, c.expectedCount, count)
			require.Equal(t, c.expectedErr, err)
		})
	}
}

func TestTheStrategySeesTheUnspentPartOfOpenHolds(t *testing.T) {
	s := newState()
	_, _ = startAll(s, "0")
	state := s.AgentState()
	require.Equal(t, "9.5 0.4", state.BudgetLeftUSD.String()+" "+state.SpareUSD.String())
}
