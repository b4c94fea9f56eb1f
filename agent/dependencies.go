package agent

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/ledger"
	"github.com/autoagent/autoagent/internal/llm"
	"github.com/autoagent/autoagent/internal/market/adapter"
	"github.com/autoagent/autoagent/internal/pipeline"
	"github.com/autoagent/autoagent/internal/runner"
	"github.com/autoagent/autoagent/internal/starlark"
	"github.com/autoagent/autoagent/internal/status"
	"github.com/autoagent/autoagent/internal/triage"
	"github.com/autoagent/autoagent/internal/view/live"
	"github.com/autoagent/autoagent/internal/wallet"
	"github.com/autoagent/autoagent/market"
	"github.com/autoagent/autoagent/scanner"
	"github.com/autoagent/autoagent/strategy"
)

// runMode determines which resources are opened.
type runMode int

const (
	// readOnlyMode reads the ledger if there is one, and needs no key. Scan and a dry run use it.
	readOnlyMode runMode = iota
	// tryMode also calls models, and so creates a ledger.
	tryMode
	// tradeMode also signs with the wallet, and joins the fleet.
	tradeMode
)

// dependencies are the components that the service, Scan and Try share.
type dependencies struct {
	mode   runMode
	events *status.Publisher
	log    zerolog.Logger
	// nodeConfig is this process's config, with the practice market applied and prices resolved.
	nodeConfig atomic.Pointer[config.Config]
	// ledger is nil in readOnlyMode if none exists yet. practice and wallet are nil if the config needs none.
	ledger   *ledger.Ledger
	practice PracticeServer
	wallet   *ecdsa.PrivateKey

	models   *llm.Pool
	pipeline pipeline.Pipeline
	closers  []func()
}

// openDependencies validates all of the operator's input before it writes anything.
func openDependencies(ctx context.Context, opts Options, mode runMode) (_ *dependencies, err error) {
	d := &dependencies{mode: mode, events: status.NewPublisher(opts.Log), models: llm.NewPool()}
	d.events.Subscribe(live.FeedFromContext(ctx).AddEvent)
	d.log, d.closers = d.events.Logger(), []func(){d.events.Close}
	defer func() {
		if err != nil {
			d.close()
		}
	}()
	if len(opts.Config.Markets) == 0 {
		return nil, &config.Error{Origin: config.Origin{File: opts.Config.Source}, Message: "no market is set; add one under markets, such as `- kind: practice`"}
	}
	if err := d.startPractice(ctx, opts); err != nil {
		return nil, err
	}
	cfg, err := d.resolveConfig(ctx, opts.Config)
	if err != nil {
		return nil, err
	}
	d.nodeConfig.Store(cfg)
	d.pipeline.Evaluator, err = newEvaluator(cfg, opts, d.log)
	if err != nil {
		return nil, err
	}
	if err := d.loadWallet(cfg); err != nil {
		return nil, err
	}
	if err := d.openLedger(ctx, cfg); err != nil {
		return nil, err
	}
	if err := d.openMarkets(cfg, opts.Markets); err != nil {
		return nil, err
	}
	p := &d.pipeline
	p.Ledger, p.Events, p.GetConfig = d.ledger, d.events, d.getConfig
	p.Classifier, p.Index = triage.New(d.ledger, d.models, d.getConfig), scanner.NewIndex(p.Markets, p.Evaluator)
	if d.ledger == nil {
		return d, nil
	}
	if err := errors.Join(p.LoadPacerState(ctx), p.LearnOutcomes(ctx)); err != nil {
		return nil, err
	}
	return d, nil
}

func newEvaluator(cfg *config.Config, opts Options, log zerolog.Logger) (*strategy.Evaluator, error) {
	return strategy.NewEvaluator(cfg, strategy.Options{Custom: opts.Strategy, Estimator: opts.Estimator, OpenScript: starlark.NewOpener(log), Log: log})
}

// getConfig returns nodeConfig with each limit lowered to the fleet's lowest.
func (d *dependencies) getConfig() *config.Config {
	if d.ledger == nil {
		return d.nodeConfig.Load()
	}
	return d.ledger.Fleet.EffectiveConfig(d.nodeConfig.Load())
}

func (d *dependencies) close() {
	for _, closeResource := range slices.Backward(d.closers) {
		closeResource()
	}
}

func (d *dependencies) deferClose(name string, closeResource func() error) {
	d.closers = append(d.closers, func() {
		if err := closeResource(); err != nil {
			d.log.Warn().Err(err).Msg("close " + name)
		}
	})
}

func (d *dependencies) startPractice(ctx context.Context, opts Options) (err error) {
	if !slices.ContainsFunc(opts.Config.Markets, func(m config.Market) bool { return m.Kind == config.PracticeMarket }) {
		return nil
	}
	if opts.Practice == nil {
		return errors.New("start the practice market: agent.Options.Practice is nil; set it to practice.Market{}")
	}
	// The market outlives ctx, so that attempts in flight can finish after a signal. Try must see the prompts that Scan listed.
	d.practice, err = opts.Practice.Start(context.WithoutCancel(ctx), opts.Config, d.mode != tradeMode, d.log)
	if err == nil {
		d.deferClose("the practice market", d.practice.Close)
	}
	return err
}

func (d *dependencies) isPracticeMarket(name string) bool {
	return d.practice != nil && name == d.practice.Name()
}

// resolveConfig applies the practice market to loaded, resolves its prices, and checks that each model's key can be read.
func (d *dependencies) resolveConfig(ctx context.Context, loaded *config.Config) (_ *config.Config, err error) {
	cfg := *loaded
	if d.practice != nil {
		cfg = *d.practice.ApplyToConfig(loaded)
	}
	cfg.Models, err = llm.ResolvePrices(ctx, cfg.Models)
	if err != nil || d.mode == readOnlyMode {
		return &cfg, err
	}
	for _, model := range cfg.Models {
		if model.Unpriced { // its provider no longer lists it, so the prober parks it
			continue
		}
		if _, err := d.models.GetClient(ctx, model); err != nil {
			return nil, err
		}
	}
	return &cfg, nil
}

func (d *dependencies) loadWallet(cfg *config.Config) (err error) {
	var isRequired, isUseful bool
	for _, m := range cfg.Markets {
		signs := d.mode == tradeMode && !d.isPracticeMarket(m.Name)
		isRequired = isRequired || signs && (m.Kind.IsBuiltIn() || cfg.Wallet != config.Wallet{})
		// An ERC-8183 job names its provider. Without a wallet, the adapter lists every job and says so.
		isUseful = isUseful || signs || m.Kind == config.ERC8183
	}
	if isUseful {
		d.wallet, err = wallet.Load(cfg.Wallet)
	}
	if !isRequired {
		return nil
	}
	return err
}

func (d *dependencies) openLedger(ctx context.Context, cfg *config.Config) (err error) {
	d.ledger, err = ledger.Open(ctx, ledger.Options{Config: cfg, Create: d.mode != readOnlyMode})
	if d.mode == readOnlyMode && errors.Is(err, database.ErrNoLedger) {
		return nil
	} else if err != nil {
		return err
	}
	d.deferClose("the ledger", d.ledger.Close)
	return nil
}

func (d *dependencies) openMarkets(cfg *config.Config, factories map[config.MarketKind]market.Factory) error {
	for _, settings := range cfg.Markets {
		deps := chain.Deps{Log: d.log, Now: time.Now}
		if d.mode == tradeMode || settings.Kind == config.ERC8183 {
			deps.Key = d.wallet
		}
		if d.mode == tradeMode {
			deps.Ledger = d.ledger
			if d.isPracticeMarket(settings.Name) {
				deps.Key = d.practice.Key()
			}
		}
		m, err := adapter.Open(settings, deps, factories)
		if err != nil {
			return err
		}
		d.deferClose("the market "+settings.Name, m.Close)
		d.pipeline.Markets = append(d.pipeline.Markets, m)
	}
	return nil
}

func (d *dependencies) newEngine() *runner.Engine {
	return &runner.Engine{Ledger: d.ledger, Pool: d.models, Config: d.getConfig, Log: d.log}
}
