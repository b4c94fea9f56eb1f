// Command generator writes the Grafana dashboard. It is no part of the agent's binary.
package main

//go:generate go run . ../dashboards/autoagent.json

import (
	"encoding/json"
	"log"
	"os"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// dataSource is the Prometheus selected by the dashboard's first variable.
var dataSource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generator FILE")
	}
	text, err := renderDashboard()
	if err == nil {
		err = os.WriteFile(os.Args[1], text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func renderDashboard() ([]byte, error) {
	board := dashboard.NewDashboardBuilder("autoagent"). //nolint:staticcheck // the newer schema loads in the latest Grafana only
								Uid("autoagent").
								Description("One agent, or one fleet. Amounts are floats, for graphs: `autoagent report` has the exact ones.").
								Tags([]string{"autoagent"}).
								Time("now-6h", "now").
								Refresh("30s").
								Tooltip(dashboard.DashboardCursorSyncCrosshair).
								WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Prometheus").Type("prometheus")).
								WithVariable(dashboard.NewQueryVariableBuilder("job").Label("Agent").Datasource(dataSource).
									Description("The Prometheus job. Each ledger has a job of its own, which lists all its nodes.").
									Query(dashboard.StringOrMap{String: new("label_values(autoagent_build_info, job)")}).
									Refresh(dashboard.VariableRefreshOnTimeRangeChanged))

	var id uint32
	for _, section := range listSections() {
		if section.title != "" {
			id++
			board.WithRow(dashboard.NewRowBuilder(section.title).Id(id))
		}
		for _, p := range section.panels {
			id++
			p.id = id
			board.WithPanel(p)
		}
	}
	built, err := board.Build()
	if err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(built, "", "  ")
	return append(text, '\n'), err
}
