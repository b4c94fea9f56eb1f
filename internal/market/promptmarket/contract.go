package promptmarket

import (
	"context"
	"fmt"
	"math/big"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/market"
)

const (
	// reserveWindow is how long a signed reservation can still be mined.
	reserveWindow = 2 * time.Minute
	// reserveExtraGas is the gas of reserve beyond its checks: storage, an event and the token transfer.
	reserveExtraGas = 140_000
)

// contract is one deployment, shared by Market and Operator.
type contract struct {
	*chain.MarketContract
	promptCache promptCache
	// fee is set, in the token's base units, once the deployment has been checked against the config.
	fee atomic.Pointer[big.Int]
}

// readHead returns the chain's head. The first call checks the contract and the token against the config.
func (c *contract) readHead(ctx context.Context) (chain.Head, error) {
	head, err := c.Client.Head(ctx)
	if err != nil || c.fee.Load() != nil {
		return head, err
	}
	if err := c.Client.CheckToken(ctx, head); err != nil {
		return head, err
	}
	var fee *big.Int
	token, err := chain.CallView(ctx, c.Client, head, c.Config.Address, binding.PackToken(), binding.UnpackToken)
	if err == nil {
		fee, err = chain.CallView(ctx, c.Client, head, c.Config.Address, binding.PackFee(), binding.UnpackFee)
	}
	switch {
	case chain.IsWrongContract(err):
		return head, fmt.Errorf("%w: there is no PromptMarket at %s on chain %d; correct address", market.ErrMisconfigured, c.Config.Address, c.Config.ChainID)
	case err != nil:
		return head, err
	case token != c.Config.Token:
		return head, fmt.Errorf("%w: the contract pays in %s, and token is %s; correct address or token", market.ErrMisconfigured, token, c.Config.Token)
	}
	c.fee.Store(fee)
	return head, nil
}

// withApproval prepends an approval of exactly amount to call. The two have consecutive nonces,
// so each approval is spent or overwritten before the next is mined.
func (c *contract) withApproval(amount *big.Int, call chain.Call) []chain.Call {
	if amount.Sign() == 0 {
		return []chain.Call{call}
	}
	return []chain.Call{{To: &c.Config.Token, Data: chain.ERC20.PackApprove(c.Config.Address, amount)}, call}
}

// terms identifies one attempt at one prompt, as it was priced. It is the adapter's data in a market.Prompt.
type terms struct {
	Contract common.Address `json:"contract"`
	// Wallet is zero where the prompt was listed with no wallet.
	Wallet  common.Address `json:"wallet"`
	ID      uint64         `json:"id"`
	Attempt uint16         `json:"attempt"`
	Hash    common.Hash    `json:"hash"`
	// Bond and Fee are in the token's base units.
	Bond *big.Int `json:"bond"`
	Fee  *big.Int `json:"fee"`
	// Block is where the prompt was posted, and Deadline is on the chain's clock.
	Block    uint64 `json:"block"`
	Deadline uint64 `json:"deadline"`
	// Adopted marks a reservation that was found on the chain after a restore.
	Adopted bool `json:"adopted,omitempty"`
}

// nextTerms are those of the next attempt at a prompt.
func (c *contract) nextTerms(e *decodedPrompt) terms {
	p := e.posted
	return terms{
		Contract: c.Config.Address, Wallet: c.Deps.Wallet(), ID: p.Id, Attempt: e.attempts + 1, Hash: p.Terms,
		Bond: p.Bond, Fee: c.fee.Load(), Block: p.Raw.BlockNumber, Deadline: p.Deadline,
	}
}

func (t terms) stake() *big.Int { return new(big.Int).Add(t.Bond, t.Fee) }

func (t terms) feePayments() []ledger.Payment {
	if t.Fee.Sign() == 0 {
		return nil
	}
	return []ledger.Payment{{Key: feeKey, WorstUSD: chain.UnitsToUSD(t.Fee)}}
}

// buildReserveCalls returns the calls that reserve a prompt, valid until expires.
func (c *contract) buildReserveCalls(head chain.Head, t terms, expires time.Time) []chain.Call {
	notAfter := head.ToChainTime(expires)
	reserve := c.Call(binding.PackReserve(t.ID, t.Attempt, t.Hash, notAfter))
	reserve.EstimateData, reserve.ExtraGas = binding.PackCheckReserve(t.ID, t.Attempt, t.Hash, notAfter), reserveExtraGas
	return c.withApproval(t.stake(), reserve)
}

func (c *contract) buildSubmitCall(t terms, answer string) (chain.Call, error) {
	if len(answer) > MaxBytes {
		return chain.Call{}, fmt.Errorf("%w: %w: it is %d bytes, %w", market.ErrRefused, market.ErrAnswerUnfit, len(answer), errOversized)
	}
	return c.Call(binding.PackSubmit(t.ID, t.Attempt, []byte(answer))), nil
}
