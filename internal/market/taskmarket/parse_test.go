package taskmarket

import (
	"net/url"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
)

func FuzzTask(f *testing.F) {
	f.Add(`{"id":"0x1","requester":"0x00000000000000000000000000000000000000a1","description":"d","mode":"claim",
		"reward":"4000001","netReward":"9000000","platformFeeBps":750,"stakeRequired":true,"stakeBps":1000}`)
	f.Fuzz(func(t *testing.T, raw string) {
		if task, err := parseTask([]byte(raw)); err == nil {
			p := task.toPrompt(config.Market{})
			require.False(t, p.RewardUSD.IsNegative() || p.BondUSD.IsNegative())
			require.False(t, p.RewardUSD.GreaterThan(task.Reward.usd) || p.BondUSD.GreaterThan(task.Reward.usd))
		}
	})
}

func FuzzChallenge(f *testing.F) {
	var cfg config.Market
	cfg.ChainID, cfg.Payees = 1, []common.Address{{19: 1}}
	f.Add(`{"accepts":[{"scheme":"exact","network":"eip155:1","amount":"1000","payTo":"0x0000000000000000000000000000000000000001"}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		if _, p, err := chooseOffer(&apiError{body: []byte(body)}, cfg, entryFeeUSD); err == nil {
			require.True(t, p.USD.IsPositive() && p.USD.LessThanOrEqual(entryFeeUSD))
			require.Equal(t, cfg.Payees[0], p.To)
		}
	})
}

func TestPlainHTTPIsOnlyForLoopbackOnBothSides(t *testing.T) {
	for _, test := range []struct {
		api, upload string
		allowed     bool
	}{
		{"https://board.invalid", "https://files.invalid/a", true},
		{"https://board.invalid", "http://files.invalid/a", false},
		{"https://board.invalid", "http://localhost/a", false},
		{"http://localhost", "http://files.invalid/a", false},
		{"http://localhost", "http://[::1]/a", true},
	} {
		base, err := url.Parse(test.api)
		require.NoError(t, err)
		require.Equal(t, test.allowed, (&api{base: base}).mayUploadTo(test.upload), test)
	}
}
