package web

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/autoagent/autoagent/internal/approvals"
	"github.com/autoagent/autoagent/internal/database"
)

// maxFormBytes allows a long reason.
const maxFormBytes = 16 << 10

// newControlHandler serves a button. It writes to the ledger as the CLI command does, so it works on any node of a fleet.
func (d *Dashboard) newControlHandler(runCommand func(*http.Request) (done string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if d.DryRun { // the ledger may belong to a running agent
			http.Error(w, "A dry run controls nothing.", http.StatusConflict)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		if err := r.ParseForm(); err != nil {
			http.Error(w, "The form is malformed, or over 16 KB.", http.StatusBadRequest)
			return
		}
		message, err := runCommand(r)
		if err != nil {
			message = err.Error()
		} else {
			d.OnControl()
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.WriteHeader(getStatusCode(err))
		_, _ = w.Write([]byte(sanitizeLine(300, message) + "\n")) // fails only if the client has disconnected
	}
}

func (d *Dashboard) pauseAgent(r *http.Request) (string, error) {
	return "Paused. Work in flight will finish.", d.Ledger.Pause(r.Context())
}

func (d *Dashboard) resumeAgent(r *http.Request) (string, error) {
	return "Resumed.", d.Ledger.Resume(r.Context())
}

func (d *Dashboard) newAnswerCommand(state approvals.State) func(*http.Request) (string, error) {
	return func(r *http.Request) (string, error) {
		id, err := parseID(r.PathValue("id"))
		if err != nil {
			return "", err
		}
		answer := approvals.Answer{State: state, Always: state == approvals.Allowed && r.PostForm.Get("always") == "true"}
		if state == approvals.Denied {
			answer.Comment = r.PostForm.Get("reason")
		}
		_, err = approvals.Resolve(r.Context(), d.Ledger.DB, id, answer)
		return "Approval " + strconv.FormatInt(id, 10) + " is " + string(state) + ".", err
	}
}

var (
	errInvalidURL = errors.New("invalid ID or query parameter in the URL")
	errNoPage     = errors.New("there is no page at this address")
)

func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 1 {
		return 0, errInvalidURL
	}
	return id, nil
}

func getStatusCode(err error) int {
	switch {
	case err == nil:
		return http.StatusOK
	case errors.Is(err, errInvalidURL):
		return http.StatusBadRequest
	case errors.Is(err, database.ErrNotFound), errors.Is(err, errNoPage):
		return http.StatusNotFound
	case errors.Is(err, approvals.ErrAnswered):
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}
