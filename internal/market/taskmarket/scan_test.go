package taskmarket_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/market/taskmarket"
	"github.com/autoagent/autoagent/internal/market/taskmarket/taskmarkettest"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

// scan scans a fake server with no wallet, ledger or node.
func scan(t testing.TB, s *taskmarkettest.Server) (market.Listing, error) {
	return openMarket(t, s.Config(), chain.Deps{}).Scan(t.Context())
}

func TestTaskConvertsToPrompt(t *testing.T) {
	s := taskmarkettest.New(t, nil)
	id := s.PostTask(taskmarkettest.Task{Description: "Write a haiku.", Entries: 29, PlatformFeeBps: 750, Fields: object{"netReward": nil, "tags": nil}})
	s.PostTask(claim)
	s.SetRequesterStats(taskmarkettest.Requester, taskmarkettest.RequesterStats{Completed: 7, SelfAwards: 2, CancelledAfterSubmission: 1, ExpiredAfterRejections: 3, ExpiredWithNoAction: 4})
	m := openMarket(t, s.Config(), chain.Deps{})
	var listing market.Listing
	testenv.WaitUntil(t, "a later scan has the record", func() bool {
		var err error
		listing, err = m.Scan(t.Context())
		require.NoError(t, err)
		return s.RequestCount("GET tasks") > 1 && listing.Prompts[0].Payer.Paid > 0
	})
	p := listing.Prompts[0]
	require.Equal(t, []any{id, "Write a haiku.", "3.7", true}, []any{p.ID, p.Text, p.RewardUSD.String(), p.NeedsTriage})
	require.Equal(t, &market.Contest{Entries: 29}, p.Contest)
	require.Equal(t, &market.Payer{Paid: 5, Unpaid: 10}, p.Payer)
	require.WithinDuration(t, time.Now().Add(24*time.Hour), p.Deadline, time.Minute)
	require.Nil(t, listing.Prompts[1].Contest)
	require.Empty(t, listing.Blocked)
	require.Equal(t, 1, s.RequestCount("GET stats"))
}

func TestTasksThatWereNeverJudgedCountAgainstARequester(t *testing.T) {
	s := taskmarkettest.New(t, nil)
	s.PostTask(taskmarkettest.Task{Fields: object{"submissionCount": nil}})
	s.PostTask(taskmarkettest.Task{Mode: "pitch"})
	s.SetRequesterStats(taskmarkettest.Requester, taskmarkettest.RequesterStats{Created: 10, Completed: 1})
	m := openMarket(t, s.Config(), chain.Deps{})
	var p market.Prompt
	testenv.WaitUntil(t, "the record has come", func() bool {
		listing, err := m.Scan(t.Context())
		require.NoError(t, err)
		p = listing.Prompts[0]
		return p.Payer.Paid > 0
	})
	require.Equal(t, &market.Payer{Paid: 1, Unpaid: 7}, p.Payer, "the two open tasks owe nothing yet")
	require.Equal(t, 29, p.Contest.Entries, "no count is not an empty field")
}

func TestAWalletWithNoLedgerOnlyLists(t *testing.T) {
	s := taskmarkettest.New(t, nil)
	s.PostTask(bounty)
	key, err := crypto.GenerateKey()
	require.NoError(t, err)
	m := openMarket(t, s.Config(), chain.Deps{Key: key})
	listing, err := m.Scan(t.Context())
	require.NoError(t, err, "it needs no node")
	require.Empty(t, listing.Blocked)
	require.Error(t, m.Reserve(t.Context(), market.Attempt{Prompt: listing.Prompts[0]}))
	require.Zero(t, s.RequestCount("GET "+listing.Prompts[0].ID), "nothing was signed, not even a read")
}

func TestInvalidTaskDoesNotAffectOthers(t *testing.T) {
	s := taskmarkettest.New(t, nil)
	expected := map[string]string{s.PostTask(bounty): ""}
	for reason, cases := range map[string][]object{
		"unsupported": {
			{"mode": "pitch"}, {"mode": "auction", "netReward": nil}, {"mode": nil}, {"chainId": 4217}, {"identity": []string{"erc8004:identity:registered"}},
			{"verifiedBy": []string{"tap:identity:verified"}}, {"hire": object{"kind": "reserved"}}, {"payoutGate": object{}}, {"evaluator": taskmarkettest.Rival},
			{"taskVisibility": "private"}, {"submissionWindowOpen": false}, {"submissionCount": 50}, {"mode": "claim", "stakeRequired": true, "stakeBps": 1000},
			{"description": strings.Repeat("x", market.MaxPromptBytes+1)},
		},
		"malformed": {
			{"reward": nil}, {"status": nil}, {"reward": "-5"}, {"reward": "1e999999999"}, {"reward": 4.5}, {"description": nil}, {"requester": "me"},
			{"expiryTime": "soon"}, {"createdAt": 7}, {"platformFeeBps": -1}, {"stakeBps": 10_001}, {"tags": "one"}, {"submissionCount": -3},
		},
	} {
		for _, fields := range cases {
			expected[s.PostTask(taskmarkettest.Task{Fields: fields})] = reason
		}
	}
	for _, id := range []any{nil, 7, "../legal", "a:upload:1"} {
		s.PostTask(taskmarkettest.Task{Fields: object{"id": id}})
	}
	s.PostTask(taskmarkettest.Task{Fields: object{"expiryTime": time.Now().Add(-time.Hour)}})

	listing, err := scan(t, s)
	require.NoError(t, err)
	actual := map[string]string{}
	for _, p := range listing.Prompts {
		if actual[p.ID] = ""; p.Refusal != nil {
			actual[p.ID] = p.Refusal.Reason
			require.NotEmpty(t, p.Refusal.Detail)
		}
	}
	require.Equal(t, expected, actual)
	require.Equal(t, []string{"4 of the listed tasks had no usable id, and were skipped"}, listing.Warnings)
}

func TestPaging(t *testing.T) {
	t.Parallel()
	s := taskmarkettest.New(t, nil)
	for range 250 {
		s.PostTask(bounty)
	}
	listing, err := scan(t, s)
	require.NoError(t, err)
	require.Len(t, listing.Prompts, 250)
	require.Empty(t, listing.Warnings)

	s.Intercept(interceptPath("/tasks", rewriteResponse(http.StatusOK, func(page object) { page["hasMore"], page["nextCursor"] = true, "after+50" })))
	listing, err = scan(t, s)
	require.NoError(t, err)
	require.Len(t, listing.Prompts, 150, "a loop ends, and no task is listed twice")
	require.Contains(t, listing.Warnings[0], "cursor is missing or repeated")

	s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		_, _ = fmt.Fprintf(w, `{"tasks":[],"hasMore":true,"nextCursor":"%d"}`, s.RequestCount("GET tasks"))
	})
	listing, err = scan(t, s)
	require.NoError(t, err)
	require.Contains(t, listing.Warnings[0], "more than one scan reads")
}

func TestABadReplyIsAClearError(t *testing.T) {
	s := taskmarkettest.New(t, nil)
	for expectedMessage, intercept := range map[string]taskmarkettest.Interceptor{
		"answered 502: Bad Gateway": loseRequest,
		"check apiUrl":              respondWith(http.StatusOK, "<html>"),
		"no list of tasks":          respondWith(http.StatusOK, "{}"),
		"over 32 MB":                respondWith(http.StatusOK, strings.Repeat(" ", 32<<20+1)),
		"400: \uFFFD[2J":            respondWith(http.StatusBadRequest, `{"error":"\u001b[2J"}`),
	} {
		s.Intercept(intercept)
		_, err := scan(t, s)
		require.ErrorContains(t, err, expectedMessage)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	s := taskmarkettest.New(t, nil)
	s.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	now := time.Now()
	m := openMarket(t, s.Config(), chain.Deps{Now: func() time.Time { return now }})
	for range 2 {
		_, err := m.Scan(t.Context())
		require.Error(t, err)
	}
	require.Equal(t, 1, s.RequestCount("GET tasks"))
	s.Intercept(nil)
	now = now.Add(30 * time.Second)
	_, err := m.Scan(t.Context())
	require.NoError(t, err)
}

func TestSlowRequesterStatsAreUsedByNextScan(t *testing.T) {
	t.Parallel()
	s := taskmarkettest.New(t, nil)
	s.PostTask(bounty)
	s.SetRequesterStats(taskmarkettest.Requester, taskmarkettest.RequesterStats{CancelledAfterSubmission: 9})
	release := make(chan struct{})
	s.Intercept(interceptPath("/stats", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		<-release
		next.ServeHTTP(w, r)
	}))
	m := openMarket(t, s.Config(), chain.Deps{})
	unpaid := func() int {
		listing, err := m.Scan(t.Context())
		require.NoError(t, err)
		return listing.Prompts[0].Payer.Unpaid
	}
	first := unpaid()
	close(release)
	require.Zero(t, first)
	testenv.WaitUntil(t, "the record has come", func() bool { return unpaid() == 9 })
	require.Equal(t, 1, s.RequestCount("GET stats"))
}

func TestMisconfigurationIsReported(t *testing.T) {
	r := newFixture(t)
	for _, edit := range []func(*config.Market){
		func(m *config.Market) { m.ChainID = 5 },
		func(m *config.Market) { m.Token = r.Payee },
		func(m *config.Market) { m.RPCURLs = nil },
	} {
		cfg := r.cfg
		edit(&cfg)
		_, err := openMarket(t, cfg, r.deps).Scan(t.Context())
		require.ErrorIs(t, err, market.ErrMisconfigured)
	}
	cfg := r.cfg
	cfg.APIURL = "http://board.invalid"
	_, err := taskmarket.New(cfg, r.deps)
	require.ErrorContains(t, err, "must be an https URL")
}

func TestAStakeTheWalletLacksIsRefused(t *testing.T) {
	r := newFixture(t)
	r.PostTask(taskmarkettest.Task{Mode: "claim", RewardUSD: "101", StakeBps: 1000})
	listing := r.listing()
	require.Contains(t, listing.Prompts[0].Refusal.Detail, "$10.10, which the wallet lacks")
	require.Equal(t, "10", listing.FundsUSD.String())
}
