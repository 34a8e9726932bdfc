// Command agent runs the host's commands inside a lab node. Between requests it sleeps
// in a read of the virtio-serial port, so it takes no time from a benchmark.
package main

import (
	"encoding/gob"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"fabscope/lab/internal/shell"
	"fabscope/lab/rxe/internal/wire"
)

type agent struct {
	sending sync.Mutex
	events  *gob.Encoder

	mu     sync.Mutex
	groups map[int]int // the process group of each running command
}

func main() {
	port, err := os.OpenFile(os.Args[1], os.O_RDWR, 0)
	if err != nil {
		log.Fatal(err)
	}
	a := &agent{events: gob.NewEncoder(port), groups: map[int]int{}}
	for requests := gob.NewDecoder(port); ; {
		var request wire.Request
		if err := requests.Decode(&request); err != nil {
			log.Fatal(err)
		}
		if request.Signal != 0 {
			a.signal(request.ID, request.Signal)
		} else if err := a.start(request.ID, request.Command); err != nil {
			a.send(wire.Event{ID: request.ID, Stderr: []byte(err.Error() + "\n"), Exited: true, Exit: 127})
		}
	}
}

func (a *agent) send(event wire.Event) {
	a.sending.Lock()
	err := a.events.Encode(event)
	a.sending.Unlock()
	if err != nil {
		log.Fatal(err)
	}
}

func (a *agent) signal(id int, signal syscall.Signal) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if group, running := a.groups[id]; running {
		_ = syscall.Kill(-group, signal) // it may have ended just now
	}
}

func (a *agent) start(id int, command string) error {
	stdout, err := newRelay(func(text []byte) { a.send(wire.Event{ID: id, Stdout: text}) })
	if err != nil {
		return err
	}
	defer stdout.input.Close()
	stderr, err := newRelay(func(text []byte) { a.send(wire.Event{ID: id, Stderr: text}) })
	if err != nil {
		return err
	}
	defer stderr.input.Close()

	bash := exec.Command("/bin/bash", "-c", command)
	bash.Stdout, bash.Stderr = stdout.input, stderr.input
	bash.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := bash.Start(); err != nil {
		return err
	}
	a.mu.Lock()
	a.groups[id] = bash.Process.Pid
	a.mu.Unlock()

	go func() {
		_ = bash.Wait() // ProcessState tells
		a.mu.Lock()
		delete(a.groups, id)
		a.mu.Unlock()
		stdout.flush()
		stderr.flush()
		a.send(wire.Event{ID: id, Exited: true, Exit: shell.Status(bash.ProcessState)})
	}()
	return nil
}

// A relay passes on what a command writes to one pipe.
type relay struct {
	input, output *os.File
	pass          func([]byte)
	flushed       chan struct{}
}

func newRelay(pass func([]byte)) (*relay, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r := &relay{input: input, output: output, pass: pass, flushed: make(chan struct{})}
	go r.run()
	return r, nil
}

func (r *relay) Write(text []byte) (int, error) {
	r.pass(text)
	return len(text), nil
}

func (r *relay) run() {
	defer r.output.Close()
	if _, err := io.Copy(r, r.output); errors.Is(err, os.ErrDeadlineExceeded) {
		_ = r.output.SetReadDeadline(time.Time{})
		waiting, _ := unix.IoctlGetInt(int(r.output.Fd()), unix.TIOCINQ)
		_, _ = io.CopyN(r, r.output, int64(waiting))
	}
	close(r.flushed)
	_, _ = io.Copy(io.Discard, r.output) // spares children left in the background a SIGPIPE
}

// flush passes on what is in the pipe now, without waiting for background children to close it.
func (r *relay) flush() {
	_ = r.output.SetReadDeadline(time.Now())
	<-r.flushed
}
