package backtest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/backtest"
)

// profits is what the plain formula earns with one model, as the mean over the models and with the best in hindsight,
// and what the learned estimator earns with them all.
type profits struct{ formula, bestFormula, profitMax, paced, calibration float64 }

func (p profits) String() string {
	return fmt.Sprintf("formula %.2f, with the best model %.2f; PROFIT_MAX %.2f; PACED %.2f (%.2f times the formula), second-half calibration error %.3f",
		p.formula, p.bestFormula, p.profitMax, p.paced, p.paced/p.formula, p.calibration)
}

// measureProfits takes the mean over the tapes.
func measureProfits(t *testing.T, cfg *config.Config, tapes ...[]*backtest.Line) (p profits) {
	t.Helper()
	mean := func(cfg *config.Config, name config.Strategy) (net, calibration float64) {
		for _, lines := range tapes {
			r := replayLines(t, cfg, name, lines)
			net += r.NetUSD.InexactFloat64() / float64(len(tapes))
			calibration += r.LateCalibration.Error / float64(len(tapes))
		}
		return net, calibration
	}
	for _, model := range cfg.Models {
		plain := *cfg
		plain.Estimator, plain.Models = config.History, []config.Model{model}
		net, _ := mean(&plain, config.ProfitMax)
		p.formula, p.bestFormula = p.formula+net/float64(len(cfg.Models)), max(p.bestFormula, net)
	}
	p.profitMax, _ = mean(cfg, config.ProfitMax)
	p.paced, p.calibration = mean(cfg, config.Paced)
	t.Log(p)
	return p
}

func TestProfitOnPublicRecords(t *testing.T) {
	// The floors sit a little under today's figures, since one changed decision moves a tape's profit by about 1%.
	for name, floor := range map[string]float64{"puzzles": 109, "code-math": 42.12, "data": 58.5} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lines, cfg := loadPublicTape(t, name)
			p := measureProfits(t, cfg, lines)
			require.Greater(t, p.paced, floor)
			require.Greater(t, p.profitMax, 0.97*p.bestFormula)
			require.Less(t, p.calibration, 0.05)
		})
	}
}

func TestProfitOnOtherMarkets(t *testing.T) {
	for _, v := range variations {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			records, cfg := v.load(t)
			// The estimator's settings were chosen on other seeds than these.
			p := measureProfits(t, cfg, v.generateTape(records, cfg, 101), v.generateTape(records, cfg, 102), v.generateTape(records, cfg, 103))
			require.Greater(t, p.paced, 1.1*p.formula)
			require.Greater(t, p.paced, 0.97*max(p.bestFormula, p.profitMax))
		})
	}
}
