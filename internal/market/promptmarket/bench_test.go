package promptmarket_test

import (
	"context"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/devnet"
	"github.com/autoagent/autoagent/internal/ledger/ledgertest"
	"github.com/autoagent/autoagent/internal/market/promptmarket"
	"github.com/autoagent/autoagent/internal/testenv"
	"github.com/autoagent/autoagent/market"
)

// BenchmarkAdapter runs on the practice chain, with 200 open prompts of 1 KB. BenchmarkReaction in e2e times reserving.
func BenchmarkAdapter(b *testing.B) {
	const open = 200
	ctx := context.Background()
	net, err := devnet.Start(devnet.Options{Keys: 2})
	require.NoError(b, err)
	defer func() { require.NoError(b, net.Close()) }()
	owner := chain.Deps{Key: net.Keys[0]}
	deps := chain.Deps{Key: net.Keys[1], Ledger: ledgertest.New(b)}
	cfg, err := promptmarket.Deploy(ctx, config.Market{Chain: net.Config()}, owner, promptmarket.DeployOptions{FeeUSD: usd("0.02")})
	require.NoError(b, err)
	cfg.Judges = []common.Address{owner.Wallet()}
	poster := promptmarket.NewOperator(cfg, owner)
	defer func() { require.NoError(b, poster.Close()) }()
	require.NoError(b, poster.Mint(ctx, usd("1000"), owner.Wallet(), deps.Wallet()))
	var posts errgroup.Group
	posts.SetLimit(25)
	for range open {
		posts.Go(func() error { _, err := poster.Post(ctx, posting(strings.Repeat("x", 1024))); return err })
	}
	require.NoError(b, posts.Wait())

	adapter, err := promptmarket.New(cfg, deps)
	require.NoError(b, err)
	defer func() { require.NoError(b, adapter.Close()) }()
	listing, err := adapter.Scan(ctx)
	require.NoError(b, err)
	require.Len(b, listing.Prompts, open)

	b.Run("scan", func(b *testing.B) {
		for b.Loop() {
			_, err := adapter.Scan(ctx)
			require.NoError(b, err)
		}
	})
	_, marketAttempt := ledgertest.Start(b, deps.Ledger, listing.Prompts[0], decimal.Zero)
	require.NoError(b, adapter.Reserve(ctx, marketAttempt))
	b.Run("follow", func(b *testing.B) {
		testenv.WaitUntil(b, "it is held", func() bool {
			progress, err := adapter.Follow(ctx, marketAttempt)
			return err == nil && progress.Stage == market.Held
		})
		for b.Loop() {
			_, err := adapter.Follow(ctx, marketAttempt)
			require.NoError(b, err)
		}
	})
}
