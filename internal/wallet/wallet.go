// Package wallet loads and stores the agent's key, and withdraws funds from its account.
package wallet

import (
	"crypto/ecdsa"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"uuid"

	"github.com/ethereum/go-ethereum/accounts/keystore"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/secret"
)

func newInputError(format string, args ...any) error {
	return &config.Error{Message: fmt.Sprintf(format, args...)}
}

// Load reads the configured key without prompting. A failure is a *config.Error.
func Load(w config.Wallet) (*ecdsa.PrivateKey, error) {
	switch {
	case w.Keystore != "":
		encrypted, err := config.ReadSecret("the wallet's keystore", "", w.Keystore)
		if err != nil {
			return nil, err
		}
		password, err := Password(w)
		if err != nil {
			return nil, err
		}
		return Decrypt(encrypted, password)
	case w.KeyEnv != "" || w.KeyFile != "":
		text, err := config.ReadSecret("the wallet's key", w.KeyEnv, w.KeyFile)
		if err != nil {
			return nil, err
		}
		return ParseKey(text)
	}
	return nil, newInputError("no wallet is set; run `autoagent wallet new`, or name a key with wallet.keyEnv or wallet.keyFile")
}

// Password reads the keystore's password.
func Password(w config.Wallet) (string, error) {
	if w.PasswordEnv == "" && w.PasswordFile == "" {
		return "", newInputError("the keystore has no password to unlock it; set wallet.passwordFile or wallet.passwordEnv")
	}
	return config.ReadSecret("the keystore's password", w.PasswordEnv, w.PasswordFile)
}

// ParseKey reads a private key in hex.
func ParseKey(text string) (*ecdsa.PrivateKey, error) {
	text = strings.Trim(text, " \t\r\n\"'")
	key, err := crypto.HexToECDSA(strings.TrimPrefix(strings.ToLower(text), "0x"))
	switch {
	case err == nil:
		registerKeySecret(key)
		return key, nil
	case IsKeystore(text):
		return nil, newInputError("the wallet's key is an encrypted keystore; name it with wallet.keystore, and its password with wallet.passwordFile")
	case common.IsHexAddress(text):
		return nil, newInputError("that is an address, and the wallet needs its private key: 64 hex digits")
	case len(strings.Fields(text)) >= 12:
		return nil, newInputError("that is a recovery phrase, which opens all of your accounts; export the private key of one account, or run `autoagent wallet new`")
	}
	return nil, newInputError("the wallet's key is not a private key; it must be 64 hex digits, with or without 0x, and nothing else")
}

// registerKeySecret registers the key for redaction.
func registerKeySecret(key *ecdsa.PrivateKey) {
	digits := hex.EncodeToString(crypto.FromECDSA(key))
	secret.Register(digits)
	secret.Register(strings.ToUpper(digits))
}

// Address is the key's account.
func Address(key *ecdsa.PrivateKey) common.Address { return crypto.PubkeyToAddress(key.PublicKey) }

// IsKeystore reports whether text is a keystore rather than a raw private key.
func IsKeystore(text string) bool { return strings.HasPrefix(text, "{") }

// Decrypt opens a keystore in the Web3 Secret Storage format.
func Decrypt(encrypted, password string) (key *ecdsa.PrivateKey, err error) {
	errCorrupt := newInputError("the keystore is damaged, or is no keystore; restore it from a backup, or name a raw private key with wallet.keyFile")
	var header struct {
		Crypto struct {
			KDFParams struct{ N, R, P, C, DKLen float64 }
		}
	}
	// The file's KDF parameters determine the memory and time of decryption, and go-ethereum does not bound them.
	const maxKDFCost, maxDerivedKeyLength = 8 * 4 * keystore.StandardScryptN, 64
	err = json.Unmarshal([]byte(encrypted), &header)
	if kdf := header.Crypto.KDFParams; err != nil || kdf.N*kdf.R*kdf.P > maxKDFCost || kdf.C > maxKDFCost || kdf.DKLen > maxDerivedKeyLength {
		return nil, errCorrupt
	}
	defer func() {
		if recover() != nil { // go-ethereum panics on a field that is missing
			key, err = nil, errCorrupt
		}
	}()
	opened, err := keystore.DecryptKey([]byte(encrypted), password)
	if errors.Is(err, keystore.ErrDecrypt) {
		return nil, newInputError("the password does not open the keystore; check the file or variable that holds it")
	} else if err != nil {
		return nil, errCorrupt
	}
	registerKeySecret(opened.PrivateKey)
	return opened.PrivateKey, nil
}

// Encrypt makes a keystore that other Ethereum wallets can read too.
func Encrypt(key *ecdsa.PrivateKey, password string) ([]byte, error) {
	registerKeySecret(key)
	n, p := keystore.StandardScryptN, keystore.StandardScryptP
	if isGeneratedPassword(password) {
		// Stretching adds nothing to 256 random bits, and the standard's 256 MB would not fit a small server.
		n, p = keystore.LightScryptN, keystore.LightScryptP
	}
	return keystore.EncryptKey(&keystore.Key{Id: [16]byte(uuid.New()), Address: Address(key), PrivateKey: key}, password, n, p)
}
