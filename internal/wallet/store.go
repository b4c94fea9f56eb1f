package wallet

import (
	"crypto/ecdsa"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"regexp"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/safefile"
	"github.com/autoagent/autoagent/internal/secret"
)

var isGeneratedPassword = regexp.MustCompile(`^[A-Z2-7]{52}$`).MatchString

// Store saves a key as w.Keystore, which must not exist yet. If w.PasswordFile does not exist, it gets a random password.
func Store(w config.Wallet, key *ecdsa.PrivateKey) error {
	if err := CheckPathUnused(w.Keystore); err != nil {
		return err
	}
	if _, err := os.Lstat(w.PasswordFile); w.PasswordFile != "" && errors.Is(err, fs.ErrNotExist) {
		password := rand.Text() + rand.Text()
		secret.Register(password)
		if err := safefile.Create(w.PasswordFile, []byte(password+"\n"), 0o600); err != nil {
			return err
		}
	}
	password, err := Password(w)
	if err != nil {
		return err
	}
	return Save(w.Keystore, key, password)
}

// Save writes a new keystore, after verifying that it decrypts.
func Save(path string, key *ecdsa.PrivateKey, password string) error {
	encrypted, err := Encrypt(key, password)
	if err != nil {
		return err
	}
	if _, err := Decrypt(string(encrypted), password); err != nil {
		return err
	}
	return safefile.Create(path, append(encrypted, '\n'), 0o600)
}

// CheckPathUnused returns an error if path exists, so that callers can fail before they prompt or encrypt.
func CheckPathUnused(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return newInputError("%s already exists, and a key is never overwritten; use another path, or move that file away yourself", path)
	}
	return nil
}
