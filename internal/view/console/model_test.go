package console

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/view/live"
)

var usd = decimal.RequireFromString

// fixture is a footer that receives simulated keys.
type fixture struct {
	*model
	interruptCount int
}

func newFixture() *fixture {
	d := &fixture{}
	d.model = newModel(Options{Feed: &live.Feed{}, Interrupt: func() { d.interruptCount++ }}, true)
	d.updateSnapshot(func(g *status.Snapshot) {
		g.MoneyLabel, g.Status.State = "PRACTICE: play money, replayed models", control.Running
		g.Status.Today = control.Today{CostUSD: usd("2.5"), BudgetUSD: usd("10"), NetUSD: usd("12.3")}
	})
	return d
}

func (d *fixture) updateSnapshot(edit func(*status.Snapshot)) {
	snapshot := d.snapshot
	edit(&snapshot)
	d.Update(updateMsg{snapshot: snapshot})
}

func (d *fixture) renderScreen() string { return ansi.Strip(d.View().Content) }

func newKeyMsg(r rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: r} }

// pressKeys sends each key as an isolated one, and runs the resulting command.
func (d *fixture) pressKeys(keys ...rune) {
	for _, key := range keys {
		d.debouncer.lastAt = time.Time{}
		if _, debounce := d.Update(newKeyMsg(key)); debounce != nil {
			if _, command := d.Update(debounceMsg{newKeyMsg(key).String(), d.debouncer.count}); command != nil {
				d.Update(command())
			}
		}
	}
}

// typeText types in a synctest bubble, with the debouncer's real timers.
func (d *fixture) typeText(gap time.Duration, text string) {
	delayed := make(chan tea.Msg, len(text))
	for _, key := range text {
		if _, cmd := d.Update(newKeyMsg(key)); cmd != nil {
			go func() { delayed <- cmd() }()
		}
		for next, waiting := time.After(gap), true; waiting; {
			select {
			case msg := <-delayed:
				d.Update(msg)
			case <-next:
				waiting = false
			}
		}
	}
	time.Sleep(debounceInterval)
	for synctest.Wait(); len(delayed) > 0; {
		d.Update(<-delayed)
	}
	time.Sleep(debounceInterval)
}

func TestOnlyIsolatedKeysStopAgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newFixture()
		for _, gap := range []time.Duration{0, 30 * time.Millisecond, 200 * time.Millisecond, 400 * time.Millisecond} {
			d.typeText(gap, "systemctl status")
			d.typeText(gap, "sy")
			d.typeText(gap, "ssssyyyy")
			d.pressKeys(tea.KeyEscape)
			time.Sleep(debounceInterval)
		}
		d.typeText(time.Second, "sxy")
		d.typeText(time.Second, "s")
		d.Update(tea.PasteMsg{Content: "y"})
		d.typeText(time.Second, "yy")
		d.typeText(2*confirmationTimeout, "sy")
		require.Zero(t, d.interruptCount)

		d.typeText(time.Second, "s")
		require.Contains(t, d.renderScreen(), "Stop the agent? Work in flight gets 30 s to end.  y yes  n no")
		d.typeText(time.Second, "y")
		require.Equal(t, 1, d.interruptCount)
		require.Contains(t, d.renderScreen(), "STOPPING")
		d.typeText(time.Second, "sy")
		require.Equal(t, 1, d.interruptCount, "only Ctrl-C cuts the work in flight short")
	})
}

func TestStaleKeyIsIgnored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newFixture()
		d.typeText(time.Second, "s")
		_, cmd := d.Update(newKeyMsg('y'))
		msg := cmd()
		time.Sleep(maxKeyAge)
		d.Update(msg)
		require.Zero(t, d.interruptCount)
	})
}

func (d *fixture) addApprovals(t *testing.T, details ...string) *ledger.Ledger {
	l := ledgertest.New(t)
	d.opts.Feed.Ledger.Store(l)
	for i, detail := range details {
		_, err := approvals.Request(t.Context(), l.DB, approvals.Approval{Key: fmt.Sprint(i), Action: config.Submit, Summary: fmt.Sprint("send ", i+1), Detail: detail})
		require.NoError(t, err)
	}
	d.refreshApprovals(t)
	return l
}

func (d *fixture) refreshApprovals(t *testing.T) (ids []int64) {
	approvals, err := approvals.ListPending(t.Context(), d.opts.Feed.Ledger.Load().DB)
	require.NoError(t, err)
	d.updateSnapshot(func(g *status.Snapshot) { g.Approvals = approvals })
	for _, a := range approvals {
		ids = append(ids, a.ID)
	}
	return ids
}

func TestApprovalRequiresFullDisplay(t *testing.T) {
	d := newFixture()
	l := d.addApprovals(t, "ls"+strings.Repeat("\n", 100)+"rm -r work", "short", "other")
	require.Contains(t, d.renderScreen(), "3 approvals wait: send 1")
	d.pressKeys('y', 'a', 'y')
	require.Equal(t, []int64{1, 2, 3}, d.refreshApprovals(t))
	require.Contains(t, d.renderScreen(), "lines 1 to 13 of 102")

	d.pressKeys(tea.KeyEnd)
	require.Contains(t, d.renderScreen(), "│ rm -r work")
	d.pressKeys('y', 'y')
	require.Equal(t, []int64{2, 3}, d.refreshApprovals(t), "the second y finds nothing open")

	d.pressKeys('a', tea.KeyTab)
	require.Contains(t, d.renderScreen(), "Approval 3: submit\nsend 3\n│ other")
	d.pressKeys(tea.KeyTab)
	_, err := approvals.Resolve(t.Context(), l.DB, 2, approvals.Answer{State: approvals.Lapsed})
	require.NoError(t, err)
	d.refreshApprovals(t)
	require.Contains(t, d.renderScreen(), "approval 2 no longer waits")
	d.pressKeys('y')
	require.Equal(t, []int64{3}, d.refreshApprovals(t), "the next does not slide under the key")

	d.pressKeys('a', 'n')
	for key, expected := range map[string]approvals.State{"0": approvals.Allowed, "2": approvals.Denied} {
		approval, err := approvals.Request(t.Context(), l.DB, approvals.Approval{Key: key})
		require.NoError(t, err)
		require.Equal(t, expected, approval.State)
	}
}

func TestLateAnswerShowsError(t *testing.T) {
	d := newFixture()
	l := d.addApprovals(t, "short")
	d.pressKeys('a')
	_, err := approvals.Resolve(t.Context(), l.DB, 1, approvals.Answer{State: approvals.Denied})
	require.NoError(t, err)
	d.pressKeys('y')
	require.Equal(t, "that was not done: approval 1 is no longer pending: it is denied", d.opts.Feed.ListLines(0)[0].Text)
}

func TestTheFooterFitsEveryScreenAndKeepsTheStatus(t *testing.T) {
	d := newFixture()
	const hostile = "<b>=SUM(A1)\x1b[2J\x1b]0;x\a\r\u202e漢字\t"
	d.addApprovals(t, strings.Repeat(hostile, 200))
	d.updateSnapshot(func(g *status.Snapshot) {
		g.Status.State, g.Status.Reason, g.Status.FailStreak, g.Status.Problems = control.Paused, "fail_streak", 5, []string{hostile}
		g.Status.Today = control.Today{CostUSD: usd("99.99"), BudgetUSD: usd("100"), NetUSD: usd("-123.45")}
		for range 40 {
			a := status.Activity{PromptID: hostile, State: ledger.Executing, Since: time.Now()}
			a.Run.Model = hostile
			g.Activities = append(g.Activities, a)
		}
	})
	for _, key := range []rune{tea.KeyEscape, 'a'} {
		d.pressKeys(key)
		for _, size := range [][2]int{{200, 60}, {80, 24}, {40, 10}, {5, 3}, {1, 1}} {
			d.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
			require.NotRegexp(t, "\x1b[^[]|\x1b\\[[0-9;]*[^0-9;m]|[\a\r\t\u202e]", d.View().Content)
			rows := strings.Split(d.renderScreen(), "\n")
			require.LessOrEqual(t, len(rows), getMaxFooterHeight(size[1]))
			for _, row := range rows {
				require.Less(t, ansi.StringWidth(row), size[0], row)
			}
			if size[0] >= 80 {
				require.Regexp(t, `PAUSED fail_streak .*\$99.99 of \$100.00 · net.* -\$123.45 · .*streak 5`, d.renderScreen())
				require.Contains(t, d.renderScreen(), "PRACTICE")
			}
		}
	}
}

func TestEachAttemptInFlightHasABarThatOnlyGrows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newFixture()
		var filled []int
		for _, state := range []ledger.State{ledger.Reserving, ledger.Executing, ledger.Submitting} {
			d.updateSnapshot(func(g *status.Snapshot) {
				g.Activities = []status.Activity{
					{PromptID: "7", State: state, Since: time.Now(), Expected: 4 * time.Second}, {PromptID: "8", State: ledger.Verifying},
				}
			})
			for range 3 {
				time.Sleep(2 * time.Second)
				d.Update(animateMsg{})
				row := strings.Split(d.renderScreen(), "\n")[1]
				require.Contains(t, row, "PROMPT://7  "+string(state))
				filled = append(filled, strings.Count(row, "━"))
			}
		}
		require.IsNonDecreasing(t, filled)
		require.Less(t, filled[3], filled[5])
		require.NotContains(t, d.renderScreen(), "PROMPT://8")

		d.updateSnapshot(func(g *status.Snapshot) { g.Activities = nil })
		_, next := d.Update(animateMsg{})
		require.Nil(t, next, "an idle footer sets no timer")
	})
}

func TestLineWrapsAtSeparators(t *testing.T) {
	line := live.Line{
		Time: time.Date(2027, 1, 2, 9, 30, 0, 0, time.Local), Kind: status.KindDecision, Outcome: "ACCEPT",
		Text: "PROMPT://12  CODE  reward $4.00 · compute $0.31 · confidence 82% · expected profit $2.90  ACCEPT",
	}
	require.Equal(t, "09:30:00  PROMPT://12  CODE  reward $4.00 · compute $0.31 · confidence 82%\n            expected profit $2.90  ACCEPT",
		ansi.Strip(strings.Join(renderLine(&line, 80), "\n")))
	require.Len(t, renderLine(&line, 120), 1)

	line.Text = strings.Repeat("漢", 300)
	for _, row := range renderLine(&line, 80) {
		require.Less(t, ansi.StringWidth(row), 80)
	}
}

func TestRelayedShutdownIsNotOwnShutdown(t *testing.T) {
	l, other, own := ledgertest.New(t), &live.Feed{}, &live.Feed{}
	for _, feed := range []*live.Feed{other, own} {
		feed.AddEvent(status.NewStoppingEvent(time.Second))
	}
	listener := live.NewRelay(l, own)
	_, err := listener.Receive(t.Context())
	require.NoError(t, err)
	require.NoError(t, live.NewRelay(l, other).Send(t.Context(), nil))
	_, err = listener.Receive(t.Context())
	require.NoError(t, err)

	lines := own.ListLines(0)
	require.Len(t, lines, 2)
	require.True(t, isOwnShutdown(lines[0]))
	require.False(t, isOwnShutdown(lines[1]))
}

func TestAProblemInTheFooterShowsNoSecret(t *testing.T) {
	const key = "plantedInAProblem42"
	secret.Register(key)
	d := newFixture()
	d.updateSnapshot(func(g *status.Snapshot) { g.Status.Problems = []string{"cannot scan: bad key " + key} })
	require.Contains(t, d.renderScreen(), "cannot scan: bad key [redacted]")
}
