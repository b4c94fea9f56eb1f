package taskmarket_test

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/market/conformance"
	"github.com/autoagent/autoagent/internal/market/taskmarket"
	"github.com/autoagent/autoagent/internal/market/taskmarket/taskmarkettest"
	"github.com/autoagent/autoagent/market"
)

func TestSuite(t *testing.T) {
	t.Parallel()
	for name, task := range map[string]taskmarkettest.Task{"paid bounty": paidBounty, "staked claim": stakedClaim} {
		t.Run(name, func(t *testing.T) {
			conformance.Run(t, func(t *testing.T) conformance.Harness { return newHarness(t, task) })
		})
	}
}

func newHarness(t *testing.T, task taskmarkettest.Task) conformance.Harness {
	key, err := crypto.GenerateKey()
	require.NoError(t, err)
	s, wallet := taskmarkettest.New(t, taskmarkettest.NewTokenChain(t)), chaintest.Address(key)
	s.Fund(wallet, "10")
	proxy := chaintest.NewProxy(t, s.Chain.URL)
	cfg := s.Config()
	cfg.RPCURLs, cfg.Payees, cfg.MaxEntryFeeUSD = []string{proxy.URL}, []common.Address{s.Payee}, usd("0.001")

	h := conformance.Harness{
		Key: key, InjectFaults: proxy.InjectMixedFaults, ExpireReservation: s.Expire, Cancel: s.Cancel,
		Open: func(deps chain.Deps) (market.Market, error) {
			m, err := taskmarket.New(cfg, deps)
			if err == nil && deps.Key != nil {
				acceptTerms(t, m)
			}
			return m, err
		},
		Post: func(text string) string {
			task.Description = text
			return s.PostTask(task)
		},
		Judge: func(id string, pass bool) string {
			if pass {
				s.Accept(id)
			} else {
				// The suite expects no pay for a rejection.
				s.EditTask(id, func(t *taskmarkettest.Task) { t.NoRejectFee = true })
				s.Reject(id)
			}
			return s.Answers(id)[0]
		},
		ReadBalance: func() (token, gas decimal.Decimal) { return s.Balance(wallet), decimal.Zero },
	}
	if task.Mode == "claim" {
		h.ReserveAsRival = s.ClaimByRival
	} else {
		h.AwardRival, h.CloseUnjudged = s.AwardRival, s.Cancel
	}
	return h
}
