// Package practice runs a whole market on play money: a chain, the PromptMarket contract, a poster,
// rival agents, a judge, and a model server that replays a pack's recorded answers.
package practice

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/chain/devnet"
	"github.com/autoagent/autoagent/internal/pack"
	"github.com/autoagent/autoagent/internal/practice/builtin"
	"github.com/autoagent/autoagent/internal/practice/draw"
	"github.com/autoagent/autoagent/internal/practice/replay"
)

// Options configure a practice market.
type Options struct {
	// Market is of the practice kind.
	Market config.Market
	// Models are the agent's. Each practice model among them must have answers in the packs.
	Models []config.Model
	// Served means that the agents run in other processes, and may configure their own models.
	Served bool
	Log    zerolog.Logger

	// NodeURL, if set, is a development node to use instead of an embedded chain.
	// NodeKey is funded on that node. Half of its balance goes to the market's wallets.
	NodeURL string
	NodeKey *ecdsa.PrivateKey

	// origin returns the location of a config key.
	origin func(key string) config.Origin
}

// Server is a running practice market.
type Server struct {
	market   config.Market // the agent's config for this market
	key      *ecdsa.PrivateKey
	modelURL string
	standIns []config.Model

	stop    context.CancelFunc
	actors  sync.WaitGroup
	closers []func() error
}

// Start returns once the first prompts are open. The market runs until ctx ends or it is closed.
func Start(ctx context.Context, options Options) (*Server, error) {
	tasks, err := loadTasks(options)
	if err == nil {
		tasks, err = selectTasks(options, tasks)
	}
	if err != nil {
		return nil, err
	}
	s := &Server{}
	ctx, s.stop = context.WithCancel(ctx)
	if err := s.start(ctx, options, tasks); err != nil {
		return nil, errors.Join(fmt.Errorf("start the practice market: %w", err), s.Close())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, options Options, tasks []pack.Task) error {
	recorded := replay.ListModels(tasks)
	s.standIns = slices.DeleteFunc(builtin.Models(), func(m config.Model) bool { return !slices.Contains(recorded, m.Name) })
	answers := replay.New(tasks)
	if err := s.serveModels(answers); err != nil {
		return err
	}

	var socket string
	if options.NodeURL == "" {
		node, err := devnet.Start(devnet.Options{Keys: 1})
		if err != nil {
			return err
		}
		s.closers = append(s.closers, node.Close)
		options.NodeURL, options.NodeKey, socket = node.URL, node.Keys[0], node.WSURL
		defer startFastMining(node)()
	}
	keys, err := generateParticipantKeys(options.Market.Rivals)
	if err != nil {
		return err
	}
	s.market, err = deployMarket(ctx, options, keys)
	if err != nil {
		return err
	}
	s.key = keys.agent

	// An outage causes many errors a second, so warnings are sampled.
	log := options.Log.Sample(zerolog.LevelSampler{WarnSampler: &zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second}})
	p := &poster{generator: draw.NewGenerator(tasks, options.Market.Practice), answers: answers, log: log}
	p.operator, p.judge = s.newOperator(keys.poster, actorPollInterval), s.market.Judges[0]
	for _, key := range keys.rivals {
		p.rivals = append(p.rivals, s.newOperator(key, actorPollInterval))
	}
	initialPostings, err := p.postInitialOffers(ctx, s.newOperator(keys.poster, setupPollInterval))
	if err != nil {
		return err
	}
	judge := NewJudge(s.newOperator(keys.judge, actorPollInterval), tasks, log)
	if socket != "" { // a WebSocket notifies the agent of each block
		s.market.RPCURLs = []string{socket}
	}
	s.actors.Go(func() { p.run(ctx, initialPostings) })
	s.actors.Go(func() { judge.Run(ctx, actorPollInterval) })
	return nil
}

func (s *Server) serveModels(answers http.Handler) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("listen for model requests: %w", err)
	}
	server := &http.Server{Handler: answers, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it returns only once it is closed
	s.modelURL, s.closers = "http://"+listener.Addr().String()+"/v1", append(s.closers, server.Close)
	return nil
}

// Name is the market's name in the config.
func (s *Server) Name() string { return s.market.Name }

// Key returns the key of a wallet with gas and play money, for the agent.
func (s *Server) Key() *ecdsa.PrivateKey { return s.key }

// ApplyToConfig returns a copy of cfg in which the practice market is this server's PromptMarket, and the
// practice models are served here. A config with no models gets the stand-ins.
func (s *Server) ApplyToConfig(cfg *config.Config) *config.Config {
	joined := *cfg
	joined.Markets, joined.Models = slices.Clone(cfg.Markets), slices.Clone(cfg.Models)
	if i := findPracticeMarketIndex(cfg); i >= 0 {
		joined.Markets[i] = s.market
	}
	if len(joined.Models) == 0 {
		joined.Models = slices.Clone(s.standIns)
	}
	for i, m := range joined.Models {
		if m.Provider == config.PracticeProvider {
			joined.Models[i].BaseURL = cmp.Or(m.BaseURL, s.modelURL)
		}
	}
	return &joined
}

// Close stops the market. An embedded chain is discarded.
func (s *Server) Close() (err error) {
	s.stop()
	s.actors.Wait()
	for _, closeOne := range slices.Backward(s.closers) {
		err = errors.Join(err, closeOne())
	}
	s.closers = nil
	return err
}
