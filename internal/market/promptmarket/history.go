package promptmarket

import (
	"encoding/binary"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/autoagent/autoagent/contracts"
	"github.com/autoagent/autoagent/internal/chain"
)

var binding = contracts.NewPromptMarket()

// State is a prompt's state. The values match the contract's enum.
type State uint8

// The states.
const (
	unposted State = iota
	Open
	Reserved
	Submitted
	Paid
	Withdrawn
)

// failureDetails describes the values of the contract's Failure enum.
var failureDetails = map[uint8]string{0: "the judge rejected the answer", gaveUpFailure: "gave up", lapsedFailure: "the reservation ran out"}

// lapsedFailure is the contract's Failure.Lapsed.
const lapsedFailure = 2

// promptState is the contract's state for a prompt's latest attempt.
type promptState struct {
	state    State
	attempts uint16
	agent    common.Address
	// expiresAt is when the answer is due, or the review ends.
	expiresAt uint64
}

// stateAt returns the state at chain time now. A reservation expires without an event.
func (s promptState) stateAt(now uint64) State {
	if s.state == Reserved && now > s.expiresAt {
		return Open
	}
	return s.state
}

// history is a prompt's decoded events.
type history struct {
	promptState
	// posted is nil if the prompt is older than the first block that was read.
	posted        *contracts.PromptMarketPosted
	attemptEvents map[uint16]attemptEvents
}

// attemptEvents is the events of one attempt.
type attemptEvents struct {
	reserved  *contracts.PromptMarketReserved
	submitted *contracts.PromptMarketSubmitted
	passed    *contracts.PromptMarketPassed
	failed    *contracts.PromptMarketFailed
}

func decodeHistory(logs []types.Log) history {
	h := history{attemptEvents: map[uint16]attemptEvents{}}
	recordEvent := func(attempt uint16, agent common.Address, state State, until uint64, set func(*attemptEvents)) {
		t := h.attemptEvents[attempt]
		set(&t)
		h.attemptEvents[attempt], h.promptState = t, promptState{state, attempt, agent, until}
	}
	for i := range logs {
		log := &logs[i]
		if _, err := binding.UnpackWithdrawnEvent(log); err == nil {
			h.state = Withdrawn
		} else if len(log.Data) == 0 {
			continue // the bindings would leave the event's numbers nil
		} else if e, err := binding.UnpackPostedEvent(log); err == nil {
			h.posted, h.state = e, Open
		} else if e, err := binding.UnpackReservedEvent(log); err == nil {
			recordEvent(e.Attempt, e.Agent, Reserved, e.Due, func(t *attemptEvents) { t.reserved = e })
		} else if e, err := binding.UnpackSubmittedEvent(log); err == nil {
			recordEvent(e.Attempt, e.Agent, Submitted, e.ReviewEnds, func(t *attemptEvents) { t.submitted = e })
		} else if e, err := binding.UnpackPassedEvent(log); err == nil {
			recordEvent(e.Attempt, e.Agent, Paid, 0, func(t *attemptEvents) { t.passed = e })
		} else if e, err := binding.UnpackFailedEvent(log); err == nil {
			recordEvent(e.Attempt, e.Agent, Open, 0, func(t *attemptEvents) { t.failed = e })
		}
	}
	return h
}

// computeExpiry returns the chain time until which a prompt matters to an agent.
func (h history) computeExpiry() uint64 {
	switch {
	case h.posted == nil || h.state == Paid || h.state == Withdrawn:
		return 0
	case h.state == Submitted:
		return chain.NeverExpires
	default:
		return h.posted.Deadline
	}
}

// promptTopic returns the topic that indexes a prompt's events.
func promptTopic(id uint64) common.Hash {
	return common.BytesToHash(binary.BigEndian.AppendUint64(nil, id))
}

// decodedPrompt is a live prompt, decoded.
type decodedPrompt struct {
	history
	document  Document
	malformed error

	// eventCount and newestBlock detect whether the prompt's logs have changed since they were decoded.
	eventCount  int
	newestBlock common.Hash
}

// decodePrompt returns nil if logs lacks the Posted event.
func decodePrompt(logs []types.Log) *decodedPrompt {
	h := decodeHistory(logs)
	if h.posted == nil {
		return nil
	}
	e := &decodedPrompt{history: h, eventCount: len(logs), newestBlock: logs[len(logs)-1].BlockHash}
	e.document, e.malformed = decodeDocument(e.posted.Document)
	return e
}

// promptCache caches decoded prompts until their logs change, which keeps an operator's frequent polls cheap.
type promptCache struct {
	mu      sync.Mutex
	entries map[common.Hash]*decodedPrompt
}

func (b *promptCache) read(snapshot *chain.Snapshot) map[common.Hash]*decodedPrompt {
	b.mu.Lock()
	defer b.mu.Unlock()
	entries := make(map[common.Hash]*decodedPrompt, len(b.entries))
	for id, logs := range snapshot.Subjects() {
		e, newest := b.entries[id], logs[len(logs)-1].BlockHash
		if e == nil || e.eventCount != len(logs) || e.newestBlock != newest {
			if e = decodePrompt(logs); e == nil {
				continue
			}
		}
		entries[id] = e
	}
	b.entries = entries
	return entries
}
