package monitor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/view/web"
)

// Listen opens the HTTP port. If the default port is in use, as by a second agent, it opens any free one.
func Listen(ctx context.Context, cfg *config.Config) (net.Listener, error) {
	var network net.ListenConfig
	listener, err := network.Listen(ctx, "tcp", cfg.Listen)
	if err != nil && !cfg.IsSet("listen") {
		listener, err = network.Listen(ctx, "tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; if an agent is already running, end it with `autoagent stop`, or else give another --listen", err)
	}
	return listener, nil
}

// serveHTTP serves the dashboard, /metrics and /healthz.
func (m *Monitor) serveHTTP() error {
	opts, cfg, log := &m.opts, m.opts.GetConfig(), m.opts.Publisher.Logger()
	token, err := m.createToken(cfg.DataDir)
	if err != nil {
		return err
	}
	guard := web.NewGuard(token, cfg.Listen, m.Address)
	dashboard := &web.Dashboard{
		Feed: opts.Feed, Ledger: opts.Ledger, GetConfig: opts.GetConfig, Health: &m.Health, OnControl: opts.WakeLoop, DryRun: opts.DryRun,
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", guard.AllowAnonymous(m.Metrics.Handler()))
	mux.Handle("GET /healthz", guard.AllowAnonymous(&m.Health))
	mux.Handle("/", dashboard.Handler(guard))
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() {
		if err := server.Serve(opts.Listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error().Err(err).Msg("the HTTP server for the dashboard, /metrics and /healthz has failed")
		}
	}()
	m.closers = append(m.closers, server.Close)
	return nil
}

// createToken returns the dashboard's token. A dry run writes no file.
func (m *Monitor) createToken(dataDir string) (string, error) {
	if m.opts.DryRun {
		return web.CreateMemoryToken(dataDir), nil
	}
	token, release, err := web.AcquireToken(dataDir)
	if err == nil {
		m.closers = append(m.closers, release)
	}
	return token, err
}
