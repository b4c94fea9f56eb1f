package chain

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/shopspring/decimal"

	"github.com/autoagent/autoagent/market"
)

const (
	// GasAsset is the symbol under which gas is booked.
	GasAsset    = "ETH"
	gasDecimals = 18
	gweiDigits  = 9

	// l1SampleBytes is the size for which the L1 fee is quoted. Other sizes are priced proportionally.
	l1SampleBytes = 1000
	// envelopeBytes is an upper bound of the bytes that a signed transaction adds to its calldata.
	envelopeBytes = 200
	// l1Margin multiplies the L1 fee in a worst case, since no transaction can cap it.
	l1Margin = 2

	// maxRateAge is the maximum age of a price feed's answer. Base's ETH/USD feed updates at least every 20 minutes.
	maxRateAge = 2 * time.Hour
)

// l1Oracle is the GasPriceOracle of every OP-stack chain. Elsewhere it has no code, and a call returns nothing.
var l1Oracle = common.HexToAddress("0x420000000000000000000000000000000000000F")

// ErrNoGasPrice marks gas that cannot be priced in dollars, or costs more than the config allows.
var ErrNoGasPrice = errors.New("gas cannot be paid for now")

// WeiToEther converts wei to whole units of the gas token.
func WeiToEther(wei *big.Int) decimal.Decimal { return decimal.NewFromBigInt(wei, -gasDecimals) }

// EtherToWei converts whole units of the gas token to wei.
func EtherToWei(ether decimal.Decimal) *big.Int { return ether.Shift(gasDecimals).BigInt() }

// Fees is the price of gas, in wei.
type Fees struct {
	// Tip and Cap are a new transaction's priority fee and fee cap per unit of gas.
	Tip, Cap *big.Int

	base, l1Sample *big.Int
}

// ExpectedCost returns the expected cost of gas units and dataBytes of calldata.
func (f Fees) ExpectedCost(gas uint64, dataBytes int) *big.Int {
	return addBig(mulBig(addBig(f.base, f.Tip), gas), f.estimateL1Fee(dataBytes))
}

// MaxCost returns the maximum cost: gas at the fee cap, plus the L1 fee with its margin.
func (f Fees) MaxCost(gas uint64, dataBytes int) *big.Int {
	return addBig(mulBig(f.Cap, gas), mulBig(f.estimateL1Fee(dataBytes), l1Margin))
}

func (f Fees) isUnderpriced(tx *types.Transaction) bool {
	return tx.GasFeeCap().Cmp(minBig(addBig(f.base, f.Tip), f.Cap)) < 0
}

// minCap is the lowest fee cap that is still enough after one full block has raised the base fee.
func (f Fees) minCap() *big.Int {
	return minBig(addBig(addBig(f.base, divBig(f.base, 8)), f.Tip), f.Cap)
}

func (f Fees) estimateL1Fee(dataBytes int) *big.Int {
	return divBig(mulBig(f.l1Sample, uint64(dataBytes+envelopeBytes)), l1SampleBytes)
}

// Fees prices a transaction sent at the head. Above maxFeeGwei the error is ErrNoGasPrice.
func (c *Client) Fees(ctx context.Context, head Head) (Fees, error) {
	fees, err := c.fees.Get(ctx, c.RefreshInterval(), func() (Fees, error) {
		var tip hexutil.Big
		var l1 hexutil.Bytes
		sample := append(computeSelector("getL1FeeUpperBound(uint256)"), common.BigToHash(big.NewInt(l1SampleBytes)).Bytes()...)
		err := c.Read(ctx, head, NewRequest(&tip, "eth_maxPriorityFeePerGas"), NewCallRequest(&l1, head, l1Oracle, sample))
		if IsRevert(err) {
			err = fmt.Errorf("%w: the chain's L1 fee oracle gives no upper bound", ErrNoGasPrice)
		}
		return Fees{Tip: tip.ToInt(), l1Sample: new(big.Int).SetBytes(l1)}, err
	})
	if err != nil {
		return Fees{}, err
	}
	// Twice the base fee is still enough after several full blocks.
	fees.base, fees.Cap = head.baseFee, addBig(mulBig(head.baseFee, 2), fees.Tip)
	if limit := c.feeLimit(); limit != nil {
		if fees.base.Cmp(limit) > 0 {
			return Fees{}, fmt.Errorf("%w: the base fee is %s gwei, over maxFeeGwei (%s); wait, or raise it",
				ErrNoGasPrice, decimal.NewFromBigInt(fees.base, -gweiDigits), c.cfg.MaxFeeGwei)
		}
		fees.Tip, fees.Cap = minBig(fees.Tip, limit), minBig(fees.Cap, limit)
	}
	return fees, nil
}

// feeLimit is maxFeeGwei in wei, or nil.
func (c *Client) feeLimit() *big.Int {
	if c.cfg.MaxFeeGwei == nil {
		return nil
	}
	return c.cfg.MaxFeeGwei.Shift(gweiDigits).BigInt()
}

type gasRate struct {
	usd       decimal.Decimal
	updatedAt uint64
}

// GasTokenUSD returns the price of one whole gas token. It returns ErrNoGasPrice if the feed is stale or not positive.
func (c *Client) GasTokenUSD(ctx context.Context, head Head) (decimal.Decimal, error) {
	if c.cfg.GasTokenUSD != nil {
		return *c.cfg.GasTokenUSD, nil
	}
	rate, err := c.rate.Get(ctx, c.RefreshInterval(), func() (gasRate, error) { return c.readFeed(ctx, head) })
	if err != nil {
		return decimal.Zero, err
	}
	const fix = "check gasTokenFeed, or set gasTokenUsd"
	if !rate.usd.IsPositive() {
		return decimal.Zero, fmt.Errorf("%w: the price feed says $%s; %s", ErrNoGasPrice, rate.usd, fix)
	}
	if age := c.deps.Time().Sub(head.ToLocalTime(rate.updatedAt)); age > maxRateAge {
		return decimal.Zero, fmt.Errorf("%w: the price feed is stale, %s old; %s", ErrNoGasPrice, age.Round(time.Minute), fix)
	}
	return rate.usd, nil
}

// readFeed reads a Chainlink aggregator, whose round is (id, answer, startedAt, updatedAt, answeredIn).
func (c *Client) readFeed(ctx context.Context, head Head) (gasRate, error) {
	const word = common.HashLength
	var decimals, round hexutil.Bytes
	feed := c.cfg.GasTokenFeed
	err := c.Read(ctx, head, NewCallRequest(&decimals, head, feed, computeSelector("decimals()")), NewCallRequest(&round, head, feed, computeSelector("latestRoundData()")))
	if IsRevert(err) || (err == nil && (len(decimals) != word || len(round) != 5*word)) {
		return gasRate{}, fmt.Errorf("%w: gasTokenFeed %s is not a Chainlink feed; correct it, or set gasTokenUsd", market.ErrMisconfigured, feed)
	}
	if err != nil {
		return gasRate{}, err
	}
	answer := new(big.Int).SetBytes(round[word : 2*word])
	if negative := answer.Bit(255) == 1; negative {
		answer.Sub(answer, new(big.Int).Lsh(common.Big1, 256))
	}
	return gasRate{decimal.NewFromBigInt(answer, -int32(decimals[word-1])), new(big.Int).SetBytes(round[3*word : 4*word]).Uint64()}, nil
}

func computeSelector(signature string) []byte { return crypto.Keccak256([]byte(signature))[:4] }

func addBig(a, b *big.Int) *big.Int        { return new(big.Int).Add(a, b) }
func mulBig(a *big.Int, n uint64) *big.Int { return new(big.Int).Mul(a, new(big.Int).SetUint64(n)) }
func divBig(a *big.Int, n int64) *big.Int  { return new(big.Int).Div(a, big.NewInt(n)) }

func minBig(a, b *big.Int) *big.Int {
	if a.Cmp(b) < 0 {
		return a
	}
	return b
}

func maxBig(a, b *big.Int) *big.Int {
	if a.Cmp(b) > 0 {
		return a
	}
	return b
}
