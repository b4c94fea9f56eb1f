package taskmarkettest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"uuid"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/autoagent/autoagent/internal/chain/devnet"
)

// intent is the market's record of one relayed write.
type intent struct {
	initiator, path, status string
	body                    []byte
	paid                    int64
	refund                  object
	apply                   func()
}

// PauseRelay makes each write answer intent_in_flight, and wait for FinishRelay or FailRelay.
func (s *Server) PauseRelay() { s.withLock(func() { s.slowRelay = true }) }

// FinishRelay completes the pending writes, and makes later ones complete immediately.
func (s *Server) FinishRelay() { s.endRelay((*intent).complete) }

// FailRelay makes the waiting writes revert, and refunds what was paid for them.
func (s *Server) FailRelay() {
	s.endRelay(func(in *intent) {
		in.status = "failed"
		if in.paid > 0 {
			hash := s.mustSend(token.PackTransfer(common.HexToAddress(in.initiator), big.NewInt(in.paid)))
			in.refund = object{"status": "refunded", "txHash": hash}
		}
	})
}

func (s *Server) endRelay(end func(*intent)) {
	s.withLock(func() {
		s.slowRelay = false
		for _, in := range s.intents {
			if in.status == "broadcast" {
				end(in)
			}
		}
	})
}

func (in *intent) complete() {
	in.apply()
	in.status = "completed"
}

// relay runs a valid write once for each idempotency key, after it has been paid for.
func (s *Server) relay(c *request, initiator string, price int64, apply func()) response {
	key := c.Header.Get("X-Taskmarket-Idempotency-Key")
	switch known := s.intents[key]; {
	case !isUUID(key):
		return errorResponse(http.StatusBadRequest, "idempotency_key_required", "The idempotency key must be a UUID")
	case known == nil:
	case known.path != c.URL.Path:
		return errorResponse(http.StatusConflict, "idempotency_key_conflict", "The key names another operation")
	case !bytes.Equal(known.body, c.raw):
		return errorResponse(http.StatusConflict, "idempotency_key_payload_mismatch", "The key was used with other arguments")
	default:
		return errorResponse(http.StatusConflict, "idempotency_key_reused", "A write under this key exists")
	}
	if price > 0 {
		header := c.Header.Get("Payment-Signature")
		if header == "" {
			return s.paymentRequired(c, price)
		}
		if err := s.takePayment(header, initiator, price); err != nil {
			return errorResponse(http.StatusPaymentRequired, "payment_rejected", err.Error())
		}
	}
	in := &intent{initiator: initiator, path: c.URL.Path, status: "broadcast", body: c.raw, paid: price, apply: apply}
	s.intents[key] = in
	if s.slowRelay {
		return errorResponse(http.StatusConflict, "intent_in_flight", "Broadcast, with no outcome yet")
	}
	in.complete()
	return okResponse(object{"success": true})
}

func (s *Server) paymentRequired(c *request, price int64) response {
	return response{http.StatusPaymentRequired, object{
		"x402Version": 2, "resource": object{"url": s.URL + c.URL.Path},
		"accepts": []object{{
			"scheme": "exact", "network": fmt.Sprint("eip155:", devnet.ChainID), "amount": fmt.Sprint(price),
			"asset": s.Token, "payTo": s.Payee, "maxTimeoutSeconds": 300, "extra": object{"name": "Board USDC", "version": "2"},
		}},
	}}
}

// takePayment settles an x402 payment. The token checks its signature, its time and its nonce.
func (s *Server) takePayment(header, payer string, price int64) error {
	var payment struct {
		X402Version int
		Accepted    struct{ Scheme string }
		Payload     struct {
			Signature     hexutil.Bytes
			Authorization struct {
				From, To    common.Address
				Value       int64 `json:",string"`
				ValidAfter  int64 `json:",string"`
				ValidBefore int64 `json:",string"`
				Nonce       common.Hash
			}
		}
	}
	text, err := base64.StdEncoding.DecodeString(header)
	if err := errors.Join(err, json.Unmarshal(text, &payment)); err != nil {
		return err
	}
	a := payment.Payload.Authorization
	if payment.X402Version != 2 || payment.Accepted.Scheme != "exact" || a.From != common.HexToAddress(payer) || a.To != s.Payee || a.Value != price {
		return errors.New("the payment is not the one asked for")
	}
	_, err = s.send(token.PackTransferWithAuthorization(
		a.From, a.To, big.NewInt(a.Value), big.NewInt(a.ValidAfter), big.NewInt(a.ValidBefore), a.Nonce, payment.Payload.Signature))
	return err
}

func (s *Server) handleGetIntent(c *request) response {
	in := s.intents[c.URL.Query().Get("idempotencyKey")]
	if in == nil || in.initiator != c.caller() {
		return errorResponse(http.StatusNotFound, "intent_not_found", "No such intent")
	}
	return okResponse(object{"status": in.status, "terminalReason": nil, "refund": in.refund})
}

func isUUID(text string) bool {
	_, err := uuid.Parse(text)
	return err == nil
}
