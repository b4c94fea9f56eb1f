package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/ledger"
)

const builtInKinds = "practice, promptmarket, erc8183, taskmarket"

func TestCommandsAcceptARegisteredMarketKind(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	path := f.writeFile(config.FileName, "listen: 127.0.0.1:0\nmarkets:\n- kind: queue\n  practice: true\n  settings: {topic: sql}\n")
	cfg, err := config.Load(config.Options{Path: path, Flags: map[string]string{"dataDir": f.getPath("state")}, MarketKinds: []config.MarketKind{"queue"}})
	require.NoError(t, err)
	l, err := ledger.Open(t.Context(), ledger.Options{Config: cfg, Create: true})
	require.NoError(t, err)
	require.NoError(t, l.Close())

	for _, command := range []string{"status", "pause", "resume", "attempts", "report", "approvals"} {
		f.runCommand(0, "", command)
	}
	f.runCommand(0, "", "config", "set", "maxCostPerDayUsd", "3")
	require.Contains(t, f.readFile(config.FileName), "maxCostPerDayUsd: 3")

	require.Contains(t, f.runCommand(0, "", "audit"), `skipped market "queue"`)
	require.Contains(t, f.runCommand(exitBadInput, "", "wallet", "balance"), `Skipped market "queue"`)
	_, diagnosis, _ := f.execute(t.Context(), "", "doctor")
	require.Contains(t, diagnosis, `skipped: its kind, "queue", is not built in (`+builtInKinds)
	require.NotContains(t, diagnosis, "wallet")

	for _, args := range [][]string{{"--for", "1s"}, {"--dry-run", "--for", "1s"}, {"scan"}, {"config", "check"}} {
		require.Contains(t, f.runCommand(exitBadInput, "", args...), `"queue" is unknown; write one of `+builtInKinds)
	}
}

func TestMisspeltMarketKindIsAnError(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, entry := range []string{"kind: practise", "kind: practise, rivals: 0", "kind: promtmarket, chainId: 1, practice: true"} {
		f.writeFile(config.FileName, "markets: [{"+entry+"}]\n")
		require.Contains(t, f.runCommand(exitBadInput, "", "attempts"), "is unknown; write one of "+builtInKinds, entry)
	}
	f.writeFile(config.FileName, "markets:\n- kind: taskmarket\n  practice: true\n  chainId: 84532\n")
	require.Contains(t, f.runCommand(exitBadInput, "", "config", "set", "markets[0].kind", "taskmarkt"), `"taskmarkt" is unknown`)
	f.writeFile(config.FileName, "markets:\n- kind: practice\n  practice: true\n")
	require.Contains(t, f.runCommand(exitBadInput, "", "config", "set", "markets[0].kind", "practise"), `"practise" is unknown`)
}
