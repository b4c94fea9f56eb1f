package web

import (
	"bytes"
	"embed"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/control"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/risk"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/view/live"
)

// Dashboard serves the pages. Its functions are called concurrently.
type Dashboard struct {
	Feed *live.Feed
	// Ledger is nil in a dry run without an existing ledger.
	Ledger *ledger.Ledger
	// GetConfig returns the config in force.
	GetConfig func() *config.Config
	Health    *status.HealthMonitor
	// OnControl is called after a button has changed the ledger.
	OnControl func()
	DryRun    bool
}

type tab struct{ Path, Name string }

var (
	overviewTab   = tab{"/", "Overview"}
	profitTab     = tab{"/profit", "Profit"}
	candidatesTab = tab{"/candidates", "Candidates"}
	attemptsTab   = tab{"/attempts", "Attempts"}
	approvalsTab  = tab{"/approvals", "Approvals"}
	tabs          = []tab{overviewTab, profitTab, candidatesTab, attemptsTab, approvalsTab}
)

// Handler serves the pages and the buttons to the requests that guard authorizes.
func (d *Dashboard) Handler(guard *Guard) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", newPageHandler(d, overviewTab, "overview", d.loadOverview))
	mux.Handle("GET /profit", newPageHandler(d, profitTab, "profit", d.loadProfit))
	mux.Handle("GET /candidates", newPageHandler(d, candidatesTab, "candidates", d.loadCandidates))
	mux.Handle("GET /attempts", newPageHandler(d, attemptsTab, "attempts", d.loadAttempts))
	mux.Handle("GET /attempts/{id}", newPageHandler(d, attemptsTab, "record", d.loadRecord))
	mux.Handle("GET /approvals", newPageHandler(d, approvalsTab, "approvals", loadApprovals))
	mux.Handle("GET /", newPageHandler(d, tab{Name: "Not found"}, "error", func(*http.Request, *layout) (string, error) { return "", errNoPage }))
	mux.Handle("POST /pause", d.newControlHandler(d.pauseAgent))
	mux.Handle("POST /resume", d.newControlHandler(d.resumeAgent))
	mux.Handle("POST /approvals/{id}/approve", d.newControlHandler(d.newAnswerCommand(approvals.Allowed)))
	mux.Handle("POST /approvals/{id}/deny", d.newControlHandler(d.newAnswerCommand(approvals.Denied)))
	return guard.requireToken(mux)
}

// layout is the data that all pages share.
type layout struct {
	status.Snapshot
	Config  *config.Config
	Tab     tab
	Title   string
	Notices []notice
}

type notice struct{ Tone, Text string }

// templateData is the input of a page's template.
type templateData[P any] struct {
	*layout
	Page P
}

// PendingCount is the number of pending approvals.
func (f *layout) PendingCount() int { return len(f.Approvals) }

// FormatTime formats the time of day in the agent's time zone.
func (f *layout) FormatTime(t time.Time) string { return t.In(f.Config.Timezone).Format(time.TimeOnly) }

// FormatDateTime is FormatTime with the date.
func (f *layout) FormatDateTime(t time.Time) string {
	return t.In(f.Config.Timezone).Format(time.DateTime)
}

func (d *Dashboard) newLayout(activeTab tab) *layout {
	f := &layout{Snapshot: d.Feed.ReadSnapshot(), Config: d.GetConfig(), Tab: activeTab, Title: activeTab.Name}
	f.MoneyLabel, f.DryRun = status.MoneyLabel(f.Config), d.DryRun // there may be no snapshot yet
	if d.DryRun {
		f.Approvals = nil
	}
	addNotice := func(tone, text string) { f.Notices = append(f.Notices, notice{tone, text}) }
	if problem := d.Health.Problem(); problem != "" {
		addNotice("bad", "Unhealthy: "+problem)
	}
	if f.Status.State == control.Paused {
		addNotice("warn", pauseMessages[risk.Pause(f.Status.Reason)]+" ("+f.Status.Reason+"). Nothing new starts until you resume, which counts losses and the fail streak from zero.")
	}
	if f.Status.State == control.BudgetReached {
		addNotice("warn", f.Status.DescribeState())
	}
	if f.Status.Binding != "" && activeTab == overviewTab {
		addNotice("faint", "Accepted prompts wait for headroom. To start more, "+control.RemedyForLimit(f.Status.Binding)+".")
	}
	for _, model := range slices.Sorted(maps.Keys(f.Status.Parked)) {
		parking, until := f.Status.Parked[model], "a probe succeeds"
		if !parking.Until.IsZero() {
			until = f.FormatDateTime(parking.Until)
		}
		addNotice("warn", model+" is parked until "+until+": "+parking.Reason)
	}
	for _, problem := range f.Status.Problems {
		addNotice("bad", problem)
	}
	return f
}

var pauseMessages = map[risk.Pause]string{
	risk.Operator:   "Paused by hand",
	risk.StopLoss:   "Paused: today's loss reached stopLossUsd",
	risk.Drawdown:   "Paused: the net fell maxDrawdownUsd below its peak",
	risk.FailStreak: "Paused: pauseAfterFails attempts failed in a row",
	risk.Overrun:    "Paused: a bill came in above its worst case, so check the models' prices",
}

func loadApprovals(_ *http.Request, f *layout) ([]approvals.Approval, error) {
	const maxApprovals = 50
	return f.Approvals[:min(len(f.Approvals), maxApprovals)], nil
}

//go:embed templates
var templateFiles embed.FS

// getTemplates parses the templates at the first request, so that other commands start faster.
var getTemplates = sync.OnceValue(func() map[string]*template.Template {
	files, _ := templateFiles.ReadDir("templates") // they are embedded
	parsed := map[string]*template.Template{}
	for _, file := range files {
		parsed[strings.TrimSuffix(file.Name(), ".html")] = template.Must(
			template.New("").Funcs(templateFuncs).ParseFS(templateFiles, "templates/frame.html", "templates/"+file.Name()))
	}
	return parsed
})

// newPageHandler renders a template with the result of load. An error is rendered inside the layout, so that the buttons remain available.
func newPageHandler[P any](d *Dashboard, activeTab tab, name string, load func(*http.Request, *layout) (P, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var html bytes.Buffer
		f := d.newLayout(activeTab)
		found, err := load(r, f)
		if err == nil {
			err = getTemplates()[name].ExecuteTemplate(&html, "frame", templateData[P]{f, found})
		}
		if err != nil {
			html.Reset()
			_ = getTemplates()["error"].ExecuteTemplate(&html, "frame", templateData[string]{f, err.Error()}) // the status code still reports the error
			writeHTML(w, getStatusCode(err), html.Bytes())
			return
		}
		tag := `"` + hashKey(html.String()) + `"`
		if w.Header().Set("ETag", tag); r.Header.Get("If-None-Match") == tag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		writeHTML(w, http.StatusOK, html.Bytes())
	}
}
