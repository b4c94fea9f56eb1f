package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
)

func init() { registerCommands("", newReportCommand) }

// defaultReportRowCount is the number of days, and of names in each other table, that are listed individually.
const defaultReportRowCount = 14

func newReportCommand(a *app) *cobra.Command {
	var showAll bool
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Show profit by day, market, category and model",
		Long: "The days hold every cost, triage and goals too. The other tables hold attempts,\n" +
			"and give one that tried several models to the last. Deposits and withdrawals\n" +
			"are capital, and are in neither.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withLedger(cmd.Context(), func(_ *config.Config, l *ledger.Ledger) error {
				profit, err := l.Reports().ReadProfit(cmd.Context())
				switch {
				case err != nil:
					return err
				case a.json:
					return a.printJSON(profit)
				case len(profit.ByDay) == 0:
					a.printf("No money has moved yet.")
				case showAll:
					a.printProfit(&profit, math.MaxInt)
				default:
					a.printProfit(&profit, defaultReportRowCount)
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&showAll, "all", false, "list every day and name individually")
	return cmd
}

func (a *app) printProfit(p *ledger.Profit, maxRows int) {
	rows := slices.Concat(buildDayRows(p.ByDay, maxRows), [][]string{buildEarningsRow("Total", p.ByDay.Total())},
		buildBreakdownRows("MARKET", p.ByMarket, maxRows), buildBreakdownRows("CATEGORY", p.ByCategory, maxRows), buildBreakdownRows("MODEL", p.ByModel, maxRows))
	a.printTable([]columnKind{truncatedColumn, numberColumn, numberColumn, numberColumn, numberColumn, numberColumn, numberColumn}, rows)
}

// buildDayRows returns one row for each of the latest maxRows days, and sums the earlier days by month.
func buildDayRows(days ledger.Breakdown, maxRows int) [][]string {
	dates := slices.Sorted(maps.Keys(days))
	earlier, latest := dates[:max(len(dates)-maxRows, 0)], dates[max(len(dates)-maxRows, 0):]
	getMonth := func(date string) string { return date[:len("2006-01")] }
	months := ledger.Breakdown{}
	for _, date := range earlier {
		name := getMonth(date)
		if name == getMonth(latest[0]) {
			name += "-01.." + earlier[len(earlier)-1][len("2006-01-"):]
		}
		months[name] = months[name].Add(days[date])
	}
	rows := [][]string{buildHeaderRow("DAY")}
	for _, name := range slices.Sorted(maps.Keys(months)) {
		rows = append(rows, buildEarningsRow(name, months[name]))
	}
	for _, date := range latest {
		rows = append(rows, buildEarningsRow(date, days[date]))
	}
	return rows
}

// buildBreakdownRows returns the maxRows names with the largest absolute net, by descending net, and one row that sums the rest.
func buildBreakdownRows(heading string, b ledger.Breakdown, maxRows int) [][]string {
	names := slices.SortedFunc(maps.Keys(b), func(x, y string) int {
		return cmp.Or(b[y].NetUSD.Abs().Cmp(b[x].NetUSD.Abs()), cmp.Compare(x, y))
	})
	shown, others := names[:min(maxRows, len(names))], names[min(maxRows, len(names)):]
	slices.SortStableFunc(shown, func(x, y string) int { return b[y].NetUSD.Cmp(b[x].NetUSD) })
	rows := [][]string{nil, buildHeaderRow(heading)}
	for _, name := range shown {
		rows = append(rows, buildEarningsRow(name, b[name]))
	}
	var rest ledger.Earnings
	for _, name := range others {
		rest = rest.Add(b[name])
	}
	if len(others) > 0 {
		rows = append(rows, buildEarningsRow(fmt.Sprintf("(%d more)", len(others)), rest))
	}
	return rows
}

func buildHeaderRow(heading string) []string {
	return []string{heading, "ATTEMPTS", "PASSED", "REWARDS", "COSTS", "LOST BONDS", "NET"}
}

func buildEarningsRow(name string, e ledger.Earnings) []string {
	return []string{
		name, strconv.Itoa(e.Attempts), strconv.Itoa(e.Passes),
		format.USD(e.RewardUSD), format.USD(e.CostUSD), format.USD(e.LostBondsUSD), format.USD(e.NetUSD),
	}
}
