//go:build linux

package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/pricing"
)

const (
	historyDays = 400
	// fullRecordCount is how many of the latest attempts have the full text of their transactions, approvals and events.
	fullRecordCount = 20_000
)

// historyLoader bulk-loads a SQLite ledger with attempts made after its first, which is a real one.
type historyLoader struct {
	b      *testing.B
	db     *sql.DB
	random *rand.Rand
	first  ledger.Attempt
	// attemptCount is also the last attempt ID. The latest awaitingCount attempts have no verdict.
	attemptCount, awaitingCount int64
	lastEntryID                 int64
	totals                      map[int64]ledger.Totals
}

func newHistoryLoader(b *testing.B, dataDir string, first ledger.Attempt, attempts, awaiting int64) *historyLoader {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(dataDir, database.FileName)+"?_pragma=busy_timeout(30000)&_pragma=cache_size(-400000)")
	require.NoError(b, err)
	db.SetMaxOpenConns(1)
	return &historyLoader{b: b, db: db, random: rand.New(rand.NewPCG(1, 2)), first: first, attemptCount: attempts, awaitingCount: awaiting, totals: map[int64]ledger.Totals{}}
}

func (h *historyLoader) exec(query string, args ...any) {
	_, err := h.db.ExecContext(h.b.Context(), query, args...)
	require.NoError(h.b, err, query)
}

// prepareInsert prepares an INSERT of whole rows.
func (h *historyLoader) prepareInsert(table string, columns int) func(...any) {
	statement, err := h.db.PrepareContext(h.b.Context(), `INSERT INTO `+table+` VALUES (?`+strings.Repeat(", ?", columns-1)+`)`)
	require.NoError(h.b, err)
	h.b.Cleanup(func() { _ = statement.Close() })
	return func(values ...any) {
		if _, err := statement.Exec(values...); err != nil { //nolint:noctx // a context costs a goroutine for each row
			h.b.Fatal(table, err)
		}
	}
}

func (h *historyLoader) load() {
	require.NoError(h.b, h.db.QueryRowContext(h.b.Context(), `SELECT MAX(id) FROM entries`).Scan(&h.lastEntryID))
	h.exec(`PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN`)
	h.loadAccounting()
	h.loadRecords()
	h.exec(`COMMIT; PRAGMA journal_mode = WAL`)
	require.NoError(h.b, h.db.Close())
}

// loadAccounting inserts the attempts with budget accounts, entries and totals that pass Inspect.
func (h *historyLoader) loadAccounting() {
	addAttempt, addAccount, addEntry, addTotals := h.prepareInsert("attempts", 5), h.prepareInsert("purses", 8), h.prepareInsert("entries", 14), h.prepareInsert("totals", 8)
	end := h.first.StartedAt.Add(-time.Hour)
	for id := int64(2); id <= h.attemptCount; id++ {
		a := h.generateAttempt(id, end.Add(-time.Duration(float64(h.attemptCount-id)/float64(h.attemptCount)*historyDays*24*float64(time.Hour))))
		accountID, quarter := ledger.AttemptAccountID(id), a.StartedAt.Unix()/900
		inference, gas := a.Tries[0].CostUSD, decimal.New(1_000_000_000+h.random.Int64N(1e9), -12)
		cost := inference.Add(gas)
		summary, err := json.Marshal(&a)
		require.NoError(h.b, err)
		// Every row is marked as ended, so that the service does not resume attempts that exist on no chain.
		addAttempt(id, fmt.Sprint(a.Market, "/0x1eb6c92a6057c212ca22554a135318638e7670b2/", id), "ended", sql.NullInt64{Int64: id, Valid: a.Result != ""}, string(summary))
		addAccount(accountID, "attempt", "gone", 0, a.StartedAt.UnixMicro(), false, "0", fmt.Sprintf(
			`{"slices":[{"at":%d,"usd":"%s"}],"spentUsd":"%[2]s","inferenceUsd":"%s","paidModels":[%q],"setAsideUsd":"0","callCount":1,"stakeUsd":"0","capUsd":"0"}`,
			quarter, cost, inference, a.Tries[0].Model))
		for kind, amount := range map[market.TransferKind]decimal.Decimal{ledger.Inference: inference.Neg(), market.Gas: gas.Neg(), market.Reward: a.RewardUSD} {
			if !amount.IsZero() {
				h.lastEntryID++
				addEntry(h.lastEntryID, accountID+"/"+string(kind), a.StartedAt.UnixMicro(), accountID, string(kind), "USD", amount.String(), "1", "", "network", fmt.Sprintf("0x%064x", id), id, false, "")
			}
		}
		h.totals[quarter] = h.totals[quarter].Add(ledger.Totals{CostUSD: cost, RewardUSD: a.RewardUSD})
	}
	for quarter, t := range h.totals {
		addTotals(quarter, t.CostUSD.String(), t.CostUSD.String(), "0", t.RewardUSD.String(), "0", 0, 0)
	}
}

// generateAttempt varies the first attempt over 3 markets, 8 categories, 4 models and every decile of success probability.
func (h *historyLoader) generateAttempt(id int64, at time.Time) ledger.Attempt {
	a, successProbability := h.first, h.random.Float64()
	a.ID, a.PromptID, a.StartedAt, a.ChangedAt, a.EndedAt = id, fmt.Sprint(id), at, at, at
	a.Market, a.Category = fmt.Sprint("market-", h.random.IntN(3)), fmt.Sprint("CATEGORY-", h.random.IntN(8))
	a.Quote.Success, a.Quote.RewardUSD = decimal.NewFromFloat(successProbability).Round(4), decimal.New(10+h.random.Int64N(500), -2)
	a.Tries = []pricing.Try{{
		Model: []string{"worker", "small", "medium", "large"}[h.random.IntN(4)], InputTokens: 400, OutputTokens: 200,
		CostUSD: decimal.New(100+h.random.Int64N(20_000), -6), Duration: time.Second,
	}}
	switch a.RewardUSD = decimal.Zero; {
	case id > h.attemptCount-h.awaitingCount:
		a.State, a.Result, a.EndedAt = ledger.Verifying, "", time.Time{}
	case h.random.Float64() < successProbability:
		a.RewardUSD = a.Quote.RewardUSD
	default:
		a.Result = market.Fail
	}
	return a
}

// loadRecords gives every attempt copies of the first one's texts, run, approvals, transactions and events.
func (h *historyLoader) loadRecords() {
	h.exec(`CREATE TEMP TABLE ids AS SELECT id AS n, id > $1 AS whole FROM attempts WHERE id > 1`, h.attemptCount-fullRecordCount)
	for table, columns := range map[string]string{
		"attempt_texts": `n, prompt, answer`,
		"runs":          `'attempt-' || n, kind, lead_id, 'attempt/' || n, title, started_at - n, ended, control, settings, summary, spec`,
		"run_events":    `'attempt-' || n, seq, event`,
		"approvals": `n * 10 + id, action || '/' || n, action, n, IIF(whole, summary, ''), IIF(whole, detail, ''),
			state, always, comment, asked_at`,
		"transactions":       `'earlier', n * 10 + nonce, n || '/' || nonce, revision, IIF(whole, record, '{}')`,
		"transaction_payers": `'earlier', n, n * 10 + nonce`,
		"event_subjects":     `stream, n || subject, FALSE, IIF(whole, logs, '[]')`,
	} {
		h.exec(`CREATE TEMP TABLE first AS SELECT * FROM ` + table + `;
			INSERT INTO ` + table + ` SELECT ` + columns + ` FROM ids CROSS JOIN first; DROP TABLE first`)
	}
}

// reopenLatest sets the latest awaitingCount attempts to verifying, owned by the running node.
func (h *historyLoader) reopenLatest(l *ledger.Ledger) {
	require.NoError(h.b, l.DB.Write(h.b.Context(), func(tx *database.Tx) error {
		if _, err := tx.ExecContext(h.b.Context(), `UPDATE attempts SET state = 'verifying' WHERE id > $1`, h.attemptCount-h.awaitingCount); err != nil {
			return err
		}
		_, err := tx.ExecContext(h.b.Context(), `UPDATE purses SET active = TRUE, at_risk_usd = '0.001', owner = (SELECT id FROM nodes)
			WHERE id IN (SELECT 'attempt/' || id FROM attempts WHERE state = 'verifying')`)
		return err
	}))
}
