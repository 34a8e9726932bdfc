package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"fabscope/peers"
)

// A crew is the director's lines to its ranks.
type crew struct {
	members []*member
	replies chan arrival[reply]
	// listening ends the goroutines that read the lines.
	listening context.Context
	dismiss   context.CancelFunc
}

type member struct {
	line *peers.Line
	name string
	// local is set for this node's own rank.
	local bool
	// gone is why the rank can no longer answer.
	gone error
}

// answerLimit bounds the wait for a rank that is alive but stuck. One that has
// died or gone silent is noticed by its line, much sooner.
const answerLimit = 30 * time.Second

func newCrew() *crew {
	c := &crew{replies: make(chan arrival[reply])}
	c.listening, c.dismiss = context.WithCancel(context.Background())
	return c
}

// hire adds the agent at an address, or this one for "".
func (c *crew) hire(ctx context.Context, agent *peers.Agent, address string, job peers.Job) error {
	if address != "" {
		addresses, err := peers.Expand([]string{address})
		if err != nil || len(addresses) != 1 {
			return misused("name one node", "%q is not the address of a peer", address)
		}
		address = addresses[0]
	}
	line, err := agent.Hire(ctx, address, job)
	if err != nil {
		return err
	}
	go forward(c.listening, line, len(c.members), c.replies)
	c.members = append(c.members, &member{line: line, name: line.Peer().Name, local: address == ""})
	return nil
}

func (c *crew) close() {
	c.dismiss()
	for _, m := range c.members {
		_ = m.line.Close() // the rank frees itself either way
	}
}

// tell sends an order. If it cannot be sent, the wait for the answer says why.
func (c *crew) tell(rank int, o order) {
	if m := c.members[rank]; m.gone == nil {
		_ = send(m.line, o)
	}
}

// await hands each reply to take, until that has returned true for all the
// ranks given. It ends early when any rank fails, or is silent for the limit.
func (c *crew) await(ctx context.Context, limit time.Duration, ranks []int, take func(rank int, r reply) bool) error {
	waiting := slices.Clone(ranks)
	deadline := time.NewTimer(limit)
	defer deadline.Stop()
	for len(waiting) > 0 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-deadline.C:
			m := c.members[waiting[0]]
			m.gone = failure(string(peers.Lost), "see its log and `dmesg`", "%s is running, but has not answered for %.0f s", m.name, limit.Seconds()).at(m.name, "")
			return m.gone
		case next := <-c.replies:
			if m := c.members[next.from]; m.gone != nil {
				continue
			} else if m.gone = failureIn(next); m.gone != nil {
				return m.gone
			}
			if slices.Contains(waiting, next.from) {
				deadline.Reset(limit)
			}
			if take(next.from, next.message) {
				waiting = slices.DeleteFunc(waiting, func(rank int) bool { return rank == next.from })
			}
		}
	}
	return nil
}

// gather is await for winding down: it goes on with the other ranks when one is gone.
func (c *crew) gather(limit time.Duration, ranks []int, take func(rank int, r reply) bool) error {
	answered := make([]bool, len(c.members))
	var failures error
	for {
		waiting := slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool { return answered[rank] || c.members[rank].gone != nil })
		if len(waiting) == 0 {
			return failures
		}
		failures = errors.Join(failures, c.await(context.Background(), limit, waiting, func(rank int, r reply) bool {
			answered[rank] = answered[rank] || take(rank, r)
			return answered[rank]
		}))
	}
}

func failureIn(next arrival[reply]) error {
	f := next.message.Failure
	if f == nil {
		return next.err
	}
	if admitFailure(f); next.message.Refused {
		return refusal{f}
	}
	return f
}

// admitFailure makes a rank's failure safe to show, and a failure whatever it calls itself.
func admitFailure(f *Finding) {
	f.Severity = Fail
	makePrintable(&f.ID, &f.Node, &f.Device, &f.Message, &f.Remedy)
}
