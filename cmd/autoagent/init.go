package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent"
	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/safefile"
)

func init() { registerCommands("", newInitCommand) }

// setupAnswers maps each flag name of init to its value, from the command line or the terminal.
type setupAnswers map[string]string

func (s setupAnswers) matchesAny(flag string, choices ...string) bool {
	return slices.Contains(choices, strings.ToLower(s[flag]))
}

func (s setupAnswers) isLive() bool       { return !s.matchesAny("market", "", "practice") }
func (s setupAnswers) usesContract() bool { return s.matchesAny("market", "promptmarket", "erc8183") }
func (s setupAnswers) hasModel() bool     { return s["model"] != "" }
func (s setupAnswers) needsPrices() bool {
	return s.hasModel() && !s.matchesAny("provider", "openrouter")
}
func (s setupAnswers) usesOpenAIAPI() bool {
	return s.hasModel() && s.matchesAny("provider", "", "openai")
}
func (s setupAnswers) hasBaseURL() bool { return s["base-url"] != "" }
func (s setupAnswers) usesCustomChain() bool {
	return s.usesContract() && !s.matchesAny("chain-id", "", fmt.Sprint(config.Base), fmt.Sprint(config.BaseSepolia))
}

// setupQuestion is one setting that init reads from a flag or from the terminal.
type setupQuestion struct {
	flag, key, text string
	// appliesTo reports whether to ask, given the earlier answers. If it is nil, only the flag sets the value.
	appliesTo func(setupAnswers) bool
	// defaultValue replaces an empty answer to a question that applies. If it is empty, an answer is required unless isOptional is set.
	defaultValue string
	isOptional   bool
}

var setupQuestions = []setupQuestion{
	{flag: "market", key: "markets[0].kind", text: "the market: practice, taskmarket, promptmarket or erc8183", defaultValue: "practice", appliesTo: func(setupAnswers) bool { return true }},
	{flag: "chain-id", key: "markets[0].chainId", text: "the chain: 8453 for Base, 84532 for Base Sepolia, or another's id", defaultValue: "8453", appliesTo: setupAnswers.usesContract},
	{flag: "address", key: "markets[0].address", text: "the address of the market's contract", appliesTo: setupAnswers.usesContract},
	{flag: "judges", key: "markets[0].judges", text: "the comma-separated addresses of the judges that you trust", appliesTo: setupAnswers.usesContract},
	{flag: "rpc-url", key: "markets[0].rpcUrls", text: "a node's URL", appliesTo: func(s setupAnswers) bool { return s.usesCustomChain() && s["rpc-url-env"] == "" }},
	{flag: "rpc-url-env", key: "markets[0].rpcUrlsEnv", text: "the variable that holds a node's URL, for one with a key in it"},
	{flag: "token", key: "markets[0].token", text: "the address of the dollar token", appliesTo: setupAnswers.usesCustomChain},
	{flag: "gas-token-usd", key: "markets[0].gasTokenUsd", text: "the price of the gas token in dollars", appliesTo: setupAnswers.usesCustomChain},
	{flag: "api-url", key: "markets[0].apiUrl", text: "Taskmarket's API, if not the public one"},
	{flag: "model", key: "models[0].name", text: "the model's name, as its provider knows it", appliesTo: setupAnswers.isLive},
	{flag: "provider", key: "models[0].provider", text: "the model's provider: openai (or any compatible server), anthropic or openrouter", defaultValue: "openai", appliesTo: setupAnswers.hasModel},
	{flag: "base-url", key: "models[0].baseUrl", text: "the server's URL, if it is not the provider's own", isOptional: true, appliesTo: setupAnswers.usesOpenAIAPI},
	{flag: "api-key-env", key: "models[0].apiKeyEnv", text: "the name of the variable that holds the server's API key, if it has one", isOptional: true, appliesTo: setupAnswers.hasBaseURL},
	{flag: "input-price", key: "models[0].inputUsdPerMTok", text: "the price of a million input tokens, in dollars", appliesTo: setupAnswers.needsPrices},
	{flag: "output-price", key: "models[0].outputUsdPerMTok", text: "the price of a million output tokens, in dollars", appliesTo: setupAnswers.needsPrices},
	{flag: "budget", key: "maxCostPerDayUsd", text: "the maximum daily spend, in dollars", defaultValue: "2.00", appliesTo: setupAnswers.hasModel},
}

func newInitCommand(a *app) *cobra.Command {
	var force, live bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a config, from your answers or from flags",
		Long: `Write agent.yaml, or the file that --config or AUTOAGENT_CONFIG names.
At a terminal, init asks for the values that the flags omit.
A config that spends real money starts at $2 a day, and a live one asks before it reserves or submits.`,
		Example: `  autoagent init
  autoagent init --live --provider openrouter --model openai/gpt-4o-mini`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			answers := setupAnswers{}
			for _, q := range setupQuestions {
				answers[q.flag] = cmd.Flag(q.flag).Value.String()
			}
			if live && answers.matchesAny("market", "practice") {
				return newUsageError("the practice market is not live; drop --live, or name another market")
			} else if live {
				answers["market"] = cmp.Or(answers["market"], string(config.Taskmarket))
			}
			return a.initConfig(cmd.Context(), answers, force)
		},
	}
	for _, q := range setupQuestions {
		cmd.Flags().String(q.flag, "", q.text)
	}
	cmd.Flags().BoolVar(&live, "live", false, "work for real money, on Taskmarket unless --market names another")
	cmd.Flags().BoolVar(&force, "force", false, "overwrite an existing file, and keep a backup next to it")
	cmd.Flags().SortFlags = false
	return cmd
}

func (a *app) initConfig(ctx context.Context, answers setupAnswers, force bool) error {
	path, err := config.FindPath(cmp.Or(config.ExplicitPath(a.configPath), config.FileName))
	if err != nil {
		return err
	}
	_, oldText, readErr := config.ReadFile(path)
	if readErr == nil && !force {
		return newUsageError("%s already exists; change it with `autoagent config set`, write another with --config, or replace it with --force", path)
	}
	if err := a.completeAnswers(ctx, answers); err != nil {
		return err
	}
	text, err := renderConfig(answers, path, a.dataDir)
	if err != nil {
		return err
	}
	if readErr != nil {
		err = safefile.Create(path, text, 0o600)
	} else if err = backUpConfig(path, oldText); err == nil {
		err = safefile.Replace(path, text)
	}
	if err == nil {
		err = writeSchema(path)
	}
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]any{"config": path, "live": answers.isLive()})
	}
	a.printf("Wrote %s. Next:", path)
	return a.printNextSteps(answers, path, text)
}

// backUpConfig writes text to the first unused path.oldN, because the old config may hold the only reference to a wallet.
func backUpConfig(path string, text []byte) error {
	for i := 1; ; i++ {
		if err := safefile.Create(fmt.Sprintf("%s.old%d", path, i), text, 0o600); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// completeAnswers validates the flags, and fills in the missing answers from the terminal or the defaults.
func (a *app) completeAnswers(ctx context.Context, answers setupAnswers) error {
	input := a.newPrompter()
	for _, q := range setupQuestions {
		if answers[q.flag] == "" && q.appliesTo != nil && q.appliesTo(answers) {
			answers[q.flag] = q.defaultValue
			if isTerminal(a.stdin) {
				var err error
				if answers[q.flag], err = q.readAnswer(ctx, input); err != nil {
					return fmt.Errorf("nothing was written: %w", err)
				}
			}
			if answers[q.flag] == "" && !q.isOptional {
				return newUsageError("add --%s: %s", q.flag, q.text)
			}
		}
		if err := q.validate(answers[q.flag]); err != nil {
			return newUsageError("--%s: %w", q.flag, err)
		}
		if strings.HasPrefix(q.key, "models") && answers[q.flag] != "" && !answers.hasModel() {
			return newUsageError("--%s describes a model; add --model with its name", q.flag)
		}
	}
	return nil
}

func (q setupQuestion) validate(answer string) error {
	if answer == "" {
		return nil
	}
	return config.Change{Key: q.key, Value: answer}.Validate()
}

// readAnswer repeats the question until the answer is valid.
func (q setupQuestion) readAnswer(ctx context.Context, input prompter) (string, error) {
	question := strings.ToUpper(q.text[:1]) + q.text[1:]
	if q.defaultValue != "" {
		question += " [" + q.defaultValue + "]"
	}
	for {
		answer, err := input.readLine(ctx, question+":")
		if err != nil {
			return "", err
		}
		answer = cmp.Or(answer, q.defaultValue)
		if err := q.validate(answer); err != nil {
			input.app.printStderr("  %v", err)
		} else if answer != "" || q.isOptional {
			return answer, nil
		}
	}
}

// renderConfig returns the shipped config with answers applied.
func renderConfig(answers setupAnswers, path, dataDir string) ([]byte, error) {
	text := autoagent.ShippedConfig
	var changes []config.Change
	if answers.hasModel() {
		_, body, _ := strings.Cut(text, "\n#\n") // the shipped header comment describes the practice market
		schemaLine, _, _ := strings.Cut(text, "\n")
		text = schemaLine + "\n# autoagent's settings. They spend real money. docs/configuration.md lists every key.\n#\n" + body + "\n# The models to work with, and their prices.\nmodels:\n  - name:\n"
		budget, err := config.ParseAmount(answers["budget"])
		if err != nil {
			return nil, err
		}
		stopLoss := decimal.Max(budget.Mul(decimal.New(5, -1)), decimal.New(1, -2))
		changes = append(changes, config.Change{Key: "stopLossUsd", Value: stopLoss.StringFixed(2)})
	}
	if answers.isLive() {
		changes = append(changes, config.Change{Key: "autonomous", Value: "false"}, config.Change{Key: "maxConcurrent", Value: "2"})
	}
	for _, q := range setupQuestions {
		if answers[q.flag] != "" {
			changes = append(changes, config.Change{Key: q.key, Value: answers[q.flag]})
		}
	}
	if dataDir != "" {
		absolute, err := filepath.Abs(dataDir)
		if err != nil {
			return nil, err
		}
		changes = append(changes, config.Change{Key: "dataDir", Value: absolute})
	}
	written, err := config.Rewrite([]byte(text), path, changes...)
	if configErr, ok := errors.AsType[*config.Error](err); ok { // omit the line number, since the file is not written
		return nil, newUsageError("%s", configErr.Message)
	}
	return written, err
}

func (a *app) printNextSteps(answers setupAnswers, path string, text []byte) error {
	cfg, err := config.Parse(text, config.Options{Path: path, Offline: true})
	if err != nil {
		return err
	}
	command := "  autoagent"
	if a.configPath != "" {
		command += " --config " + a.configPath
	}
	var steps [][]string
	addStep := func(commandLine, purpose string) { steps = append(steps, []string{commandLine, purpose}) }
	for _, model := range cfg.Models {
		if model.APIKeyEnv != "" {
			addStep("  export "+model.APIKeyEnv+"=...", "the model's API key")
		}
	}
	if answers.isLive() {
		addStep(command+" --dry-run", "see what it would take, for free")
		addStep(command+" wallet new", "generate the key that receives rewards")
	}
	if answers.matchesAny("market", "taskmarket") {
		addStep(command+" terms accept", "read and accept the market's terms")
	}
	addStep(command+" doctor", "test each part")
	addStep(command, "start")
	a.printTable([]columnKind{textColumn, textColumn}, steps)
	return nil
}
