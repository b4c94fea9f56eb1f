package wallet_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/secret"
	"github.com/autoagent/autoagent/internal/wallet"
)

// The first account of every development chain. Its key is public.
const (
	devKey     = "ac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80"
	devAddress = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"
)

func TestLoadAcceptsCommonKeyFileFormats(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	for _, saved := range []string{devKey, "0x" + devKey + "\n", "\ufeff0X" + strings.ToUpper(devKey) + "\r\n", `"0x` + devKey + `"`} {
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
		key, err := wallet.Load(config.Wallet{KeyFile: path})
		require.NoError(t, err)
		require.Equal(t, devAddress, wallet.Address(key).Hex())
	}
	require.True(t, secret.ContainsAny(devKey))
}

func TestParseKeyErrorDoesNotContainInput(t *testing.T) {
	for text, expectedMessage := range map[string]string{
		devKey[1:]: "64 hex digits", strings.Repeat("0", 64): "not a private key", devAddress: "an address",
		strings.Repeat("word ", 12): "recovery phrase", `{"crypto": {}}`: "wallet.keystore",
	} {
		_, err := wallet.ParseKey(text)
		require.ErrorContains(t, err, expectedMessage)
		require.NotContains(t, err.Error(), text)
	}
}

func TestStoredKeyLoadsWithoutPromptAndIsNeverOverwritten(t *testing.T) {
	dir := t.TempDir()
	w := config.Wallet{Keystore: filepath.Join(dir, "keystore.json"), PasswordFile: filepath.Join(dir, "password")}
	key, err := wallet.ParseKey(devKey)
	require.NoError(t, err)
	require.NoError(t, wallet.Store(w, key))
	require.ErrorContains(t, wallet.Store(w, key), "never overwritten")
	loaded, err := wallet.Load(w)
	require.NoError(t, err)
	require.True(t, key.Equal(loaded))

	stored, err := os.ReadFile(w.Keystore)
	require.NoError(t, err)
	require.NotContains(t, string(stored), devKey)
	_, err = wallet.Decrypt(string(stored), "a guess")
	require.ErrorContains(t, err, "password does not open")
	for _, damaged := range []string{
		string(stored[:200]), "{}", strings.Replace(string(stored), `"salt"`, `"pepper"`, 1), strings.Replace(string(stored), `"n":4096`, `"n":1073741824`, 1),
	} {
		_, err = wallet.Decrypt(damaged, "a guess")
		require.ErrorContains(t, err, "damaged")
	}
}
