package main

import (
	"context"
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/contracts"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/chain/chaintest"
	"github.com/autoagent/autoagent/internal/chain/devnet"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
)

func TestWithdrawalIsConfirmedSentOnceAndBookedAsCapital(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t)
	node, err := devnet.Start(devnet.Options{Keys: 2})
	require.NoError(t, err)
	defer func() { require.NoError(t, node.Close()) }()
	settings, walletAddress := node.Config(), chaintest.Address(node.Keys[1])
	issuer := chain.NewClient(settings, chain.Deps{Key: node.Keys[0]})
	defer issuer.Close()
	settings.Token, _, err = chain.NewSender(issuer).Deploy(ctx, contracts.PlayTokenMetaData.Bin, nil)
	require.NoError(t, err)
	_, err = chain.NewSender(issuer).SendAndWait(ctx, chain.Call{To: &settings.Token, Data: chain.ERC20.PackMint(walletAddress, chain.USDToUnits(decimal.NewFromInt(10)))})
	require.NoError(t, err)

	proxy := chaintest.NewProxy(t, node.URL)
	f.writeFile(config.FileName, fmt.Sprintf(`models: [{name: m, baseUrl: %q, inputUsdPerMTok: 1, outputUsdPerMTok: 1}]
markets: [{kind: taskmarket, apiUrl: %[1]q, chainId: %d, rpcUrls: %[1]q, token: %[3]s, gasTokenUsd: 3000, confirmations: 0, pollInterval: 25ms}]`,
		proxy.URL, settings.ChainID, settings.Token))
	f.runCommand(0, hex.EncodeToString(crypto.FromECDSA(node.Keys[1])), "wallet", "import")
	gasBefore := decimal.RequireFromString(f.getJSONField("eth", "wallet", "balance"))
	to := common.HexToAddress("0xbeef").Hex()
	buildWithdrawArgs := func(args ...string) []string { return append([]string{"wallet", "withdraw", "--to", to}, args...) }

	require.Contains(t, f.runCommand(exitFailure, "\n", buildWithdrawArgs("--amount", "1")...), "nothing was sent")
	require.Contains(t, f.runCommand(exitBadInput, "y\n", buildWithdrawArgs("--amount", "11")...), "10 USDC at most")
	require.Contains(t, f.runCommand(exitBadInput, "y\n", buildWithdrawArgs("--amount", "0.0000001")...), "six decimal places")
	require.Contains(t, f.runCommand(exitBadInput, "y\n", buildWithdrawArgs("--amount", "1", "--to", settings.Token.Hex())...), "would be lost")
	require.Zero(t, proxy.CallCount("eth_sendRawTransaction"))

	cfg, err := config.Load(config.Options{Path: f.getPath(config.FileName), Flags: map[string]string{"dataDir": f.getPath("state")}})
	require.NoError(t, err)
	l, err := ledger.Open(ctx, ledger.Options{Config: cfg})
	require.NoError(t, err)
	defer func() { require.NoError(t, l.Close()) }()
	execSQL := func(statement string) {
		require.NoError(t, l.DB.Write(ctx, func(tx *database.Tx) error { _, err := tx.ExecContext(ctx, statement); return err }))
	}

	// The insert of the transaction fails ambiguously, so only the next invocation can determine that it was not stored.
	execSQL(`CREATE TRIGGER outage BEFORE INSERT ON transactions BEGIN SELECT RAISE(ROLLBACK, 'outage'); END`)
	require.Contains(t, f.runCommand(exitFailure, "y\n", buildWithdrawArgs("--amount", "1")...), "may yet be sent")
	execSQL(`DROP TRIGGER outage`)
	require.Contains(t, f.runCommand(exitFailure, "y\n", buildWithdrawArgs("--amount", "1")...), "nothing was withdrawn")
	require.Zero(t, proxy.CallCount("eth_sendRawTransaction"))

	// The operator interrupts the command as it sends, and then runs it again.
	interrupted, interrupt := context.WithCancel(ctx)
	defer interrupt()
	stop := proxy.AddRule(func(call chaintest.Call) *chaintest.Fault {
		if call.Method == "eth_sendRawTransaction" {
			interrupt()
		}
		return nil
	})
	code, _, stderr := f.execute(interrupted, "y\n", buildWithdrawArgs("--amount", "$2.50")...)
	require.Equal(t, exitFailure, code)
	require.Contains(t, stderr, "sent but not booked")
	stop()
	f.runCommand(0, "y\n", buildWithdrawArgs("--amount", "$2.50")...)
	require.Equal(t, "7.5", f.getJSONField("usdc", "wallet", "balance"))

	require.Equal(t, "7.5", f.getJSONField("amount", buildWithdrawArgs("--amount", "all", "--yes")...))
	f.runCommand(0, "yes\n", buildWithdrawArgs("--amount", "all", "--asset", "eth")...)
	gasAfter := decimal.RequireFromString(f.getJSONField("eth", "wallet", "balance"))
	require.True(t, gasAfter.LessThan(decimal.New(1, -3)), gasAfter)

	booked := map[string]decimal.Decimal{}
	require.NoError(t, l.ForEachEntry(ctx, func(e ledger.Entry) error {
		require.Equal(t, ledger.Capital, e.Kind)
		booked[e.Asset] = booked[e.Asset].Add(e.Amount)
		return nil
	}))
	require.Equal(t, "-10", booked[chain.TokenAsset].String())
	require.Equal(t, gasAfter.Sub(gasBefore).String(), booked[chain.GasAsset].String())
	require.Equal(t, "true", f.getJSONField("ok", "audit"))
}

func TestWalletCommandsRequireNoModel(t *testing.T) {
	t.Parallel()
	for _, models := range []string{"", "models: [{name: m, baseUrlEnv: UNSET_MODEL_URL, inputUsdPerMTok: 1, outputUsdPerMTok: 1}]"} {
		f := newFixture(t)
		f.writeFile(config.FileName, "markets: [{kind: taskmarket, apiUrl: 'http://127.0.0.1:1', chainId: 1337}]\n"+models)
		require.Contains(t, f.runCommand(exitBadInput, "", "wallet", "balance"), "no wallet is set")
		require.Contains(t, f.runCommand(exitBadInput, "", "scan"), "model")
	}
}
