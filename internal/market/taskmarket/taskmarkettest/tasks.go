package taskmarkettest

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/autoagent/autoagent/internal/chain/devnet"
)

const (
	// Requester posts the tasks that name no other.
	Requester = "0x00000000000000000000000000000000000000a1"
	// Rival is the worker who competes for them.
	Rival = "0x00000000000000000000000000000000000000b2"

	cacheTTL = 15 * time.Second
)

// Task is a task to post. The zero value is a $4 bounty that is open for a day.
type Task struct {
	Mode, Description, Requester string
	RewardUSD                    string
	PlatformFeeBps, StakeBps     int64
	// NoRejectFee leaves a rejected delivery unpaid. By the standard terms it gets a fifth of the reward.
	NoRejectFee bool
	// Entries is how many submissions rivals have made.
	Entries int
	// Fields override those of the task's JSON, without validation.
	Fields map[string]any
}

type task struct {
	Task
	id, status, claimedBy string
	createdAt, expiry     time.Time
	entries               []*entry
	awards                []object
	// staked is the stake that the market holds.
	staked       int64
	reviewLapsed bool
	// barred holds the workers who were rejected or released, and may not take it again.
	barred map[string]bool

	cached      object
	cachedUntil time.Time
	// lagging serves the cached reply to every caller, like an indexer that has fallen behind.
	lagging bool
}

type entry struct {
	worker, answer string
	rejected       bool
}

// RequesterStats is a requester's history.
type RequesterStats struct {
	Created                  int `json:"totalTasksCreated"`
	Completed                int `json:"completedCount"`
	SelfAwards               int `json:"selfAwardCount"`
	CancelledAfterSubmission int `json:"cancelledAfterSubmissionsCount"`
	ExpiredWithNoAction      int `json:"expiredNoActionCount"`
	ExpiredAfterRejections   int `json:"expiredAfterRejectionsCount"`
}

// PostTask lists a task and returns its ID.
func (s *Server) PostTask(posted Task) string {
	posted.Mode, posted.RewardUSD = cmp.Or(posted.Mode, "bounty"), cmp.Or(posted.RewardUSD, "4")
	posted.Description, posted.Requester = cmp.Or(posted.Description, "Name the capital of France."), cmp.Or(posted.Requester, Requester)
	now := time.Now().UTC()
	t := &task{
		Task: posted, id: crypto.Keccak256Hash([]byte(rand.Text())).Hex(), status: "open",
		createdAt: now, expiry: now.Add(24 * time.Hour), barred: map[string]bool{},
	}
	s.withLock(func() { s.tasks, s.byID[t.id] = append(s.tasks, t), t })
	return t.id
}

// SetRequesterStats gives a requester a history.
func (s *Server) SetRequesterStats(requester string, record RequesterStats) {
	s.withLock(func() { s.requesters[strings.ToLower(requester)] = record })
}

// EditTask changes a task as it was posted.
func (s *Server) EditTask(id string, edit func(*Task)) {
	s.updateTask(id, func(t *task) { edit(&t.Task) })
}

// Answers lists the text of each submission to a task.
func (s *Server) Answers(id string) (answers []string) {
	s.updateTask(id, func(t *task) {
		for _, e := range t.entries {
			answers = append(answers, e.answer)
		}
	})
	return answers
}

// Accept pays the last submission, and returns the transaction's hash.
func (s *Server) Accept(id string) (hash common.Hash) {
	s.updateTask(id, func(t *task) { hash = s.complete(t, t.entries[len(t.entries)-1].worker) })
	return hash
}

// AwardRival pays the rival.
func (s *Server) AwardRival(id string) { s.updateTask(id, func(t *task) { s.complete(t, Rival) }) }

// ClaimByRival gives the rival the claim.
func (s *Server) ClaimByRival(id string) {
	s.updateTask(id, func(t *task) { t.status, t.claimedBy = "claimed", Rival })
}

// Reject rejects the last submission. A delivery on a claim is paid its share, and the task reopens.
func (s *Server) Reject(id string) {
	s.updateTask(id, func(t *task) {
		last := t.entries[len(t.entries)-1]
		last.rejected = true
		if t.Mode == "claim" {
			s.payOut(t.id, last.worker, t.net()*t.rejectFeeBps()/10_000)
			t.reopen()
		}
	})
}

// Cancel ends a task with no winner.
func (s *Server) Cancel(id string) { s.updateTask(id, func(t *task) { t.status = "cancelled" }) }

// Expire moves a task's deadline into the past, which leaves its status as it is.
func (s *Server) Expire(id string) { s.updateTask(id, func(t *task) { t.expiry = t.createdAt }) }

// LapseReview lets the review window of a delivery pass with no decision.
func (s *Server) LapseReview(id string) { s.updateTask(id, func(t *task) { t.reviewLapsed = true }) }

// SetStaleReads makes every read of the task show it as it is now, until it is called with false.
func (s *Server) SetStaleReads(id string, lagging bool) {
	s.updateTask(id, func(t *task) { t.cached, t.lagging = t.render(), lagging })
}

func (s *Server) updateTask(id string, fn func(*task)) { s.withLock(func() { fn(s.byID[id]) }) }

func (s *Server) complete(t *task, worker string) common.Hash {
	hash := s.payOut(t.id, worker, t.net())
	t.status, t.reviewLapsed = "completed", false
	t.awards = []object{{"workerAddress": worker, "rank": 1, "workerPayment": strconv.FormatInt(t.net(), 10), "settlementTxHash": hash}}
	return hash
}

func (t *task) reopen() { t.barred[t.claimedBy], t.status, t.claimedBy = true, "open", "" }

func (t *task) net() int64 {
	return toBaseUnits(t.RewardUSD) - toBaseUnits(t.RewardUSD)*t.PlatformFeeBps/10_000
}

func (t *task) rejectFeeBps() int64 {
	if t.NoRejectFee {
		return 0
	}
	return 2000
}

func (t *task) stake() int64 { return toBaseUnits(t.RewardUSD) * t.StakeBps / 10_000 }

func (t *task) isActive(status string) bool { return t.status == status && time.Now().Before(t.expiry) }

func (t *task) acceptsSubmissions() bool {
	return (t.Mode == "bounty" && t.isActive("open")) || (t.Mode == "claim" && t.isActive("claimed"))
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func (t *task) render() object {
	actions := []object{}
	if t.reviewLapsed {
		actions = append(actions, object{"action": "settle_lapsed_review", "role": "worker", "requiresPayment": false})
	}
	rendered := object{
		"id": t.id, "chainId": devnet.ChainID, "requester": t.Requester, "description": t.Description, "tags": []string{"writing"},
		"mode": t.Mode, "status": t.status, "taskVisibility": "public", "createdAt": t.createdAt, "expiryTime": t.expiry,
		"reward": strconv.FormatInt(toBaseUnits(t.RewardUSD), 10), "netReward": strconv.FormatInt(t.net(), 10), "platformFeeBps": t.PlatformFeeBps,
		"stakeRequired": t.StakeBps > 0, "stakeBps": t.StakeBps, "terms": object{"preset": "standard", "rejectFeeBps": t.rejectFeeBps()},
		"submissionCount": t.Entries + len(t.entries), "submissionWindowOpen": t.acceptsSubmissions(), "claimedBy": orNull(t.claimedBy),
		"awardCount": len(t.awards), "awards": t.awards, "pendingActions": actions,
		"identity": []string{}, "verifiedBy": []string{}, "evaluator": nil, "hire": nil, "payoutGate": nil,
	}
	maps.Copy(rendered, t.Fields)
	return rendered
}

func (s *Server) handleListTasks(c *request) response {
	query := c.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "20"))
	next, _ := strconv.Atoi(strings.TrimPrefix(query.Get("cursor"), "after+"))
	switch {
	case query.Has("chainId") && query.Get("chainId") != strconv.Itoa(devnet.ChainID):
		return errorResponse(http.StatusBadRequest, "chain_not_served", "This chain is not served")
	case err != nil || limit < 1 || limit > 100 || (query.Has("cursor") && next <= 0):
		return errorResponse(http.StatusBadRequest, "invalid_input", "Input validation failed")
	}
	page := []object{}
	for ; next < len(s.tasks) && len(page) < limit; next++ {
		if t := s.tasks[next]; !query.Has("status") || t.isActive(query.Get("status")) {
			page = append(page, t.render())
		}
	}
	if next >= len(s.tasks) {
		return okResponse(object{"tasks": page, "hasMore": false, "nextCursor": nil})
	}
	return okResponse(object{"tasks": page, "hasMore": true, "nextCursor": "after+" + strconv.Itoa(next)})
}

func (s *Server) handleGetTask(c *request) response {
	t := c.task
	switch {
	case t.lagging:
	case c.caller() != "":
		return okResponse(t.render())
	case time.Now().After(t.cachedUntil):
		t.cached, t.cachedUntil = t.render(), time.Now().Add(cacheTTL)
	}
	return okResponse(t.cached)
}

func (s *Server) handleListSubmissions(c *request) response {
	rows := []object{}
	for i, e := range c.task.entries {
		row := object{"id": strconv.Itoa(i), "workerAddress": e.worker, "rejectedAt": nil}
		if e.rejected {
			row["rejectedAt"] = time.Now().UTC()
		}
		rows = append(rows, row)
	}
	return okResponse(rows)
}

func (s *Server) handleStats(c *request) response {
	return okResponse(s.requesters[strings.ToLower(c.PathValue("address"))])
}
