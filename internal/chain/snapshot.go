package chain

import (
	"iter"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
)

// Snapshot is the contract's events at one head. It holds each live subject's whole history, and the newest
// events of some others. It is immutable, except that EventIndexer.ConsumeChanges evicts logs from it.
type Snapshot struct {
	Head Head

	stream string
	// records are in the order of their IDs. Snapshots share those that are the same in both.
	records []*record
}

// record is one version of a subject's history.
type record struct {
	id common.Hash
	// logs is nil once it has been evicted.
	logs atomic.Pointer[[]types.Log]
	// lastBlockHash determines the earlier blocks, and logCount shows an omitted event, so the two identify the version.
	lastBlockHash common.Hash
	logCount      int32
	// live is set if the record is a live subject's whole history.
	live bool
	// evictable is set if the record is one safe event that is stored in the ledger.
	evictable bool
	expiresAt uint64
}

func newRecord(id common.Hash, logs []types.Log, live bool) *record {
	r := &record{id: id, logCount: int32(len(logs)), live: live}
	if len(logs) > 0 {
		r.lastBlockHash = logs[len(logs)-1].BlockHash
	}
	r.logs.Store(&logs)
	return r
}

// cachedLogs returns nil if r is nil or its logs have been evicted.
func (r *record) cachedLogs() []types.Log {
	if r == nil {
		return nil
	}
	if logs := r.logs.Load(); logs != nil {
		return *logs
	}
	return nil
}

func searchRecords(records []*record, id common.Hash) (int, bool) {
	return slices.BinarySearchFunc(records, id, func(r *record, id common.Hash) int { return r.id.Cmp(id) })
}

func (s *Snapshot) findRecord(id common.Hash) *record {
	if i, found := searchRecords(s.records, id); found {
		return s.records[i]
	}
	return nil
}

// Logs returns one subject's events, or nil if they have been evicted.
func (s *Snapshot) Logs(id common.Hash) []types.Log { return s.findRecord(id).cachedLogs() }

// Subjects yields the events of each subject that has not been evicted, ordered by ID.
func (s *Snapshot) Subjects() iter.Seq2[common.Hash, []types.Log] {
	return func(yield func(common.Hash, []types.Log) bool) {
		for _, r := range s.records {
			if logs := r.cachedLogs(); logs != nil && !yield(r.id, logs) {
				return
			}
		}
	}
}

// diffRecords returns, ordered by ID, the records whose events differ from earlier's, with an empty record for a removed
// subject, and the new records that have the same events as earlier's, as when an event has become safe.
func (s *Snapshot) diffRecords(earlier *Snapshot) (changed, replaced []*record) {
	current, previous := s.records, earlier.records
	for s != earlier && len(current)+len(previous) > 0 {
		switch {
		case len(current) > 0 && len(previous) > 0 && current[0] == previous[0]:
			current, previous = current[1:], previous[1:]
		case len(current) == 0 || len(previous) > 0 && previous[0].id.Cmp(current[0].id) < 0:
			changed, previous = append(changed, newRecord(previous[0].id, nil, false)), previous[1:]
		case len(previous) == 0 || previous[0].id != current[0].id:
			changed, current = append(changed, current[0]), current[1:]
		case previous[0].logCount == current[0].logCount && previous[0].lastBlockHash == current[0].lastBlockHash:
			replaced, current, previous = append(replaced, current[0]), current[1:], previous[1:]
		default:
			changed, current, previous = append(changed, current[0]), current[1:], previous[1:]
		}
	}
	return changed, replaced
}

// applyChanges returns old with changes applied. A change with no events removes its subject.
func applyChanges(old []*record, changes map[common.Hash]*record) []*record {
	if len(changes) == 0 {
		return old
	}
	records := make([]*record, 0, len(old)+len(changes))
	for _, id := range slices.SortedFunc(maps.Keys(changes), common.Hash.Cmp) {
		i, found := searchRecords(old, id)
		if records, old = append(records, old[:i]...), old[i:]; found {
			old = old[1:]
		}
		if r := changes[id]; r.logCount > 0 {
			records = append(records, r)
		}
	}
	return append(records, old...)
}
