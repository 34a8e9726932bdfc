package rxe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"syscall"

	"fabscope/lab/rxe/internal/wire"
)

// Output is what a command has printed, and how it ended.
type Output struct {
	Stdout, Stderr string
	// Exit is as a shell gives it, 128 plus the number of a fatal signal. Until the end it is -1.
	Exit int
}

// Process is a command on a node.
type Process struct {
	node    *Node
	id      int
	command string

	mu             sync.Mutex
	stdout, stderr strings.Builder
	exited         bool
	exit           int
	lost           error
	changed        chan struct{} // closed and replaced at every event
}

// Signal signals the command's whole process group, as a terminal does. After the end it does nothing.
// Start a compound command's last part with exec, or the exit status may be that of the signalled shell.
func (p *Process) Signal(signal syscall.Signal) {
	p.node.send(wire.Request{ID: p.id, Signal: signal})
}

// Output returns what the command has printed so far.
func (p *Process) Output() Output {
	output, _, _ := p.state()
	return output
}

// Wait waits for the command's end. If ctx is done first, the command goes on.
func (p *Process) Wait(ctx context.Context) (Output, error) {
	return p.watch(ctx, func(output Output) bool { return output.Exit >= 0 })
}

// WaitFor waits until the command has printed text, on either stream.
func (p *Process) WaitFor(ctx context.Context, text string) error {
	_, err := p.watch(ctx, func(output Output) bool {
		return strings.Contains(output.Stdout, text) || strings.Contains(output.Stderr, text)
	})
	return err
}

// Follow is Wait, but also copies the output as it comes.
func (p *Process) Follow(ctx context.Context, stdout, stderr io.Writer) (Output, error) {
	var copied Output
	var outErr, errErr error
	output, err := p.watch(ctx, func(output Output) bool {
		_, outErr = io.WriteString(stdout, output.Stdout[len(copied.Stdout):])
		_, errErr = io.WriteString(stderr, output.Stderr[len(copied.Stderr):])
		copied = output
		return output.Exit >= 0 || outErr != nil || errErr != nil
	})
	return output, errors.Join(err, outErr, errErr)
}

// watch shows enough each new state of the output, until it says so.
func (p *Process) watch(ctx context.Context, enough func(Output) bool) (Output, error) {
	for {
		output, changed, err := p.state()
		switch {
		case enough(output):
			return output, nil
		case output.Exit >= 0:
			err = fmt.Errorf("ended early with exit %d", output.Exit)
		case err == nil:
			select {
			case <-changed:
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		return output, fmt.Errorf("%s: %s: %w\n%s%s", p.node.Name(), p.command, err, output.Stdout, output.Stderr)
	}
}

func (p *Process) state() (output Output, changed <-chan struct{}, lost error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	output = Output{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Exit: -1}
	if p.exited {
		output.Exit = p.exit
	}
	return output, p.changed, p.lost
}

func (p *Process) record(event wire.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stdout.Write(event.Stdout)
	p.stderr.Write(event.Stderr)
	p.exited, p.exit = event.Exited, event.Exit
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *Process) lose(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lost = cause
	close(p.changed)
}
