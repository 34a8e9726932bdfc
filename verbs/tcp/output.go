package tcp

import (
	"golang.org/x/sys/unix"

	"fabscope/verbs"
)

const (
	outputStaging = 16 << 10
	// copyLimit is the largest payload that is cheaper to copy than to point to.
	copyLimit = 512
	// batchBytes ends a batch, so that acknowledgements need not wait long.
	batchBytes = 512 << 10
)

// An output is a batch of frames on its way into the socket. Headers and small
// payloads lie in staged; large payloads stay where they are.
type output struct {
	staged []byte
	// cut is how much of staged the pieces cover.
	cut    int
	pieces [][]byte
	// written counts the pieces that the socket has taken.
	written         int
	size            int
	frames          uint64
	blocked, closed bool
}

// A reply is the answer to the far end's read or atomic.
type reply struct {
	request uint32
	data    []byte
	word    uint64
}

func newOutput() output {
	return output{staged: make([]byte, 0, outputStaging), pieces: make([][]byte, 0, maxPieces)}
}

func (o *output) pending() bool { return o.written < len(o.pieces) }

func (o *output) reset() {
	o.staged, o.pieces, o.cut, o.written, o.size = o.staged[:0], o.pieces[:0], 0, 0, 0
}

func (o *output) close() { o.closed, o.blocked = true, false }

func (o *output) hasRoom() bool {
	const piecesToFinish = 3 // what is staged, a payload, and what is staged after it
	return len(o.staged)+headerSize+copyLimit <= outputStaging && len(o.pieces)+piecesToFinish <= maxPieces && o.size < batchBytes
}

func (o *output) add(h *header, payload []byte) {
	start := len(o.staged)
	o.staged = o.staged[:start+headerSize]
	h.length = uint32(len(payload))
	h.encode(o.staged[start:], o.frames)
	o.frames++
	o.size += headerSize + len(payload)
	if len(payload) <= copyLimit {
		o.staged = append(o.staged, payload...)
		return
	}
	o.cutPiece()
	o.pieces = append(o.pieces, payload)
}

func (o *output) cutPiece() {
	if o.cut < len(o.staged) {
		o.pieces = append(o.pieces, o.staged[o.cut:])
		o.cut = len(o.staged)
	}
}

func (o *output) advance(n int) {
	for o.pending() && n >= len(o.pieces[o.written]) {
		n -= len(o.pieces[o.written])
		o.written++
	}
	if n > 0 {
		o.pieces[o.written] = o.pieces[o.written][n:]
	}
}

func (q *queuePair) canTransmit() bool {
	return !q.out.blocked && !q.out.closed && (q.out.pending() || q.hasFrame())
}

func (q *queuePair) hasFrame() bool {
	if q.health != working {
		return q.farewell != verbs.Success
	}
	return q.replies.len() > 0 || q.ackOverdue || q.resendOwed || q.sends.sendable()
}

// acknowledge sends an owed acknowledgement without waiting for company.
func (q *queuePair) acknowledge() {
	if q.ackOwed {
		q.ackOverdue = true
		q.transmit()
	}
}

// transmit writes for one turn.
func (q *queuePair) transmit() {
	o := &q.out
	for budget := turnBytes; budget > 0 && q.canTransmit(); {
		if !o.pending() {
			o.reset()
			for o.hasRoom() && q.hasFrame() {
				q.addFrame()
			}
			o.cutPiece()
		}
		switch n, errno := q.socket.send(o.pieces[o.written:]); errno {
		case 0:
			o.advance(n)
			budget -= n
		case unix.EAGAIN:
			o.blocked = true
		case unix.EINTR:
		default:
			// Reading reports the fault, after whatever arrived before it.
			o.close()
			q.in.hungUp, q.in.readable = true, true
		}
	}
}

// addFrame takes requests and replies by turns, so that neither starves. A
// resend or a failure comes after every reply, where its ack field is exact.
func (q *queuePair) addFrame() {
	sendable := q.health == working && q.sends.sendable()
	switch {
	case q.replies.len() > 0 && (!sendable || q.out.frames%2 == 0):
		r := q.replies.pop()
		q.out.add(&header{kind: kindReply, ack: r.request, remote: verbs.Remote{Address: r.word}}, r.data)
	case q.health != working:
		q.addAcknowledging(&header{kind: kindFailure, value: uint32(q.farewell)}, nil)
		q.farewell = verbs.Success
	case q.resendOwed && q.replies.len() == 0:
		q.addAcknowledging(&header{kind: kindResend}, nil)
		q.resendOwed = false
	case sendable:
		q.addRequest()
	default:
		q.addAcknowledging(&header{kind: kindAck}, nil)
	}
}

func (q *queuePair) addRequest() {
	s := &q.sends
	p := s.at(s.next)
	h := header{kind: kind(p.Op), value: p.Imm, remote: p.Remote}
	if p.Signal {
		h.flags |= flagSignalled
	}
	if s.resending {
		h.flags |= flagResent
	}
	s.next++
	s.resending, s.halted = false, p.fault != verbs.Success
	s.countFetch(p.Op, +1)
	payload := p.Local.Bytes
	switch {
	case p.Op == verbs.Read:
		h.value, payload = uint32(len(payload)), nil
	case p.Op.IsAtomic():
		payload = wire.AppendUint64(wire.AppendUint64(s.operands[:0], p.Operand), p.Swap)
	}
	q.addAcknowledging(&h, payload)
}

// addAcknowledging acknowledges everything up to the first unanswered request.
func (q *queuePair) addAcknowledging(h *header, payload []byte) {
	if q.replies.len() > 0 {
		h.ack = q.replies.front().request
	} else {
		h.ack, q.ackOwed, q.ackOverdue = q.executed, false, false
	}
	q.out.add(h, payload)
}
