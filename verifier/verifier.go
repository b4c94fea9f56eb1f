// Package verifier decides whether an answer passes a check. The agent runs a prompt's public check
// through it before submitting, and a judge runs the hidden one. Checks and answers are both untrusted.
package verifier

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/sandbox"
	"github.com/autoagent/autoagent/market"
)

const (
	// MaxAnswerBytes is the size above which an answer fails without being checked.
	MaxAnswerBytes = 4 << 20
	// maxPatternBytes bounds the time of a match, which grows with the pattern times the answer.
	maxPatternBytes = 1 << 10
)

// ErrInvalid marks a broken check: no answer can pass it, and a retry cannot help.
var ErrInvalid = errors.New("invalid check")

// Verdict is the result of checking an answer.
type Verdict struct {
	Pass bool
	// Output describes the failure for the model that must fix it. It is untrusted text and may
	// quote the check, so a judge must not publish it.
	Output string
}

func failf(format string, args ...any) Verdict { return Verdict{Output: fmt.Sprintf(format, args...)} }

// quoteExcerpt shortens untrusted text for a message.
func quoteExcerpt(text string) string {
	return fmt.Sprintf("%q", format.SanitizeLine(text[:min(len(text), 1000)], 120))
}

// checkKind implements one market.CheckKind.
type checkKind struct {
	// fields are the market.Check fields that the kind reads, besides kind and pattern.
	fields []string
	// validate is static, and preflight may start a process. Either may be nil.
	validate  func(market.Check) error
	preflight func(context.Context, market.Check) error
	verify    func(ctx context.Context, check market.Check, answer string) (Verdict, error)
}

var kinds = map[market.CheckKind]checkKind{
	market.CheckExact:      {[]string{"expected"}, validateExact, nil, verifyExact},
	market.CheckNumber:     {[]string{"expected"}, validateNumber, nil, verifyNumber},
	market.CheckPython:     {[]string{"before", "after"}, nil, preflightPython, verifyPython},
	market.CheckJSONSchema: {[]string{"schema"}, validateSchema, preflightSchema, verifySchema},
	market.CheckSQL:        {[]string{"setup", "expected", "ordered"}, validateSQL, preflightSQL, verifySQL},
	market.CheckCommand:    {[]string{"command", "files", "protected"}, validateCommand, preflightCommand, verifyCommand},
}

// Verify runs check on answer. An error means that the check could not run, not that the answer is wrong.
func Verify(ctx context.Context, check market.Check, answer string) (Verdict, error) {
	if err := Validate(check); err != nil {
		return Verdict{}, err
	}
	if err := CheckRunnable(check); err != nil {
		return Verdict{}, err
	}
	if len(answer) > MaxAnswerBytes {
		return failf("The answer is larger than %d MB.", MaxAnswerBytes>>20), nil
	}
	if check.Pattern != "" {
		match := regexp.MustCompile(check.Pattern).FindStringSubmatch(answer) // Validate has compiled it.
		if match == nil {
			return failf("The answer is not in the form asked for: nothing in it matches the regular expression %s", check.Pattern), nil
		}
		answer = match[1]
	}
	return kinds[check.Kind].verify(ctx, check, answer)
}

// Validate returns an ErrInvalid for a check that is not well formed. It runs none of the check's code or SQL.
func Validate(check market.Check) error {
	if err := validateFields(check); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return nil
}

func validateFields(check market.Check) error {
	kind, ok := kinds[check.Kind]
	if !ok {
		return fmt.Errorf(`"kind" is %s; use one of %v`, quoteExcerpt(string(check.Kind)), slices.Sorted(maps.Keys(kinds)))
	}
	// A field that is set but ignored would silently let wrong answers pass.
	for _, field := range listSetFields(check) {
		if !slices.Contains(kind.fields, field) {
			return fmt.Errorf("the kind %s has no use for %q; it reads %s", check.Kind, field, strings.Join(kind.fields, ", "))
		}
	}
	if len(check.Pattern) > maxPatternBytes {
		return fmt.Errorf(`"pattern" is longer than %d bytes`, maxPatternBytes)
	}
	if check.Pattern != "" {
		pattern, err := regexp.Compile(check.Pattern)
		if err != nil {
			return fmt.Errorf(`"pattern" must be in RE2 syntax: %w`, err)
		}
		if pattern.NumSubexp() == 0 {
			return errors.New(`"pattern" has no group; put ( ) around the part that is the answer`)
		}
	}
	if kind.validate == nil {
		return nil
	}
	return kind.validate(check)
}

func listSetFields(check market.Check) []string {
	set := map[string]bool{
		"expected": check.Expected != "", "before": check.Before != "", "after": check.After != "",
		"schema": len(check.Schema) > 0, "setup": check.Setup != "", "ordered": check.Ordered,
		"files": len(check.Files) > 0, "protected": len(check.Protected) > 0, "command": check.Command != "",
	}
	maps.DeleteFunc(set, func(_ string, isSet bool) bool { return !isSet })
	return slices.Sorted(maps.Keys(set))
}

// CheckRunnable returns nil if this machine can run the check, or an error that names what to install. It is cheap after the first call.
func CheckRunnable(check market.Check) error {
	if _, ok := kinds[check.Kind]; !ok {
		return Validate(check)
	}
	if check.Kind != market.CheckPython && check.Kind != market.CheckCommand {
		return nil
	}
	if err := sandbox.CheckAvailable(); err != nil {
		return err
	}
	if program := findToolchain(check); program != "" && !toolchainProbes[program]() {
		return fmt.Errorf("the check needs %s; install it, or put it on the agent's PATH", program)
	}
	return nil
}
