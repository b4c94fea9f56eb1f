package taskmarkettest

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"uuid"
)

type legal struct {
	version int
	// challenges holds the messages to sign, by nonce; receipts holds the wallets, by receipt.
	challenges, receipts map[string]string
}

// ChangeTerms publishes a new version of the terms, which voids every receipt.
func (s *Server) ChangeTerms() {
	s.withLock(func() { s.legal = legal{s.legal.version + 1, map[string]string{}, map[string]string{}} })
}

func (l *legal) name() string { return fmt.Sprint("v", l.version) }

func (l *legal) digest(of string) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(of+l.name())))
}

func (s *Server) bundle() object {
	l := &s.legal
	return object{
		"version": l.name(), "bundleDigest": l.digest("bundle"), "acceptanceAvailable": true, "enforcementEnabled": true,
		"acceptanceStatement": "I have read these documents and agree to them.",
		"documents":           []object{{"title": "Terms of Service", "version": l.name(), "url": s.URL + "/legal/terms", "contentHash": l.digest("terms")}},
	}
}

func (s *Server) handleCurrentTerms(*request) response { return okResponse(s.bundle()) }

func (s *Server) handleChallenge(c *request) response {
	nonce := uuid.New().String()
	s.legal.challenges[nonce] = fmt.Sprintf("Taskmarket legal acceptance\n\nWallet: %s\nNonce: %s\n\n%s", c.body.WalletAddress, nonce, s.legal.digest("terms"))
	return okResponse(object{"bundle": s.bundle(), "message": s.legal.challenges[nonce], "nonce": nonce, "walletAddress": c.body.WalletAddress})
}

func (s *Server) handleAcceptTerms(c *request) response {
	b, l := &c.body, &s.legal
	message, issued := l.challenges[b.Nonce]
	switch {
	case !b.AgreedToTerms || !b.AgreedToAcceptableUse || !b.AcknowledgedRisk || !b.ReceivedPrivacyNotice:
		return errorResponse(http.StatusBadRequest, "invalid_input", "Input validation failed")
	case !issued || b.BundleVersion != l.name() || b.BundleDigest != l.digest("bundle"):
		return badRequest("The challenge is not for the current bundle")
	case !isSignedBy(b.WalletAddress, b.Signature, message):
		return badSignature
	}
	delete(l.challenges, b.Nonce)
	receipt := rand.Text()
	l.receipts[receipt] = strings.ToLower(b.WalletAddress)
	return okResponse(object{"receipt": receipt, "bundleVersion": l.name(), "bundleDigest": l.digest("bundle")})
}

func (s *Server) hasAccepted(c *request, wallet string) bool {
	return wallet != "" && s.legal.receipts[c.Header.Get("X-Taskmarket-Legal-Receipt")] == wallet
}
