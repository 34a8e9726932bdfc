// Package verbs describes an RDMA device as the engine sees it: ports, memory,
// queue pairs and completions. The packages ibverbs and tcp provide devices,
// and package loop drives them.
package verbs

import (
	"context"
	"time"
)

// A Device is one open port. It owns everything made from it, and Close frees
// all of that, so nothing may be in use by then.
//
// Its methods are for one goroutine at a time. So is each completion queue
// together with its queue pairs, except for [CQ.Wake].
type Device interface {
	// Register maps and registers zeroed memory. The far end may do to it only
	// what the config grants. Register first: a queue pair admits no more than
	// the regions before it do.
	Register(RegionConfig) (*Region, error)
	NewCQ(CQConfig) (CQ, error)
	// NewSRQ makes a receive queue for queue pairs of one completion queue to share.
	NewSRQ(depth int) (ReceiveQueue, error)
	NewQP(QPConfig) (PreparedQP, error)
	Close() error
}

// CQConfig describes a completion queue.
type CQConfig struct {
	// Depth must cover the send and receive queues that complete here.
	Depth int
	// Events allows Wait and Wake.
	Events bool
}

// A CQ is a completion queue. Where [Port.NeedsPolling] is set, its queue
// pairs move data only during calls to Post, Poll and Wait, even as the target
// of one-sided operations.
type CQ interface {
	// Poll fills the slice with finished requests, and never blocks.
	Poll([]Completion) (int, error)
	// Wait sleeps until it is worth polling again, for at most the timeout.
	// Call it after a Poll that found nothing. It may return early.
	Wait(timeout time.Duration) error
	// Wake ends the current or the next Wait. Any goroutine may call it.
	Wake()
}

// Connection is the type of a queue pair.
type Connection string

// The types of queue pair: reliable connected, unreliable connected and
// unreliable datagram.
const (
	RC Connection = "rc"
	UC Connection = "uc"
	UD Connection = "ud"
)

// DatagramHeader is the room that a UD receive leaves before the payload. A
// completion's Length includes it.
const DatagramHeader = 40

// AsMuchAsFits asks for the largest inline size that the device grants.
const AsMuchAsFits = -1

// QPConfig describes a queue pair.
type QPConfig struct {
	Connection Connection
	CQ         CQ
	// SRQ, if set, takes the place of the queue pair's own receive queue.
	SRQ                     ReceiveQueue
	SendDepth, ReceiveDepth int
	// Inline is the largest payload to be sent inline, or AsMuchAsFits.
	Inline int
	// Path, if set, leads to another peer than the device's own, from the same port.
	Path *Path
}

// A PreparedQP is a queue pair that has no peer yet, and so cannot post.
type PreparedQP interface {
	Endpoint() Endpoint
	// Connect joins it to the far end, which must call Connect at about the
	// same time. Both ends connect their queue pairs in the same order.
	Connect(context.Context, Endpoint) (QP, error)
}

// An Endpoint is what the far end needs in order to connect to a queue pair.
type Endpoint struct {
	QPN uint32 `json:"qpn"`
	PSN uint32 `json:"psn,omitempty"`
	// Ticket says how to be let in, where connecting takes a call: the
	// listening address for rdma_cm, the one-use token for TCP.
	Ticket string `json:"ticket,omitempty"`
}

// A ReceiveQueue holds buffers for sends, and for writes with immediate data,
// to arrive in. They are used in the order posted.
type ReceiveQueue interface {
	PostReceive([]Receive) error
}

// A QP is a connected queue pair. Its requests complete in order. An
// unsignalled request gives no completion unless it fails, and holds its place
// in the send queue until a later completion is polled. Posting to a full
// queue is an error. After a failed completion, the queue pair is dead.
type QP interface {
	ReceiveQueue
	Post([]Request) error
	// Number is the QPN that its completions carry.
	Number() uint32
	// MaxInline is the largest payload that may be sent inline.
	MaxInline() int
}
