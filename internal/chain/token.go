package chain

import (
	"context"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/contracts"
	"github.com/autoagent/autoagent/market"
)

const (
	// TokenAsset is the symbol under which the token is booked. One whole token is taken to be worth $1.
	TokenAsset    = "USDC"
	tokenDecimals = 6

	// minFundedAttempts is how many attempts a balance must pay for to avoid a warning.
	minFundedAttempts = 20
)

// ERC20 packs and unpacks a token's calls. The play token has the same signatures as USDC.
var ERC20 = contracts.NewPlayToken()

// UnitsToUSD converts the token's base units to whole tokens.
func UnitsToUSD(units *big.Int) decimal.Decimal { return decimal.NewFromBigInt(units, -tokenDecimals) }

// USDToUnits converts whole tokens to base units, truncating any remainder.
func USDToUnits(dollars decimal.Decimal) *big.Int { return dollars.Shift(tokenDecimals).BigInt() }

// CheckToken returns market.ErrMisconfigured unless the configured token is an ERC-20 with six decimals.
func (c *Client) CheckToken(ctx context.Context, head Head) error {
	decimals, err := CallView(ctx, c, head, c.cfg.Token, ERC20.PackDecimals(), ERC20.UnpackDecimals)
	switch {
	case IsWrongContract(err):
		return fmt.Errorf("%w: there is no token at %s on chain %d; correct token", market.ErrMisconfigured, c.cfg.Token, c.cfg.ChainID)
	case err == nil && decimals != tokenDecimals:
		return fmt.Errorf("%w: the token at %s has %d decimals, and USDC has %d; correct token", market.ErrMisconfigured, c.cfg.Token, decimals, tokenDecimals)
	}
	return err
}

// Funds is an amount of the token and of the gas token, in whole units.
type Funds struct{ Token, Gas decimal.Decimal }

// ReadBalance returns account's funds at head.
func (c *Client) ReadBalance(ctx context.Context, head Head, account common.Address) (Funds, error) {
	var gas hexutil.Big
	if err := c.Read(ctx, head, NewRequest(&gas, "eth_getBalance", account, hexutil.Uint64(head.Number))); err != nil {
		return Funds{}, err
	}
	units, err := CallView(ctx, c, head, c.cfg.Token, ERC20.PackBalanceOf(account), ERC20.UnpackBalanceOf)
	if err != nil {
		return Funds{}, err
	}
	return Funds{UnitsToUSD(units), WeiToEther(gas.ToInt())}, nil
}

// WalletStatus is an account's balances and the token's restrictions on it.
type WalletStatus struct {
	Funds
	Account             common.Address
	Paused, Blacklisted bool
}

// ReadWalletStatus reads account's balances, and whether the token is paused or has blacklisted it.
func (c *Client) ReadWalletStatus(ctx context.Context, head Head, account common.Address) (WalletStatus, error) {
	readFlag := func(call []byte) (bool, error) {
		set, err := CallView(ctx, c, head, c.cfg.Token, call, ERC20.UnpackPaused)
		if IsWrongContract(err) {
			return false, nil // not every token has this function
		}
		return set, err
	}
	status := WalletStatus{Account: account}
	var err error
	if status.Funds, err = c.ReadBalance(ctx, head, account); err != nil {
		return status, err
	}
	if status.Paused, err = readFlag(ERC20.PackPaused()); err != nil {
		return status, err
	}
	status.Blacklisted, err = readFlag(ERC20.PackIsBlacklisted(account))
	return status, err
}

// CheckFunds returns a Listing's Blocked and Warnings, for attempts that each cost up to need.
func (s WalletStatus) CheckFunds(need Funds) (blocked string, warnings []string) {
	switch {
	case s.Paused:
		return "the token is paused by its issuer; work starts again when it moves", nil
	case s.Blacklisted:
		return fmt.Sprintf("the token's issuer has blacklisted the wallet %s, which cannot be paid", s.Account), nil
	}
	for _, shortfall := range s.ListShortfalls(need) {
		if shortfall.IsBlocking {
			return shortfall.Message, nil
		}
		warnings = append(warnings, shortfall.Message)
	}
	return "", warnings
}

// ListShortfalls lists the assets that cover too few attempts which each take up to need.
func (s WalletStatus) ListShortfalls(need Funds) (shortfalls []market.Shortfall) {
	for _, asset := range []struct {
		symbol, use       string
		balance, required decimal.Decimal
	}{{GasAsset, "gas", s.Gas, need.Gas}, {TokenAsset, "bonds and fees", s.Token, need.Token}} {
		state := fmt.Sprintf("%s for %s: it has %s, and an attempt takes up to %s", asset.symbol, asset.use, asset.balance, asset.required)
		remedy := fmt.Sprintf("send %s to %s", asset.symbol, s.Account)
		switch {
		case asset.balance.LessThan(asset.required):
			shortfalls = append(shortfalls, market.Shortfall{Asset: asset.symbol, IsBlocking: true, Message: "the wallet is out of " + state + "; " + remedy})
		case asset.balance.LessThan(asset.required.Mul(decimal.NewFromInt(minFundedAttempts))):
			message := fmt.Sprintf("the wallet is low on %s, so it covers fewer than %d attempts; %s", state, minFundedAttempts, remedy)
			shortfalls = append(shortfalls, market.Shortfall{Asset: asset.symbol, Message: message})
		}
	}
	return shortfalls
}

// Transfer is a Transfer event of the token.
type Transfer struct {
	From, To common.Address
	// Amount is in whole tokens.
	Amount decimal.Decimal
	Log    types.Log
}

// DecodeTransfers decodes token's Transfer events from logs, such as a receipt's.
func DecodeTransfers(token common.Address, logs []types.Log) []Transfer {
	var transfers []Transfer
	for _, log := range logs {
		if log.Address != token {
			continue
		}
		if event, err := ERC20.UnpackTransferEvent(&log); err == nil && event.Value != nil {
			transfers = append(transfers, Transfer{event.From, event.To, UnitsToUSD(event.Value), log})
		}
	}
	return transfers
}

// NewTokenTransfer builds the transfer of the token that log records. amount is negative if it leaves the wallet.
func NewTokenTransfer(head Head, key string, kind market.TransferKind, amount decimal.Decimal, counterparty common.Address, log *types.Log) market.Transfer {
	return market.Transfer{
		Key: key, Kind: kind, Asset: TokenAsset, Amount: amount, USDRate: decimal.NewFromInt(1), Chain: head.Chain,
		Counterparty: counterparty.Hex(), TxHash: log.TxHash.Hex(), Block: log.BlockNumber, Safe: log.BlockNumber <= head.Safe.Number,
	}
}
