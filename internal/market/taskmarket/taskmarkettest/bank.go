package taskmarkettest

import (
	"context"
	"errors"
	"math/big"
	"sync"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/contracts"
	"github.com/autoagent/autoagent/internal/chain/devnet"
)

var token = contracts.NewBoardToken()

// TokenChain is a chain with an EIP-3009 token on it, and the relayer that moves the token.
type TokenChain struct {
	Chain *devnet.Chain
	Token common.Address
	// Payee is the relayer's address, which payments go to.
	Payee common.Address

	t       testing.TB
	client  *ethclient.Client
	relayer *bind.TransactOpts
	sendMu  sync.Mutex
	last    *types.Transaction
}

// NewTokenChain starts a chain that lasts until the test ends.
func NewTokenChain(t testing.TB) *TokenChain {
	t.Helper()
	chain, err := devnet.Start(devnet.Options{Keys: 1})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, chain.Close()) })
	client, err := ethclient.Dial(chain.URL)
	require.NoError(t, err)
	t.Cleanup(client.Close)

	b := &TokenChain{Chain: chain, t: t, client: client, relayer: bind.NewKeyedTransactor(chain.Keys[0], big.NewInt(devnet.ChainID))}
	b.Payee = b.relayer.From
	var deployment *types.Transaction
	b.Token, deployment, err = bind.DeployContract(b.relayer, common.FromHex(contracts.BoardTokenMetaData.Bin), client, nil)
	require.NoError(t, err)
	require.NoError(t, b.mine(deployment))
	return b
}

func (b *TokenChain) mine(tx *types.Transaction) error {
	b.last = tx
	b.Chain.Mine(1)
	receipt, err := bind.WaitMined(context.Background(), b.client, tx.Hash())
	if err == nil && receipt.Status != types.ReceiptStatusSuccessful {
		return errors.New("the transaction reverted")
	}
	return err
}

func (b *TokenChain) send(data []byte) (common.Hash, error) {
	b.sendMu.Lock()
	defer b.sendMu.Unlock()
	tx, err := bind.Transact(token.Instance(b.client, b.Token), b.relayer, data)
	if err != nil {
		return common.Hash{}, err
	}
	return tx.Hash(), b.mine(tx)
}

// mustSend runs in the server's goroutines too, where a test may be failed but not stopped.
func (b *TokenChain) mustSend(data []byte) common.Hash {
	hash, err := b.send(data)
	if err != nil {
		b.t.Errorf("the fake relayer failed: %v", err)
	}
	return hash
}

func (b *TokenChain) payOut(taskID, to string, amount int64) common.Hash {
	return b.mustSend(token.PackPayOut(common.HexToHash(taskID), common.HexToAddress(to), big.NewInt(amount)))
}

// Fund gives a wallet tokens, and returns the transaction's hash.
func (b *TokenChain) Fund(wallet common.Address, usd string) common.Hash {
	return b.mustSend(token.PackMint(wallet, big.NewInt(toBaseUnits(usd))))
}

// Balance is what a wallet holds, in dollars.
func (b *TokenChain) Balance(wallet common.Address) decimal.Decimal {
	balance, err := bind.Call(token.Instance(b.client, b.Token), nil, token.PackBalanceOf(wallet), token.UnpackBalanceOf)
	require.NoError(b.t, err)
	return decimal.NewFromBigInt(balance, -6)
}

// Remine mines the relayer's last transaction again, after a reorganisation took it away.
func (b *TokenChain) Remine() {
	b.sendMu.Lock()
	defer b.sendMu.Unlock()
	require.NoError(b.t, b.client.SendTransaction(context.Background(), b.last))
	require.NoError(b.t, b.mine(b.last))
}

func toBaseUnits(usd string) int64 { return decimal.RequireFromString(usd).Shift(6).IntPart() }
