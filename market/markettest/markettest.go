// Package markettest is the conformance suite for implementations of [market.Market].
// It runs their attempts through the agent's executor and a SQLite ledger, and checks the contract at every step.
//
// A market must call [market.Budget.AuthorizePayment] before each Reserve, Submit or GiveUp takes effect, with zero
// if the call is free, and return its error. That stops a process whose attempt another has taken over.
package markettest

import (
	"crypto/ecdsa"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/market/adapter"
	"github.com/autoagent/autoagent/internal/market/conformance"
	"github.com/autoagent/autoagent/market"
)

// Harness controls one market and all of its participants but the agent. Each function returns once the market
// has applied the change, and fails the test otherwise. The suite omits the checks that need a nil optional field.
type Harness struct {
	// Open creates an adapter for the market. To simulate a restart, the suite calls it again with the same Store.
	Open func(market.Dependencies) (market.Market, error)
	// Post creates an open prompt that the agent may reserve, and returns its ID.
	Post func(text string) (id string)
	// Judge pays for the agent's submission or rejects it, and returns the answer as the market received it.
	Judge func(id string, pass bool) (answer string)

	// Key is the agent's funded wallet. Optional.
	Key *ecdsa.PrivateKey
	// Fund funds the agent's offer. It is required if the market has the Offered stage.
	Fund func(id string)
	// ReserveAsRival makes a rival reserve an open prompt. Optional.
	ReserveAsRival func(id string)
	// AwardRival makes a rival's entry win over the agent's submission. Optional.
	AwardRival func(id string)
	// Cancel withdraws an open prompt. Optional.
	Cancel func(id string)
	// ExpireReservation moves the agent's reservation past its deadline. Optional.
	ExpireReservation func(id string)
	// CloseUnjudged closes a prompt with no verdict on the agent's submission, and no payment. Optional.
	CloseUnjudged func(id string)
	// ReadBalance reads the wallet's balances, without the adapter. gas is the asset of the Gas transfers. Optional.
	ReadBalance func() (token, gas decimal.Decimal)
	// InjectFaults makes some of the adapter's requests fail from now on, and returns a function that counts the failures. Optional.
	InjectFaults func() (countFaults func() int)

	// RejectedResult is the result of a rejected answer. The default is Fail.
	RejectedResult market.Result
}

// Run runs the suite's cases in parallel, each with a new Harness.
func Run(t *testing.T, newHarness func(*testing.T) Harness) {
	conformance.Run(t, func(t *testing.T) conformance.Harness {
		h := newHarness(t)
		return conformance.Harness{
			Open: func(deps chain.Deps) (market.Market, error) { return h.Open(adapter.NewDependencies(deps, "test")) },
			Post: h.Post, Judge: h.Judge, Key: h.Key, Fund: h.Fund, ReserveAsRival: h.ReserveAsRival, AwardRival: h.AwardRival,
			Cancel: h.Cancel, ExpireReservation: h.ExpireReservation, CloseUnjudged: h.CloseUnjudged,
			ReadBalance: h.ReadBalance, InjectFaults: h.InjectFaults, RejectedResult: h.RejectedResult,
		}
	})
}
