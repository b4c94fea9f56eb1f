package web

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/chart"
	"github.com/autoagent/autoagent/internal/format"
)

// chartData is the input of the chart template. Positions are floats; labels are formatted from the exact amounts.
type chartData struct {
	// Summary is the text for screen readers.
	Summary, Tone string
	// Line, Area and Guide are SVG paths in a box of 100 by 100.
	Line, Area, Guide string
	XTicks, YTicks    []chart.Tick
	Markers           []marker
}

// percent is a position in a chart, from its left or top edge.
type percent float64

func (p percent) String() string { return strconv.FormatFloat(float64(p), 'f', 1, 64) }

// marker is a point whose Label appears while the pointer is in its column.
type marker struct {
	X, Y, Left, Width percent
	// Radius is set for a point that is always drawn.
	Radius int
	Label  string
}

type sample struct {
	at  time.Time
	usd decimal.Decimal
}

// newMoneyChart plots samples, which must be non-empty and oldest first. A positive ceiling is drawn
// as the constant rate that reaches it at the end.
func newMoneyChart(title string, x chart.TimeAxis, samples []sample, ceiling decimal.Decimal) *chartData {
	const maxSlopeWidth = 4
	minUSD, maxUSD := decimal.Zero, ceiling
	for _, s := range samples {
		minUSD, maxUSD = decimal.Min(minUSD, s.usd), decimal.Max(maxUSD, s.usd)
	}
	y, last := chart.NewMoneyAxis(minUSD, maxUSD), samples[len(samples)-1]
	zeroY := percent(y.Position(decimal.Zero))
	c := &chartData{Summary: title + ", ending at " + format.USD(last.usd), Tone: "accent", XTicks: x.Ticks(), YTicks: y.Ticks()}
	var points []string
	for i, s := range samples {
		at := marker{X: percent(x.Position(s.at)), Y: percent(y.Position(s.usd)), Label: format.USD(s.usd) + " at " + s.at.In(x.From.Location()).Format("15:04, Jan 2")}
		// No money moved during a long gap between samples, so the line stays horizontal.
		if slopeStart := at.X - maxSlopeWidth; i > 0 && slopeStart > c.Markers[i-1].X {
			points = append(points, fmt.Sprint(slopeStart, " ", c.Markers[i-1].Y))
		}
		points, c.Markers = append(points, fmt.Sprint(at.X, " ", at.Y)), append(c.Markers, at)
	}
	c.Markers[len(samples)-1].Radius = 4
	c.Line = "M" + strings.Join(points, " ")
	c.Area = fmt.Sprintf("%sV%sH%sz", c.Line, zeroY, c.Markers[0].X)
	if ceiling.IsPositive() {
		c.Guide = fmt.Sprintf("M0 %s 100 %s", zeroY, percent(y.Position(ceiling)))
	}
	c.assignColumns()
	return c
}

// calibrationBin is a group of attempts with about the same predicted P(success).
type calibrationBin struct {
	Predicted, Passed decimal.Decimal
	Attempts          int
}

// newCalibrationChart plots the pass rate against the prediction. A marker's area grows with its attempt count.
func newCalibrationChart(bins []calibrationBin) *chartData {
	c := &chartData{Summary: "The pass rate against the predicted chance of success; the table has the figures", Tone: "accent", Guide: "M0 100 100 0"}
	for share := 0; share <= 100; share += 25 {
		label := strconv.Itoa(share) + "%"
		c.XTicks = append(c.XTicks, chart.Tick{Position: float64(share), Label: label})
		c.YTicks = append(c.YTicks, chart.Tick{Position: float64(100 - share), Label: label})
	}
	maxAttempts := 1
	for _, f := range bins {
		maxAttempts = max(maxAttempts, f.Attempts)
	}
	for _, f := range bins {
		c.Markers = append(c.Markers, marker{
			X: percent(100 * f.Predicted.InexactFloat64()), Y: percent(100 - 100*f.Passed.InexactFloat64()),
			Radius: 4 + int(7*math.Sqrt(float64(f.Attempts)/float64(maxAttempts))),
			Label:  fmt.Sprintf("%s of %s passed; %s predicted", format.Percent(f.Passed), formatCount(f.Attempts), format.Percent(f.Predicted)),
		})
	}
	c.assignColumns()
	return c
}

// assignColumns gives each marker the column that is nearer to it than to its neighbours.
func (c *chartData) assignColumns() {
	var left percent
	for i := range c.Markers {
		right := percent(100)
		if i+1 < len(c.Markers) {
			right = (c.Markers[i].X + c.Markers[i+1].X) / 2
		}
		c.Markers[i].Left, c.Markers[i].Width, left = left, max(right-left, 0), right
	}
}
