package rxe

import (
	"context"
	"encoding/gob"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"fabscope/lab/rxe/internal/wire"
)

func controlSocket(dir string) string { return filepath.Join(dir, "control") }

// Stand boots a lab in config.Dir, calls up, and lets other processes [Attach] until ctx ends.
func Stand(ctx context.Context, config Config, up func(*Lab)) error {
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return err
	}
	if conn, err := net.Dial("unix", controlSocket(config.Dir)); err == nil {
		conn.Close()
		return fmt.Errorf("a lab is already up in %s: use it, or choose another folder", config.Dir)
	}
	os.Remove(controlSocket(config.Dir)) // left by a lab that was killed
	// Listening comes first, so that an early caller waits for the boot.
	listener, err := net.Listen("unix", controlSocket(config.Dir))
	if err != nil {
		return err
	}
	defer listener.Close()
	lab, err := Boot(ctx, config)
	if err != nil {
		return err
	}
	defer lab.Close()
	up(lab)
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		go lab.relay(conn)
	}
}

// relay tells a caller how many nodes there are, and stands in for the agent of the one that it names.
func (l *Lab) relay(conn net.Conn) {
	defer conn.Close()
	number := []byte{byte(len(l.nodes))}
	if _, err := conn.Write(number); err != nil {
		return
	}
	if _, err := conn.Read(number); err != nil || number[0] < 1 || int(number[0]) > len(l.nodes) {
		return
	}
	var sending sync.Mutex
	events, started := gob.NewEncoder(conn), map[int]*Process{}
	report := func(event wire.Event) error {
		sending.Lock()
		defer sending.Unlock()
		return events.Encode(event)
	}
	for requests := gob.NewDecoder(conn); ; {
		var request wire.Request
		if requests.Decode(&request) != nil {
			break
		}
		if process, known := started[request.ID]; known {
			process.Signal(request.Signal)
			continue
		}
		process := l.Node(int(number[0])).Start(request.Command)
		started[request.ID] = process
		go func() {
			output, err := process.Follow(context.Background(),
				writer(func(text []byte) error { return report(wire.Event{ID: request.ID, Stdout: text}) }),
				writer(func(text []byte) error { return report(wire.Event{ID: request.ID, Stderr: text}) }))
			if err != nil || report(wire.Event{ID: request.ID, Exited: true, Exit: output.Exit}) != nil {
				conn.Close()
			}
		}()
	}
	for _, process := range started {
		process.Signal(syscall.SIGKILL) // a command does not outlive its caller
	}
}

type writer func([]byte) error

func (w writer) Write(text []byte) (int, error) { return len(text), w(text) }

// Attach returns the lab that stands in dir. Closing it ends the caller's commands, and leaves the nodes up.
func Attach(dir string) (*Lab, error) {
	lab := &Lab{config: Config{Dir: dir, Nodes: 1}}
	for number := 1; number <= lab.config.Nodes; number++ {
		conn, err := net.Dial("unix", controlSocket(dir))
		if err != nil {
			return nil, fmt.Errorf("no lab is up in %s: start one with lab up %[1]s", dir)
		}
		count := []byte{0}
		if _, err = conn.Read(count); err == nil {
			_, err = conn.Write([]byte{byte(number)})
		}
		if err != nil {
			return nil, fmt.Errorf("the lab in %s went away: %w", dir, err)
		}
		lab.config.Nodes = int(count[0])
		lab.nodes = append(lab.nodes, newNode(number, conn, func() string { return "the standing lab went away" }))
	}
	return lab, nil
}
