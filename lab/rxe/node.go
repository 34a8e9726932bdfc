package rxe

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"sync"
	"syscall"

	"fabscope/lab/rxe/internal/wire"
)

// Node is one emulated machine. It runs commands with bash, as root, with no input.
type Node struct {
	number int
	port   io.ReadWriteCloser
	// stop powers the node off, and returns its last words.
	stop func() string

	sending  sync.Mutex
	requests *gob.Encoder

	mu      sync.Mutex
	lastID  int
	running map[int]*Process
	down    error
}

func newNode(number int, port io.ReadWriteCloser, stop func() string) *Node {
	n := &Node{number: number, stop: stop, port: port, requests: gob.NewEncoder(port), running: map[int]*Process{}}
	go n.listen()
	return n
}

// Name is the node's host name, by which the others reach it on the management network.
func (n *Node) Name() string { return fmt.Sprint("node", n.number) }

// Start begins command and returns at once. A failure to start shows in [Process.Wait].
func (n *Node) Start(command string) *Process {
	n.mu.Lock()
	n.lastID++
	p := &Process{node: n, id: n.lastID, command: command, changed: make(chan struct{})}
	if n.down != nil {
		p.lose(n.down)
	} else {
		n.running[p.id] = p
	}
	n.mu.Unlock()
	n.send(wire.Request{ID: p.id, Command: command})
	return p
}

// Run runs command to its end, or kills it when ctx is done. A non-zero exit is not an error.
func (n *Node) Run(ctx context.Context, command string) (Output, error) {
	p := n.Start(command)
	output, err := p.Wait(ctx)
	if err != nil {
		p.Signal(syscall.SIGKILL)
	}
	return output, err
}

// Shell is Run for a command that must succeed. It returns the standard output.
func (n *Node) Shell(ctx context.Context, command string) (string, error) {
	output, err := n.Run(ctx, command)
	if err == nil && output.Exit != 0 {
		err = fmt.Errorf("%s: %s: exit %d\n%s%s", n.Name(), command, output.Exit, output.Stdout, output.Stderr)
	}
	return output.Stdout, err
}

func (n *Node) send(request wire.Request) {
	n.sending.Lock()
	defer n.sending.Unlock()
	_ = n.requests.Encode(request) // listen reports a broken port to every command
}

func (n *Node) listen() {
	for events := gob.NewDecoder(n.port); ; {
		var event wire.Event
		if err := events.Decode(&event); err != nil {
			break
		}
		n.mu.Lock()
		n.running[event.ID].record(event)
		if event.Exited {
			delete(n.running, event.ID)
		}
		n.mu.Unlock()
	}
	lastWords := n.stop()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.down = fmt.Errorf("the node is down: %s", lastWords)
	for _, p := range n.running {
		p.lose(n.down)
	}
}
