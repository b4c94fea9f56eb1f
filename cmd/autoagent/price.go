package main

import (
	"strings"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/strategy"
)

func init() { registerCommands("", newPriceCommand) }

func newPriceCommand(a *app) *cobra.Command {
	var inputs pricing.Terms
	var minReward decimal.Decimal
	cmd := &cobra.Command{
		Use:     "price",
		Short:   "Compute the expected profit of one prompt, and ACCEPT or SKIP",
		Long:    "Compute the expected profit of one prompt, and ACCEPT or SKIP under the config's reward floor and cost cap.",
		Example: "  autoagent price --reward 4.00 --success 0.82 --inference 0.31 --tools 0.04 --protocol 0.03",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.loadOfflineConfig(nil)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("floor") {
				cfg.MinimumRewardUSD = minReward
			}
			return a.printPrice(cfg, pricing.Price(inputs))
		},
	}
	flags := cmd.Flags()
	flags.Var(newAmountFlag(&inputs.RewardUSD), "reward", "what reaches the wallet on a PASS, in `USD`")
	flags.Var(flagValue[decimal.Decimal]{&inputs.Success, parseProbability}, "success", "the `probability` of a PASS, such as 0.82 or 82%")
	flags.Var(newAmountFlag(&inputs.InferenceUSD), "inference", "the cost of the model's calls, in `USD`")
	flags.Var(newAmountFlag(&inputs.ToolsUSD), "tools", "the cost of commands and checks, in `USD`")
	flags.Var(newAmountFlag(&inputs.ProtocolUSD), "protocol", "gas and fees, in `USD`")
	flags.Var(newAmountFlag(&inputs.BondUSD), "bond", "the stake that a FAIL loses, in `USD`")
	flags.Var(newAmountFlag(&minReward), "floor", "the minimum reward to accept, in `USD` (default: minimumRewardUsd)")
	for _, name := range []string{"reward", "success", "inference"} {
		_ = cmd.MarkFlagRequired(name) // it fails only for a flag that does not exist
	}
	return cmd
}

func (a *app) printPrice(cfg *config.Config, q pricing.Quote) error {
	d := strategy.DecideQuote(cfg, q)
	if d.Accept && q.BondUSD.GreaterThan(cfg.MaxBondUSD) {
		a.printStderr("the price is good, but the agent would not stake this bond: maxBondUsd is %s", format.USD(cfg.MaxBondUSD))
	}
	result := struct {
		ExpectedUSD       decimal.Decimal `json:"expectedUsd"`
		CostUSD           decimal.Decimal `json:"costUsd"`
		ExpectedProfitUSD decimal.Decimal `json:"expectedProfitUsd"`
		Decision          string          `json:"decision"`
		Reason            string          `json:"reason"`
	}{q.ExpectedUSD, q.CostUSD, q.ExpectedProfitUSD, d.Verdict(), d.Reason}
	return a.printResult(result, "%s\n%s", strings.Join(q.Formula(), "\n"), d)
}

func parseProbability(text string) (decimal.Decimal, error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	probability, err := config.ParseAmount(number)
	if percent {
		probability = probability.Shift(-2)
	}
	if err == nil && probability.GreaterThan(decimal.NewFromInt(1)) {
		return probability, newUsageError("expected a probability from 0 to 1, such as 0.82, or a percentage, such as 82%%")
	}
	return probability, err
}
