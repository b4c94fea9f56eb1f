// Package replay serves a pack's recorded answers as an OpenAI-compatible chat endpoint.
package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/autoagent/autoagent/internal/pack"
)

const maxRequestBytes = 32 << 20

// Handler serves /v1/chat/completions and /v1/models. It needs no key.
type Handler struct {
	http.ServeMux
	texts  []string // longest first, since one task's text may be a prefix of another's
	models []string

	mu    sync.RWMutex
	tasks map[string]*pack.Task // by text
}

// New returns a handler for the tasks.
func New(tasks []pack.Task) *Handler {
	h := &Handler{tasks: make(map[string]*pack.Task, len(tasks)), models: ListModels(tasks)}
	for i := range slices.Backward(tasks) {
		h.SelectTask(&tasks[i])
	}
	h.texts = slices.SortedFunc(maps.Keys(h.tasks), func(a, b string) int { return len(b) - len(a) })
	h.HandleFunc("POST /v1/chat/completions", h.handleCompletion)
	h.HandleFunc("GET /v1/models", h.listModels)
	return h
}

// ListModels lists, in order, the models that have an answer to any of the tasks.
func ListModels(tasks []pack.Task) []string {
	names := map[string]bool{}
	for i := range tasks {
		for name := range tasks[i].Answers {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// SelectTask selects task for requests with its text, which several tasks may share.
// The default is the first task with that text.
func (h *Handler) SelectTask(task *pack.Task) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tasks[task.Text] = task
}

func (h *Handler) handleCompletion(w http.ResponseWriter, r *http.Request) {
	var req request
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&req); err != nil {
		writeBadRequest(w, "the request is not a chat completion: "+err.Error())
		return
	}
	answer, err := h.findAnswer(req.Model, req.getFirstUserMessage())
	if err != nil {
		writeBadRequest(w, err.Error())
		return
	}
	reply := newReply(req.Model, answer, cmp.Or(req.MaxCompletionTokens, req.MaxTokens))
	if req.Stream {
		reply.stream(r.Context(), w, req.StreamOptions.IncludeUsage)
	} else {
		reply.send(r.Context(), w)
	}
}

func (h *Handler) findAnswer(model, question string) (pack.Answer, error) {
	i := slices.IndexFunc(h.texts, func(text string) bool { return strings.HasPrefix(question, text) })
	if i < 0 {
		return pack.Answer{}, fmt.Errorf("%s is a practice model, which only replays answers to the practice market's prompts: for other work, add a real model under models", model)
	}
	h.mu.RLock()
	task := h.tasks[h.texts[i]]
	h.mu.RUnlock()
	answer, ok := task.Answers[model]
	if !ok {
		return pack.Answer{}, fmt.Errorf("the pack has no answer by %s to task %s: record one, or use another model", model, task.ID)
	}
	// The agent treats a count of zero as missing, and would book the maximum cost.
	answer.InputTokens = cmp.Or(answer.InputTokens, pack.EstimateTokens(task.Text))
	answer.OutputTokens = cmp.Or(answer.OutputTokens, pack.EstimateTokens(answer.Text))
	return answer, nil
}

func (h *Handler) listModels(w http.ResponseWriter, _ *http.Request) {
	list := modelList{Object: "list", Data: make([]listedModel, len(h.models))}
	for i, name := range h.models {
		list.Data[i] = listedModel{ID: name, Object: "model"}
	}
	writeJSON(w, http.StatusOK, list)
}

func writeBadRequest(w http.ResponseWriter, reason string) {
	writeJSON(w, http.StatusBadRequest, map[string]apiError{"error": {Type: "invalid_request_error", Message: reason}})
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has disconnected
}
