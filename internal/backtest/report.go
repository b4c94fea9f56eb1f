package backtest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/risk"
)

// Report is the results of one or more runs on a tape.
type Report struct {
	Tape string
	// Note is a disclaimer about the figures.
	Note string
	// Models are those that the tape has outcomes for.
	Models  []string
	Results []*Result
}

// Summary describes the size of the tape.
func (r *Report) Summary() string {
	first := r.Results[0]
	days := max(int(math.Round(first.To.Sub(first.From).Hours()/24)), 1)
	return fmt.Sprintf("%s over %s from %s", format.Plural(first.Prompts, "prompt"), format.Plural(days, "day"), first.From.Format(time.DateOnly))
}

// Best is the run with the most profit.
func (r *Report) Best() *Result {
	return slices.MaxFunc(r.Results, func(a, b *Result) int { return a.NetUSD.Cmp(b.NetUSD) })
}

// Headings name the cells of a result.
func (*Report) Headings() []string {
	return []string{"Profit", "Spend", "Profit per $", "Attempts", "Pass rate", "Drawdown", "Calibration error"}
}

// Cells returns the result's main figures, formatted for display.
func (r *Result) Cells() []string {
	perDollar, passRate, calibration := "-", "-", "-"
	if r.CostUSD.IsPositive() {
		perDollar = format.USD(r.NetUSD.Div(r.CostUSD))
	}
	if len(r.Attempts) > 0 {
		passRate = format.Percent(decimal.NewFromFloat(float64(r.Passes) / float64(len(r.Attempts))))
		calibration = fmt.Sprintf("%.3f", r.Calibration.Error)
	}
	return []string{format.USD(r.NetUSD), format.USD(r.CostUSD), perDollar, strconv.Itoa(len(r.Attempts)), passRate, format.USD(r.DrawdownUSD), calibration}
}

// Caveats lists the conditions that limit the validity of the result's figures.
func (r *Result) Caveats() []string {
	var caveats []string
	if r.Unrecorded > 0 {
		caveats = append(caveats, fmt.Sprintf("%d of the %d prompts that it chose (%.0f%%) had no recorded outcome for the model chosen, and are left out",
			r.Unrecorded, r.Unrecorded+len(r.Attempts), 100*float64(r.Unrecorded)/float64(r.Unrecorded+len(r.Attempts))))
	}
	if r.CutShort > 0 {
		caveats = append(caveats, format.Plural(r.CutShort, "attempt")+" ended early, with no recorded outcome for the plan's next model")
	}
	if len(r.Pauses) > 0 {
		caveats = append(caveats, "it paused until midnight: "+formatCountsDescending(r.Pauses))
	}
	return caveats
}

// Details returns labelled breakdowns of the money and the prompts.
func (r *Result) Details() [][2]string {
	tried := map[string]int{}
	for i := range r.Attempts {
		for _, model := range r.Attempts[i].Models {
			tried[model]++
		}
	}
	late := "no attempts"
	if len(r.LateCalibration.Bins) > 0 {
		late = fmt.Sprintf("calibration error %.3f", r.LateCalibration.Error)
	}
	return [][2]string{
		{"Money", fmt.Sprintf("rewards %s - spend %s - bonds lost %s", format.USD(r.RewardUSD), format.USD(r.CostUSD), format.USD(r.BondsLostUSD))},
		{"Second half", late},
		{"Models tried", formatCountsDescending(tried)},
		{"Not started", formatCountsDescending(r.Skips)},
	}
}

// Advice returns a suggested next run, or "".
func (r *Result) Advice() string {
	if late := r.Skips[string(risk.DailyBudget)]; r.Strategy != config.Paced && late > len(r.Attempts)/20 {
		return fmt.Sprintf("The day's budget was gone for %s. Try --strategy PACED, which keeps it for the best ones.", format.Plural(late, "accepted prompt"))
	}
	return ""
}

func formatCountsDescending[K ~string](counts map[K]int) string {
	var parts []string
	for _, name := range slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		parts = append(parts, fmt.Sprintf("%s %d", name, counts[name]))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
