package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/view/web"
)

func init() { registerCommands("", newDashboardCommand) }

func newDashboardCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "dashboard",
		Short: "Print the link that logs in to the web dashboard",
		Long: "The link holds the dashboard's token, so it is printed only to a terminal. Anywhere else, and with --json,\n" +
			"this prints the address and the token's file.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withEffectiveConfig(cmd.Context(), func(cfg *config.Config, l *ledger.Ledger) error {
				nodes, err := l.Fleet.ListNodes(cmd.Context())
				if err != nil {
					return err
				}
				if hostname, _ := os.Hostname(); l.DB.IsShared() { // another machine's node has a token of its own
					nodes = slices.DeleteFunc(nodes, func(n fleet.Node) bool { return !strings.HasPrefix(n.Name, hostname+"/") })
				}
				if len(nodes) == 0 {
					return errors.New("the agent is not running on this machine, and the dashboard is part of it; start it with `autoagent`")
				}
				for _, node := range nodes {
					if err := a.printLink(cfg.DataDir, node.Listen); err != nil {
						return err
					}
				}
				return nil
			})
		},
	}
}

func (a *app) printLink(dataDir, address string) error {
	link, err := web.GetLoginLink(dataDir, address)
	if err != nil {
		return err
	}
	if !a.json && isTerminal(a.rawStdout) {
		_, err := fmt.Fprintln(a.rawStdout, link)
		return err
	}
	url, file := web.FormatURL(address), filepath.Join(dataDir, web.TokenFile)
	a.printStderr("The link that logs in is printed only to a terminal (over ssh, use -t). Its token is in %s.", file)
	return a.printResult(map[string]string{"url": url, "tokenFile": file}, "%s", url)
}
