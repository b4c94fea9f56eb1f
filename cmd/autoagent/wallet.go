package main

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/safefile"
	"github.com/autoagent/autoagent/internal/wallet"
)

func init() {
	registerCommands("wallet", newWalletNewCommand, newWalletImportCommand, newWalletBackupCommand)
}

// walletDirectory is the default keystore directory, relative to the config file.
const walletDirectory = "wallet"

func newWalletNewCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "new",
		Short: "Generate a key, and store it in an encrypted keystore",
		Long: `Generate a key, and store it in the keystore that the config names. If the config names none, the
keystore and a random password go in a directory next to it, and the config gets their paths.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.installKey(crypto.GenerateKey) },
	}
}

func newWalletImportCommand(a *app) *cobra.Command {
	var source config.Wallet
	cmd := &cobra.Command{
		Use:   "import [FILE]",
		Short: "Import an existing key: a private key in hex, or a keystore",
		Long: `Import a private key in hex or a keystore, and store it as "wallet new" would. With no FILE and
no --key-env, the key is read from standard input. Give the agent a key that nothing else uses.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				if _, err := wallet.ParseKey(args[0]); err == nil {
					return newUsageError("a key on the command line stays in the shell's history; clear it from there, and run this with no argument to be asked for the key")
				}
				source.KeyFile = args[0]
			}
			return a.installKey(func() (*ecdsa.PrivateKey, error) { return a.readKey(cmd.Context(), source) })
		},
	}
	cmd.Flags().StringVar(&source.KeyEnv, "key-env", "", "the `variable` that holds the key")
	addPasswordFlags(cmd, &source, "the password of the keystore that is imported")
	return cmd
}

func addPasswordFlags(cmd *cobra.Command, w *config.Wallet, description string) {
	cmd.Flags().StringVar(&w.PasswordEnv, "password-env", "", "the `variable` that holds "+description)
	cmd.Flags().StringVar(&w.PasswordFile, "password-file", "", "the `file` that holds "+description)
	cmd.MarkFlagsMutuallyExclusive("password-env", "password-file")
}

// validateSecretSources rejects a secret that was passed instead of a variable name or a file path.
func validateSecretSources(w config.Wallet) error {
	for key, name := range map[string]string{"keyEnv": w.KeyEnv, "keyFile": w.KeyFile, "passwordEnv": w.PasswordEnv, "passwordFile": w.PasswordFile} {
		if err := (config.Change{Key: "wallet." + key, Value: name}).Validate(); name != "" && err != nil {
			return err
		}
	}
	return nil
}

// readSecret reads from the environment variable or the file if either is set, and otherwise from stdin.
func (p prompter) readSecret(ctx context.Context, description, variable, file string) (string, error) {
	if variable != "" || file != "" {
		return config.ReadSecret(description, variable, file)
	}
	text, err := p.readHidden(ctx, "Type "+description+":")
	if text == "" && ctx.Err() == nil {
		return "", newUsageError("%s was not given; type it, or see --help for the flags that name it", description)
	}
	return text, err
}

func (a *app) readKey(ctx context.Context, source config.Wallet) (*ecdsa.PrivateKey, error) {
	if err := validateSecretSources(source); err != nil {
		return nil, err
	}
	p := a.newPrompter()
	text, err := p.readSecret(ctx, "the private key", source.KeyEnv, source.KeyFile)
	if err != nil {
		return nil, err
	}
	if !wallet.IsKeystore(text) {
		return wallet.ParseKey(text)
	}
	password, err := p.readSecret(ctx, "the keystore's password", source.PasswordEnv, source.PasswordFile)
	if err != nil {
		return nil, err
	}
	return wallet.Decrypt(text, password)
}

// installKey stores the key that getKey returns, and adds the keystore's paths to the config.
func (a *app) installKey(getKey func() (*ecdsa.PrivateKey, error)) error {
	cfg, err := a.loadOfflineConfig(nil)
	if err != nil {
		return err
	}
	w := cfg.Wallet
	if _, err := os.Lstat(w.Keystore); err == nil || w.KeyEnv != "" || w.KeyFile != "" {
		return newUsageError("the config already has a wallet (%s), and a key is never overwritten; to change it, withdraw its money and then remove `wallet` from %s",
			cmp.Or(w.Keystore, w.KeyFile, w.KeyEnv), getConfigSource(cfg))
	}
	var changes []config.Change
	if w.Keystore == "" {
		changes = append(changes, config.Change{Key: "wallet.keystore", Value: walletDirectory + "/keystore.json"})
	}
	if w.PasswordEnv == "" && w.PasswordFile == "" {
		changes = append(changes, config.Change{Key: "wallet.passwordFile", Value: walletDirectory + "/keystore.password"})
	}
	var edit configEdit
	if len(changes) > 0 {
		if edit, err = a.prepareConfigEdit(changes...); err != nil {
			return err
		}
		cfg = edit.result
	}
	key, err := getKey()
	if err != nil {
		return err
	}
	if err := wallet.Store(cfg.Wallet, key); err != nil {
		return err
	}
	if len(changes) > 0 {
		err := safefile.Create(filepath.Join(filepath.Dir(cfg.Source), walletDirectory, ".gitignore"), []byte("keystore.*\n"), 0o600)
		if errors.Is(err, fs.ErrExist) {
			err = nil
		}
		if err := errors.Join(edit.save(), err); err != nil {
			return fmt.Errorf("the key is in %s, but the config may not name it yet; check wallet.keystore and wallet.passwordFile: %w", cfg.Wallet.Keystore, err)
		}
	}
	if a.json {
		return a.printJSON(map[string]string{"address": wallet.Address(key).Hex(), "keystore": cfg.Wallet.Keystore, "config": cfg.Source})
	}
	a.printf("Address   %s\nKeystore  %s\nPassword  in %s\nConfig    %s", wallet.Address(key), cfg.Wallet.Keystore, cmp.Or(cfg.Wallet.PasswordFile, cfg.Wallet.PasswordEnv), cfg.Source)
	a.printStderr("Nobody can restore a lost key. Before you send it money, run `autoagent wallet backup FILE`.")
	return nil
}

func newWalletBackupCommand(a *app) *cobra.Command {
	var passwordSource config.Wallet
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save a copy of the key, under a password of your own",
		Long: `Save the key as a new keystore, under a password that you choose, so that the copy opens with
nothing from this machine. "wallet import FILE" restores it, and other Ethereum wallets read it too.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.backUpKey(cmd.Context(), args[0], passwordSource)
		},
	}
	addPasswordFlags(cmd, &passwordSource, "the copy's password")
	return cmd
}

func (a *app) backUpKey(ctx context.Context, path string, passwordSource config.Wallet) error {
	cfg, err := a.loadOfflineConfig(nil)
	if err := cmp.Or(validateSecretSources(passwordSource), err, wallet.CheckPathUnused(path)); err != nil {
		return err
	}
	key, err := wallet.Load(cfg.Wallet)
	if err != nil {
		return err
	}
	p := a.newPrompter()
	password, err := p.readSecret(ctx, "a password for the copy", passwordSource.PasswordEnv, passwordSource.PasswordFile)
	if err != nil {
		return err
	}
	const minPasswordLength = 8
	if len(password) < minPasswordLength {
		return newUsageError("the password is too short; use at least %d characters", minPasswordLength)
	}
	if passwordSource == (config.Wallet{}) && isTerminal(a.stdin) {
		if confirmation, err := p.readHidden(ctx, "Type it again:"); err != nil || confirmation != password {
			return newUsageError("the two passwords differ, so nothing was saved; try again")
		}
	}
	if err := wallet.Save(path, key, password); err != nil {
		return err
	}
	address := wallet.Address(key).Hex()
	return a.printResult(map[string]string{"address": address, "backup": path},
		"Saved the key of %s in %s, and checked that it opens. Keep it off this machine.", address, path)
}
