package taskmarkettest

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"uuid"

	"github.com/ethereum/go-ethereum/crypto"
)

// A bounty's entries are free until a worker has made 5 or the task has 50.
const (
	freeEntriesPerWorker, freeEntriesPerTask = 5, 50
	entryFee                                 = 1000
)

var (
	badSignature  = errorResponse(http.StatusUnauthorized, "unclassified", "Signature does not match the address")
	termsRequired = response{http.StatusForbidden, object{
		"error": "Accept the current terms first", "code": "LEGAL_ACCEPTANCE_REQUIRED", "taskmarket": object{"reason": "unclassified"},
	}}
)

type artifact struct {
	ArtifactKey, FileName, MimeType, Role string
	SizeBytes                             int
	Sha256Hash, Keccak256Hash             string
}

func (a artifact) valid() bool {
	return a.FileName != "" && a.MimeType != "" && a.SizeBytes > 0 && slices.Contains([]string{"preview", "source", "final", "attachment"}, a.Role)
}

type upload struct {
	artifact
	taskID, worker string
	content        []byte
}

func (c *request) hasValidSignature(address, action string, details ...string) bool {
	return isSignedBy(address, c.body.Signature, strings.Join(append([]string{"taskmarket:market", action, c.task.id}, details...), ":"))
}

func (s *Server) handleClaim(c *request) response {
	t, worker := c.task, strings.ToLower(c.body.WorkerAddress)
	switch {
	case !s.hasAccepted(c, worker):
		return termsRequired
	case t.Mode != "claim" || !t.isActive("open") || t.barred[worker]:
		return badRequest("Task is not available for claiming")
	case !c.hasValidSignature(worker, "claim"):
		return badSignature
	}
	return s.relay(c, worker, t.stake(), func() { t.status, t.claimedBy, t.staked = "claimed", worker, t.stake() })
}

func (s *Server) handleRelease(c *request) response {
	t, worker := c.task, strings.ToLower(c.body.CallerAddress)
	switch {
	case c.body.TaskID != t.id || !c.hasValidSignature(worker, "release"):
		return badSignature
	case !t.isActive("claimed") || t.claimedBy != worker:
		return badRequest("Only the worker who holds the claim can release it")
	}
	return s.relay(c, worker, 0, func() {
		t.staked -= t.staked / 4 // the grace period counts as over
		s.returnStake(t)
		t.reopen()
	})
}

func (s *Server) returnStake(t *task) {
	if t.staked > 0 {
		s.payOut(t.id, t.claimedBy, t.staked)
		t.staked = 0
	}
}

func (s *Server) handleSettle(c *request) response {
	t, caller := c.task, strings.ToLower(c.body.CallerAddress)
	switch {
	case c.body.TaskID != t.id || !c.hasValidSignature(caller, "settle"):
		return badSignature
	case t.status != "pending_approval" || !t.reviewLapsed:
		return badRequest("The review window has not lapsed")
	}
	return s.relay(c, caller, 0, func() { s.complete(t, t.claimedBy) })
}

func (s *Server) handleRequestUpload(c *request) response {
	const maxValiditySeconds = 630
	worker, validitySeconds := strings.ToLower(c.body.WorkerAddress), c.body.ExpiresAt-time.Now().Unix()
	switch {
	case !s.hasAccepted(c, worker):
		return termsRequired
	case !c.body.valid() || validitySeconds <= 0 || validitySeconds > maxValiditySeconds:
		return errorResponse(http.StatusBadRequest, "invalid_input", "Input validation failed")
	case !c.hasValidSignature(worker, "submit", "upload", fmt.Sprint(c.body.ExpiresAt)):
		return badSignature
	case !c.task.acceptsSubmissions():
		return badRequest("Task is not accepting submissions")
	}
	key := "submissions/" + c.task.id + "/pending/" + uuid.New().String()
	s.uploads[key] = &upload{artifact: c.body.artifact, taskID: c.task.id, worker: worker}
	return okResponse(object{"uploadUrl": s.storageURL + "/" + key, "artifactKey": key})
}

// handleUpload serves the market's object storage, a separate host that must receive no credential.
func (s *Server) handleUpload(w http.ResponseWriter, r *http.Request) {
	for name := range r.Header {
		if strings.HasPrefix(name, "X-Taskmarket") || name == "Payment-Signature" || name == "Authorization" {
			s.t.Errorf("the storage was sent %s", name)
		}
	}
	content, _ := io.ReadAll(r.Body)
	s.withLock(func() {
		u := s.uploads[strings.TrimPrefix(r.URL.Path, "/")]
		if u == nil || r.Method != http.MethodPut || len(content) != u.SizeBytes || r.Header.Get("Content-Type") != u.MimeType {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		u.content = content
	})
}

func (s *Server) handleSubmit(c *request) response {
	t, worker := c.task, strings.ToLower(c.body.WorkerAddress)
	switch {
	case !s.hasAccepted(c, worker):
		return termsRequired
	case !t.acceptsSubmissions() || (t.Mode == "claim" && t.claimedBy != worker) || len(c.body.Artifacts) == 0:
		return badRequest("Task is not open for submissions")
	}
	var keys []string
	var answer string
	for _, a := range c.body.Artifacts {
		u := s.uploads[a.ArtifactKey]
		switch {
		case u == nil || u.taskID != t.id || u.worker != worker:
			return errorResponse(http.StatusForbidden, "unclassified", "Artifact key was not issued to this worker")
		case !a.valid() || a.SizeBytes != len(u.content):
			return badRequest("Artifact is not in storage at that size")
		case a.Sha256Hash != fmt.Sprintf("%x", sha256.Sum256(u.content)) || a.Keccak256Hash != crypto.Keccak256Hash(u.content).Hex():
			return badRequest("Artifact hash mismatch")
		}
		keys, answer = append(keys, a.ArtifactKey), answer+string(u.content)
	}
	if !c.hasValidSignature(worker, "submit", strings.Join(keys, ",")) {
		return badSignature
	}
	return s.relay(c, worker, t.entryPrice(worker), func() {
		t.entries = append(t.entries, &entry{worker: worker, answer: answer})
		if t.Mode == "claim" {
			t.status = "pending_approval"
			s.returnStake(t)
		}
	})
}

func (t *task) entryPrice(worker string) int64 {
	entryCount := len(slices.DeleteFunc(slices.Clone(t.entries), func(e *entry) bool { return e.worker != worker }))
	if t.Mode == "bounty" && (entryCount >= freeEntriesPerWorker || t.Entries+len(t.entries) >= freeEntriesPerTask) {
		return entryFee
	}
	return 0
}
