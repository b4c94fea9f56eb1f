// Package decisionstats counts the ACCEPT and SKIP decisions of the last day.
package decisionstats

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/database"
)

// Decisions only explain why no work started. So the database has a summary of each hour of the last day, and for each prompt
// only what deduplicates it: a hash of its key, its hour and its reason.
const (
	retentionHours = 24
	// An hour stores more nearest misses than are reported, since some are accepted later.
	maxReportedMisses, maxStoredMisses = 3, 10
	// batchSize is the number of decisions per transaction, which bounds other writers' latency.
	batchSize = 100
)

type hour int64

func hourOf(t time.Time) hour { return hour(t.Unix() / 3600) }

// Decision is the latest ACCEPT or SKIP of one prompt.
type Decision struct {
	PromptKey string `json:"-"`
	Market    string `json:"market"`
	PromptID  string `json:"promptId"`
	// Reason is empty for an ACCEPT.
	Reason            string          `json:"reason"`
	Detail            string          `json:"detail,omitempty"`
	RewardUSD         decimal.Decimal `json:"rewardUsd"`
	ExpectedProfitUSD decimal.Decimal `json:"expectedProfitUsd"`
	// Refused marks a prompt that no price would have made acceptable, which is no near miss.
	Refused bool `json:"-"`
}

// Stats summarizes the last day's decisions.
type Stats struct {
	Accepted int `json:"accepted"`
	// Skipped counts prompts by their SKIP reason.
	Skipped map[string]int `json:"skipped"`
	// NearestMisses are the skipped prompts with the most expected profit.
	NearestMisses []Decision `json:"nearestMisses"`
}

// hourSummary is the prompts whose latest decision fell in one hour.
type hourSummary struct {
	// Counts is by reason, with the ACCEPTs under "".
	Counts map[string]int   `json:"counts"`
	Misses []storedDecision `json:"misses"`
}

// storedDecision is a decision as it is stored.
type storedDecision struct {
	Hash int64 `json:"hash"`
	Decision
	hour hour
}

func newStoredDecision(d Decision, at time.Time) storedDecision {
	sum := sha256.Sum256([]byte(d.PromptKey))
	return storedDecision{int64(binary.BigEndian.Uint64(sum[:]) >> 1), d, hourOf(at)}
}

func compareByProfit(a, b storedDecision) int {
	return cmp.Or(b.ExpectedProfitUSD.Cmp(a.ExpectedProfitUSD), cmp.Compare(a.Hash, b.Hash))
}

func (h *hourSummary) add(s storedDecision) {
	h.Counts[s.Reason]++
	if s.Reason == "" || s.Refused {
		return
	}
	if index, _ := slices.BinarySearchFunc(h.Misses, s, compareByProfit); index < maxStoredMisses {
		s.PromptID, s.Detail = database.SanitizeText(s.PromptID), database.SanitizeText(s.Detail)
		h.Misses = slices.Insert(h.Misses, index, s)[:min(len(h.Misses)+1, maxStoredMisses)]
	}
}

func (h *hourSummary) remove(s storedDecision) {
	h.Counts[s.Reason]--
	if h.Counts[s.Reason] <= 0 {
		delete(h.Counts, s.Reason)
	}
	h.Misses = slices.DeleteFunc(h.Misses, func(miss storedDecision) bool { return miss.Hash == s.Hash })
}

// Record replaces the prompts' earlier decisions, and deletes those over a day old. It writes in short transactions, and skips
// a decision that is already recorded for this hour.
func Record(ctx context.Context, db *database.DB, decisions []Decision) error {
	now := db.Now()
	latest := make(map[int64]int, len(decisions))
	for i, d := range decisions {
		latest[newStoredDecision(d, now).Hash] = i
	}
	// Sorted by hash, a batch touches few pages.
	for hashes := range slices.Chunk(slices.Sorted(maps.Keys(latest)), batchSize) {
		batch := make([]storedDecision, len(hashes))
		for i, hash := range hashes {
			batch[i] = storedDecision{hash, decisions[latest[hash]], hourOf(now)}
		}
		if err := db.Write(ctx, func(tx *database.Tx) error { return recordBatch(ctx, tx, batch) }); err != nil {
			return err
		}
	}
	return deleteExpired(ctx, db, hourOf(now)-retentionHours)
}

// recordBatch requires that batch has one decision per prompt.
func recordBatch(ctx context.Context, tx *database.Tx, batch []storedDecision) error {
	// The table can grow within a second, and PostgreSQL would keep the sequential scan that it planned for an empty one.
	if tx.DB.IsShared() {
		if err := tx.Exec(ctx, `SET LOCAL plan_cache_mode = force_custom_plan`); err != nil {
			return err
		}
	}
	hashes := make([]any, len(batch))
	for i, s := range batch {
		hashes[i] = s.Hash
	}
	earlier := make(map[int64]storedDecision, len(batch))
	if err := database.ForEachRow(ctx, tx, func(s *storedDecision) []any { return []any{&s.Hash, &s.hour, &s.Reason} },
		func(s storedDecision) error { earlier[s.Hash] = s; return nil },
		`SELECT key_hash, hour, reason FROM sighted_prompts WHERE key_hash IN `+database.FormatPlaceholders(1, len(hashes)), hashes...); err != nil {
		return err
	}

	changed := map[hour]*hourSummary{}
	var readErr error
	loadSummary := func(at hour) *hourSummary {
		if changed[at] == nil {
			changed[at] = &hourSummary{Counts: map[string]int{}}
			_, err := database.QueryRow(ctx, tx, func(*struct{}) []any { return []any{database.AsJSON(changed[at])} }, `SELECT summary FROM sightings WHERE hour = $1`, at)
			if !errors.Is(err, database.ErrNotFound) {
				readErr = cmp.Or(readErr, err)
			}
		}
		return changed[at]
	}
	var values []any
	for _, s := range batch {
		before, seen := earlier[s.Hash]
		if seen && before.hour == s.hour && before.Reason == s.Reason {
			continue
		} else if seen {
			loadSummary(before.hour).remove(before)
		}
		loadSummary(s.hour).add(s)
		values = append(values, s.Hash, s.hour, s.Reason)
	}
	if readErr != nil || len(values) == 0 {
		return readErr
	}
	for at, summary := range changed {
		if err := tx.Exec(ctx, `INSERT INTO sightings VALUES ($1, $2) ON CONFLICT (hour) DO UPDATE SET summary = $2`, at, database.AsJSON(summary)); err != nil {
			return err
		}
	}
	return tx.Exec(ctx, `INSERT INTO sighted_prompts VALUES `+database.FormatPlaceholders(len(values)/3, 3)+
		` ON CONFLICT (key_hash) DO UPDATE SET hour = excluded.hour, reason = excluded.reason`, values...)
}

// deleteExpired deletes the hours up to and including last.
func deleteExpired(ctx context.Context, db *database.DB, last hour) error {
	if old, err := database.QueryRow(ctx, db, database.SingleColumn[int], `SELECT COUNT(*) FROM sightings WHERE hour <= $1`, last); old == 0 {
		return err
	}
	hashes, err := database.QueryRows(ctx, db, database.SingleColumn[int64], `SELECT key_hash FROM sighted_prompts WHERE hour <= $1 ORDER BY key_hash`, last)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(hashes, batchSize) {
		if err := db.Write(ctx, func(tx *database.Tx) error {
			return tx.Exec(ctx, `DELETE FROM sighted_prompts WHERE key_hash BETWEEN $1 AND $2 AND hour <= $3`, batch[0], batch[len(batch)-1], last)
		}); err != nil {
			return err
		}
	}
	return db.Exec(ctx, `DELETE FROM sightings WHERE hour <= $1`, last)
}

// MigrateTable imports the decisions table of formats up to 4, and drops it.
func MigrateTable(ctx context.Context, tx *database.Tx) error {
	type row struct {
		Decision
		at time.Time
	}
	var stored []storedDecision
	if err := database.ForEachRow(ctx, tx, func(r *row) []any {
		return []any{&r.PromptKey, database.AsTime(&r.at), &r.Market, &r.PromptID, &r.Reason, &r.Detail, &r.RewardUSD, &r.ExpectedProfitUSD, &r.Refused}
	}, func(r row) error { stored = append(stored, newStoredDecision(r.Decision, r.at)); return nil }, `SELECT * FROM decisions`); err != nil {
		return err
	}
	for batch := range slices.Chunk(stored, batchSize) {
		if err := recordBatch(ctx, tx, batch); err != nil {
			return err
		}
	}
	return tx.Exec(ctx, `DROP TABLE decisions`)
}

// Read summarizes the decisions of this hour and the previous 23.
func Read(ctx context.Context, db *database.DB) (Stats, error) {
	s := Stats{Skipped: map[string]int{}, NearestMisses: []Decision{}}
	var misses []storedDecision
	err := database.ForEachRow(ctx, db, database.JSONColumn[hourSummary], func(h hourSummary) error {
		for reason, prompts := range h.Counts {
			s.Skipped[reason] += prompts
		}
		misses = append(misses, h.Misses...)
		return nil
	}, `SELECT summary FROM sightings WHERE hour > $1`, hourOf(db.Now())-retentionHours)
	s.Accepted = s.Skipped[""]
	delete(s.Skipped, "")
	slices.SortFunc(misses, compareByProfit)
	for _, miss := range misses[:min(len(misses), maxReportedMisses)] {
		s.NearestMisses = append(s.NearestMisses, miss.Decision)
	}
	return s, err
}
