//go:build linux

package e2e

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/params"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/contracts"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/chain/devnet"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/timeutil"
)

const (
	backgroundPromptCount = 10_000
	// The first warmUpSampleCount samples are not timed.
	warmUpSampleCount, timedSampleCount = 10, 200
)

var marketBinding = contracts.NewPromptMarket()

// BenchmarkReaction times the real binary, on a SQLite ledger, from a prompt's block becoming the node's head to the
// reservation waiting in the node's pool. The chain is go-ethereum in this process, with a block every 200 ms and a new
// prompt in each. Every attempt reaches its verdict and updates the pricing model, which invalidates all other quotes.
//
// 10,000 other prompts stay open, because their bond exceeds the headroom under maxAtRiskUsd. Most are ACCEPTs that rank ahead
// of the new one. With "notices" the agent has a ws:// URL, and with "polling" an http:// one and a pollInterval of 100 ms.
func BenchmarkReaction(b *testing.B) {
	b.Run("notices", func(b *testing.B) { benchmarkReaction(b, func(c *devnet.Chain) string { return c.WSURL }) })
	b.Run("polling", func(b *testing.B) { benchmarkReaction(b, func(c *devnet.Chain) string { return c.URL }) })
}

func benchmarkReaction(b *testing.B, getURL func(*devnet.Chain) string) {
	track := newReactionFixture(b, getURL)
	track.postBackgroundPrompts()
	track.startJudgeAtHead()
	track.setConfig("maxConcurrent", "16", "maxCostPerDayUsd", "1000", "maxBondUsd", "50", "maxAtRiskUsd", "50")
	s := track.start()
	s.waitForNthEvent(backgroundPromptCount, "decision")

	syscall.Sync() // otherwise a reservation's commit waits for an earlier benchmark's dirty pages
	track.measureReactions(warmUpSampleCount)
	var samples []reactionSample
	for b.Loop() {
		samples = append(samples, track.measureReactions(timedSampleCount)...)
	}
	s.waitForNthEvent(warmUpSampleCount+len(samples), "result")
	require.Equal(b, warmUpSampleCount+len(samples), s.countLines(logLine{Event: "result", Result: "PASS"}))

	var reactions []time.Duration
	var inNextBlock float64
	for _, r := range samples {
		if reactions = append(reactions, r.sentAt.Sub(r.postedAt)); r.reservedBlock == r.postedBlock+1 {
			inNextBlock++
		}
	}
	slices.Sort(reactions)
	b.ReportMetric(0, "ns/op")
	for name, quantile := range map[string]float64{"median-ms": 0.5, "p99-ms": 0.99, "slowest-ms": 1} {
		b.ReportMetric(reactions[int(math.Ceil(quantile*float64(len(samples))))-1].Seconds()*1000, name)
	}
	b.ReportMetric(100*inNextBlock/float64(len(samples)), "next-block-%")
}

// reactionFixture is a fixture whose chain is in this process, so that its blocks and transactions can be timed.
type reactionFixture struct {
	*fixture
	net    *devnet.Chain
	eth    *ethclient.Client
	poster *ecdsa.PrivateKey
	nonce  uint64
}

func newReactionFixture(b *testing.B, getURL func(*devnet.Chain) string) *reactionFixture {
	net, err := devnet.Start(devnet.Options{Keys: 3})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, net.Close()) })
	t := &reactionFixture{net: net, poster: net.Keys[2], fixture: &fixture{
		cliFixture: newCLIFixture(b), node: &chaintest.Node{Keys: net.Keys}, proxy: &chaintest.Proxy{URL: getURL(net) + "/?"},
		models: llmtest.New(b, llmtest.Options{Key: apiKey, Answer: answerCorrectly}),
	}}
	t.deployMarket(net.Config())
	t.eth, err = ethclient.Dial(net.URL)
	require.NoError(b, err)
	b.Cleanup(t.eth.Close)
	require.NoError(b, t.requester.Mint(b.Context(), usd("1000000"), chaintest.Address(t.poster)))
	t.sendTransaction(t.market.Token, chain.ERC20.PackApprove(t.market.Address, chain.USDToUnits(usd("1000000"))))
	return t
}

func (t *reactionFixture) sendTransaction(to common.Address, data []byte) {
	tx := &types.DynamicFeeTx{Nonce: t.nonce, To: &to, Data: data, Gas: 250_000, GasTipCap: big.NewInt(params.GWei), GasFeeCap: big.NewInt(10 * params.GWei)}
	require.NoError(t.t, t.eth.SendTransaction(t.t.Context(), types.MustSignNewTx(t.poster, types.LatestSignerForChainID(big.NewInt(devnet.ChainID)), tx)))
	t.nonce++
}

func (t *reactionFixture) postNext(rewardUSD, bondUSD string) {
	const allowed = 4 * 3600
	deadline := uint64(time.Now().Add(30 * 24 * time.Hour).Unix())
	t.sendTransaction(t.market.Address, marketBinding.PackPost(
		t.requester.Address(), chain.USDToUnits(usd(rewardUSD)), chain.USDToUnits(usd(bondUSD)), deadline, allowed, generateDocument(t.t, t.nonce)))
}

func (t *reactionFixture) postBackgroundPrompts() {
	const batch = 1000 // below the capacity of the node's transaction pool
	for i := range uint64(backgroundPromptCount) {
		if t.postNext(generateReward(i), "49.999"); (i+1)%batch == 0 {
			for mined := uint64(0); mined < t.nonce; {
				t.net.Mine(1)
				var err error
				mined, err = t.eth.NonceAt(t.t.Context(), chaintest.Address(t.poster), nil)
				require.NoError(t.t, err)
			}
		}
	}
}

// startJudgeAtHead starts a judge that indexes from the next block, so that it spends no CPU on the background prompts.
func (t *reactionFixture) startJudgeAtHead() {
	head, err := t.eth.BlockNumber(t.t.Context())
	require.NoError(t.t, err)
	settings := t.market
	settings.StartBlock = new(head + 1)
	judge := promptmarket.NewOperator(settings, chain.Deps{Key: t.net.Keys[0]})
	t.t.Cleanup(func() { require.NoError(t.t, judge.Close()) })
	t.requester = judge
	t.startJudge()
}

// reactionSample holds the times and blocks of one prompt's posting and reservation.
type reactionSample struct {
	postedAt, sentAt           time.Time
	postedBlock, reservedBlock uint64
}

// measureReactions posts each prompt once the previous one is mined, and waits until all are reserved.
func (t *reactionFixture) measureReactions(prompts int) (finished []reactionSample) {
	running := map[uint64]*reactionSample{}
	posted, reserved := make(chan struct{}, prompts), make(chan reactionSample, prompts)
	reserveSelector := marketBinding.PackReserve(0, 0, common.Hash{}, 0)[:4]
	defer t.net.Observe(func(receipts types.Receipts) {
		now := time.Now()
		for _, receipt := range receipts {
			for _, log := range receipt.Logs {
				if e, err := marketBinding.UnpackPostedEvent(log); err == nil {
					running[e.Id] = &reactionSample{postedAt: now, postedBlock: log.BlockNumber}
					posted <- struct{}{}
				} else if e, err := marketBinding.UnpackReservedEvent(log); err == nil {
					running[e.Id].reservedBlock = log.BlockNumber
					reserved <- *running[e.Id]
				}
			}
		}
	}, func(tx *types.Transaction) {
		if arguments, found := bytes.CutPrefix(tx.Data(), reserveSelector); found {
			if r := running[binary.BigEndian.Uint64(arguments[24:32])]; r.sentAt.IsZero() {
				r.sentAt = time.Now()
			}
		}
	})()

	ctx, cancel := context.WithTimeout(t.t.Context(), waitTimeout)
	defer cancel()
	for range prompts {
		t.postNext("2", "0.10")
		receive(ctx, t.t, posted)
		require.NoError(t.t, timeutil.Sleep(ctx, 100*time.Millisecond)) // the poster uses no CPU while the agent reacts
	}
	for range prompts {
		r := receive(ctx, t.t, reserved)
		require.NotZero(t.t, r.sentAt)
		finished = append(finished, r)
	}
	return finished
}

func receive[T any](ctx context.Context, t testing.TB, from <-chan T) (value T) {
	select {
	case value = <-from:
	case <-ctx.Done():
		t.Fatal("timed out waiting for a chain event")
	}
	return value
}
