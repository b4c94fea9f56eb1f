package taskmarket

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/autoagent/autoagent/market"
)

// uploadValidity is 90 s under the API's limit, to allow for clock error.
const uploadValidity = 540 * time.Second

// Reserve implements market.Market. It claims a task in claim mode. A bounty has no reservation, so for one it only verifies
// that the task still matches the priced prompt.
func (m *Market) Reserve(ctx context.Context, marketAttempt market.Attempt) error {
	a, err := m.load(ctx, marketAttempt)
	if err != nil {
		return err
	}
	switch {
	case a.FirstBlock != 0:
		err = a.resumeWrite(ctx, a.Claim)
	case a.GaveUp:
		return refusalError("the attempt was abandoned")
	default:
		err = a.startReservation(ctx)
	}
	// A signed stake can still be collected, so ErrRefused (no effect) would be wrong for that claim.
	if err == nil && a.Claim.hasState(writeFailed) && a.Claim.Payment == nil {
		return refusalError(a.Claim.FailureReason)
	}
	return err
}

func (a *attempt) startReservation(ctx context.Context) error {
	if err := a.fetchTask(ctx, true); err != nil {
		return err
	}
	if reason := a.describeMismatch(); reason != "" {
		return refusalError(reason)
	}
	if err := a.CheckTerms(ctx); errors.Is(err, errTermsNotAccepted) {
		return refusalError(err.Error())
	} else if err != nil {
		return err
	}
	head, err := a.chain.Head(ctx)
	if err != nil {
		return err
	}
	if first, err := a.acquireKey(ctx, "taskmarket/entered/"+a.wallet.Hex()+"/"+a.task.ID, a.marketAttempt.Key); err != nil {
		return err
	} else if !first {
		return refusalError("another attempt has taken this task")
	}
	a.FirstBlock = head.Safe.Number + 1
	if a.isBounty() {
		return a.save(ctx)
	}
	if a.Claim, err = a.newSignedWrite("claim", "workerAddress"); err != nil {
		return err
	}
	return a.send(ctx, a.Claim)
}

// describeMismatch describes how the task differs from the priced prompt, or returns "".
func (a *attempt) describeMismatch() string {
	t, priced := a.task, &a.marketAttempt.Prompt
	if t.Status != statusOpen || t.expired(a.deps.Time()) {
		return "the task is no longer open"
	}
	if err := t.validate(); err != nil {
		return "the task is malformed: " + err.Error()
	}
	switch now := t.toPrompt(a.cfg); {
	case a.entry != nil:
		return "this wallet has entered the task before"
	case now.Refusal != nil:
		return now.Refusal.Detail
	case now.Text != priced.Text, (t.Mode == modeBounty) != a.isBounty(), now.RewardUSD.LessThan(priced.RewardUSD),
		now.BondUSD.GreaterThan(priced.BondUSD), now.ProtocolUSD.GreaterThan(priced.ProtocolCapUSD):
		return "the task has changed since it was priced"
	}
	return ""
}

// Submit implements market.Market.
func (m *Market) Submit(ctx context.Context, marketAttempt market.Attempt, answer string) error {
	a, err := m.load(ctx, marketAttempt)
	if err != nil {
		return err
	}
	switch {
	case a.Entry.hasState(writeFailed) && a.canRetryEntry() && !a.GaveUp:
		err = a.retryEntry(ctx)
	case a.Entry != nil:
		err = a.resumeWrite(ctx, a.Entry)
	case a.FirstBlock == 0 || a.GaveUp || a.Claim.hasState(writeFailed):
		return refusalError("the attempt does not hold the task")
	case a.Claim.hasState(writePending):
		return errors.New("the claim is still pending")
	default:
		err = a.submitEntry(ctx, []byte(answer))
	}
	switch {
	case err != nil || !a.Entry.hasState(writeFailed):
		return err
	case a.canRetryEntry() && !a.GaveUp:
		return fmt.Errorf("the submission failed, and will be retried: %s", a.Entry.FailureReason)
	}
	return refusalError(a.Entry.FailureReason)
}

// canRetryEntry reports whether a failed submission may succeed later. A claim's is retried for as long as Follow reports
// the claim as held, and a bounty's if only the relay failed. A payment's nonce is single-use, so a paid one is final.
func (a *attempt) canRetryEntry() bool {
	return a.Entry.Payment == nil && (!a.isBounty() || a.Entry.Accepted)
}

// retryEntry resends the failed submission, at most once per poll interval, under a new idempotency key.
func (a *attempt) retryEntry(ctx context.Context) error {
	last := a.Entry
	if a.deps.Time().Sub(last.At).Abs() < a.cfg.PollInterval {
		return nil
	}
	a.Entry = &relayedWrite{Key: a.idempotencyKey(last.Key), Route: last.Route, Body: last.Body, State: writePending}
	return a.send(ctx, a.Entry)
}

type artifactMetadata struct {
	FileName  string `json:"fileName"`
	MimeType  string `json:"mimeType"`
	Role      string `json:"role"`
	SizeBytes int    `json:"sizeBytes"`
}

type workerSignature struct {
	WorkerAddress string `json:"workerAddress"`
	Signature     string `json:"signature"`
}

func (a *attempt) submitEntry(ctx context.Context, answer []byte) error {
	type artifact struct {
		artifactMetadata
		ArtifactKey string `json:"artifactKey"`
		SHA256      string `json:"sha256Hash"`
		Keccak256   string `json:"keccak256Hash"`
	}
	if len(answer) == 0 || len(answer) > maxAnswerBytes {
		return unfitAnswerError(fmt.Errorf("it has %d bytes, and the market accepts 1 to %d", len(answer), maxAnswerBytes))
	}
	if err := a.save(ctx); err != nil { // the upload is signed too
		return err
	}
	if err := a.fetchTask(ctx, false); err != nil { // also reads the server's clock, for the upload signature
		return err
	}
	artifactFile := artifactMetadata{FileName: "answer.md", MimeType: "text/markdown", Role: "final", SizeBytes: len(answer)}
	key, err := a.upload(ctx, artifactFile, answer)
	if asAPIError(err).status == http.StatusRequestEntityTooLarge {
		return unfitAnswerError(err)
	} else if err != nil {
		return err
	}
	signature, err := a.sign("submit", key)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(answer)
	a.Entry, err = a.newWrite("/submissions/from-keys", struct {
		workerSignature
		Artifacts []artifact `json:"artifacts"`
	}{workerSignature{a.wallet.Hex(), signature}, []artifact{{artifactFile, key, hex.EncodeToString(digest[:]), crypto.Keccak256Hash(answer).Hex()}}})
	if err != nil {
		return err
	}
	return a.send(ctx, a.Entry)
}

// upload stores the answer and returns its artifact key. A retry leaves an unreferenced copy, which the market deletes after a day.
func (a *attempt) upload(ctx context.Context, artifactFile artifactMetadata, answer []byte) (string, error) {
	expiresAt := a.api.clock.toServerTime(a.deps.Time()).Add(uploadValidity).Unix()
	signature, err := a.sign("submit", "upload", strconv.FormatInt(expiresAt, 10))
	if err != nil {
		return "", err
	}
	request := struct {
		workerSignature
		artifactMetadata
		ExpiresAt int64 `json:"expiresAt"`
	}{workerSignature{a.wallet.Hex(), signature}, artifactFile, expiresAt}
	var destination struct{ UploadURL, ArtifactKey string }
	header := http.Header{idempotencyHeader: {a.idempotencyKey("upload/" + strconv.FormatInt(expiresAt, 10))}}
	err = a.postWithReceipt(ctx, a.path("/submissions/request-upload-url"), header, request, &destination)
	switch {
	case asAPIError(err).isAPIRejection() && a.isBounty():
		return "", refusalError(err.Error())
	case err != nil:
		return "", err
	case destination.ArtifactKey == "":
		return "", errors.New("request the upload URL: the response has no artifactKey")
	}
	return destination.ArtifactKey, a.api.upload(ctx, destination.UploadURL, artifactFile.MimeType, answer)
}

// GiveUp implements market.Market. It releases a claim, immediately or once the claim is confirmed.
func (m *Market) GiveUp(ctx context.Context, marketAttempt market.Attempt) error {
	a, err := m.load(ctx, marketAttempt)
	if err != nil {
		return err
	}
	if a.Entry.hasState(writeDone) {
		return refusalError("the answer is already submitted")
	}
	a.GaveUp = true
	if err := a.save(ctx); err != nil {
		return err
	}
	return a.release(ctx)
}

func (a *attempt) release(ctx context.Context) (err error) {
	if a.Release != nil || !a.GaveUp || !a.Claim.hasState(writeDone) || a.Entry.hasState(writePending) || a.Entry.hasState(writeDone) {
		return nil
	}
	if a.Release, err = a.newSignedWrite("release", "callerAddress"); err != nil {
		return err
	}
	return a.send(ctx, a.Release)
}
