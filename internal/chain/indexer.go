package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain/chainstore"
	"github.com/autoagent/autoagent/internal/database"
)

const (
	// NeverExpires is the expiry of a subject that only another event can end.
	NeverExpires = math.MaxUint64
	// initialLookback is how far back a first scan starts if startBlock is not set.
	initialLookback = 24 * time.Hour
	// rewindBlocks is how many blocks are read again after a safe block is reorganised.
	rewindBlocks = 1024
	// cursorSaveInterval is the maximum interval between saves of the cursor while there are no events.
	cursorSaveInterval = 10 * time.Second
)

// ExpiryFunc returns the chain time until which a subject with these events matters to a scan: 0 if it has
// ended, or NeverExpires. It must return 0 for a history whose first event is missing.
type ExpiryFunc func(logs []types.Log) uint64

// EventIndexer indexes a contract's events by subject: the first indexed argument, such as a prompt's ID.
// Safe events are stored with the cursor. Newer ones are kept in memory, and read again after a
// reorganisation and when they become safe. It is safe for concurrent use.
type EventIndexer struct {
	client   *Client
	cfg      config.Market
	deps     Deps
	lifetime ExpiryFunc

	mu      contextMutex // guards the fields below
	cursor  chainstore.Cursor
	savedAt time.Time
	// safe holds the live subjects' events before the cursor.
	safe map[common.Hash]*record
	// earliestExpiry is a chain time before which no subject expires.
	earliestExpiry uint64
	// changed is the set of subjects that have changed since the last snapshot.
	changed map[common.Hash]bool
	// tail holds the events after the cursor, as of the last snapshot.
	tail []types.Log
	last *Snapshot
}

// NewEventIndexer indexes the contract at cfg.Address. Without a ledger, the index is rebuilt in each process.
func NewEventIndexer(client *Client, cfg config.Market, lifetime ExpiryFunc) *EventIndexer {
	return &EventIndexer{client: client, cfg: cfg, deps: client.deps, lifetime: lifetime, changed: map[common.Hash]bool{}}
}

// Sync reads the events up to the head. After an error, the cursor is never past an unread block.
func (f *EventIndexer) Sync(ctx context.Context) (*Snapshot, error) {
	// The head is read first, so that callers share a node's failure instead of each waiting for its own.
	if _, err := f.client.Head(ctx); err != nil {
		return nil, err
	}
	if err := f.mu.lock(ctx); err != nil {
		return nil, err
	}
	defer f.mu.unlock()
	head, err := f.client.Head(ctx)
	if err != nil {
		return nil, err
	}
	if f.last != nil && f.last.Head == head {
		return f.last, nil
	}
	sameFork := f.last != nil && f.last.Head.epoch == head.epoch
	if !sameFork {
		if err := f.resumeCursor(ctx, head); err != nil {
			return nil, err
		}
	}
	if err := f.readSafe(ctx, head); err != nil {
		return nil, err
	}

	from, left := f.cursor.Next, len(f.tail)
	if sameFork {
		from = max(from, f.last.Head.Number+1)
		left = sort.Search(len(f.tail), func(i int) bool { return f.tail[i].BlockNumber >= f.cursor.Next })
	}
	fresh, err := f.client.ReadAllLogs(ctx, head, Filter{Address: f.cfg.Address}, from, head.Number)
	if err != nil {
		return nil, err
	}
	if err := f.publishSnapshot(ctx, head, slices.Concat(f.tail[left:], fresh), slices.Concat(f.tail[:left], fresh)); err != nil {
		return nil, err
	}
	return f.last, nil
}

// publishSnapshot replaces the tail and builds the next snapshot, or does neither. moved are the events that the tail gains or loses.
func (f *EventIndexer) publishSnapshot(ctx context.Context, head Head, tail, moved []types.Log) error {
	for id := range groupBySubject(moved) {
		f.changed[id] = true
	}
	recent := map[common.Hash][]types.Log{}
	for i := range tail {
		if topics := tail[i].Topics; len(topics) > 1 && f.changed[topics[1]] {
			recent[topics[1]] = append(recent[topics[1]], tail[i])
		}
	}
	safeLogs, err := f.loadSafeLogs(ctx, maps.Keys(recent))
	if err != nil {
		return err
	}
	changes := make(map[common.Hash]*record, len(f.changed))
	for id := range f.changed {
		r, live := f.safe[id]
		if !live || recent[id] != nil {
			r = newRecord(id, MergeLogs(safeLogs[id], recent[id]), live)
		}
		changes[id] = r
	}
	records := applyChanges(cmp.Or(f.last, &Snapshot{}).records, changes)
	f.tail, f.last, f.changed = tail, &Snapshot{Head: head, stream: f.cursor.Stream, records: records}, map[common.Hash]bool{}
	return nil
}

// loadSafeLogs returns the safe events of the live subjects among ids.
func (f *EventIndexer) loadSafeLogs(ctx context.Context, ids iter.Seq[common.Hash]) (map[common.Hash][]types.Log, error) {
	var records []*record
	for id := range ids {
		if r, live := f.safe[id]; live {
			records = append(records, r)
		}
	}
	loaded, err := f.loadLogs(ctx, f.cursor.Stream, records...)
	histories := make(map[common.Hash][]types.Log, len(loaded))
	for _, subject := range loaded {
		histories[subject.ID] = subject.Logs
	}
	return histories, err
}

// History returns a subject's events. Those of an expired subject are retained only if one of them names the wallet.
func (f *EventIndexer) History(ctx context.Context, at *Snapshot, id common.Hash) ([]types.Log, error) {
	indexed := at.findRecord(id)
	cached := indexed.cachedLogs()
	if cached != nil && indexed.live || f.deps.Ledger == nil {
		return cached, nil
	}
	stored, err := chainstore.ReadSubjectLogs(ctx, f.deps.Ledger.DB, at.stream, id)
	stored = slices.DeleteFunc(stored, func(log types.Log) bool { return log.BlockNumber > at.Head.Number })
	return MergeLogs(stored, cached), err
}

// Reread reads a subject's events again from block since. Call it when the contract's state shows that a node omitted one.
func (f *EventIndexer) Reread(ctx context.Context, id common.Hash, since uint64) error {
	if err := f.mu.lock(ctx); err != nil {
		return err
	}
	defer f.mu.unlock()
	if f.last == nil {
		return nil
	}
	head := f.last.Head
	logs, err := f.client.ReadAllLogs(ctx, head, Filter{f.cfg.Address, [][]common.Hash{nil, {id}}}, since, head.Number)
	if err != nil {
		return err
	}
	safe := slices.DeleteFunc(slices.Clone(logs), func(log types.Log) bool { return log.BlockNumber >= f.cursor.Next })
	if err := f.commitLogs(ctx, f.cursor, safe, 0); err != nil {
		return err
	}
	return f.publishSnapshot(ctx, head, MergeLogs(f.tail, logs[len(safe):]), logs[len(safe):])
}

// resumeCursor loads the cursor on the first call, and rewinds it if its parent block has been reorganised.
func (f *EventIndexer) resumeCursor(ctx context.Context, head Head) error {
	if f.safe == nil {
		if err := f.loadCursor(ctx, head); err != nil {
			return err
		}
	}
	if f.cursor.Parent == (common.Hash{}) {
		return nil
	}
	if head.Number+1 < f.cursor.Next {
		return fmt.Errorf("the node is at block %d, and block %d has been read already; wait for it to catch up, or add another to rpcUrls", head.Number, f.cursor.Next-1)
	}
	parent, err := f.client.ReadBlock(ctx, head, f.cursor.Next-1)
	if err != nil || parent.Hash == f.cursor.Parent {
		return err
	}
	f.deps.Log.Warn().Uint64("block", parent.Number).Msg("a block that counted as safe was reorganised; raise confirmations, and run audit")
	kept, err := f.loadSafeLogs(ctx, maps.Keys(f.safe))
	if err != nil {
		return err
	}
	rewound := f.cursor
	rewound.Next, rewound.Parent = rewound.Next-min(rewound.Next, rewindBlocks), common.Hash{}
	if f.deps.Ledger != nil {
		if err := chainstore.RewindEvents(ctx, f.deps.Ledger.DB, rewound); err != nil {
			return err
		}
	}
	for id, logs := range kept {
		kept[id] = slices.DeleteFunc(slices.Clone(logs), func(log types.Log) bool { return log.BlockNumber >= rewound.Next })
	}
	return f.saveSubjects(ctx, rewound, kept, 0)
}

func (f *EventIndexer) loadCursor(ctx context.Context, head Head) error {
	cursor := chainstore.Cursor{Market: f.cfg.Name, Stream: strings.Join([]string{head.Chain, f.cfg.Address.Hex(), f.deps.Wallet().Hex(), f.cfg.Name}, "/")}
	safe := map[common.Hash]*record{}
	if store := f.deps.Ledger; store != nil {
		stored, subjects, err := chainstore.LoadEvents(ctx, store.DB, cursor.Stream)
		switch {
		case err == nil:
			for _, s := range subjects {
				safe[s.ID], f.changed[s.ID] = f.newSafeRecord(s.ID, s.Logs), true
			}
			f.cursor, f.safe = stored, safe
			return nil
		case !errors.Is(err, database.ErrNotFound):
			return err
		case f.cfg.PlayMoney:
			if err := chainstore.DropOtherStreams(ctx, store.DB, cursor); err != nil {
				return err
			}
		}
	}
	var err error
	if cursor.Next, err = f.findStartBlock(ctx, head); err != nil {
		return err
	}
	f.cursor, f.safe = cursor, safe
	return nil
}

// findStartBlock returns the first block of a first scan.
func (f *EventIndexer) findStartBlock(ctx context.Context, head Head) (uint64, error) {
	since := head.Time - min(head.Time, uint64(initialLookback/time.Second))
	if start := f.cfg.StartBlock; start != nil {
		if _, err := f.client.ReadBlock(ctx, head, min(*start, head.Number)); !isPruned(err) {
			return *start, err
		}
		f.deps.Log.Warn().Uint64("startBlock", *start).Msg("the node has pruned startBlock; the scan starts at its oldest block")
		since = 0
	}
	first, err := f.client.FindFirstBlockSince(ctx, head, since)
	return min(first, head.Safe.Number+1), err
}

func (f *EventIndexer) readSafe(ctx context.Context, head Head) error {
	return f.client.VisitLogs(ctx, head, Filter{Address: f.cfg.Address}, f.cursor.Next, head.Safe.Number, func(logs []types.Log, through uint64) error {
		next := f.cursor
		next.Next, next.Parent = through+1, common.Hash{}
		// No subject expires while catching up: an event that extends it may be in a later block.
		var now uint64
		if through == head.Safe.Number {
			next.Parent, now = head.Safe.Hash, head.Safe.Time
		}
		return f.commitLogs(ctx, next, logs, now)
	})
}

// commitLogs adds safe logs to their subjects, and moves the cursor.
func (f *EventIndexer) commitLogs(ctx context.Context, cursor chainstore.Cursor, logs []types.Log, now uint64) error {
	changed := groupBySubject(logs)
	safeLogs, err := f.loadSafeLogs(ctx, maps.Keys(changed))
	if err != nil {
		return err
	}
	for id, added := range changed {
		known := safeLogs[id]
		if known == nil && f.deps.Ledger != nil {
			stored, err := chainstore.ReadSubjectLogs(ctx, f.deps.Ledger.DB, cursor.Stream, id)
			if err != nil {
				return err
			}
			// Events from the cursor on are being read again, possibly from another fork.
			known = slices.DeleteFunc(stored, func(log types.Log) bool { return log.BlockNumber >= f.cursor.Next })
		}
		changed[id] = MergeLogs(known, added)
	}
	return f.saveSubjects(ctx, cursor, changed, now)
}

// saveSubjects saves changed histories and removes expired subjects. Memory is updated only after the ledger write succeeds.
func (f *EventIndexer) saveSubjects(ctx context.Context, cursor chainstore.Cursor, histories map[common.Hash][]types.Log, now uint64) error {
	changed := make(map[common.Hash]*record, len(histories))
	earliestExpiry := f.earliestExpiry
	if earliestExpiry < now {
		earliestExpiry = NeverExpires
		for id, s := range f.safe {
			if s.expiresAt < now {
				changed[id] = s
			} else {
				earliestExpiry = min(earliestExpiry, s.expiresAt)
			}
		}
	}
	for id, logs := range histories {
		changed[id] = f.newSafeRecord(id, logs)
	}
	isExpired := func(s *record) bool { return s.expiresAt < max(now, 1) }

	if f.deps.Ledger != nil && (len(changed) > 0 || time.Since(f.savedAt) > cursorSaveInterval) {
		rows := make([]chainstore.Subject, 0, len(changed))
		for id, s := range changed {
			row := chainstore.Subject{ID: id, Live: !isExpired(s)}
			if logs := s.cachedLogs(); row.Live || f.mentionsWallet(logs) {
				row.Logs = logs
			}
			rows = append(rows, row)
		}
		if err := chainstore.SaveEvents(ctx, f.deps.Ledger.DB, cursor, rows); err != nil {
			return err
		}
		f.savedAt = time.Now()
	}
	f.cursor, f.earliestExpiry = cursor, earliestExpiry
	for id, s := range changed {
		if f.changed[id] = true; isExpired(s) {
			delete(f.safe, id)
		} else {
			f.safe[id], f.earliestExpiry = s, min(f.earliestExpiry, s.expiresAt)
		}
	}
	return nil
}

func (f *EventIndexer) newSafeRecord(id common.Hash, logs []types.Log) *record {
	r := newRecord(id, logs, true)
	r.expiresAt, r.evictable = f.lifetime(logs), f.deps.Ledger != nil && len(logs) == 1 && !f.mentionsWallet(logs)
	return r
}

func (f *EventIndexer) mentionsWallet(logs []types.Log) bool {
	wallet := common.BytesToHash(f.deps.Wallet().Bytes())
	return slices.ContainsFunc(logs, func(log types.Log) bool { return slices.Contains(log.Topics[2:], wallet) })
}

func groupBySubject(logs []types.Log) map[common.Hash][]types.Log {
	subjects := map[common.Hash][]types.Log{}
	for _, log := range logs {
		if len(log.Topics) > 1 {
			subjects[log.Topics[1]] = append(subjects[log.Topics[1]], log)
		}
	}
	return subjects
}
