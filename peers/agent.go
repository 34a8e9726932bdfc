// Package peers finds the other fabscope nodes and opens a trusted line to each.
//
// Every process runs one [Agent] on one TCP port. The agent answers handshakes,
// remembers whom it met, and lends itself to one job at a time. What a job is,
// and what travels on its [Line], is the caller's business.
package peers

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"
)

// Config describes an agent.
type Config struct {
	Name    string // default: the host's name
	Listen  string // "host", "port", ":port" or "host:port"; default ":18615"; port 0 takes a free one
	Key     *Key   // nil only with Open
	Open    bool   // use no key, and talk only to other open agents
	Version string // the product's version, for information
	Quiet   bool   // a passing command, which others neither remember nor advertise

	// Describe gives the node's ports, opaque here. It is called for each
	// handshake, from several goroutines.
	Describe func() json.RawMessage
	// Serve runs one rank of a job. Its context ends with the line or the agent,
	// and the line is closed when it returns. Without it, jobs are refused.
	Serve func(ctx context.Context, line *Line)
	// Log, if set, is told of peers met, jobs and refused callers, one event at a time.
	Log func(Event)
}

// Node is an agent as last seen. Its text is safe to print, except for Details.
type Node struct {
	ID      string // random for each agent started
	Name    string
	Address string // IP address and port as we can dial them; empty for a caller that advertises none
	Version string
	Details json.RawMessage // from Config.Describe
	Job     *Job            // nil when idle
	Seen    time.Time
}

type timing struct {
	handshake time.Duration // from dialling to the answer
	heartbeat time.Duration
	silence   time.Duration // after which a line is lost
	farewell  time.Duration // how long Line.Close waits for the far end to notice
	overtake  time.Duration // how far a new hire may run ahead of the last job's goodbye
	cleanup   time.Duration // for Serve to return once its line has ended
	round     time.Duration // between the rounds of Join
}

var standardTiming = timing{
	handshake: 5 * time.Second,
	heartbeat: time.Second,
	silence:   6 * time.Second,
	farewell:  time.Second,
	overtake:  250 * time.Millisecond,
	cleanup:   5 * time.Second,
	round:     3 * time.Second,
}

// Agent is this process's presence among its peers. Its methods are safe for concurrent use.
type Agent struct {
	config   Config
	timing   timing
	id       string
	tls      *tls.Config // nil when open
	listener *net.TCPListener
	bound    netip.AddrPort

	lobby   *lobby
	roster  roster
	desk    desk
	journal journal
	streams sync.Map // token to *expectedStream

	ctx      context.Context
	stop     context.CancelFunc
	stopping sync.Mutex // orders new tasks against Close
	tasks    sync.WaitGroup
}

// Start listens and answers peers until Close. If the address is taken, the
// error wraps syscall.EADDRINUSE.
func Start(config Config) (*Agent, error) {
	return start(config, standardTiming)
}

func start(config Config, timing timing) (*Agent, error) {
	var err error
	if config.Name, err = nodeName(config.Name); err != nil {
		return nil, err
	}
	a := &Agent{config: config, timing: timing, id: rand.Text(), lobby: newLobby(maxStrangers)}
	a.journal.log = config.Log
	if !config.Open {
		if config.Key == nil {
			return nil, errors.New("no cluster key; give one with FABSCOPE_KEY or --key-file, or choose --open at both ends")
		}
		if a.tls, err = config.Key.tlsConfig(); err != nil {
			return nil, fmt.Errorf("prepare the cluster key: %w", err)
		}
	}
	if a.listener, err = listen(config.Listen); err != nil {
		return nil, err
	}
	a.bound = endpoint(a.listener.Addr())
	a.ctx, a.stop = context.WithCancel(context.Background())
	a.tasks.Go(a.acceptCallers)
	return a, nil
}

func nodeName(name string) (string, error) {
	if name == "" {
		host, err := os.Hostname()
		if err != nil || host == "" {
			return "", errors.New("this host has no name; give one with --name")
		}
		return label(host), nil
	}
	if label(name) != name || strings.TrimSpace(name) != name {
		return "", fmt.Errorf("%q cannot name a node; give --name up to %d printable characters, with no space at either end", label(name), maxLabel)
	}
	return name, nil
}

// Close stops answering, ends every line and waits a few seconds for Serve calls to return.
func (a *Agent) Close() error {
	a.stopping.Lock()
	a.stop()
	a.stopping.Unlock()
	_ = a.listener.Close() // fails only when closed before

	finished := make(chan struct{})
	go func() {
		a.tasks.Wait()
		close(finished)
	}()
	select {
	case <-finished:
		return nil
	case <-time.After(a.timing.cleanup):
		return fmt.Errorf("a job on %s did not stop within %v", a.config.Name, a.timing.cleanup)
	}
}

// beginTask makes Close wait for a matching a.tasks.Done, unless Close came first.
func (a *Agent) beginTask() bool {
	a.stopping.Lock()
	defer a.stopping.Unlock()
	if a.ctx.Err() != nil {
		return false
	}
	a.tasks.Add(1)
	return true
}

// Self describes this agent. If it listens on every interface, the address is the loopback one.
func (a *Agent) Self() Node {
	address := a.bound
	if address.Addr().IsUnspecified() {
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), address.Port())
	}
	self := Node{ID: a.id, Name: a.config.Name, Address: address.String(), Version: a.config.Version, Seen: time.Now()}
	if a.config.Describe != nil {
		self.Details = a.config.Describe()
	}
	if job, busy := a.Job(); busy {
		self.Job = &job
	}
	return self
}

// Listening is where the agent answers, for display: ":18615" means every interface.
func (a *Agent) Listening() string {
	if a.bound.Addr().IsUnspecified() {
		return fmt.Sprintf(":%d", a.bound.Port())
	}
	return a.bound.String()
}
