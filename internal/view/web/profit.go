package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/ledger"
)

// maxRows bounds each table: days accumulate, and a market can name any category.
const maxRows = 31

type profitPage struct {
	Total ledger.Earnings
	// PerDollar is the net for each dollar of cost, or nil while nothing has been spent.
	PerDollar   *decimal.Decimal
	Groups      []table
	Days        table
	Bins        []calibrationBin
	Calibration *chartData
}

type table struct {
	Heading string
	Rows    []row
	// Omitted counts the rows beyond maxRows.
	Omitted int
}

type row struct {
	Name string
	ledger.Earnings
	// Share is the magnitude of its net relative to the table's largest.
	Share percent
}

func (d *Dashboard) loadProfit(r *http.Request, _ *layout) (p profitPage, err error) {
	if d.Ledger == nil {
		return p, nil
	}
	profit, err := d.Ledger.Reports().ReadProfit(r.Context())
	if err != nil {
		return p, err
	}
	p.Total = profit.ByDay.Total()
	if p.Total.CostUSD.IsPositive() {
		p.PerDollar = new(p.Total.NetUSD.Div(p.Total.CostUSD))
	}
	compareNetDescending := func(a, b row) int { return cmp.Or(b.NetUSD.Cmp(a.NetUSD), cmp.Compare(a.Name, b.Name)) }
	p.Groups = []table{newTable("Market", profit.ByMarket, compareNetDescending), newTable("Category", profit.ByCategory, compareNetDescending), newTable("Model", profit.ByModel, compareNetDescending)}
	p.Days = newTable("Day", profit.ByDay, func(a, b row) int { return cmp.Compare(b.Name, a.Name) })

	bins, err := d.Ledger.Reports().ReadCalibration(r.Context())
	for _, bin := range bins {
		p.Bins = append(p.Bins, calibrationBin{decimal.NewFromFloat(bin.Predicted), decimal.NewFromFloat(bin.Passed), bin.Attempts})
	}
	p.Calibration = newCalibrationChart(p.Bins)
	return p, err
}

func newTable(heading string, b ledger.Breakdown, order func(a, b row) int) table {
	t := table{Heading: heading, Omitted: max(len(b)-maxRows, 0)}
	for name, earnings := range b {
		t.Rows = append(t.Rows, row{Name: name, Earnings: earnings})
	}
	slices.SortFunc(t.Rows, order)
	t.Rows = t.Rows[:len(b)-t.Omitted]
	var largest decimal.Decimal
	for _, r := range t.Rows {
		largest = decimal.Max(largest, r.NetUSD.Abs())
	}
	for i := range t.Rows {
		t.Rows[i].Share = getPercentage(t.Rows[i].NetUSD.Abs(), largest)
	}
	return t
}
