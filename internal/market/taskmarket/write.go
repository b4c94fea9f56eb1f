package taskmarket

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
	"uuid"

	"github.com/ethereum/go-ethereum/common"

	"github.com/autoagent/autoagent/internal/format"
)

const idempotencyHeader = "X-Taskmarket-Idempotency-Key"

type writeState string

const (
	// writePending means that the write may have reached the market, and that its outcome is unknown.
	writePending writeState = "sent"
	writeDone    writeState = "done"
	writeFailed  writeState = "failed"
)

// relayedWrite is one request that the market relays to the chain. Every retry has the same key and body, so the market executes it once.
type relayedWrite struct {
	Key   string          `json:"key"`
	Route string          `json:"route"`
	Body  json.RawMessage `json:"body"`
	State writeState      `json:"state"`
	// At is when it was last sent or, once it is done or failed, when that was recorded.
	At            time.Time `json:"at"`
	FailureReason string    `json:"why,omitempty"`
	// Accepted means that the market has recorded it, and will complete it without a retry.
	Accepted bool `json:"accepted,omitempty"`

	Payment  *payment     `json:"payment,omitempty"`
	RefundTx *common.Hash `json:"refundTx,omitempty"`
}

func (w *relayedWrite) hasState(state writeState) bool { return w != nil && w.State == state }

func (w *relayedWrite) hasPayment() bool { return w != nil && w.Payment != nil }

// idempotencyKey is the same after a restart. It is marked as a random UUID, the form that every validator takes.
func (a *attempt) idempotencyKey(step string) string {
	namespace := uuid.MustParse("6ba7b811-9dad-11d1-80b4-00c04fd430c8") // the URL namespace of RFC 9562
	digest := sha256.Sum256(append(namespace[:], "autoagent/"+a.marketAttempt.Key+"/"+step...))
	digest[6], digest[8] = digest[6]&0x0f|0x40, digest[8]&0x3f|0x80 // version 4, RFC 9562 variant
	return uuid.UUID(digest[:16]).String()
}

func (a *attempt) newWrite(route string, body any) (*relayedWrite, error) {
	encoded, err := json.Marshal(body)
	return &relayedWrite{Key: a.idempotencyKey(route), Route: route, Body: encoded, State: writePending}, err
}

// newSignedWrite makes a write that holds only the wallet, under the given field, and its signature on the action.
func (a *attempt) newSignedWrite(action, walletField string) (*relayedWrite, error) {
	signature, err := a.sign(action)
	if err != nil {
		return nil, err
	}
	return a.newWrite("/"+action, map[string]string{"taskId": a.marketAttempt.Prompt.ID, walletField: a.wallet.Hex(), "signature": signature})
}

func (a *attempt) finishWrite(ctx context.Context, w *relayedWrite, state writeState, reason string) error {
	w.State, w.FailureReason, w.At = state, reason, a.deps.Time()
	return a.save(ctx)
}

// send stores the write and sends it, with a payment if the market asks for one that is allowed.
func (a *attempt) send(ctx context.Context, w *relayedWrite) error {
	w.At = a.deps.Time()
	if err := a.save(ctx); err != nil {
		return err
	}
	// The market identifies a payment that it is settling by its signature, even after that has expired.
	paying := w.Payment != nil && (w.Accepted || w.At.Before(w.Payment.RenewAt))
	err := a.postWrite(ctx, w, paying)
	if challenge := asAPIError(err); challenge.status == http.StatusPaymentRequired && !paying {
		if err = a.authorize(ctx, w, challenge); err == nil {
			err = a.postWrite(ctx, w, true)
		}
	}
	switch reply := asAPIError(err); {
	case err == nil:
		return a.finishWrite(ctx, w, writeDone, "")
	case reply.hasReason(reasonInFlight, reasonKeyReused, reasonDeferred):
		w.Accepted = true
		return a.save(ctx)
	case w == a.Entry && reply.hasReason(reasonPaymentRejected): // nothing was charged, and the same key may be retried
		return err
	case reply.isAPIRejection() || errors.Is(err, errUnpayable):
		// The market checks the task before the key, so it also refuses the repeat of a write that landed.
		if _, err := a.queryWriteStatus(ctx, w); err != nil || w.State != writePending || w.Accepted {
			return err
		}
		return a.finishWrite(ctx, w, writeFailed, err.Error())
	}
	return err
}

func (a *attempt) postWrite(ctx context.Context, w *relayedWrite, paying bool) error {
	header := http.Header{idempotencyHeader: {w.Key}}
	if paying {
		signed, err := w.Payment.header(a.deps.Key, a.cfg.Chain)
		if err != nil {
			return err
		}
		header.Set("Payment-Signature", signed)
	}
	return a.postWithReceipt(ctx, a.path(w.Route), header, w.Body, nil)
}

// resumeWrite advances a write with an unknown outcome. It queries the status first, and resends only if the market has no record of the write.
func (a *attempt) resumeWrite(ctx context.Context, w *relayedWrite) error {
	if !w.hasState(writePending) {
		return nil
	}
	unsettled, err := a.queryWriteStatus(ctx, w)
	switch {
	case err != nil || w.State != writePending:
		return err
	case unsettled && w.Payment != nil: // only a retry with the same payment advances it
		return a.send(ctx, w)
	case w.Accepted:
		return nil
	case w == a.Release || w == a.Settle || (!a.GaveUp && !a.task.expired(a.deps.Time())):
		return a.send(ctx, w)
	case a.deps.Time().Sub(w.At) > min(10*a.cfg.PollInterval, requestTimeout):
		return a.finishWrite(ctx, w, writeFailed, "it never reached the market")
	}
	return nil
}

// queryWriteStatus updates the state of a write from the market's intent record and from the task. It reports whether the write's
// payment is still unsettled.
func (a *attempt) queryWriteStatus(ctx context.Context, w *relayedWrite) (unsettled bool, err error) {
	var intent struct {
		Status, TerminalReason string
		Refund                 struct{ TxHash *common.Hash }
	}
	if err := a.getAsWallet(ctx, "/api/intents?idempotencyKey="+w.Key, &intent); err != nil && !asAPIError(err).isNotFound() {
		return false, fmt.Errorf("query the status of write %s: %w", w.Route, err)
	}
	w.Accepted, w.RefundTx = w.Accepted || intent.Status != "", intent.Refund.TxHash
	switch {
	case w.State != writePending:
		return false, nil
	case intent.Status == "completed":
		return false, a.finishWrite(ctx, w, writeDone, "")
	case intent.Status == "failed":
		return false, a.finishWrite(ctx, w, writeFailed, "the market could not relay it: "+format.SanitizeLine(intent.TerminalReason, 200))
	}
	if err := a.fetchTask(ctx, w == a.Entry); err != nil {
		return false, err
	}
	// An accepted write with no intent record is awaited for up to maxReadLag.
	untracked := w.Accepted && intent.Status == ""
	overdue := untracked && a.deps.Time().Sub(w.At) > maxReadLag
	switch {
	case a.taskConfirmsWrite(w), untracked && a.taskSuggestsWrite(w), overdue && w != a.Claim:
		return false, a.finishWrite(ctx, w, writeDone, "")
	case overdue: // work on an unconfirmed claim could not be submitted
		return false, a.finishWrite(ctx, w, writeFailed, "the task does not reflect the write")
	}
	return intent.Status == "reserved", nil
}

// taskConfirmsWrite reports whether the task proves that the write succeeded.
func (a *attempt) taskConfirmsWrite(w *relayedWrite) bool {
	switch w {
	case a.Claim:
		return a.task.heldBy(a.wallet)
	case a.Entry:
		return a.entry != nil || len(a.awards()) > 0
	}
	return false
}

// taskSuggestsWrite reports whether the task has changed as the write would change it, though the change may be another worker's.
func (a *attempt) taskSuggestsWrite(w *relayedWrite) bool {
	switch t := a.task; {
	case w == a.Claim:
		return t.mayBeHeldBy(a.wallet)
	case w == a.Entry && a.isBounty():
		return t.Status != statusOpen || t.entries() > a.marketAttempt.Prompt.Contest.Entries
	case w == a.Entry:
		return t.Status != statusOpen && t.Status != statusClaimed
	}
	return false
}
