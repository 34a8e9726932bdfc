package tcp

import (
	"golang.org/x/sys/unix"

	"fabscope/verbs"
)

// A system call leaves the processor's caches cold, so each step between a
// message's arrival and its answer shows in a round trip. On an idle queue pair,
// these two paths put off until afterwards whatever can wait.

// peekSize is ample for the messages that are small enough to gain.
const peekSize = 1 << 10

// listen looks for input, if that is all that a lone queue pair waits for. It
// only peeks: taking bytes out of the socket costs more, and falls to the next turn.
func (c *completionQueue) listen() (done bool) {
	if len(c.qps) != 1 || c.ready.len() > 0 || len(c.owing) > 0 {
		return false
	}
	q := c.qps[0]
	in := &q.in
	if !in.idle || in.inFrame || in.starved || in.buffered() > 0 || q.health != working || q.out.blocked {
		return false
	}
	n, errno := q.socket.peek(in.staged[:peekSize])
	if errno != 0 || n == 0 {
		return errno == unix.EAGAIN
	}
	in.start, in.end, in.peeked, in.idle, in.readable = 0, n, n, false, true
	if q.parse(); q.replies.len() > 0 {
		q.transmit()
	}
	if q.ackOwed {
		c.owing = append(c.owing, q)
	}
	q.scheduled, *c.ready.push() = true, q
	return true
}

// sendFirst writes a small request before queueing it, if nothing is ahead of it.
func (q *queuePair) sendFirst(r *verbs.Request) (done bool) {
	s, o := &q.sends, &q.out
	if !r.Inline || !r.Signal || len(r.Local.Bytes) > copyLimit || q.health != working || o.closed || o.pending() ||
		s.next != s.tail || s.halted || s.reads > 0 || q.replies.len() > 0 || q.resendOwed {
		return false
	}
	o.reset()
	q.addAcknowledging(&header{kind: kind(r.Op), flags: flagSignalled, value: r.Imm, remote: r.Remote}, r.Local.Bytes)
	o.cutPiece()
	if n, errno := q.socket.send(o.pieces); errno == 0 {
		o.advance(n)
	}
	q.enqueue(r)
	s.next++
	return true
}
