package main

import (
	"context"
	"errors"
	"time"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/practice"
)

func init() { registerCommands("market", newMarketServeCommand) }

func newMarketServeCommand(a *app) *cobra.Command {
	var path string
	var lifetime time.Duration
	cmd := &cobra.Command{
		Use:   "serve --write-config FILE",
		Short: "Run the practice market as its own process",
		Long: `Run the practice market of --config until a signal, and write the markets, models and
wallet that an agent needs to join it. The wallet's key goes in FILE.practice.key.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serveMarket(cmd.Context(), path, lifetime) },
	}
	cmd.Flags().StringVar(&path, "write-config", "", "the config `file` to write once the market is ready")
	cmd.Flags().Var(newDurationFlag(&lifetime), "for", "stop after this `duration`")
	return cmd
}

func (a *app) serveMarket(ctx context.Context, path string, lifetime time.Duration) error {
	if path == "" {
		return newUsageError("agents need a config to join the market; add --write-config FILE")
	}
	cfg, err := a.loadConfig(nil)
	if err != nil {
		return err
	}
	options, found := practice.OptionsFromConfig(cfg)
	if !found && a.configPath != "" {
		return newUsageError("%s has no market of kind practice; add one, or leave out --config for the built-in one", cfg.Source)
	} else if !found {
		cfg = config.Default()
		options, _ = practice.OptionsFromConfig(cfg)
	}
	clientConfig, err := practice.NewClientConfig(path)
	if err != nil {
		return err
	}

	options.Served, options.Log = true, a.newWarningLogger()
	server, err := practice.Start(ctx, options)
	if err != nil {
		return err
	}
	err = clientConfig.Write(server, cfg)
	if err == nil {
		a.printConfigSummary(cfg)
		ready := map[string]string{"config": clientConfig.Path, "keyFile": clientConfig.KeyPath, "wallet": crypto.PubkeyToAddress(server.Key().PublicKey).Hex()}
		err = a.printResult(ready, "The practice market is open. Join it with:\n  AUTOAGENT_AUTONOMOUS=true autoagent --config %s", path)
	}
	if err == nil {
		ctx, stop := withOptionalTimeout(ctx, lifetime)
		defer stop()
		<-ctx.Done()
	}
	return errors.Join(err, server.Close())
}

// withOptionalTimeout cancels ctx after a --for flag's duration, where zero means never.
func withOptionalTimeout(ctx context.Context, lifetime time.Duration) (context.Context, context.CancelFunc) {
	if lifetime == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, lifetime)
}
