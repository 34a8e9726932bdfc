package netns

import (
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"fabscope/lab/internal/shell"
)

// patience bounds each wait, on a host that may be busy.
const patience = 3 * time.Minute

// Output is what a process printed, and its status as a shell would give it.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// A Process is fabscope running on a node. It is killed when the test ends.
type Process struct {
	t              testing.TB
	command        *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

type transcript struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(text)
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.String()
}

// Start starts fabscope with the arguments as they are.
func (n *Namespace) Start(args ...string) *Process {
	n.t.Helper()
	p := &Process{t: n.t, command: n.Command("fabscope", args...), ended: make(chan struct{})}
	p.command.Stdout, p.command.Stderr, p.command.WaitDelay = &p.stdout, &p.stderr, time.Second
	if err := p.command.Start(); err != nil {
		n.t.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		_ = p.command.Wait() // the status tells
	}()
	n.t.Cleanup(func() {
		p.Signal(syscall.SIGKILL)
		<-p.ended
	})
	return p
}

// Run runs fabscope to its end. Add --name for a node's name to show in the result.
func (n *Namespace) Run(args ...string) Output {
	n.t.Helper()
	return n.Start(args...).Wait()
}

// Serve starts an agent under each node's name, and waits until all listen.
func Serve(nodes ...*Node) []*Process {
	var agents []*Process
	for _, node := range nodes {
		agents = append(agents, node.Start("serve", "--name", node.Name))
	}
	for _, agent := range agents {
		agent.WaitFor("listening")
	}
	return agents
}

// Signal signals the process, unless it has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// Wait waits for the process to end.
func (p *Process) Wait() Output {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%v has not ended:\n%s%s", p.command.Args, &p.stdout, &p.stderr)
	}
	return Output{p.stdout.String(), p.stderr.String(), shell.Status(p.command.ProcessState)}
}

// WaitFor waits until the process has printed text, on either stream.
func (p *Process) WaitFor(text string) {
	p.t.Helper()
	for deadline, last := time.Now().Add(patience), false; ; {
		printed := p.stdout.String() + p.stderr.String()
		if strings.Contains(printed, text) {
			return
		}
		if last || time.Now().After(deadline) {
			p.t.Fatalf("%v did not print %q:\n%s", p.command.Args, text, printed)
		}
		select {
		case <-p.ended:
			last = true
		case <-time.After(10 * time.Millisecond):
		}
	}
}
