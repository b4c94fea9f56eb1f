package chain

import (
	"context"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/autoagent/autoagent/internal/chain/chainstore"
)

// maxSubjectQueries is the most evicted subjects that are read with one query each, instead of one query for the whole stream.
const maxSubjectQueries = 1000

// Change is a subject's events in a snapshot. Logs is empty if the subject was removed.
type Change struct {
	ID   common.Hash
	Logs []types.Log
}

// ConsumeChanges returns the subjects whose events differ between earlier and current, ordered by ID.
//
// The caller keeps what it decodes, so a subject whose only event is safe and stored is evicted from memory, and read from
// the ledger when it is next needed. Snapshot.Logs and Snapshot.Subjects omit it. An event that names the wallet is never evicted.
func (f *EventIndexer) ConsumeChanges(ctx context.Context, earlier, current *Snapshot) ([]Change, error) {
	changed, replaced := current.diffRecords(earlier)
	changes, err := f.loadLogs(ctx, current.stream, changed...)
	if err != nil {
		return nil, err
	}
	for _, r := range slices.Concat(changed, replaced) {
		if r.evictable {
			r.logs.Store(nil)
		}
	}
	return changes, nil
}

// loadLogs returns the events of each record, and reads evicted ones from the ledger. Nodes of a fleet share those rows, so
// later events in a row are ignored. If another node has seen the subject end or be reorganised, the record has no events.
func (f *EventIndexer) loadLogs(ctx context.Context, stream string, records ...*record) ([]Change, error) {
	loaded, evictedIndexes := make([]Change, len(records)), map[common.Hash]int{}
	for i, r := range records {
		loaded[i] = Change{r.id, r.cachedLogs()}
		if r.evictable && loaded[i].Logs == nil {
			evictedIndexes[r.id] = i
		}
	}
	restoreLogs := func(id common.Hash, stored []types.Log) {
		if i, isEvicted := evictedIndexes[id]; isEvicted {
			if j := slices.IndexFunc(stored, func(log types.Log) bool { return log.BlockHash == records[i].lastBlockHash }); j >= 0 {
				loaded[i].Logs = stored[j : j+1 : j+1]
			}
		}
	}
	if len(evictedIndexes) > maxSubjectQueries {
		_, subjects, err := chainstore.LoadEvents(ctx, f.deps.Ledger.DB, stream)
		if err != nil {
			return nil, fmt.Errorf("read the stored events of market %s: %w", f.cfg.Name, err)
		}
		for _, s := range subjects {
			restoreLogs(s.ID, s.Logs)
		}
		return loaded, nil
	}
	for id := range evictedIndexes {
		stored, err := chainstore.ReadSubjectLogs(ctx, f.deps.Ledger.DB, stream, id)
		if err != nil {
			return nil, fmt.Errorf("read the stored events of subject %s: %w", id, err)
		}
		restoreLogs(id, stored)
	}
	return loaded, nil
}
