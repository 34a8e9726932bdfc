package peers

import (
	"cmp"
	"time"
)

// Limits bound what callers may take of an agent. A zero field has its default.
type Limits struct {
	Message    int // bytes in one message of a job
	Handshakes int // connections that have not yet proved themselves
	RunTime    time.Duration
	// Memory, in bytes, and Threads hold for all ranks of a job together. It is
	// for Config.Serve to keep to them.
	Memory, Threads int
}

// DefaultLimits lie above what the largest real job needs.
func DefaultLimits() Limits {
	return Limits{Message: maxMessage, Handshakes: 1024, RunTime: 31 * 24 * time.Hour, Memory: 16 << 30, Threads: 4096}
}

func (l Limits) withDefaults() Limits {
	d := DefaultLimits()
	return Limits{
		Message: cmp.Or(l.Message, d.Message), Handshakes: cmp.Or(l.Handshakes, d.Handshakes), RunTime: cmp.Or(l.RunTime, d.RunTime),
		Memory: cmp.Or(l.Memory, d.Memory), Threads: cmp.Or(l.Threads, d.Threads),
	}
}

// Limits returns the limits in force.
func (a *Agent) Limits() Limits { return a.config.Limits }
