package screen

import (
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/runner/record"
)

func TestTheStatusLineShowsUsageAndLimits(t *testing.T) {
	require.Equal(t, "round 3/12 · tokens 4.3k/80k · cost $0.012/$2.00 · to-do 1/3 · thinking", formatStatusLine(runner.Status{
		Usage:  record.Usage{Rounds: 2, Tokens: 4200, CostUSD: decimal.RequireFromString("0.0123")},
		Limits: record.Limits{Rounds: 12, Tokens: 80_000, CostUSD: decimal.NewFromInt(2)},
		Phase:  runner.Thinking, OutputTokens: 100, TodosDone: 1, Todos: 3,
	}))
}

// promptRecorder is an Out that signals each time the input prompt is written.
type promptRecorder struct {
	strings.Builder
	offered chan struct{}
}

func (p *promptRecorder) WriteString(text string) (int, error) {
	if strings.HasSuffix(text, " > ") {
		p.offered <- struct{}{}
	}
	return p.Builder.WriteString(text)
}

func TestTypeAheadAndAmbiguousAnswersAreIgnored(t *testing.T) {
	l := ledgertest.New(t)
	request := approvals.Approval{Key: "k", Action: config.Command, Summary: "goal-1: command", Detail: "curl x\x1b[2K\rls\n└─ fake"}
	approval, err := approvals.Request(t.Context(), l.DB, request)
	require.NoError(t, err)

	out, input := &promptRecorder{offered: make(chan struct{}, 10)}, make(chan string, 1)
	s := New(Options{Ledger: l, Out: out})
	s.inputLines = func() <-chan string { return input }
	input <- "y" // before the approval is printed
	s.RequestApproval(t.Context(), runner.ApprovalRequest{Approval: approval, MustAsk: true})
	for _, line := range []string{"", "a", "yes but not that", "No, use the mirror"} {
		<-out.offered
		s.PrintNotice("a worker's line")
		input <- line
	}
	s.Close()

	approval, err = approvals.Request(t.Context(), l.DB, request)
	require.NoError(t, err)
	require.Equal(t, approvals.Denied, approval.State)
	require.Equal(t, "use the mirror", approval.Comment)
	require.Equal(t, "┌─ approval 1 · goal-1: command\n│ curl x�[2K�ls\n│ └─ fake\n└─\n"+
		strings.Repeat("[y] allow  [n] deny, or n and a reason > ", 4)+strings.Repeat("a worker's line\n", 4), out.String())
}
