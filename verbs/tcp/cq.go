package tcp

import (
	"time"

	"fabscope/verbs"
)

// turnsPerPoll bounds the queue pairs that one Poll serves.
const turnsPerPoll = 16

// A finished is a completion, with the queue places that polling it frees.
type finished struct {
	verbs.Completion
	held   *int
	places int
}

type completionQueue struct {
	*poller
	done ring[finished]
	// room is the sum of the depths of the queues that complete here.
	room int
	// ready holds the queue pairs that can work without a further event.
	ready ring[*queuePair]
	// owing holds those whose acknowledgement waits for a frame to ride on.
	owing []*queuePair
	// polls counts the calls to Poll and Wait.
	polls uint64
	// fault is the first broken stream that no request could report. While it
	// is untold, no new completion may get ahead of it.
	fault  error
	untold bool
}

func newCompletionQueue() (*completionQueue, error) {
	p, err := newPoller()
	if err != nil {
		return nil, err
	}
	return &completionQueue{poller: p, owing: make([]*queuePair, 0, turnsPerPoll), polls: 1}, nil
}

func (c *completionQueue) makeRoom(depth int) {
	c.room += depth
	c.done.reserve(c.room)
}

func (c *completionQueue) add(q *queuePair) error {
	c.ready.reserve(len(c.qps) + 1)
	return c.watch(q)
}

func (c *completionQueue) Poll(completions []verbs.Completion) (int, error) {
	c.polls++
	if c.done.len() == 0 && !c.untold && !c.listen() {
		if err := c.progress(); err != nil {
			return 0, err
		}
	}
	if c.done.len() == 0 {
		c.acknowledge()
		c.untold = false
		return 0, c.fault
	}
	n := min(len(completions), c.done.len())
	for i := range n {
		f := c.done.pop()
		*f.held -= f.places
		completions[i] = f.Completion
	}
	return n, nil
}

func (c *completionQueue) Wait(timeout time.Duration) error {
	c.polls++
	c.acknowledge()
	if c.done.len() > 0 || c.ready.len() > 0 || c.fault != nil {
		return nil
	}
	return c.sleep(timeout)
}

func (c *completionQueue) progress() error {
	c.acknowledge()
	if err := c.gather(); err != nil {
		return err
	}
	for range min(c.ready.len(), turnsPerPoll) {
		q := *c.ready.pop()
		q.receive()
		q.transmit()
		if q.ackOwed {
			c.owing = append(c.owing, q)
		}
		q.scheduled = false
		q.schedule()
	}
	return nil
}

func (c *completionQueue) acknowledge() {
	for _, q := range c.owing {
		q.acknowledge()
		q.schedule()
	}
	c.owing = c.owing[:0]
}

func (c *completionQueue) report(fault error) {
	if c.fault == nil {
		c.fault, c.untold = fault, true
	}
}
