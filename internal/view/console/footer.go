package console

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/internal/status"
)

// getMaxFooterHeight leaves part of the screen for events.
func getMaxFooterHeight(height int) int { return max(height*3/4, 1) }

// renderFooter returns, from the top: a blank row, the attempts in flight or the open review, a blank row, the status and the keys.
func (m *model) renderFooter() []string {
	if m.snapshot.Status.State == "" {
		return []string{"", faintStyle.Render("starting…")}
	}
	fixedRows := []string{m.renderStatusRow(), m.renderKeysRow()}
	maxHeight := getMaxFooterHeight(m.height)
	maxRows := maxHeight - len(fixedRows) - 2
	var body []string
	if m.review != nil {
		body = m.review.render(m.width, maxRows)
		fixedRows[1] = m.renderKeysRow() // rendering may have set hasShownEnd
	} else {
		notices := m.renderNotices()
		body = append(m.renderActivities(min(maxRows, m.height/2)-len(notices)), notices...)
	}
	if len(body) > 0 {
		body = append(body, "")
	}
	rows := slices.Concat([]string{""}, body, fixedRows)
	return rows[max(len(rows)-maxHeight, 0):]
}

// renderActivities returns a progress bar for each attempt in flight, within maxRows.
func (m *model) renderActivities(maxRows int) (rows []string) {
	var inFlight []*status.Activity
	nameWidth := 0
	for i := range m.snapshot.Activities {
		if a := &m.snapshot.Activities[i]; a.State.InFlight() {
			inFlight, nameWidth = append(inFlight, a), max(nameWidth, lipgloss.Width(format.PromptLabel(a.PromptID)))
		}
	}
	for i, a := range inFlight {
		if i >= maxRows-1 && len(inFlight) > max(maxRows, 1) {
			return append(rows, faintStyle.Render(fmt.Sprintf("and %d more in flight", len(inFlight)-i)))
		}
		rows = append(rows, renderActivityRow(a, nameWidth, min(max(m.width/5, 8), 30)))
	}
	return rows
}

func renderActivityRow(a *status.Activity, nameWidth, barWidth int) string {
	name, elapsed := format.PromptLabel(a.PromptID), max(time.Since(a.Since), 0)
	style := getPromptStyle(name)
	row := fmt.Sprintf("%s  %-10s %s ", style.Width(nameWidth).Render(name), strings.ReplaceAll(string(a.State), "_", " "),
		renderBar(style, status.EstimateProgress(a, elapsed), barWidth))
	if a.WaitsFor != "" {
		return row + warningStyle.Render("waits for "+format.SanitizeLine(a.WaitsFor, 80))
	}
	details := []string{fmt.Sprintf("%4.1fs", elapsed.Seconds())}
	if elapsed >= time.Minute {
		details[0] = elapsed.Truncate(time.Second).String()
	}
	if run := &a.Run; a.State == ledger.Executing && run.Model != "" {
		details = append(details, format.SanitizeLine(run.Model, 24), fmt.Sprint("round ", run.Rounds+1))
		if run.CostUSD.IsPositive() {
			details = append(details, format.USD(run.CostUSD))
		}
	}
	return row + faintStyle.Render(strings.Join(details, separator))
}

// renderBar uses two different characters, for a terminal without colour.
func renderBar(style lipgloss.Style, share float64, width int) string {
	filled := min(max(int(math.Round(share*float64(width))), 0), width)
	return style.Render(strings.Repeat("━", filled)) + faintStyle.Render(strings.Repeat("┈", width-filled))
}

// renderNotices returns the conditions that currently need the operator.
func (m *model) renderNotices() (rows []string) {
	g := &m.snapshot
	if len(g.Status.Problems) > 0 {
		rows = append(rows, warningStyle.Render(format.SanitizeLine(secret.Redact(g.Status.Problems[0]), 300)))
	}
	if g.Status.Binding != "" {
		rows = append(rows, warningStyle.Render("an accepted prompt waits for headroom under "+string(g.Status.Binding)))
	}
	if count := len(g.Approvals); count > 0 {
		prefix := "1 approval waits: "
		if count > 1 {
			prefix = fmt.Sprint(count, " approvals wait: ")
		}
		rows = append(rows, warningStyle.Bold(true).Render(prefix)+warningStyle.Render(format.SanitizeLine(g.Approvals[0].Summary, 300)))
	}
	return rows
}

// renderStatusRow omits the least important parts until the row fits.
func (m *model) renderStatusRow() string {
	g, today := &m.snapshot, &m.snapshot.Status.Today
	state, style := string(g.Status.State), warningStyle
	switch {
	case m.stopping:
		state = "STOPPING"
	case g.Status.State == control.Running:
		style = successStyle
	case g.Status.State == control.Paused:
		state, style = state+" "+g.Status.Reason, errorStyle
	}
	net, streak := boldStyle.Render(format.USD(today.NetUSD)), fmt.Sprint("streak ", g.Status.FailStreak)
	if today.NetUSD.IsPositive() {
		net = successStyle.Render("+" + format.USD(today.NetUSD))
	} else if today.NetUSD.IsNegative() {
		net = errorStyle.Render(format.USD(today.NetUSD))
	}
	failStreak := "fail " + streak
	if g.Status.FailStreak > 0 {
		streak, failStreak = warningStyle.Render(streak), warningStyle.Render(failStreak)
	}
	used, share := format.USD(today.CostUSD)+" of "+format.USD(today.BudgetUSD), 1.0
	if today.BudgetUSD.IsPositive() {
		share = today.CostUSD.Div(today.BudgetUSD).InexactFloat64()
	}
	prefix, gauge := style.Bold(true).Reverse(true).Render(" "+state+" ")+" ", "budget "+renderBar(plainStyle, share, 8)+" "+used
	open := faintStyle.Render(humanize.Comma(int64(g.Ranking.OpenCount)) + " " + english.PluralWord(g.Ranking.OpenCount, "candidate", ""))
	join := func(parts ...string) string { return prefix + strings.Join(parts, faintStyle.Render(separator)) }
	return m.selectFittingRow(
		join(gauge, "net today "+net, failStreak, open),
		join(gauge, "net today "+net, failStreak),
		join("budget "+used, "net today "+net, failStreak),
		join("budget "+used, "net today "+net, streak),
		join(used, "net "+net, streak),
	)
}

// renderKeysRow also shows whether the money is real.
func (m *model) renderKeysRow() string {
	var keys []string
	addKeyHint := func(key, label string) { keys = append(keys, boldStyle.Render(key)+" "+faintStyle.Render(label)) }
	if m.hasKeys {
		for _, b := range m.listBindings() {
			addKeyHint(b.key, b.label)
		}
	}
	if r := m.review; r != nil {
		if !r.hasShownEnd {
			addKeyHint("space", "read on to approve")
		} else if r.pageSize < len(r.text) {
			addKeyHint("↑↓", "scroll")
		}
		addKeyHint("esc", "back")
	} else if m.stopping {
		addKeyHint("ctrl+c", "stop at once")
	}
	row := strings.Join(keys, "  ")
	if m.confirmation != nil {
		return warningStyle.Bold(true).Render(m.confirmation.text) + "  " + row
	}
	label := m.snapshot.MoneyLabel
	if m.snapshot.DryRun {
		label = "DRY RUN" + separator + label
	}
	kind, _, _ := strings.Cut(label, ":")
	if row != "" {
		row += "   "
	}
	return m.selectFittingRow(row+warningStyle.Render(cmp.Or(m.notice, label)), row+warningStyle.Render(cmp.Or(m.notice, kind)))
}

func (m *model) selectFittingRow(rows ...string) string {
	for _, row := range rows {
		if lipgloss.Width(row) < m.width {
			return row
		}
	}
	return rows[len(rows)-1]
}
