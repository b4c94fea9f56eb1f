package contracts_test

import (
	"errors"
	"flag"
	"math/big"
	"os"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm/runtime"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/autoagent/autoagent/contracts"
)

const (
	fee, reward, bond                       = 3, 1000, 50
	funds                                   = 1_000_000
	timeAllowed, reviewPeriod, openDuration = 100, 200, 1000
)

// The contract's states.
const (
	open = iota + 1
	reserved
	submitted
	paid
	withdrawn
)

var (
	market, token = contracts.NewPromptMarket(), contracts.NewPlayToken()

	owner, treasury, poster, judge, agent, rival = newAddress("owner"), newAddress("treasury"), newAddress("poster"), newAddress("judge"), newAddress("agent"), newAddress("rival")
	traders                                      = []common.Address{poster, judge, agent, rival}
	answer                                       = []byte("42")
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil {
		os.Exit(1)
	}
	m.Run()
}

func newAddress(name string) common.Address { return common.BytesToAddress([]byte(name)) }

// fixture holds the two contracts in a bare EVM, with a clock that the test advances.
type fixture struct {
	t             require.TestingT
	evm           *runtime.Config
	token, market common.Address
	terms         map[uint64][32]byte
}

func newFixture(t require.TestingT) *fixture {
	f := &fixture{t: t, evm: &runtime.Config{Origin: owner, Time: 1}, terms: map[uint64][32]byte{}}
	deploy := func(bytecode string, arguments []byte) common.Address {
		_, address, _, err := runtime.Create(append(common.FromHex(bytecode), arguments...), f.evm)
		require.NoError(t, err)
		return address
	}
	f.token = deploy(contracts.PlayTokenMetaData.Bin, nil)
	f.market = deploy(contracts.PromptMarketMetaData.Bin, market.PackConstructor(f.token, treasury, big.NewInt(fee), reviewPeriod))
	for _, trader := range traders {
		f.callToken(owner, token.PackMint(trader, big.NewInt(funds)))
		f.callToken(trader, token.PackApprove(f.market, abi.MaxUint256))
	}
	return f
}

func (f *fixture) callContract(from, to common.Address, data []byte) ([]byte, error) {
	f.evm.Origin = from
	output, _, err := runtime.Call(to, data, f.evm)
	if reason, unpackErr := abi.UnpackRevert(output); err != nil && unpackErr == nil {
		err = errors.New(reason)
	}
	return output, err
}

func (f *fixture) callToken(from common.Address, data []byte) {
	_, err := f.callContract(from, f.token, data)
	require.NoError(f.t, err)
}

func (f *fixture) callMarket(from common.Address, data []byte) error {
	_, err := f.callContract(from, f.market, data)
	return err
}

func callView[T any](f *fixture, to common.Address, data []byte, unpack func([]byte) (T, error)) T {
	output, err := f.callContract(owner, to, data)
	require.NoError(f.t, err)
	value, err := unpack(output)
	require.NoError(f.t, err)
	return value
}

func (f *fixture) getPrompt(id uint64) contracts.PromptMarketPrompt {
	return callView(f, f.market, market.PackGetPrompt(id), market.UnpackGetPrompt)
}

func (f *fixture) getBalance(of common.Address) int64 {
	return callView(f, f.token, token.PackBalanceOf(of), token.UnpackBalanceOf).Int64()
}

func (f *fixture) getTreasuryOwed() int64 {
	return callView(f, f.market, market.PackTreasuryOwed(), market.UnpackTreasuryOwed).Int64()
}

func (f *fixture) post(from common.Address, reward, bond int64, document []byte) (id uint64, err error) {
	if err := f.callMarket(from, market.PackPost(judge, big.NewInt(reward), big.NewInt(bond), f.evm.Time+openDuration, timeAllowed, document)); err != nil {
		return 0, err
	}
	for _, log := range f.evm.State.Logs() {
		if posted, err := market.UnpackPostedEvent(log); err == nil {
			id, f.terms[posted.Id] = max(id, posted.Id), posted.Terms
		}
	}
	return id, nil
}

func (f *fixture) reserve(from common.Address, id uint64) error {
	return f.callMarket(from, market.PackReserve(id, f.getPrompt(id).Attempts+1, f.terms[id], f.evm.Time))
}

// newFixtureInState returns a fixture in which the agent has advanced prompt 1 to state.
func newFixtureInState(t *testing.T, state uint8) *fixture {
	f := newFixture(t)
	_, err := f.post(poster, reward, bond, []byte("{}"))
	require.NoError(t, err)
	if state >= reserved {
		require.NoError(t, f.reserve(agent, 1))
	}
	if state >= submitted {
		require.NoError(t, f.callMarket(agent, market.PackSubmit(1, 1, answer)))
	}
	return f
}

func packVerdict(pass bool) []byte { return market.PackJudge(1, crypto.Keccak256Hash(answer), pass) }

func TestPayouts(t *testing.T) {
	for name, c := range map[string]struct {
		from                    uint8
		wait                    uint64
		caller                  common.Address
		call                    []byte
		state                   uint8
		agent, poster, treasury int64
	}{
		"a pass":         {submitted, 0, judge, packVerdict(true), paid, reward - fee, -reward, fee},
		"a silent judge": {submitted, reviewPeriod + 1, rival, market.PackClaim(1), paid, reward - fee, -reward, fee},
		"a fail":         {submitted, reviewPeriod, judge, packVerdict(false), open, -bond - fee, -reward, bond + fee},
		"giving up":      {reserved, 0, agent, market.PackGiveUp(1, 1), open, -bond - fee, -reward, bond + fee},
		"a timeout":      {reserved, timeAllowed + 1, poster, market.PackWithdraw(1), withdrawn, -bond - fee, 0, bond + fee},
		"withdrawal":     {open, 0, poster, market.PackWithdraw(1), withdrawn, 0, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixtureInState(t, c.from)
			f.evm.Time += c.wait
			require.NoError(t, f.callMarket(c.caller, c.call))
			require.Error(t, f.callMarket(c.caller, c.call), "it must not work twice")
			require.NoError(t, f.callMarket(rival, market.PackSweep()))
			require.Equal(t, c.state, f.getPrompt(1).State)
			require.Equal(t, []int64{c.agent, c.poster, 0, c.treasury},
				[]int64{f.getBalance(agent) - funds, f.getBalance(poster) - funds, f.getBalance(judge) - funds, f.getBalance(treasury)})
		})
	}
}

func TestInvalidCallsRevert(t *testing.T) {
	terms, big1 := newFixtureInState(t, open).terms[1], big.NewInt(1)
	higherBond := newFixture(t) // as after a reorg, the same id has another bond
	_, err := higherBond.post(poster, reward, bond+1, []byte("{}"))
	require.NoError(t, err)
	oversized := make([]byte, 100<<10+1)

	for _, c := range []struct {
		from          uint8
		wait          uint64
		caller        common.Address
		call          []byte
		expectedError string
	}{
		{open, 0, agent, market.PackReserve(1, 1, higherBond.terms[1], openDuration), "the terms have changed"},
		{open, 0, agent, market.PackReserve(1, 2, terms, openDuration), "not open"},
		{open, 0, agent, market.PackReserve(2, 1, terms, openDuration), "not open"},
		{open, 10, agent, market.PackReserve(1, 1, terms, 10), "too late"},
		{open, openDuration, agent, market.PackReserve(1, 1, terms, 2*openDuration), "too late"},
		{open, 0, treasury, market.PackReserve(1, 1, terms, openDuration), "holds less"},
		{open, 0, rival, market.PackWithdraw(1), "only the poster"},
		{open, 0, poster, market.PackPost(judge, big1, big1, openDuration, timeAllowed, oversized), "over 100 KB"},
		{open, 0, poster, market.PackPost(judge, big1, big1, 1, timeAllowed, nil), "deadline has passed"},
		{reserved, timeAllowed, rival, market.PackReserve(1, 2, terms, openDuration), "not open"},
		{reserved, timeAllowed + 1, rival, market.PackReserve(1, 1, terms, openDuration), "not open"},
		{reserved, timeAllowed, poster, market.PackWithdraw(1), "not open"},
		{reserved, 0, rival, market.PackSubmit(1, 1, answer), "does not hold"},
		{reserved, 0, rival, market.PackGiveUp(1, 1), "does not hold"},
		{reserved, 0, agent, market.PackSubmit(1, 1, oversized), "over 100 KB"},
		{reserved, timeAllowed + 1, agent, market.PackSubmit(1, 1, answer), "run out"},
		{reserved, 0, judge, packVerdict(true), "not waiting"},
		{submitted, 0, poster, packVerdict(false), "only the judge"},
		{submitted, 0, judge, market.PackJudge(1, [32]byte{1}, true), "not waiting"},
		{submitted, reviewPeriod + 1, judge, packVerdict(false), "review has ended"},
		{submitted, reviewPeriod, agent, market.PackClaim(1), "has not ended"},
		{submitted, 2 * openDuration, poster, market.PackWithdraw(1), "not open"},
	} {
		f := newFixtureInState(t, c.from)
		f.evm.Time += c.wait
		require.ErrorContains(t, f.callMarket(c.caller, c.call), c.expectedError)
	}
}

func TestPlayTokenAdministrationRequiresOwner(t *testing.T) {
	f := newFixture(t)
	for _, call := range [][]byte{token.PackMint(agent, common.Big1), token.PackSetPaused(true), token.PackSetBlacklisted(rival, true)} {
		_, err := f.callContract(agent, f.token, call)
		require.Error(t, err)
	}
}

func TestBlacklistedTreasuryBlocksOnlySweep(t *testing.T) {
	f := newFixtureInState(t, open)
	f.callToken(owner, token.PackSetBlacklisted(treasury, true))
	require.NoError(t, f.reserve(agent, 1))
	require.NoError(t, f.callMarket(agent, market.PackGiveUp(1, 1)))
	require.ErrorContains(t, f.callMarket(agent, market.PackSweep()), "blacklisted")
	require.EqualValues(t, bond+fee, f.getTreasuryOwed())
}

func TestEscrowAlwaysEqualsWhatIsOwed(t *testing.T) {
	reached := map[uint8]int{}
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t)
		var count uint64
		drawAccount := func() common.Address { return rapid.SampledFrom(traders).Draw(t, "who") }
		// The authorized account usually calls; otherwise few prompts would reach later states.
		drawBiasedAccount := func(authorized common.Address) common.Address {
			return rapid.SampledFrom(append(slices.Repeat([]common.Address{authorized}, 12), traders...)).Draw(t, "who")
		}
		withRandomPrompt := func(act func(id uint64, p contracts.PromptMarketPrompt) error) func(*rapid.T) {
			return func(t *rapid.T) {
				id := rapid.Uint64Range(1, count+1).Draw(t, "id")
				_ = act(id, f.getPrompt(id)) // the invariant must hold whether or not the call reverts
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"post": func(t *rapid.T) {
				id, _ := f.post(drawAccount(), rapid.Int64Range(0, 5000).Draw(t, "reward"), rapid.Int64Range(0, 500).Draw(t, "bond"), nil)
				count = max(count, id)
			},
			"reserve": withRandomPrompt(func(id uint64, _ contracts.PromptMarketPrompt) error { return f.reserve(drawAccount(), id) }),
			"submit": withRandomPrompt(func(id uint64, p contracts.PromptMarketPrompt) error {
				return f.callMarket(drawBiasedAccount(p.Agent), market.PackSubmit(id, p.Attempts, answer))
			}),
			"reserve and submit": withRandomPrompt(func(id uint64, p contracts.PromptMarketPrompt) error {
				return errors.Join(f.reserve(agent, id), f.callMarket(agent, market.PackSubmit(id, p.Attempts+1, answer)))
			}),
			"give up": withRandomPrompt(func(id uint64, p contracts.PromptMarketPrompt) error {
				return f.callMarket(drawBiasedAccount(p.Agent), market.PackGiveUp(id, p.Attempts))
			}),
			"judge": withRandomPrompt(func(id uint64, p contracts.PromptMarketPrompt) error {
				return f.callMarket(drawBiasedAccount(judge), market.PackJudge(id, p.AnswerHash, rapid.Bool().Draw(t, "pass")))
			}),
			"claim": withRandomPrompt(func(id uint64, _ contracts.PromptMarketPrompt) error {
				return f.callMarket(drawAccount(), market.PackClaim(id))
			}),
			"withdraw": withRandomPrompt(func(id uint64, p contracts.PromptMarketPrompt) error {
				return f.callMarket(drawBiasedAccount(p.Poster), market.PackWithdraw(id))
			}),
			"sweep": func(*rapid.T) { _ = f.callMarket(drawAccount(), market.PackSweep()) },
			"wait": func(t *rapid.T) {
				f.evm.Time += rapid.SampledFrom([]uint64{1, timeAllowed, timeAllowed + 1, reviewPeriod + 1}).Draw(t, "seconds")
			},
			"blacklist": func(t *rapid.T) {
				f.callToken(owner, token.PackSetBlacklisted(drawAccount(), rapid.IntRange(0, 3).Draw(t, "listed") == 3))
			},
			"": func(t *rapid.T) {
				owed := f.getTreasuryOwed()
				for id := range count {
					p := f.getPrompt(id + 1)
					reached[p.State]++
					if p.State <= submitted {
						owed += p.Reward.Int64()
					}
					if p.State == reserved || p.State == submitted {
						owed += p.Bond.Int64()
					}
				}
				require.Equal(t, owed, f.getBalance(f.market))
			},
		})
	})
	require.Len(t, reached, withdrawn, "the runs must reach every state")
}
