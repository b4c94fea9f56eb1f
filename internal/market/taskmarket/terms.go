package taskmarket

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/autoagent/autoagent/internal/kv"
	"github.com/autoagent/autoagent/internal/secret"
)

const (
	termsCacheTTL = 5 * time.Minute
	// rejectionBlockDuration is how long a rejected write blocks work when the published terms require no acceptance.
	rejectionBlockDuration = time.Hour
	// challengePrefix is the prefix of every terms acceptance message. The agent signs no other text that the market supplies.
	challengePrefix = "Taskmarket legal acceptance\n"
)

// Terms is the market's present set of legal documents. Every string in it is untrusted.
type Terms struct {
	Version   string     `json:"version"`
	Digest    string     `json:"bundleDigest"`
	Statement string     `json:"acceptanceStatement"`
	Documents []Document `json:"documents"`
	// Available is false while the documents are a draft, which nobody can accept.
	Available bool `json:"acceptanceAvailable"`
	// Enforced means that the market refuses work from a wallet that has not accepted them.
	Enforced bool `json:"enforcementEnabled"`
}

// Document is one part of the terms.
type Document struct {
	Title       string `json:"title"`
	Version     string `json:"version"`
	URL         string `json:"url"`
	ContentHash string `json:"contentHash"`
}

// acceptance is the stored proof that the operator accepted one version of the terms.
type acceptance struct {
	Digest  string `json:"bundleDigest"`
	Receipt string `json:"receipt"`
	// RefusedAt is set instead when the market rejects a write for lack of a receipt.
	RefusedAt time.Time `json:"refusedAt,omitzero"`
}

// FetchTerms fetches the current terms. It needs no wallet.
func (m *Market) FetchTerms(ctx context.Context) (Terms, error) {
	var terms Terms
	if err := m.api.get(ctx, "/api/legal/current", nil, &terms); err != nil {
		return Terms{}, fmt.Errorf("read the terms: %w", err)
	}
	return terms, nil
}

// AcceptTerms signs the terms with the wallet and stores the receipt. Call it only with the operator's consent, and with the
// terms that were displayed.
func (m *Market) AcceptTerms(ctx context.Context, shown Terms) error {
	if !shown.Available {
		return errors.New("these terms are a draft, which cannot be accepted yet")
	}
	var challenge struct {
		Message, Nonce string
		Bundle         Terms
	}
	if err := m.api.post(ctx, "/api/legal/challenge", nil, map[string]string{"walletAddress": m.deps.Wallet().Hex()}, &challenge); err != nil {
		return fmt.Errorf("ask to accept the terms: %w", err)
	}
	if challenge.Bundle.Digest != shown.Digest || !shown.matchesChallenge(challenge.Message) {
		return errors.New("the market asks for a signature on something other than the terms shown, so nothing was signed; read them again")
	}
	signature, err := signText(m.deps.Key, challenge.Message)
	if err != nil {
		return err
	}
	var reply acceptance
	if err := m.api.post(ctx, "/api/legal/accept/wallet", nil, map[string]any{
		"walletAddress": m.deps.Wallet().Hex(), "signature": signature, "nonce": challenge.Nonce,
		"bundleVersion": shown.Version, "bundleDigest": shown.Digest,
		"agreedToTerms": true, "agreedToAcceptableUse": true, "acknowledgedRisk": true, "receivedPrivacyNotice": true,
	}, &reply); err != nil {
		return fmt.Errorf("accept the terms: %w", err)
	}
	if reply.Receipt == "" {
		return errors.New("the market gave no receipt for the terms; try again")
	}
	secret.Register(reply.Receipt)
	return kv.Set(ctx, m.deps.Ledger.DB, m.acceptanceKey(), acceptance{Digest: shown.Digest, Receipt: reply.Receipt})
}

func (t Terms) matchesChallenge(message string) bool {
	for _, document := range t.Documents {
		if !strings.Contains(message, document.ContentHash) {
			return false
		}
	}
	return strings.HasPrefix(message, challengePrefix)
}

// acceptanceKey names the host, so that a receipt goes only to the service that issued it.
func (m *Market) acceptanceKey() string {
	return "taskmarket/terms/" + m.api.base.Host + "/" + m.deps.Wallet().Hex()
}

// loadAcceptance returns the zero value if there is no ledger yet.
func (m *Market) loadAcceptance(ctx context.Context) (stored acceptance, err error) {
	if m.deps.Ledger != nil {
		_, err = kv.Get(ctx, m.deps.Ledger.DB, m.acceptanceKey(), &stored)
	}
	secret.Register(stored.Receipt)
	return stored, err
}

// getCurrentTerms returns the zero value if the service has no terms endpoint.
func (m *Market) getCurrentTerms(ctx context.Context, maxAge time.Duration) (Terms, error) {
	return m.terms.Get(ctx, maxAge, func() (Terms, error) {
		terms, err := m.FetchTerms(ctx)
		if asAPIError(err).isNotFound() {
			err = nil
		}
		return terms, err
	})
}

// CheckTerms returns an error if the wallet must accept the current terms before it can work.
func (m *Market) CheckTerms(ctx context.Context) error {
	terms, err := m.getCurrentTerms(ctx, termsCacheTTL)
	if err != nil {
		return err
	}
	stored, err := m.loadAcceptance(ctx)
	if err == nil && stored.Receipt != "" && stored.Digest != terms.Digest { // the accepted terms may be newer than the cached ones
		terms, err = m.getCurrentTerms(ctx, 0)
	}
	required := terms.Available || terms.Enforced || m.deps.Time().Sub(stored.RefusedAt) < rejectionBlockDuration
	if err != nil || !required || (stored.Receipt != "" && stored.Digest == terms.Digest) {
		return err
	}
	return errTermsNotAccepted
}

var errTermsNotAccepted = errors.New("the market's terms are not accepted: read them with `autoagent terms`, then run `autoagent terms accept`")

// postWithReceipt sends a write with the operator's receipt. A rejected receipt is deleted, so that the next scan blocks
// further work until the terms are accepted again.
func (m *Market) postWithReceipt(ctx context.Context, path string, header http.Header, in, out any) error {
	stored, err := m.loadAcceptance(ctx)
	if err != nil {
		return err
	}
	if stored.Receipt != "" {
		header.Set("X-Taskmarket-Legal-Receipt", stored.Receipt)
	}
	if err = m.api.post(ctx, path, header, in, out); !asAPIError(err).hasReason(reasonTermsRequired) {
		return err
	}
	return errors.Join(errTermsNotAccepted, kv.Set(ctx, m.deps.Ledger.DB, m.acceptanceKey(), acceptance{RefusedAt: m.deps.Time()}))
}
