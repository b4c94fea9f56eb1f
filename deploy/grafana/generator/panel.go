package main

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"

	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// Grafana's own colour names, which it fits to the light and the dark theme.
const (
	green  = "green"
	yellow = "yellow"
	orange = "orange"
	red    = "red"
	blue   = "blue"
	purple = "purple"
	plain  = "text"
)

// panel holds the settings that differ between panels.
type panel struct {
	id                 uint32
	title, description string
	visualization      visualization
	// width is out of 24.
	width   uint32
	unit    string
	queries []query
	// thresholds colour a value by its size, valueLabels name each value from 0 up, and seriesColours apply by series name.
	thresholds    []threshold
	valueLabels   []colouredText
	seriesColours []colouredText
	// noDataText replaces "No data".
	noDataText string
}

type query struct{ legend, expr string }

type threshold struct {
	from   float64
	colour string
}

type colouredText struct{ text, colour string }

// visualization is a panel type with its options.
type visualization struct {
	builder cog.Builder[dashboard.Panel]
	height  uint32
	// isInstant queries only the current value. One from before the agent went down would mislead.
	isInstant bool
}

func newLastValueOptions() *common.ReduceDataOptionsBuilder {
	return common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})
}

func newLegend(shown bool) *common.VizLegendOptionsBuilder {
	return common.NewVizLegendOptionsBuilder().ShowLegend(shown).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom).Calcs([]string{})
}

func newStatBuilder() *stat.PanelBuilder {
	return stat.NewPanelBuilder().ReduceOptions(newLastValueOptions()).GraphMode(common.BigValueGraphModeNone).Orientation(common.VizOrientationHorizontal)
}

func newValueStat() visualization {
	return visualization{newStatBuilder().TextMode(common.BigValueTextModeValue), 4, true}
}
func newBannerStat() visualization {
	return visualization{newStatBuilder().TextMode(common.BigValueTextModeValue).ColorMode(common.BigValueColorModeBackground), 4, true}
}

// newNameStat shows the series' names instead of their values.
func newNameStat() visualization {
	return visualization{newStatBuilder().TextMode(common.BigValueTextModeName).Text(common.NewVizTextDisplayOptionsBuilder().ValueSize(14).TitleSize(14)), 8, true}
}

func newBarGauge() visualization {
	return visualization{bargauge.NewPanelBuilder().ReduceOptions(newLastValueOptions()).Orientation(common.VizOrientationHorizontal).
		DisplayMode(common.BarGaugeDisplayModeBasic).NamePlacement(common.BarGaugeNamePlacementLeft).Min(0).Legend(newLegend(false)), 8, true}
}

func newTimeSeriesBuilder() *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().AxisSoftMin(0).LineWidth(2).ShowPoints(common.VisibilityModeAuto).
		Legend(newLegend(true)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
}

func newLineChart() visualization { return visualization{newTimeSeriesBuilder(), 8, false} }

func newStackedChart() visualization {
	return visualization{newTimeSeriesBuilder().LineWidth(1).FillOpacity(40).Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal)), 8, false}
}

func newTimeline(height uint32) visualization {
	return visualization{statetimeline.NewPanelBuilder().FillOpacity(80).LineWidth(0).
		Legend(newLegend(false)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeSingle).Sort(common.SortOrderNone)), height, false}
}

// Build implements cog.Builder.
func (p panel) Build() (dashboard.Panel, error) {
	built, err := p.visualization.builder.Build()
	built.Id, built.Title, built.Description, built.Datasource = &p.id, &p.title, &p.description, &dataSource
	built.GridPos = &dashboard.GridPos{W: p.width, H: p.visualization.height}
	built.FieldConfig = cmp.Or(built.FieldConfig, dashboard.NewFieldConfigSource())
	p.applyFieldConfig(built.FieldConfig)
	for i, q := range p.queries {
		target := prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Datasource(dataSource).Expr(restrictToJob(q.expr)).LegendFormat(q.legend).Range()
		if p.visualization.isInstant {
			target.Instant()
		}
		query, queryErr := target.Build()
		built.Targets, err = append(built.Targets, query), errors.Join(err, queryErr)
	}
	if err != nil {
		return built, cog.MakeBuildErrors(p.title, err)
	}
	return built, nil
}

func (p panel) applyFieldConfig(fields *dashboard.FieldConfigSource) {
	all := &fields.Defaults
	all.Unit = new(cmp.Or(p.unit, units.Short))
	if p.noDataText != "" {
		all.NoValue = &p.noDataText
	}
	if p.unit == units.PercentUnit {
		all.Min, all.Max, all.Decimals = new(0.0), new(1.0), new(0.0)
	}

	// Grafana does not label a single bar unless it has a display name.
	if label := oneLabel.FindStringSubmatch(p.queries[0].legend); label != nil && p.visualization.isInstant && len(p.queries) == 1 {
		all.DisplayName = new("${__field.labels." + label[1] + "}")
	}

	// In threshold colour mode, a timeline would show the thresholds instead of the value labels.
	all.Color = &dashboard.FieldColor{Mode: dashboard.FieldColorModeIdPaletteClassic}
	if p.visualization.isInstant {
		all.Color.Mode = dashboard.FieldColorModeIdThresholds
		all.Thresholds = &dashboard.ThresholdsConfig{Mode: dashboard.ThresholdsModeAbsolute, Steps: []dashboard.Threshold{{Color: plain}}}
		for i, s := range p.thresholds {
			if i == 0 { // the first step has no lower end
				all.Thresholds.Steps[0].Color = s.colour
			} else {
				all.Thresholds.Steps = append(all.Thresholds.Steps, dashboard.Threshold{Value: &s.from, Color: s.colour})
			}
		}
	}

	if len(p.valueLabels) > 0 {
		mapping := dashboard.NewValueMap()
		for i, w := range p.valueLabels {
			mapping.Options[strconv.Itoa(i)] = dashboard.ValueMappingResult{Text: &w.text, Color: &w.colour}
		}
		all.Mappings = []dashboard.ValueMapping{{ValueMap: mapping}}
	}

	fields.Overrides = []dashboard.DashboardFieldConfigSourceOverrides{}
	for _, series := range p.seriesColours {
		fields.Overrides = append(fields.Overrides, dashboard.DashboardFieldConfigSourceOverrides{
			Matcher: dashboard.MatcherConfig{Id: "byName", Options: series.text},
			Properties: []dashboard.DynamicConfigValue{
				{Id: "color", Value: dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: &series.colour}},
			},
		})
	}
}

var (
	oneLabel = regexp.MustCompile(`^\{\{(\w+)\}\}$`)
	selector = regexp.MustCompile(`\b((?:autoagent|process)_\w+|up)\b(?:\{([^}]*)\})?`)
)

// restrictToJob adds the selected job to each selector, so that no panel adds play money to real money.
func restrictToJob(expr string) string {
	return selector.ReplaceAllStringFunc(expr, func(found string) string {
		parts := selector.FindStringSubmatch(found)
		if parts[2] == "" {
			return parts[1] + `{job="$job"}`
		}
		return parts[1] + `{job="$job", ` + parts[2] + `}`
	})
}
