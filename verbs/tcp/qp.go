package tcp

import (
	"golang.org/x/sys/unix"

	"fabscope/verbs"
)

type health uint8

const (
	working health = iota
	// A flushing queue pair has failed, and completes everything as flushed.
	flushing
	// A broken one completes nothing more, so that Poll's error names the cause.
	broken
)

type queuePair struct {
	socket  socket
	number  uint32
	cq      *completionQueue
	regions *regionTable
	health  health
	// scheduled is set while it is in the completion queue's ready list.
	scheduled bool

	sends          sendQueue
	receives       *receiveQueue
	sharesReceives bool
	// wantsReceive is set while it is in the receive queue's waiting list.
	wantsReceive bool

	// executed counts the far end's requests that were carried out.
	executed uint32
	replies  ring[reply]
	// An owed acknowledgement rides on any frame; an overdue one gets its own.
	ackOwed, ackOverdue bool
	resendOwed          bool
	// farewell, if set, is the failure that the far end has yet to be told of.
	farewell verbs.Status

	in  input
	out output
}

func (q *queuePair) Number() uint32 { return q.number }
func (q *queuePair) MaxInline() int { return q.sends.inlineSize }

// notice takes in poll events for the socket.
func (q *queuePair) notice(events uint32) {
	q.in.hungUp = q.in.hungUp || events&hangUp != 0
	q.in.readable = q.in.readable || events&(unix.POLLIN|hangUp) != 0
	q.out.blocked = q.out.blocked && events&(unix.POLLOUT|hangUp) == 0
	q.schedule()
}

// awaited returns the poll events that would give it work.
func (q *queuePair) awaited() (events int16) {
	if q.health == working {
		events = farEndClosed
		if !q.in.starved {
			events |= unix.POLLIN
		}
	}
	if q.out.blocked {
		events |= unix.POLLOUT
	}
	return events
}

func (q *queuePair) schedule() {
	if !q.scheduled && (q.canReceive() || q.canTransmit()) {
		q.scheduled = true
		*q.cq.ready.push() = q
	}
}

// fail ends the queue pair, flushes its queues, and gives the far end the
// status, unless that is Success.
func (q *queuePair) fail(farewell verbs.Status) {
	q.health, q.farewell = flushing, farewell
	q.flush()
}

// failOldest is fail for when the oldest request is to blame.
func (q *queuePair) failOldest(status, farewell verbs.Status) {
	q.completeOldest(status)
	q.fail(farewell)
}

// abandon ends the queue pair with an error from Poll.
func (q *queuePair) abandon(cause error, farewell verbs.Status) {
	q.health, q.farewell = broken, farewell
	q.cq.report(cause)
}

func (q *queuePair) disconnect() {
	q.out.close()
	if q.sends.len() > 0 {
		q.failOldest(verbs.Disconnected, verbs.Success)
	} else {
		q.abandon(verbs.Disconnected, verbs.Success)
	}
}

func (q *queuePair) flush() {
	for q.sends.len() > 0 {
		q.completeOldest(verbs.Flushed)
	}
	if q.in.holdsReceive {
		q.completeReceive(verbs.Completion{Status: verbs.Flushed})
	}
	for !q.sharesReceives && q.receives.len() > 0 {
		q.takeReceive()
		q.completeReceive(verbs.Completion{Status: verbs.Flushed})
	}
}
