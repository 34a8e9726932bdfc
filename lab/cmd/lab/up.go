package main

import (
	"context"
	"encoding/gob"
	"flag"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"fabscope/lab/rxe"
)

func up(args []string) error {
	var config rxe.Config
	flags := flag.NewFlagSet("lab up", flag.ExitOnError)
	flags.IntVar(&config.Nodes, "n", 2, "nodes")
	flags.IntVar(&config.Rails, "r", 1, "rails")
	flags.IntVar(&config.CPUs, "c", 1, "CPUs of each node")
	if flags.Parse(args) != nil || flags.NArg() != 1 {
		return errUsage
	}
	config.Dir = flags.Arg(0)

	// Listening comes first, so that an early lab exec waits for the boot.
	listener, err := listen(config.Dir)
	if err != nil {
		return err
	}
	defer listener.Close()
	ctx, stop := signal.NotifyContext(context.Background(), endingSignals...)
	defer stop()
	lab, err := rxe.Boot(ctx, config)
	if err != nil {
		return err
	}
	defer lab.Close()
	fmt.Printf("The lab is up. %s is %s on the nodes.\n", lab.SharedDir(), rxe.GuestDir)

	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		go serve(ctx, lab, conn)
	}
}

func listen(dir string) (net.Listener, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if conn, err := net.Dial("unix", controlSocket(dir)); err == nil {
		conn.Close()
		return nil, fmt.Errorf("a lab is already up in %s: use it, or choose another folder", dir)
	}
	os.Remove(controlSocket(dir)) // left by a lab that was killed
	return net.Listen("unix", controlSocket(dir))
}

func serve(ctx context.Context, lab *rxe.Lab, conn net.Conn) {
	defer conn.Close()
	replies := gob.NewEncoder(conn)
	exit, err := obey(ctx, lab, gob.NewDecoder(conn), replies)
	last := reply{Last: true, Exit: exit}
	if err != nil {
		last.Error = err.Error()
	}
	_ = replies.Encode(last) // nobody is left to tell
}

func obey(ctx context.Context, lab *rxe.Lab, orders *gob.Decoder, replies *gob.Encoder) (exit int, err error) {
	var o order
	if err := orders.Decode(&o); err != nil {
		return 0, err
	}
	if o.Install != "" {
		return 0, lab.Install(ctx, o.Install)
	}
	if o.Node < 1 || o.Node > len(lab.Nodes()) {
		return 0, fmt.Errorf("there is no node %d: this lab has 1 to %d", o.Node, len(lab.Nodes()))
	}
	process := lab.Node(o.Node).Start(o.Command)
	go func() {
		for signal := syscall.Signal(0); orders.Decode(&signal) == nil; {
			process.Signal(signal)
		}
		process.Signal(syscall.SIGKILL) // a command does not outlive its lab exec
	}()
	output, err := process.Follow(ctx,
		writer(func(text []byte) error { return replies.Encode(reply{Stdout: text}) }),
		writer(func(text []byte) error { return replies.Encode(reply{Stderr: text}) }))
	return output.Exit, err
}

type writer func([]byte) error

func (w writer) Write(text []byte) (int, error) { return len(text), w(text) }
