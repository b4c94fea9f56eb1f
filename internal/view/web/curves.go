package web

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/chart"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
)

// curvePoints is also the attempt count of latestRange.
const curvePoints = 100

// timeRange is a selectable period of the profit curve.
type timeRange struct {
	Key, Name, Description string
	// duration is zero for the whole ledger.
	duration time.Duration
}

// latestRange has a point for each attempt. The others use the ledger's quarter hours, which are too coarse for a first run.
var (
	latestRange = timeRange{Key: "latest", Name: "Latest", Description: "over the latest attempts"}
	ranges      = []timeRange{
		latestRange, {"24h", "24 h", "in 24 hours", day}, {"7d", "7 d", "in 7 days", 7 * day},
		{"30d", "30 d", "in 30 days", 30 * day}, {"all", "All", "in all", 0},
	}
)

// curves are the overview's charts. A chart is nil if no money moved in its period.
type curves struct {
	Ranges           []timeRange
	Range            timeRange
	NetUSD           decimal.Decimal
	Profit, Spending *chartData
}

func (d *Dashboard) loadCurves(ctx context.Context, limits risk.Limits, requested string) (c curves, err error) {
	rangeIndex := slices.IndexFunc(ranges, func(r timeRange) bool { return r.Key == cmp.Or(requested, "24h") })
	if rangeIndex < 0 {
		return c, errInvalidURL
	}
	c.Ranges, c.Range = ranges, ranges[rangeIndex]
	if d.Ledger == nil {
		return c, nil
	}
	net, err := d.loadNetSamples(ctx, c.Range)
	const pointsOfTwoHours = 8
	if err == nil && requested == "" && len(net) < pointsOfTwoHours {
		c.Range = latestRange
		net, err = d.loadNetSamples(ctx, latestRange)
	}
	if err != nil {
		return c, err
	}
	if len(net) > 0 {
		last := net[len(net)-1]
		c.Profit = newMoneyChart("Net profit "+c.Range.Description, chart.TimeAxis{From: net[0].at.In(limits.Timezone), To: last.at}, net, decimal.Zero)
		c.NetUSD, c.Profit.Tone = last.usd, cmp.Or(getSignClass(last.usd), "accent")
	}

	midnight, nextMidnight := limits.DayBounds(time.Now())
	points, err := d.Ledger.Reports().ReadCurve(ctx, midnight, curvePoints)
	if cost := newSamples(points, func(p ledger.CurvePoint) decimal.Decimal { return p.CostUSD }); len(cost) > 0 {
		c.Spending = newMoneyChart("Today's spending", chart.TimeAxis{From: midnight, To: nextMidnight}, cost, limits.MaxCostPerDayUSD)
	}
	return c, err
}

func (d *Dashboard) loadNetSamples(ctx context.Context, r timeRange) ([]sample, error) {
	if r == latestRange {
		attempts, err := d.Ledger.ListAttemptsBefore(ctx, 0, curvePoints)
		return accumulateNet(attempts), err
	}
	var since time.Time
	if r.duration > 0 {
		since = time.Now().Add(-r.duration)
	}
	points, err := d.Ledger.Reports().ReadCurve(ctx, since, curvePoints)
	return newSamples(points, func(p ledger.CurvePoint) decimal.Decimal { return p.NetUSD }), err
}

func newSamples(points []ledger.CurvePoint, amount func(ledger.CurvePoint) decimal.Decimal) []sample {
	samples := make([]sample, len(points))
	for i, p := range points {
		samples[i] = sample{p.At, amount(p)}
	}
	return samples
}

// accumulateNet takes attempts newest first, and adds each at the time of its last change.
func accumulateNet(attempts []ledger.Attempt) []sample {
	if len(attempts) == 0 {
		return nil
	}
	samples := []sample{{at: attempts[len(attempts)-1].StartedAt}}
	slices.SortStableFunc(attempts, func(a, b ledger.Attempt) int { return a.ChangedAt.Compare(b.ChangedAt) })
	for i := range attempts {
		samples = append(samples, sample{attempts[i].ChangedAt, samples[i].usd.Add(attempts[i].NetUSD())})
	}
	return samples
}
