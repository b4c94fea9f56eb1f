package live

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/status"
)

const (
	// PollInterval is how often a relay's owner reads the ledger.
	PollInterval = 250 * time.Millisecond

	// heartbeatKey changes every heartbeatInterval while any process receives. Only the change counts, so clocks need not agree.
	heartbeatKey      = "live/call"
	heartbeatInterval = 2 * time.Second
	linesKey          = "live/story"
	rankingKey        = "live/board"

	// linesKey holds the last minSharedLines, and up to maxSharedLines that are younger than watchTimeout.
	minSharedLines = 20
	maxSharedLines = 1000
)

type sharedLine struct {
	// Seq numbers the lines of all nodes. SharedAt is by the ledger's clock.
	Seq      int64           `json:"seq"`
	SharedAt time.Time       `json:"sharedAt"`
	From     string          `json:"from"`
	Node     string          `json:"node,omitempty"`
	Time     time.Time       `json:"time"`
	Record   json.RawMessage `json:"record"`
}

// Relay exchanges lines and the ranking between the processes of one ledger, through values of a bounded size.
// Nothing is written while no process receives. One goroutine owns it.
type Relay struct {
	ledger *ledger.Ledger
	feed   *Feed
	id     string
	// Node is the name that other processes display with this one's lines.
	Node string
	// since is the time of the oldest line that Receive accepts.
	since time.Time

	heartbeat                        string
	heartbeatSentAt, heartbeatSeenAt time.Time
	// sentSeq is a Seq of the feed, and receivedSeq one of the shared lines.
	sentSeq, receivedSeq int64
	sentRanking          status.Ranking
}

// NewRelay connects a feed to a ledger.
func NewRelay(l *ledger.Ledger, feed *Feed) *Relay {
	const maxAge = 10 * time.Minute
	return &Relay{ledger: l, feed: feed, id: rand.Text(), since: time.Now().Add(-maxAge)}
}

// readHeartbeat detects another process that receives.
func (r *Relay) readHeartbeat(ctx context.Context) error {
	heartbeat := r.heartbeat
	if _, err := kv.Get(ctx, r.ledger.DB, heartbeatKey, &heartbeat); err != nil {
		return fmt.Errorf("read %s: %w", heartbeatKey, err)
	}
	if heartbeat != r.heartbeat {
		r.heartbeat, r.heartbeatSeenAt = heartbeat, time.Now()
	}
	return nil
}

// Send shares this process's new lines, and ranking unless it is nil, if another process receives.
func (r *Relay) Send(ctx context.Context, ranking *status.Ranking) error {
	if err := r.readHeartbeat(ctx); err != nil || time.Since(r.heartbeatSeenAt) > watchTimeout {
		return err
	}
	if ranking != nil && !reflect.DeepEqual(*ranking, r.sentRanking) {
		if err := kv.Set(ctx, r.ledger.DB, rankingKey, ranking); err != nil {
			return fmt.Errorf("write %s: %w", rankingKey, err)
		}
		r.sentRanking = *ranking
	}
	lines := slices.DeleteFunc(r.feed.ListLines(r.sentSeq), func(l Line) bool { return l.Relayed })
	if len(lines) == 0 {
		return nil
	}
	lines = dropExpired(lines, func(l Line) time.Duration { return time.Since(l.Time) })
	if err := r.ledger.DB.Write(ctx, func(tx *database.Tx) error { return r.appendLines(ctx, tx, lines) }); err != nil {
		return fmt.Errorf("write %s: %w", linesKey, err)
	}
	r.sentSeq = lines[len(lines)-1].Seq
	return nil
}

func (r *Relay) appendLines(ctx context.Context, tx *database.Tx, lines []Line) error {
	var shared []sharedLine
	if _, err := kv.Get(ctx, tx, linesKey, &shared); err != nil {
		return err
	}
	seq := getLastSeq(shared)
	for _, line := range lines {
		seq++
		shared = append(shared, sharedLine{Seq: seq, SharedAt: tx.Now, From: r.id, Node: r.Node, Time: line.Time, Record: json.RawMessage(line.record)})
	}
	shared = dropExpired(shared, func(l sharedLine) time.Duration { return tx.Now.Sub(l.SharedAt) })
	return kv.Set(ctx, tx, linesKey, shared[max(len(shared)-maxSharedLines, 0):])
}

// dropExpired removes the lines older than watchTimeout, except for the last minSharedLines.
func dropExpired[L any](lines []L, getAge func(L) time.Duration) []L {
	for len(lines) > minSharedLines && getAge(lines[0]) > watchTimeout {
		lines = lines[1:]
	}
	return lines
}

func getLastSeq(shared []sharedLine) int64 {
	if len(shared) == 0 {
		return 0
	}
	return shared[len(shared)-1].Seq
}

// Receive sends a heartbeat, adds the other processes' new lines to the feed, and returns the leader's ranking.
func (r *Relay) Receive(ctx context.Context) (ranking status.Ranking, err error) {
	if time.Since(r.heartbeatSentAt) >= heartbeatInterval {
		if err := r.readHeartbeat(ctx); err != nil { // before this process overwrites it
			return ranking, err
		}
		heartbeat := rand.Text()
		if err := kv.Set(ctx, r.ledger.DB, heartbeatKey, heartbeat); err != nil {
			return ranking, fmt.Errorf("write %s: %w", heartbeatKey, err)
		}
		r.heartbeat, r.heartbeatSentAt = heartbeat, time.Now()
	}
	var shared []sharedLine
	if _, err := kv.Get(ctx, r.ledger.DB, linesKey, &shared); err != nil {
		return ranking, fmt.Errorf("read %s: %w", linesKey, err)
	}
	r.addToFeed(shared)
	_, err = kv.Get(ctx, r.ledger.DB, rankingKey, &ranking)
	return ranking, err
}

func (r *Relay) addToFeed(shared []sharedLine) {
	var lines []Line
	if r.receivedSeq > 0 && len(shared) > 0 && shared[0].Seq > r.receivedSeq+1 {
		lines = append(lines, newMissedLine(shared[0].Seq-r.receivedSeq-1))
	}
	for _, s := range shared {
		if s.Seq > r.receivedSeq && s.From != r.id && !s.Time.Before(r.since) {
			line := newLine(status.DecodeEvent(string(s.Record), s.Time))
			line.Node = sanitizeText(s.Node)
			lines = append(lines, line)
		}
	}
	r.receivedSeq = getLastSeq(shared)
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	for _, line := range lines {
		line.Relayed = true
		r.feed.appendLocked(line)
	}
}
