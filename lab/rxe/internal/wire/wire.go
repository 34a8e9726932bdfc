// Package wire holds the messages, sent with gob, between the host and a node's agent.
package wire

import "syscall"

// Request starts the command ID, or, if Signal is set, signals it.
type Request struct {
	ID      int
	Command string
	Signal  syscall.Signal
}

// Event is news of the command ID. The one with Exited set is its last.
type Event struct {
	ID             int
	Stdout, Stderr []byte
	Exited         bool
	Exit           int
}
