//go:build linux

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/contracts"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/llm/llmtest"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/testenv"
)

const megabyte = 1e6

// BenchmarkCrowd runs the real binary on 100,000 open prompts of about 300 bytes, with 20 outcomes in its SQLite ledger.
// read-s is the time to fetch, decode and store their events. rank-s is from then until all are ranked and the best has
// an approval request, and logged-s until each has its log line. peak-MB is the peak resident memory.
// It then times the CPU that each of 20 more prompts costs, the wait for its block included.
//
// The chain is real, but would take minutes to mine so many, so the RPC proxy adds their events to its blocks.
func BenchmarkCrowd(b *testing.B) {
	const promptCount, outcomes, laterPromptCount = 100_000, 20, 20
	for b.Loop() {
		w := newFixture(b, chaintest.Geth, llmtest.Options{})
		w.startJudge()
		s := w.start()
		for i := range uint64(outcomes) {
			w.postPrompt(generatePromptText(i), "2", "0.10")
		}
		s.waitForNthEvent(outcomes, "result")
		s.stop()

		w.injectPostings(promptCount)
		w.setConfig("autonomous", "false")
		s = w.start()
		scanned, before := s.waitForNthEvent(1, "scan"), s.cpu()
		ranked := s.waitForNthEvent(1, "approval")
		b.ReportMetric((s.cpu() - before).Seconds(), "rank-cpu-s")
		b.ReportMetric(s.waitForNthEvent(promptCount, "decision").at.Sub(scanned.at).Seconds(), "logged-s")
		require.Equal(b, promptCount, s.countLines(logLine{Event: "decision"}))
		b.ReportMetric(scanned.at.Sub(s.startedAt).Seconds(), "read-s")
		b.ReportMetric(ranked.at.Sub(scanned.at).Seconds(), "rank-s")

		testenv.WaitUntil(b, "the decisions are stored", func() bool { return w.getStatus().LastDay.Accepted > promptCount*99/100 })
		before = s.cpu()
		for i := range laterPromptCount {
			w.postPrompt(generatePromptText(uint64(i)), "2", "0.10")
		}
		s.waitForNthEvent(promptCount+laterPromptCount, "decision")
		b.ReportMetric((s.cpu()-before).Seconds()*1000/laterPromptCount, "cpu-ms/new-prompt")
		b.ReportMetric(float64(s.memory().VmHWM)/megabyte, "peak-MB")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkIdle measures the real binary for 20 s with nothing to do, on a SQLite ledger, with the default pollInterval.
// The chain is in another process, and makes a block every 2 s, as Base does. private-MB is RssAnon: the heap, the
// stacks and SQLite's page cache, which only this process can use. It is the figure to compare with the memory target.
// resident-MB is VmRSS, which adds the executable's file-backed pages. The kernel can reclaim those, and maps up to
// 2 MB of them at a time, so that figure varies with the state of the page cache.
func BenchmarkIdle(b *testing.B) {
	const warmupDuration, measuredDuration = 3 * time.Second, 20 * time.Second
	for _, scheme := range []string{"http", "ws"} {
		b.Run(scheme, func(b *testing.B) {
			w := newFixture(b, chaintest.Geth, llmtest.Options{})
			w.node.PauseMining()
			w.runPeriodically(2*time.Second, func(context.Context) { w.node.Mine(1) })
			w.proxy.URL = scheme + strings.TrimPrefix(w.node.URL, "http") + "/?"
			w.setConfig()
			settings, err := os.ReadFile(filepath.Join(w.dir, "agent.yaml"))
			require.NoError(b, err)
			w.writeFile("agent.yaml", strings.ReplaceAll(string(settings), ", pollInterval: 100ms", ""))
			s := w.start()
			s.waitForLine(logLine{Event: "scan"})
			time.Sleep(warmupDuration)

			before := s.cpu()
			for b.Loop() {
				time.Sleep(measuredDuration)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*(s.cpu()-before).Seconds()/b.Elapsed().Seconds(), "core-%")
			b.ReportMetric(float64(s.memory().VmRSS)/megabyte, "resident-MB")
			b.ReportMetric(float64(s.memory().RssAnon)/megabyte, "private-MB")
		})
	}
}

func (s *agentProcess) process() procfs.Proc {
	process, err := procfs.NewProc(s.cmd.Process.Pid)
	require.NoError(s.t, err)
	return process
}

func (s *agentProcess) cpu() time.Duration {
	stat, err := s.process().Stat()
	require.NoError(s.t, err)
	return time.Duration(stat.CPUTime() * float64(time.Second))
}

func (s *agentProcess) memory() procfs.ProcStatus {
	status, err := s.process().NewStatus()
	require.NoError(s.t, err)
	return status
}

// waitForNthEvent returns the nth line of an event. It reads each line once, where waitForLines would read them all for each.
func (s *agentProcess) waitForNthEvent(n int, event string) logLine {
	for read, timeout := 0, time.After(waitTimeout); ; {
		s.mu.Lock()
		fresh, news := s.logLines[read:], s.updated
		s.mu.Unlock()
		for _, line := range fresh {
			if read++; line.Event != event {
				continue
			}
			if n--; n == 0 {
				return line
			}
		}
		select {
		case <-news:
		case <-timeout:
			s.t.Fatalf("%d %q lines are missing after:\n%s", n, event, s.output.tail())
		}
	}
}

// generatePromptText is 60 words, unlike any other seed's.
func generatePromptText(seed uint64) string {
	random, words := rand.New(rand.NewPCG(seed, 0)), make([]string, 60)
	for i := range words {
		words[i] = strconv.FormatInt(int64(50_000+random.IntN(5000)*317), 36)
	}
	return strings.Join(words, " ")
}

// generateReward is spread from $0.05 to $60.
func generateReward(seed uint64) string { return fmt.Sprintf("%.2f", 0.05+float64(seed*7919%6000)/100) }

func generateDocument(t testing.TB, seed uint64) []byte {
	document, err := promptmarket.Document{Category: "DATA", Text: generatePromptText(seed)}.Encode()
	require.NoError(t, err)
	return document
}

// injectPostings mines some blocks, and has the proxy serve that many postings in them. Like a provider, it refuses a query too large.
func (w *fixture) injectPostings(prompts uint64) {
	const perBlock, widest, firstID = 500, 2, 1_000_000
	contract, err := contracts.PromptMarketMetaData.ParseABI()
	require.NoError(w.t, err)
	head, err := w.node.Eth.BlockNumber(w.t.Context())
	require.NoError(w.t, err)
	posted, who, now := contract.Events["Posted"], common.BytesToHash(w.requester.Address().Bytes()), uint64(time.Now().Unix())
	blocks := map[hexutil.Uint64][]string{}
	for i := range prompts {
		log := types.Log{Address: w.market.Address, BlockNumber: head + 1 + i/perBlock, Index: uint(i % perBlock)}
		log.Topics = []common.Hash{posted.ID, common.BigToHash(new(big.Int).SetUint64(firstID + i)), who, who}
		log.Data, err = posted.Inputs.NonIndexed().Pack(chain.USDToUnits(usd(generateReward(i))), chain.USDToUnits(usd("0.10")), now, now+30*24*3600,
			uint32(4*3600), common.Hash{}, contracts.PromptMarketRecord{Attempts: uint32(i % 4), Passes: uint32(i % 4 / 2)}, generateDocument(w.t, i))
		require.NoError(w.t, err)
		blocks[hexutil.Uint64(log.BlockNumber)] = append(blocks[hexutil.Uint64(log.BlockNumber)], string(chaintest.JSON(log)))
	}
	w.node.Mine(len(blocks) + chaintest.Confirmations)
	w.proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
		var query struct{ FromBlock, ToBlock hexutil.Uint64 }
		if call.Method != "eth_getLogs" || json.Unmarshal(call.Params[0], &query) != nil {
			return nil
		}
		var logs []string
		for block := query.FromBlock; block <= query.ToBlock; block++ {
			logs = append(logs, blocks[block]...)
		}
		switch {
		case len(logs) > widest*perBlock:
			return &chaintest.Fault{Error: &chaintest.Error{Code: -32005, Message: "query returned too many results"}}
		case len(logs) > 0:
			return &chaintest.Fault{Result: json.RawMessage("[" + strings.Join(logs, ",") + "]")}
		}
		return nil
	})
}
