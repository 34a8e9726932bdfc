package main

import (
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"fabscope/lab/internal/shell"
)

// An order opens a connection to a running lab. Only signals follow it.
type order struct {
	Install string
	Node    int
	Command string
}

type reply struct {
	Stdout, Stderr []byte
	Last           bool
	Exit           int
	Error          string
}

func controlSocket(dir string) string { return filepath.Join(dir, "control") }

func execute(dir, node string, words []string) (int, error) {
	number, err := strconv.Atoi(strings.TrimPrefix(node, "node"))
	if err != nil {
		return 0, fmt.Errorf("%q is not a node: give its number", node)
	}
	command := words[0]
	if len(words) > 1 {
		command = shell.Quote(words...)
	}
	return submit(dir, order{Node: number, Command: command})
}

func install(dir, program string) (int, error) {
	program, err := filepath.Abs(program)
	if err != nil {
		return 0, err
	}
	return submit(dir, order{Install: program})
}

func submit(dir string, o order) (int, error) {
	conn, err := net.Dial("unix", controlSocket(dir))
	if err != nil {
		return 0, fmt.Errorf("no lab is up in %s: start one with lab up %[1]s", dir)
	}
	defer conn.Close()
	orders := gob.NewEncoder(conn)
	if err := orders.Encode(o); err != nil {
		return 0, err
	}
	passSignals(func(signal syscall.Signal) { _ = orders.Encode(signal) }) // the loop below notices a lost lab
	for replies := gob.NewDecoder(conn); ; {
		var r reply
		if err := replies.Decode(&r); err != nil {
			return 0, fmt.Errorf("the lab went away: %w", err)
		}
		fmt.Printf("%s", r.Stdout)
		fmt.Fprintf(os.Stderr, "%s", r.Stderr)
		if r.Error != "" {
			return 0, errors.New(r.Error)
		}
		if r.Last {
			return r.Exit, nil
		}
	}
}
