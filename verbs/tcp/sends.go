package tcp

import (
	"fmt"

	"fabscope/verbs"
)

type posted struct {
	verbs.Request
	// fault marks a request that is wrong at this end. It travels as an empty
	// write, so that it fails in its turn, after those before it complete.
	fault verbs.Status
}

// A sendQueue holds the requests that the far end has not yet finished.
type sendQueue struct {
	ring[posted]
	// next is the position of the first request that is not yet in a frame.
	next uint32
	// held counts places in use; silent, those that no completion frees yet.
	depth, held, silent int
	// fetches counts the reads and atomics under way; reads, only the former.
	fetches, reads, fetchLimit int
	// halted is set once a faulty request has left, since none may follow it.
	halted    bool
	resending bool
	// lastPost is the completion queue's count of polls at the latest Post.
	lastPost   uint64
	inlineSize int
	inlined    []byte
	operands   [operandsSize]byte
}

func newSendQueue(config verbs.QPConfig, readsOut int) sendQueue {
	s := sendQueue{depth: config.SendDepth, inlineSize: config.Inline, fetchLimit: maxFetches}
	if readsOut > 0 {
		s.fetchLimit = min(readsOut, maxFetches)
	}
	s.reserve(s.depth)
	s.inlined = make([]byte, len(s.items)*s.inlineSize)
	return s
}

func (s *sendQueue) admit(requests []verbs.Request) error {
	if s.held+len(requests) > s.depth {
		return fmt.Errorf("the send queue is full: %d of %d places are taken, and %d more were asked for", s.held, s.depth, len(requests))
	}
	for i := range requests {
		switch r := &requests[i]; {
		case r.Op > verbs.FetchAdd:
			return fmt.Errorf("there is no operation %d", uint8(r.Op))
		case r.Inline && r.Op.Fetches():
			return fmt.Errorf("a %s cannot be sent inline", r.Op)
		case r.Inline && len(r.Local.Bytes) > s.inlineSize:
			return fmt.Errorf("%d bytes cannot be sent inline: the limit is %d", len(r.Local.Bytes), s.inlineSize)
		}
	}
	return nil
}

// sendable reports whether the next request may leave.
func (s *sendQueue) sendable() bool {
	if s.next == s.tail || s.halted {
		return false
	}
	// A read's data leaves the far end's memory some time after the request
	// arrives, so whatever might change that memory waits for it.
	op := s.at(s.next).Op
	return (op == verbs.Read || s.reads == 0) && (!op.Fetches() || s.fetches < s.fetchLimit)
}

// countFetch keeps track of the reads and atomics that are under way.
func (s *sendQueue) countFetch(op verbs.Op, change int) {
	if op.Fetches() {
		s.fetches += change
	}
	if op == verbs.Read {
		s.reads += change
	}
}

// underWay counts the unfinished requests that have been put in frames.
func (s *sendQueue) underWay() uint32 { return s.next - s.head }

func (s *sendQueue) rewind() {
	s.next, s.fetches, s.reads, s.halted, s.resending = s.head, 0, 0, false, true
}

// Post takes the whole list or none of it.
func (q *queuePair) Post(requests []verbs.Request) error {
	s := &q.sends
	if err := s.admit(requests); err != nil {
		return err
	}
	// A run of unsignalled posts shares the system call of whatever ends it.
	urgent := s.lastPost != q.cq.polls
	s.lastPost = q.cq.polls
	s.held += len(requests)
	if len(requests) == 1 && q.sendFirst(&requests[0]) {
		requests = nil
	}
	for i := range requests {
		q.enqueue(&requests[i])
		urgent = urgent || requests[i].Signal
	}
	if q.health == flushing {
		q.flush()
	}
	if urgent {
		q.transmit()
	}
	q.schedule()
	return nil
}

func (q *queuePair) enqueue(r *verbs.Request) {
	s := &q.sends
	slot, size := s.slot(s.tail), len(r.Local.Bytes)
	p := s.push()
	p.Request, p.fault = *r, verbs.Success
	switch {
	case r.Inline:
		p.Local.Bytes = s.inlined[slot*s.inlineSize:][:size]
		copy(p.Local.Bytes, r.Local.Bytes)
	case size > maxMessage, r.Op.IsAtomic() && size != verbs.AtomicSize:
		*p = posted{verbs.Request{ID: r.ID, Op: verbs.Write, Signal: true}, verbs.LocalLengthError}
	case !q.regions.covers(r.Local):
		*p = posted{verbs.Request{ID: r.ID, Op: verbs.Write, Signal: true}, verbs.LocalProtectionError}
	}
}

func (q *queuePair) completeOldest(status verbs.Status) {
	s := &q.sends
	p := s.pop()
	s.silent++
	if p.Signal || status != verbs.Success {
		*q.cq.done.push() = finished{verbs.Completion{ID: p.ID, Status: status, QPN: q.number}, &s.held, s.silent}
		s.silent = 0
	}
}
