package main

import "github.com/spf13/cobra"

// commandFactory constructs one command.
type commandFactory func(*app) *cobra.Command

// commandFactories is keyed by the parent command's name, which is empty at the top level.
var commandFactories = map[string][]commandFactory{}

// registerCommands adds commands under parent, which is "" or a key of commandGroups. Each command's file calls it from init.
func registerCommands(parent string, commands ...commandFactory) {
	commandFactories[parent] = append(commandFactories[parent], commands...)
}

// commandGroups maps each command that only has subcommands to its summary.
var commandGroups = map[string]string{
	"config": "Check or edit the settings",
	"ledger": "Export, correct, back up, restore or move the ledger",
	"market": "Run a market: the practice one, or a PromptMarket on any chain",
	"notify": "Test the alert destinations",
	"wallet": "Create, import, back up and withdraw from the wallet",
}

func (a *app) newRootCommand() *cobra.Command {
	root := newServiceCommand(a)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.Version = readBuildInfo().String()

	flags := root.PersistentFlags()
	flags.StringVar(&a.configPath, "config", "", "the settings `file` (default: agent.yaml here, in your config directory or in /etc/autoagent)")
	flags.StringVar(&a.dataDir, "data-dir", "", "the `directory` that holds the ledger")
	flags.BoolVar(&a.json, "json", false, "print JSON")

	for _, build := range commandFactories[""] {
		root.AddCommand(build(a))
	}
	for name, summary := range commandGroups {
		group := &cobra.Command{Use: name, Short: summary, Args: rejectUnknownCommand, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
		for _, build := range commandFactories[name] {
			group.AddCommand(build(a))
		}
		root.AddCommand(group)
	}
	a.trackCommandStart(root)
	a.addCompletions(root)
	return root
}

// trackCommandStart wraps each RunE to set a.started, which distinguishes a command's errors from cobra's usage errors.
func (a *app) trackCommandStart(cmd *cobra.Command) {
	if runE := cmd.RunE; runE != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			a.started = true
			return runE(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		a.trackCommandStart(child)
	}
}

// rejectUnknownCommand rejects any positional argument as an unknown subcommand, and suggests the closest one.
func rejectUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	if suggestions := cmd.SuggestionsFor(args[0]); len(suggestions) > 0 {
		return newUsageError("unknown command %q (did you mean %s?)", args[0], suggestions[0])
	}
	return newUsageError("unknown command %q", args[0])
}
