package main

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

var (
	// signals also receives the Ctrl-C that the live view reads as a key.
	signals = make(chan os.Signal, 2)
	// beforeForcedExit, if set, restores the terminal before a second signal ends the process.
	beforeForcedExit atomic.Pointer[func()]
)

// newSignalContext returns a context that ends at the first SIGINT or SIGTERM. The second ends the process.
func newSignalContext() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		<-signals
		if cleanUp := beforeForcedExit.Load(); cleanUp != nil {
			(*cleanUp)()
		}
		os.Exit(exitFailure)
	}()
	return ctx
}

// raiseInterrupt acts as SIGINT does.
func raiseInterrupt() {
	select {
	case signals <- os.Interrupt:
	default: // two are already pending
	}
}
