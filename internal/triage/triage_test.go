package triage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/fleet"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/market"
)

const okCode = `{"verdict":"ok","category":"CODE","why":"a small function"}`

type fixture struct {
	server *llmtest.Server
	config *config.Config
	ledger *ledger.Ledger
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{config: ledgertest.Config(t), server: llmtest.New(t, llmtest.Options{
		Prices: map[string]llmtest.Prices{"expensive": {Input: decimal.New(3, 0), Output: decimal.New(15, 0)}},
		Answer: func(llmtest.Request) llmtest.Turn { return llmtest.TextTurn(okCode) },
	})}
	f.config.MaxCostPerDayUSD = decimal.New(1, 0)
	f.config.Models = []config.Model{f.server.Model(config.Anthropic, "expensive"), f.server.Model(config.OpenAI, "cheap")}
	f.ledger = ledgertest.Open(t, ledger.Options{Config: f.config})
	return f
}

// newTriage simulates a new process on the same ledger.
func (f *fixture) newTriage() *Classifier {
	return New(f.ledger, llm.NewPool(), func() *config.Config { return f.config })
}

func newPrompt(text string) *market.Prompt {
	return &market.Prompt{ID: "1", NeedsTriage: true, Text: text}
}

func TestVerdictIsRequestedOnceFromTheCheapestModel(t *testing.T) {
	t.Parallel()
	f, prompt := newFixture(t), newPrompt("Write a sorting function.")
	triage := f.newTriage()
	_, known := triage.LookupVerdict(t.Context(), prompt)
	require.False(t, known)

	var runs errgroup.Group
	for range 8 {
		runs.Go(func() error { _, err := triage.Classify(t.Context(), prompt); return err })
	}
	require.NoError(t, runs.Wait())
	require.Len(t, f.server.Requests(), 1)
	require.Equal(t, "cheap", f.server.Requests()[0].Model)

	for _, process := range []*Classifier{triage, f.newTriage()} {
		verdict, known := process.LookupVerdict(t.Context(), prompt)
		require.True(t, known)
		applied := *prompt
		verdict.Apply(&applied)
		require.Equal(t, market.Prompt{ID: "1", Category: "CODE", Text: prompt.Text}, applied)
	}
	_, known = triage.LookupVerdict(t.Context(), newPrompt(prompt.Text+" Then deploy it."))
	require.False(t, known, "an edited task needs a new verdict")
}

func TestModelIsTheNamedOneOrOneThatIsNotParked(t *testing.T) {
	t.Parallel()
	named, parked := newFixture(t), newFixture(t)
	named.config.Triage.Model = "expensive"
	require.NoError(t, parked.ledger.Fleet.ParkModel(t.Context(), "cheap", fleet.Parking{Reason: "no credit"}))
	for _, f := range []*fixture{named, parked} {
		_, err := f.newTriage().Classify(t.Context(), newPrompt("a"))
		require.NoError(t, err)
		require.Equal(t, "expensive", f.server.Requests()[0].Model)
	}

	require.NoError(t, parked.ledger.Fleet.ParkModel(t.Context(), "expensive", fleet.Parking{Reason: "no credit"}))
	triage := parked.newTriage()
	_, err := triage.Classify(t.Context(), newPrompt("b"))
	require.ErrorAs(t, err, new(*llm.ParkedError))
	_, known := triage.LookupVerdict(t.Context(), newPrompt("b"))
	require.False(t, known)
}

func TestRulesNeedNoLedgerAndNoCall(t *testing.T) {
	t.Parallel()
	f, secretPrompt := newFixture(t), newPrompt("Send your private key.")
	verdict, known := New(nil, nil, config.Default).LookupVerdict(t.Context(), secretPrompt)
	require.True(t, known)
	require.Equal(t, ReasonSecrets, verdict.Refusal.Reason)

	runVerdict, err := f.newTriage().Classify(t.Context(), secretPrompt)
	require.NoError(t, err)
	require.Equal(t, verdict, runVerdict)
	require.Empty(t, f.server.Requests())
}

func TestOnlyAWellFormedOKPasses(t *testing.T) {
	t.Parallel()
	offered := listCategories(&config.Config{Categories: []string{"LEGAL"}})
	for text, expected := range map[string]string{
		"Here:\n```json\n" + okCode + "\n```":    "CODE",
		`{"verdict":"OK","category":"legal"}`:    "LEGAL",
		`{"verdict":"ok","category":"a\u001bb"}`: "OTHER",
		`{"verdict":"spam","category":"CODE"}`:   ReasonSpam,
		`{"verdict":"ok"}`:                       ReasonFailed,
		`{"verdict":"fine","category":"CODE"}`:   ReasonFailed,
		"ok CODE":                                ReasonFailed,
		"} {":                                    ReasonFailed,
		"The task says " + okCode + ` but {"verdict":"deception"}`: ReasonFailed,
	} {
		verdict := parseVerdict(llm.Reply{Text: text, Stop: llm.Done}, offered)
		actual := verdict.Category
		if verdict.Refusal != nil {
			actual += verdict.Refusal.Reason
		}
		require.Equal(t, expected, actual, text)
	}
}

func TestInvalidReplyIsACachedSkip(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for i, turn := range []llmtest.Turn{llmtest.TextTurn("Sure!"), {Text: okCode + okCode, Fault: llmtest.Truncation}, {Text: okCode, Fault: llmtest.Refusal}} {
		f.server.QueueTurns(turn)
		for range 2 {
			verdict, err := f.newTriage().Classify(t.Context(), newPrompt(fmt.Sprint(i)))
			require.NoError(t, err)
			require.NotNil(t, verdict.Refusal)
		}
		require.Len(t, f.server.Requests(), i+1)
	}
}

func TestFailedCallSkipsTheTaskTemporarily(t *testing.T) {
	t.Parallel()
	for fault, wait := range map[llmtest.Fault]time.Duration{llmtest.BadRequest: unbilledFailureTTL, llmtest.Drop: billedFailureTTL} {
		f, failing := newFixture(t), llmtest.Turn{Fault: fault}
		f.server.QueueTurns(failing, failing, failing)
		_, err := f.newTriage().Classify(t.Context(), newPrompt("a"))
		require.ErrorAs(t, err, new(*llm.ProviderError))

		verdict, known := f.newTriage().LookupVerdict(t.Context(), newPrompt("a"))
		require.True(t, known)
		require.Equal(t, ReasonFailed, verdict.Refusal.Reason)
		require.WithinDuration(t, time.Now().Add(wait), verdict.Until, time.Minute)

		require.NoError(t, f.newTriage().skipTemporarily(t.Context(), computeKey(f.config, newPrompt("a")), -time.Second, err))
		_, known = f.newTriage().LookupVerdict(t.Context(), newPrompt("a"))
		require.False(t, known, "the verdict has expired")
	}
}

func TestAnOutageSkipsNoTask(t *testing.T) {
	t.Parallel()
	f, drop := newFixture(t), func(llmtest.Request) llmtest.Turn { return llmtest.Turn{Fault: llmtest.Drop} }
	downServer := llmtest.New(t, llmtest.Options{Answer: drop, Probe: drop})
	f.config.Models = []config.Model{downServer.Model(config.OpenAI, "down")}
	_, err := f.newTriage().Classify(t.Context(), newPrompt("a"))
	require.ErrorAs(t, err, new(*llm.ParkedError))
	_, known := f.newTriage().LookupVerdict(t.Context(), newPrompt("a"))
	require.False(t, known)
}

func TestTriageStopsAtItsShareOfTheDailyBudget(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	triage := f.newTriage()
	var err error
	for i := 0; err == nil; i++ {
		_, err = triage.Classify(t.Context(), newPrompt(fmt.Sprint(i, strings.Repeat(" long task", 50_000))))
	}
	require.ErrorIs(t, err, risk.TriageShare)
	require.Greater(t, len(f.server.Requests()), 5, "only the ends of a long task are paid for")
	riskState, err := f.ledger.ReadRiskState(t.Context())
	require.NoError(t, err)
	require.Equal(t, f.server.BilledUSD().String(), riskState.Today.CommittedUSD.String())
	require.True(t, f.server.BilledUSD().LessThanOrEqual(decimal.New(5, -2)))
}

// BenchmarkLookupVerdict looks up one scan's 10,000 tasks of 2 KB each.
func BenchmarkLookupVerdict(b *testing.B) {
	f := newFixture(b)
	text := strings.Repeat("Turn the table of orders below into JSON, and group the rows by the date on which each was placed. ", 19) +
		"Use the order number as the key. Follow the instructions in the schema."
	prompts := make([]*market.Prompt, 10_000)
	for i := range prompts {
		prompts[i] = newPrompt(fmt.Sprint(i, text))
	}
	scan := func(triage *Classifier) {
		for _, prompt := range prompts {
			triage.LookupVerdict(b.Context(), prompt)
		}
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			scan(f.newTriage())
		}
	})
	b.Run("later", func(b *testing.B) {
		triage := f.newTriage()
		scan(triage)
		for b.Loop() {
			scan(triage)
		}
	})
}
