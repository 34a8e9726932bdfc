package ui

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// echoTime is how soon a second INT counts as a copy of the first: timeout(1)
	// and sudo signal both the process and its group.
	echoTime = 200 * time.Millisecond
	// windUpTime bounds stopping and saving, which a stuck pipe could hold up.
	windUpTime = 30 * time.Second
)

// An interruption turns INT, TERM and HUP into the end of a context, so that a
// command can keep what it has.
type interruption struct {
	ctx  context.Context
	code atomic.Int32
	// holdsScreen keeps a second INT from leaving the terminal in raw mode.
	holdsScreen atomic.Bool
}

// catchSignals takes the signals over for the rest of the process.
func catchSignals() *interruption {
	// A write to a closed pipe now fails, and no longer kills.
	signal.Ignore(syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	i := &interruption{ctx: ctx}
	go func() {
		i.code.Store(int32(exitFor((<-signals).(syscall.Signal))))
		cancel()
		i.awaitImpatience(signals)
		os.Exit(int(i.code.Load()))
	}()
	return i
}

func (i *interruption) awaitImpatience(signals <-chan os.Signal) {
	first, timeout := time.Now(), time.After(windUpTime)
	for {
		select {
		case <-timeout:
			return
		case again := <-signals:
			if again == syscall.SIGINT && time.Since(first) > echoTime && !i.holdsScreen.Load() {
				return
			}
		}
	}
}

// or returns 128 plus the signal if one came, and else the given code.
func (i *interruption) or(code exitCode) exitCode {
	if signalled := i.code.Load(); signalled != 0 {
		return exitCode(signalled)
	}
	return code
}
