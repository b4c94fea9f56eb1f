package backtest

import (
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/chart"
	"github.com/autoagent/autoagent/internal/format"
)

//go:embed report.html
var pageSource string

// The plots' sizes, in the SVG's own units.
const (
	curveWidth = 620
	plotHeight = 300
	// maxCurvePoints bounds the page's size on a long tape.
	maxCurvePoints = 400
)

// colours are the Okabe-Ito palette, which the colour-blind can distinguish. Later runs use them again, dashed.
var colours = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c8c8c"}

type page struct {
	*Report
	Runs []plottedRun
	// Money and Time mark the profit chart's axes, and Odds both of the calibration chart's.
	Money, Time, Odds []chart.Tick
}

type plottedRun struct {
	*Result
	Colour, Dashes, Curve string
	Dots                  []dot
}

type dot struct {
	X, Y, Radius float64
	Label        string
}

// WriteHTML writes the report as one page that needs no script, network or other file.
func (r *Report) WriteHTML(w io.Writer) error {
	layout, err := template.New("report").Funcs(template.FuncMap{
		"round": func(x float64) string { return fmt.Sprintf("%.1f", x) },
		"flip":  func(y float64) float64 { return plotHeight - y },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	from, to := r.Results[0].From, r.Results[0].To.Add(time.Second)
	var low, high decimal.Decimal
	for _, result := range r.Results {
		for _, p := range result.curve {
			low, high = decimal.Min(low, p.net), decimal.Max(high, p.net)
			if p.at.After(to) {
				to = p.at
			}
		}
	}
	moneyAxis, timeAxis := chart.NewMoneyAxis(low, high), chart.TimeAxis{From: from, To: to}
	x := func(t time.Time) float64 { return curveWidth * timeAxis.Position(t) / 100 }
	y := func(net decimal.Decimal) float64 { return plotHeight * moneyAxis.Position(net) / 100 }

	p := page{Report: r, Money: scaleTicks(moneyAxis.Ticks(), plotHeight), Time: scaleTicks(timeAxis.Ticks(), curveWidth)}
	for i := range 6 {
		p.Odds = append(p.Odds, chart.Tick{Position: plotHeight * float64(i) / 5, Label: fmt.Sprintf("%d%%", 20*i)})
	}
	for i, result := range r.Results {
		run := plottedRun{Result: result, Colour: colours[i%len(colours)], Dashes: "none", Curve: result.formatPolyline(x, y), Dots: result.buildCalibrationDots()}
		if i >= len(colours) {
			run.Dashes = fmt.Sprintf("%d 3", 3*(i/len(colours)))
		}
		p.Runs = append(p.Runs, run)
	}
	return layout.Execute(w, p)
}

// scaleTicks converts the positions from percentages to SVG units on an axis of the given length.
func scaleTicks(ticks []chart.Tick, length float64) []chart.Tick {
	for i := range ticks {
		ticks[i].Position *= length / 100
	}
	return ticks
}

func (r *Result) formatPolyline(x func(time.Time) float64, y func(decimal.Decimal) float64) string {
	points := []string{fmt.Sprintf("0,%.1f", y(decimal.Zero))}
	last, stride := point{}, len(r.curve)/maxCurvePoints+1
	for i, p := range r.curve {
		if i%stride == 0 || i == len(r.curve)-1 {
			// The net is constant between attempts, so a long gap is drawn as a horizontal segment.
			if x(p.at)-x(last.at) > curveWidth/100 && i > 0 {
				points = append(points, fmt.Sprintf("%.1f,%.1f", x(p.at), y(last.net)))
			}
			points, last = append(points, fmt.Sprintf("%.1f,%.1f", x(p.at), y(p.net))), p
		}
	}
	return strings.Join(append(points, fmt.Sprintf("%d,%.1f", curveWidth, y(last.net))), " ")
}

func (r *Result) buildCalibrationDots() []dot {
	var dots []dot
	for _, bin := range r.Calibration.Bins {
		dots = append(dots, dot{
			X: plotHeight * bin.Predicted, Y: plotHeight * (1 - bin.Passed), Radius: 1.5 + 11*math.Sqrt(float64(bin.Attempts)/float64(len(r.Attempts))),
			Label: fmt.Sprintf("%s: %s at %.0f%%, of which %.0f%% passed", r.Label, format.Plural(bin.Attempts, "attempt"), 100*bin.Predicted, 100*bin.Passed),
		})
	}
	return dots
}
