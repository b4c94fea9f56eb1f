// Package starlark runs CUSTOM strategies that are written in Starlark, with limits on steps and memory.
package starlark

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/rs/zerolog"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/strategy"
)

// maxSteps bounds one call of a script to a few milliseconds.
const maxSteps = 100_000

// Compile compiles Starlark source that defines decide(prompt, quote, agent). The script has no access to files, the network
// or the clock, and keeps no state between calls. name is used in errors, and print output goes to log.
func Compile(name string, source []byte, log zerolog.Logger) (strategy.Func, error) {
	options := &syntax.FileOptions{Set: true, While: true, TopLevelControl: true}
	file, err := options.Parse(name, bytes.TrimPrefix(source, []byte("\uFEFF")), 0)
	if err != nil {
		return nil, err
	}
	instrumentFile(file)
	program, err := starlark.FileProgram(file, builtins.Has)
	if err != nil {
		return nil, err
	}
	globals, err := program.Init(newThread(log), builtins)
	if err != nil {
		return nil, addSourcePosition(err)
	}
	globals.Freeze()
	decide, ok := globals["decide"].(*starlark.Function)
	if !ok || decide.NumParams() < 1 || decide.NumParams() > 3 {
		return nil, fmt.Errorf("%s: define the function decide(prompt, quote, agent)", name)
	}
	return func(c strategy.Candidate) (strategy.Advice, error) {
		thread := newThread(log)
		result, err := starlark.Call(thread, decide, buildArguments(c)[:decide.NumParams()], nil)
		if err != nil && thread.Steps >= maxSteps {
			return strategy.Advice{}, fmt.Errorf("%w: %w", addSourcePosition(err), strategy.ErrStepLimit)
		} else if err != nil {
			return strategy.Advice{}, addSourcePosition(err)
		}
		switch result := result.(type) {
		case starlark.NoneType:
			return strategy.Advice{}, nil
		case advice:
			return result.Advice, nil
		}
		return strategy.Advice{}, fmt.Errorf("%s: decide returned a %s: return accept(...) or skip(...)", decide.Position(), result.Type())
	}, nil
}

func newThread(log zerolog.Logger) *starlark.Thread {
	thread := &starlark.Thread{
		Print: func(_ *starlark.Thread, text string) { log.Info().Msg("CUSTOM: " + format.SanitizeLine(text, 500)) },
		OnMaxSteps: func(t *starlark.Thread) {
			t.Cancel(fmt.Sprintf("over %d steps", maxSteps))
		},
	}
	thread.SetMaxExecutionSteps(maxSteps)
	thread.SetLocal(memoryBudgetKey, &memoryBudget{remainingBytes: maxMemoryBytes})
	return thread
}

// addSourcePosition prefixes err with the script's source position.
func addSourcePosition(err error) error {
	var failure *starlark.EvalError
	if errors.As(err, &failure) {
		for depth := range failure.CallStack {
			if at := failure.CallStack.At(depth).Pos; at.Line > 0 {
				return fmt.Errorf("%s: %s", at, format.SanitizeLine(failure.Msg, 300))
			}
		}
	}
	return err
}

func buildArguments(c strategy.Candidate) starlark.Tuple {
	p, q, s := c.Prompt, c.Quote, c.State
	var entries, secondsLeft starlark.Value = starlark.None, starlark.None
	if p.Contest != nil {
		entries = starlark.MakeInt(p.Contest.Entries)
	}
	if due := p.Due(s.Now); !due.IsZero() {
		secondsLeft = starlark.MakeInt(int(due.Sub(s.Now).Seconds()))
	}
	return starlark.Tuple{
		starlarkstruct.FromStringDict(starlark.String("prompt"), starlark.StringDict{
			"id": starlark.String(p.ID), "market": starlark.String(p.Market), "requester": starlark.String(p.Requester),
			"category": starlark.String(p.Category), "tags": toStringTuple(p.Tags), "text": starlark.String(p.Text),
			"input_bytes": starlark.MakeInt(p.InputBytes), "checks": starlark.Bool(p.Check != nil),
			"reward": number{q.RewardUSD}, "bond": number{p.BondUSD},
			"attempts": starlark.MakeInt(p.History.Attempts), "passes": starlark.MakeInt(p.History.Passes),
			"entries": entries, "seconds_left": secondsLeft,
		}),
		starlarkstruct.FromStringDict(starlark.String("quote"), starlark.StringDict{
			"models": toStringTuple(q.Models), "success": number{q.Success},
			"inference": number{q.InferenceUSD}, "tools": number{q.ToolsUSD}, "protocol": number{q.ProtocolUSD},
			"cost": number{q.CostUSD}, "expected": number{q.ExpectedUSD}, "profit": number{q.ExpectedProfitUSD},
			"seconds": starlark.MakeInt(int(q.Duration.Seconds())),
		}),
		starlarkstruct.FromStringDict(starlark.String("agent"), starlark.StringDict{
			"budget_left": number{s.BudgetLeftUSD}, "hours_left": starlark.Float(s.DayEnd.Sub(s.Now).Hours()),
			"net_today": number{s.NetTodayUSD}, "fail_streak": starlark.MakeInt(s.FailStreak), "models": toStringTuple(c.Models),
		}),
	}
}

func toStringTuple(list []string) starlark.Tuple {
	tuple := make(starlark.Tuple, len(list))
	for i, text := range list {
		tuple[i] = starlark.String(text)
	}
	return tuple
}

var builtins = starlark.StringDict{
	"usd":    starlark.NewBuiltin("usd", makeNumber),
	"accept": starlark.NewBuiltin("accept", makeAccept),
	"skip":   starlark.NewBuiltin("skip", makeSkip),

	"range":     starlark.NewBuiltin("range", makeBoundedRange),
	operateName: starlark.NewBuiltin("operator", applyOperator),
	operandName: starlark.NewBuiltin("operator", meterOperand),
	callName:    starlark.NewBuiltin("call", meterCall),
	resultName:  starlark.NewBuiltin("slice", meterResult),
}

// advice is what accept and skip return.
type advice struct{ strategy.Advice }

func (advice) String() string        { return "advice" }
func (advice) Type() string          { return "advice" }
func (advice) Freeze()               {}
func (advice) Truth() starlark.Bool  { return true }
func (advice) Hash() (uint32, error) { return 0, errors.New("unhashable type: advice") }

func makeAccept(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var rank, success, cost optionalNumber
	var models modelNames
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "rank??", &rank, "success??", &success, "cost??", &cost, "models??", &models); err != nil {
		return nil, err
	}
	return advice{strategy.Advice{Rank: rank.value, Success: success.value, CostUSD: cost.value, Models: models}}, nil
}

// modelNames unpacks one model name, or a list or tuple of them.
type modelNames []string

// Unpack implements starlark.Unpacker.
func (m *modelNames) Unpack(value starlark.Value) error {
	if name, ok := value.(starlark.String); ok {
		value = starlark.Tuple{name}
	}
	names, ok := value.(starlark.Indexable)
	if !ok || names.Len() == 0 {
		return fmt.Errorf("got an empty list or a %s, expected a model name or a list of names", value.Type())
	}
	for i := range names.Len() {
		name, ok := names.Index(i).(starlark.String)
		if !ok {
			return fmt.Errorf("got a %s at index %d, expected a model name", names.Index(i).Type(), i)
		}
		*m = append(*m, string(name))
	}
	return nil
}

func makeSkip(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var why string
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "why?", &why); err != nil {
		return nil, err
	}
	return advice{strategy.Advice{Skip: true, Why: format.SanitizeLine(why, 200)}}, nil
}
