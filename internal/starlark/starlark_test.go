package starlark_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/starlark"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
	"github.com/autoagent/autoagent/strategy"
)

var (
	usd  = decimal.RequireFromString
	noon = strategy.AgentState{
		Now: time.Date(2026, 11, 2, 12, 0, 0, 0, time.UTC), DayEnd: time.Date(2026, 11, 3, 0, 0, 0, 0, time.UTC),
		BudgetLeftUSD: usd("10"), NetTodayUSD: usd("-1.5"), FailStreak: 2,
	}
)

func newConfig(name config.Strategy) *config.Config {
	cfg := config.Default()
	cfg.Strategy, cfg.Models = name, []config.Model{{Name: "small", OutputUSDPerMTok: usd("1")}, {Name: "large", OutputUSDPerMTok: usd("15")}}
	return cfg
}

func newEvaluator(t *testing.T, cfg *config.Config, opts strategy.Options) *strategy.Evaluator {
	t.Helper()
	evaluator, err := strategy.NewEvaluator(cfg, opts)
	require.NoError(t, err)
	return evaluator
}

func newPrompt(id, reward string) *market.Prompt {
	return &market.Prompt{ID: id, Category: "CODE", Text: "Reverse a list.", RewardUSD: usd(reward)}
}

var candidate = strategy.Candidate{
	Prompt: newPrompt("7", "4.00"),
	Quote:  pricing.Price(pricing.Terms{RewardUSD: usd("4.00"), Success: usd("0.82"), InferenceUSD: usd("0.38")}),
	State:  noon,
}

func wrapScriptBody(body string) []byte {
	return []byte("def decide(prompt, quote, agent):\n    " + strings.ReplaceAll(body, "\n", "\n    ") + "\n")
}

func runScript(t *testing.T, body string) (strategy.Advice, error) {
	t.Helper()
	custom, err := starlark.Compile("s.star", wrapScriptBody(body), zerolog.Nop())
	require.NoError(t, err)
	return custom(candidate)
}

func TestScriptExpressions(t *testing.T) {
	for expression, expected := range map[string]string{
		`usd("0.1") + 0.2`:                                        "0.3",
		`prompt.reward * quote.success - quote.cost`:              "2.9",
		`1 - quote.success`:                                       "0.18",
		`-usd("$1.50") / 4`:                                       "-0.375",
		`max(quote.cost, 1, 0.5)`:                                 "1",
		`(prompt.reward == 4, 0.82 <= quote.success, 5 < usd(5))`: "(True, True, False)",
		`(agent.budget_left, agent.hours_left, prompt.entries)`:   "(10, 12.0, None)",
		`[w.upper() for w in prompt.text.split(" ")[:2] if w]`:    `["REVERSE", "A"]`,
		`sorted([usd(2), usd(1)], key = lambda x: -x)`:            "[2, 1]",
		`"%s" % dict(a = 1 << 2, **{"b": 7 // 2})`:                `{"a": 4, "b": 3}`,
		`"x" not in "abc" and not max(*[0, 0])`:                   "True",
	} {
		advice, err := runScript(t, "return skip(str("+expression+"))")
		require.NoError(t, err, expression)
		require.Equal(t, expected, advice.Why, expression)
	}
}

func TestScriptAdvice(t *testing.T) {
	advice, err := runScript(t, "totals = {'a': 1}\nkeys = ['a']\ntotals[keys.pop()] += 2\nrank = usd(1)\nrank *= totals['a']\nreturn accept(rank = rank, success = 0.5, cost = '0.07')")
	require.NoError(t, err)
	require.Equal(t, []string{"3", "0.5", "0.07"}, []string{advice.Rank.String(), advice.Success.String(), advice.CostUSD.String()})

	advice, err = runScript(t, "return")
	require.NoError(t, err)
	require.Zero(t, advice)
}

func TestScriptChoosesModelsFromAgentState(t *testing.T) {
	for body, expected := range map[string]string{
		"return accept(models = 'small')": "small",
		"return accept(models = [agent.models[-1]] if agent.fail_streak == 2 and agent.net_today == -1.5 else 'small')": "large",
	} {
		custom, err := starlark.Compile("s.star", wrapScriptBody(body), zerolog.Nop())
		require.NoError(t, err)
		decision := newEvaluator(t, newConfig(config.ProfitMax), strategy.Options{Custom: custom}).Decide(noon, []*market.Prompt{newPrompt("1", "4")})[0]
		require.True(t, decision.Accept, decision)
		require.Equal(t, []string{expected}, decision.Quote.Models)
	}
}

func TestScriptErrorsNameLineAndCause(t *testing.T) {
	doubling := func(start, step string) string { return "x = " + start + "\nfor _ in range(99):\n    " + step }
	for body, expected := range map[string]string{
		"return prompt.rewrad":                    "did you mean .reward?",
		"return accept(models = [])":              "expected a model name",
		"return accept(models = [1])":             "int at index 0",
		"return True":                             "return accept(...) or skip(...)",
		"return accept(rank = quote.cost / 0)":    "division by zero",
		"while True:\n    pass":                   "over 100000 steps",
		"return decide(prompt, quote, agent)":     "recursively",
		"list(range(1 << 40))":                    "a range of",
		"'x' * 900000000":                         "32 MB",
		"x = [0]\nx *= 900000000":                 "32 MB",
		"x = [[0]]\nx[0] *= 900000000":            "32 MB",
		"('x' * 90000).replace('x', 'y' * 90000)": "32 MB",
		"('x' * 90000).join(['y'] * 90000)":       "32 MB",
		"str(['x' * 90000] * 90000)":              "32 MB",
		"'%s' % (['x' * 90000] * 90000,)":         "32 MB",
		doubling("'x'", "x += x"):                 "32 MB",
		doubling("['x']", "x[0] += x[0]"):         "32 MB",
		doubling("[0]", "x.extend(x)"):            "32 MB",
		doubling("'x'", "x = '{0}{0}'.format(x)"): "32 MB",
		doubling("[]", "x = [x, x]") + "\nstr(x)": "32 MB",
		doubling("3", "x = x * x"):                "32 MB",
		doubling("usd(3)", "x = x * x"):           "200 digits",
		"return accept(cost = usd('1e9999') + 1)": "200 digits",
	} {
		_, err := runScript(t, body)
		require.ErrorContains(t, err, expected, body)
		require.Regexp(t, `^s\.star:\d+`, err.Error())
	}
}

func TestScriptThatCannotRunIsRefused(t *testing.T) {
	for source, expected := range map[string]string{
		"def decide(:":         "s.star:1:",
		"x = 1":                "define the function decide",
		"load('os', 'system')": "load not implemented",
		string(wrapScriptBody("return open('f')")): "s.star:2:12: undefined: open",
	} {
		_, err := starlark.Compile("s.star", []byte(source), zerolog.Nop())
		require.ErrorContains(t, err, expected)
	}
	_, err := strategy.NewEvaluator(newConfig(config.CustomStrategy), strategy.Options{})
	require.ErrorAs(t, err, new(*strategy.ScriptError))
}

func TestScriptIsReloadedOnEdit(t *testing.T) {
	cfg := newConfig(config.CustomStrategy)
	cfg.Custom.Script = filepath.Join(t.TempDir(), "s.star")
	save := func(source []byte) { require.NoError(t, os.WriteFile(cfg.Custom.Script, source, 0o600)) }
	save(append([]byte("\uFEFF"), bytes.ReplaceAll(wrapScriptBody("return skip('first')"), []byte("\n"), []byte("\r\n"))...))
	var log bytes.Buffer
	evaluator, s := newEvaluator(t, cfg, strategy.Options{Log: zerolog.New(&log), OpenScript: starlark.NewOpener(zerolog.New(&log))}), noon
	decide := func() strategy.Decision {
		s.Now = s.Now.Add(time.Second)
		return evaluator.Decide(s, []*market.Prompt{newPrompt("1", "4"), newPrompt("2", "4")})[0]
	}
	require.Equal(t, "SKIP custom: first", decide().String())

	save([]byte("def broken("))
	require.Equal(t, "first", decide().Detail)
	require.Equal(t, "first", decide().Detail)
	require.Equal(t, 1, strings.Count(log.String(), "is refused"))

	save(wrapScriptBody("while True:\n    pass"))
	require.Equal(t, "custom", decide().Reason)
	require.Equal(t, "custom", decide().Reason)
	require.Equal(t, 1, strings.Count(log.String(), "a loop that does not end"))

	save(wrapScriptBody("return accept()"))
	require.True(t, decide().Accept)
}

func TestLoopingScriptCannotBlockAScan(t *testing.T) {
	var log bytes.Buffer
	custom, err := starlark.Compile("s.star", wrapScriptBody("print('called')\nwhile prompt.id != '29':\n    pass"), zerolog.New(&log))
	require.NoError(t, err)
	evaluator := newEvaluator(t, newConfig(config.ProfitMax), strategy.Options{Custom: custom})
	var prompts []*market.Prompt
	for i := range 30 {
		prompts = append(prompts, newPrompt(strconv.Itoa(i), "4"))
	}
	require.False(t, evaluator.Decide(noon, prompts)[0].Accept)
	require.Equal(t, 20, strings.Count(log.String(), "called"))
	require.True(t, evaluator.Decide(noon, prompts)[0].Accept)
	require.Equal(t, 30, strings.Count(log.String(), "called"))
}

func FuzzCompile(f *testing.F) {
	f.Add(wrapScriptBody("x = [1, 2][::-1]\nx += [usd(3) * 2]\nreturn accept(rank = max(*x) if x else -1)"))
	f.Add([]byte("decide = lambda p, n = 1 + 2: skip({k: v for k, v in [(p.id, n)]}[p.id] * 'a')"))
	f.Fuzz(func(t *testing.T, source []byte) {
		custom, err := starlark.Compile("s.star", source, zerolog.Nop())
		require.Equal(t, err == nil, custom != nil)
		if err == nil {
			_, _ = custom(candidate) // it may fail, but not panic or hang
		}
	})
}
