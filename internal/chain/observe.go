package chain

import (
	"errors"
	"time"

	"github.com/ethereum/go-ethereum/rpc"
)

// ResponseClass classifies a node's response to one batch.
type ResponseClass string

// The response classes.
const (
	// ResponseOK includes a contract's revert, which is not the node's failure.
	ResponseOK ResponseClass = "ok"
	// ResponseRejected is a JSON-RPC error, such as a range of blocks that is too wide.
	ResponseRejected ResponseClass = "rejected"
	// ResponseFailed is an HTTP error, a broken connection or a timeout.
	ResponseFailed ResponseClass = "failed"
)

// ResponseClasses lists every class.
var ResponseClasses = []ResponseClass{ResponseOK, ResponseRejected, ResponseFailed}

// Observer is called for each batch that is sent to a node. It must not block. position is the
// 1-based index in rpcUrls, and replaces the URL, which may contain an API key.
type Observer func(position int, answer ResponseClass, took time.Duration)

// Observable is a market that reads a chain.
type Observable interface {
	// ObserveNodes sets the observer, and returns how many nodes there are.
	ObserveNodes(Observer) int
}

// ObserveNodes implements Observable.
func (v *MarketContract) ObserveNodes(observer Observer) int { return v.Client.ObserveNodes(observer) }

// ObserveNodes implements Observable.
func (c *Client) ObserveNodes(observer Observer) int {
	for _, n := range c.nodes {
		n.observer.Store(&observer)
	}
	return len(c.nodes)
}

func (n *node) observe(sent time.Time, batch []rpc.BatchElem, err error) {
	observer := n.observer.Load()
	if observer == nil {
		return
	}
	answer := ResponseOK
	if err != nil {
		answer = ResponseFailed
	} else if refusal := firstError(batch); refusal != nil && !errors.Is(refusal, rpc.ErrNoResult) && parseRevert(refusal) == nil {
		answer = ResponseRejected
	}
	(*observer)(n.position, answer, time.Since(sent))
}
