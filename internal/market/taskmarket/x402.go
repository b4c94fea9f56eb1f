package taskmarket

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/signer/core/apitypes"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/format"
)

const (
	// The keys of an attempt's two possible payments.
	stakeKey = "stake"
	feeKey   = "fee"

	// An authorization lasts as long as the market asks, within these bounds.
	minPaymentValidity = time.Minute
	maxPaymentValidity = 10 * time.Minute
	// maxChallengeBytes bounds a price, which goes into the ledger and comes back in a header.
	maxChallengeBytes = 64 << 10
)

// errUnpayable marks a price that the agent will not pay.
var errUnpayable = errors.New("the market asks for a payment that is not allowed")

// payment is an EIP-3009 authorization, less its signature. Its nonce is the same for every renewal,
// so the token itself lets the write be paid for only once.
type payment struct {
	To    common.Address  `json:"to"`
	USD   decimal.Decimal `json:"usd"`
	Nonce common.Hash     `json:"nonce"`
	// ValidBefore is on the chain's clock. RenewAt, on this machine's clock, is when the authorization must be renewed.
	ValidBefore uint64    `json:"validBefore"`
	RenewAt     time.Time `json:"renewAt"`
	Domain      domain    `json:"domain"`
	// Resource and Offer are copied verbatim from the challenge, and echoed in the payment.
	Resource json.RawMessage `json:"resource,omitempty"`
	Offer    json.RawMessage `json:"offer"`
}

// domain is the part of the token's EIP-712 domain that the market supplies. A wrong one only voids the signature.
type domain struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// offer is one way to pay, from an x402 challenge.
type offer struct {
	Scheme, Network   string
	Amount            amount
	Asset, PayTo      common.Address
	MaxTimeoutSeconds uint32
	Extra             struct {
		domain
		EIP712 struct{ Domain domain }
	}
}

func (o *offer) check(cfg config.Market, limit decimal.Decimal) error {
	switch {
	case o.Scheme != "exact" || o.Network != "eip155:"+strconv.FormatUint(cfg.ChainID, 10):
		return fmt.Errorf("it is %s on %s, not an exact sum on chain %d", format.SanitizeLine(o.Scheme, 30), format.SanitizeLine(o.Network, 30), cfg.ChainID)
	case o.Asset != cfg.Token:
		return fmt.Errorf("it is in the token %s, not the configured one", o.Asset)
	case !slices.Contains(cfg.Payees, o.PayTo):
		return fmt.Errorf("its payee %s is not among payees", o.PayTo)
	case !o.Amount.usd.IsPositive() || o.Amount.usd.GreaterThan(limit):
		return fmt.Errorf("it is $%s, where the price and the settings allow $%s", o.Amount.usd, limit)
	}
	return nil
}

// chooseOffer finds an offer in a 402 reply that the settings allow.
func chooseOffer(reply *apiError, cfg config.Market, limit decimal.Decimal) (offer, payment, error) {
	text := reply.body
	if encoded := reply.header.Get("Payment-Required"); encoded != "" {
		text, _ = base64.StdEncoding.DecodeString(encoded) // what is not base64 is not JSON either
	}
	var challenge struct {
		Resource json.RawMessage
		Accepts  []json.RawMessage
	}
	offerErr := errors.New("it is not an x402 payment")
	if len(text) > maxChallengeBytes || json.Unmarshal(text, &challenge) != nil {
		return offer{}, payment{}, offerErr
	}
	for _, raw := range challenge.Accepts {
		var o offer
		if json.Unmarshal(raw, &o) != nil {
			continue
		}
		offerErr = o.check(cfg, limit)
		if offerErr == nil {
			signingDomain := cmp.Or(o.Extra.EIP712.Domain, o.Extra.domain)
			return o, payment{To: o.PayTo, USD: o.Amount.usd, Domain: signingDomain, Resource: challenge.Resource, Offer: raw}, nil
		}
	}
	return offer{}, payment{}, offerErr
}

// authorize validates a price, and records it in the budget and the attempt. It may be signed only after that.
func (a *attempt) authorize(ctx context.Context, w *relayedWrite, challenge *apiError) error {
	key, limit := feeKey, decimal.Zero
	switch w {
	case a.Claim:
		key, limit = stakeKey, a.marketAttempt.Prompt.BondUSD
	case a.Entry:
		limit = decimal.Min(a.marketAttempt.Prompt.ProtocolCapUSD, a.cfg.MaxEntryFeeUSD)
	}
	o, p, err := chooseOffer(challenge, a.cfg, limit)
	if err != nil {
		return fmt.Errorf("%w: %w", errUnpayable, err)
	}
	head, err := a.chain.Head(ctx)
	if err != nil {
		return err
	}
	if key == feeKey { // a stake is no cost, and has counted against the limits since the attempt began
		if err := a.marketAttempt.Budget.AuthorizePayment(ctx, key, p.USD); err != nil {
			return err
		}
	}
	now := a.deps.Time()
	validity := min(max(time.Duration(o.MaxTimeoutSeconds)*time.Second, minPaymentValidity), maxPaymentValidity)
	p.Nonce = crypto.Keccak256Hash([]byte(a.marketAttempt.Key + "/" + key))
	// The head corrects a local clock that is slow, and the server's clock one that is fast.
	chainNow := max(int64(head.Time)+int64(now.Sub(head.SeenAt).Seconds()), min(now.Unix(), a.api.clock.toServerTime(now).Unix()))
	p.ValidBefore, p.RenewAt = uint64(chainNow+int64(validity.Seconds())), now.Add(validity*3/4)
	if w.Payment != nil { // the previous authorization stays valid until it expires
		p.ValidBefore = max(p.ValidBefore, w.Payment.ValidBefore)
	}
	w.Payment = &p
	return a.save(ctx)
}

var transferTypes = apitypes.Types{
	"EIP712Domain": {
		{Name: "name", Type: "string"}, {Name: "version", Type: "string"},
		{Name: "chainId", Type: "uint256"}, {Name: "verifyingContract", Type: "address"},
	},
	"TransferWithAuthorization": {
		{Name: "from", Type: "address"}, {Name: "to", Type: "address"}, {Name: "value", Type: "uint256"},
		{Name: "validAfter", Type: "uint256"}, {Name: "validBefore", Type: "uint256"}, {Name: "nonce", Type: "bytes32"},
	},
}

// header signs the payment, for the configured chain and token only. The result is deterministic.
func (p *payment) header(key *ecdsa.PrivateKey, cfg config.Chain) (string, error) {
	authorization := apitypes.TypedDataMessage{
		"from": crypto.PubkeyToAddress(key.PublicKey).Hex(), "to": p.To.Hex(), "value": chain.USDToUnits(p.USD).String(),
		"validAfter": "0", "validBefore": strconv.FormatUint(p.ValidBefore, 10), "nonce": p.Nonce.Hex(),
	}
	hash, _, err := apitypes.TypedDataAndHash(apitypes.TypedData{
		Types: transferTypes, PrimaryType: "TransferWithAuthorization", Message: authorization,
		Domain: apitypes.TypedDataDomain{
			Name: p.Domain.Name, Version: p.Domain.Version,
			ChainId: (*math.HexOrDecimal256)(new(big.Int).SetUint64(cfg.ChainID)), VerifyingContract: cfg.Token.Hex(),
		},
	})
	if err != nil {
		return "", fmt.Errorf("%w: %w", errUnpayable, err)
	}
	signature, err := signHash(key, hash)
	if err != nil {
		return "", err
	}
	payload, err := json.Marshal(map[string]any{
		"x402Version": 2, "resource": p.Resource, "accepted": p.Offer,
		"payload": map[string]any{"authorization": authorization, "signature": signature},
	})
	return base64.StdEncoding.EncodeToString(payload), err
}
