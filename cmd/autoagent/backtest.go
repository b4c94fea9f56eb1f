package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/backtest"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/practice/builtin"
	"github.com/autoagent/autoagent/strategy"
)

func init() { registerCommands("", newBacktestCommand) }

type backtestFlags struct {
	tape, strategy, html string
	compare              bool
	sweeps               []string
}

func newBacktestCommand(a *app) *cobra.Command {
	var f backtestFlags
	cmd := &cobra.Command{
		Use:   "backtest [TAPE]",
		Short: "Replay a tape of prompts to see what a strategy would have earned",
		Long: "Replay a tape of prompts and recorded outcomes through the agent's own pricing, strategy and limits.\n" +
			"It spends nothing. With no TAPE, it replays a built-in one of practice prompts and simulated models.",
		Example: "  autoagent backtest --compare --html report.html\n" +
			"  autoagent backtest mine.jsonl --strategy PACED --sweep maxCostPerDayUsd=2,5,10",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				f.tape = args[0]
			}
			return a.runBacktest(cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.strategy, "strategy", "", "the strategy's `name` (default: the config's)")
	flags.BoolVar(&f.compare, "compare", false, "run every strategy")
	flags.StringArrayVar(&f.sweeps, "sweep", nil, "run each value of a setting, given as `KEY=a,b,c`; repeat it for a grid")
	flags.StringVar(&f.html, "html", "", "also write a report with charts to this `file`")
	cmd.MarkFlagsMutuallyExclusive("strategy", "compare")
	return cmd
}

func (a *app) runBacktest(ctx context.Context, f backtestFlags) error {
	loaded, err := a.loadOfflineConfig(map[string]string{"strategy": f.strategy})
	if err != nil {
		return err
	}
	cfg := *loaded
	usesPracticeModels := f.tape == "" || len(cfg.Models) == 0
	if usesPracticeModels {
		cfg.Models = builtin.Models()
	}
	if i := slices.IndexFunc(cfg.Models, func(m config.Model) bool { return m.Unpriced }); i >= 0 {
		return newUsageError("a backtest does not fetch prices: set model %s's inputUsdPerMTok and outputUsdPerMTok", cfg.Models[i].Name)
	}
	runs, err := backtest.BuildRuns(&cfg, f.compare, f.sweeps)
	if err != nil {
		return exitError{exitBadInput, err}
	}

	name, tape, err := a.openTape(f)
	if err != nil {
		return exitError{exitBadInput, err}
	}
	report, err := backtest.ReplayTape(ctx, name, tape, runs, a.newWarningLogger())
	err = errors.Join(err, tape.Close())
	if _, isScriptError := errors.AsType[*strategy.ScriptError](err); isScriptError {
		return exitError{exitBadInput, err}
	} else if err != nil {
		return err
	}

	if len(report.Models) > 0 && !slices.ContainsFunc(cfg.Models, func(m config.Model) bool { return slices.Contains(report.Models, m.Name) }) {
		problem := "the tape has outcomes only for " + format.SanitizeLine(strings.Join(report.Models, ", "), 300) + ": list those under models, with their prices"
		if usesPracticeModels {
			return newUsageError("%s, and pass that file as --config", problem)
		}
		a.printStderr("%s", problem)
	}
	report.Note = "A backtest: no money moved."
	if usesPracticeModels {
		report.Note = "A backtest with simulated models and play money. It compares settings, and says nothing of real income."
	}
	a.printStderr("%s Config %s.", report.Note, getConfigSource(&cfg))
	return a.printBacktest(report, f.html)
}

func (a *app) printBacktest(report *backtest.Report, htmlPath string) error {
	if htmlPath != "" {
		var page bytes.Buffer
		if err := report.WriteHTML(&page); err != nil {
			return fmt.Errorf("render the --html report: %w", err)
		}
		if err := os.WriteFile(htmlPath, page.Bytes(), 0o644); err != nil { //nolint:gosec // the report holds no secret
			return fmt.Errorf("write the --html report: %w", err)
		}
		defer a.printStderr("wrote %s", htmlPath)
	}
	if a.json {
		return a.printJSONLines(report.Results)
	}
	a.printBacktestResults(report)
	return nil
}

// printBacktestResults prints one run in detail, or several in a table.
func (a *app) printBacktestResults(report *backtest.Report) {
	a.printf("%s: %s\n", format.SanitizeLine(report.Tape, 200), report.Summary())
	printField := func(label, text string) { a.printWrapped(fmt.Sprintf("%-19s", label), format.SanitizeText(text)) }
	summary := "Most profit: " + report.Best().Label
	if result := report.Results[0]; len(report.Results) == 1 {
		printField("Strategy", result.Label)
		for i, cell := range result.Cells() {
			printField(report.Headings()[i], cell)
		}
		for _, detail := range result.Details() {
			printField(detail[0], detail[1])
		}
		summary = result.Advice()
	} else {
		rows := [][]string{{"Run"}, {""}} // a two-line header
		for _, heading := range report.Headings() {
			upper, lower, _ := strings.Cut(heading, " ")
			rows[0], rows[1] = append(rows[0], upper), append(rows[1], lower)
		}
		for _, result := range report.Results {
			rows = append(rows, append([]string{result.Label}, result.Cells()...))
		}
		a.printTable(append([]columnKind{labelColumn}, slices.Repeat([]columnKind{numberColumn}, len(report.Headings()))...), rows)
	}
	if summary != "" {
		a.printWrapped("", "\n"+format.SanitizeText(summary))
	}
	for _, result := range report.Results {
		for _, caveat := range result.Caveats() {
			a.printWrapped("", format.SanitizeText(result.Label+": "+caveat))
		}
	}
}

func (a *app) openTape(f backtestFlags) (name string, tape io.ReadCloser, err error) {
	if f.tape == "" {
		return "the practice tape", io.NopCloser(bytes.NewReader(backtest.PracticeTape)), nil
	}
	info, err := os.Stat(f.tape)
	if err != nil {
		return "", nil, fmt.Errorf("%s: %w", f.tape, errors.Unwrap(err))
	}
	if report, err := os.Stat(f.html); err == nil && os.SameFile(info, report) {
		return "", nil, errors.New("--html names the tape itself: give the report another name")
	}
	file, err := os.Open(f.tape)
	if err != nil || !isTerminal(a.rawStderr) || info.Size() == 0 {
		return f.tape, file, err
	}
	return f.tape, &progressReader{file: file, terminal: a.rawStderr, size: info.Size(), nextDrawAt: time.Now().Add(time.Second / 4)}, nil
}

// progressReader draws a progress bar as file is read. The first draw is delayed, so a short replay prints none.
type progressReader struct {
	file            io.ReadCloser
	terminal        io.Writer
	readBytes, size int64
	nextDrawAt      time.Time
}

func (p *progressReader) Read(buffer []byte) (int, error) {
	const width = 30
	n, err := p.file.Read(buffer)
	p.readBytes = min(p.readBytes+int64(n), p.size)
	if now := time.Now(); now.After(p.nextDrawAt) {
		p.nextDrawAt = now.Add(time.Second / 10)
		filledWidth := int(p.readBytes * width / p.size)
		_, _ = fmt.Fprintf(p.terminal, "\rreplaying %s%s %3d%%", strings.Repeat("█", filledWidth), strings.Repeat("░", width-filledWidth), p.readBytes*100/p.size)
	}
	return n, err
}

func (p *progressReader) Close() error {
	_, _ = io.WriteString(p.terminal, "\r\x1b[K")
	return p.file.Close()
}
