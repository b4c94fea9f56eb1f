package main

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/stretchr/testify/require"
)

func readShippedDashboard(t *testing.T) []byte {
	text, err := os.ReadFile("../dashboards/autoagent.json")
	require.NoError(t, err)
	return text
}

func TestTheShippedDashboardIsUpToDate(t *testing.T) {
	text, err := renderDashboard()
	require.NoError(t, err)
	require.JSONEq(t, string(text), string(readShippedDashboard(t)), "run go generate ./deploy/...")
}

func TestTheDashboardFitsGrafanasSchemaAndFillsItsGrid(t *testing.T) {
	plugins.RegisterDefaultPlugins()
	board := dashboard.NewDashboard()
	require.NoError(t, json.Unmarshal(readShippedDashboard(t), board))
	require.NoError(t, board.Validate())
	reencoded, err := json.Marshal(board)
	require.NoError(t, err)
	require.JSONEq(t, string(readShippedDashboard(t)), string(reencoded), "the schema has no place for a field")

	const columns = 24
	taken, bottom := map[[2]uint32]bool{}, uint32(0)
	for _, entry := range board.Panels {
		var position *dashboard.GridPos
		if entry.RowPanel != nil {
			position = entry.RowPanel.GridPos
		} else {
			position = entry.Panel.GridPos
			options, known := entry.Panel.Options.(interface{ Validate() error })
			require.True(t, known, "Grafana has no panel of the type %s", entry.Panel.Type)
			require.NoError(t, options.Validate())
		}
		require.LessOrEqual(t, position.X+position.W, uint32(columns))
		for cell := range position.W * position.H {
			at := [2]uint32{position.X + cell%position.W, position.Y + cell/position.W}
			require.False(t, taken[at], "two panels cover %v", at)
			taken[at] = true
		}
		bottom = max(bottom, position.Y+position.H)
	}
	require.Len(t, taken, int(columns*bottom), "the grid has a hole")
}

func TestEachSelectorIsRestrictedToJob(t *testing.T) {
	require.Equal(t, `sum(autoagent_market_up{job="$job", market="a"}) or on (job) group_left up{job="$job"}`,
		restrictToJob(`sum(autoagent_market_up{market="a"}) or on (job) group_left up`))
}
