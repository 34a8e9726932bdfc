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
	// releasing is set while failures of the work being ended no longer matter.
	releasing bool
}

type member struct {
	line *peers.Line
	name string
	// local is set for this node's own rank.
	local bool
	// gone is why the rank can no longer answer.
	gone error
	// failed is set if gone is the rank's own word, after which it can still be released.
	failed bool
}

func (m *member) report() NodeReport { return NodeReport{Name: m.name, Address: m.line.Peer().Address} }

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
			if m := c.members[next.from]; m.gone != nil && (next.err == nil || !m.failed) || c.releasing && next.message.Failure != nil {
				continue
			} else if m.gone != nil {
				m.failed = false // its line has ended too
				continue
			} else if m.gone = failureIn(next); m.gone != nil {
				m.failed = next.err == nil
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

func (c *crew) everyone() []int { return counting(0, len(c.members)-1) }

// lost returns why some rank can no longer answer, or nil.
func (c *crew) lost() error {
	for _, m := range c.members {
		if m.gone != nil {
			return m.gone
		}
	}
	return nil
}

// surveyAll returns each rank's facts, made safe to show.
func (c *crew) surveyAll(ctx context.Context, s survey) ([]*facts, error) {
	if err := c.lost(); err != nil {
		return nil, err
	}
	all := make([]*facts, len(c.members))
	for rank := range c.members {
		c.tell(rank, order{Survey: &s})
	}
	return all, c.await(ctx, answerLimit, c.everyone(), func(rank int, r reply) bool {
		if r.Facts != nil {
			all[rank] = r.Facts.admitted()
		}
		return r.Facts != nil
	})
}

// release has the ranks free what they set up, even after a failure. It returns
// what each member saw then, or nil for one that did not say.
func (c *crew) release(limit time.Duration, ranks []int, e ending) []*facts {
	for _, rank := range ranks {
		if m := c.members[rank]; m.failed {
			m.gone, m.failed = nil, false
		}
		c.tell(rank, order{End: &e})
	}
	c.releasing = true
	defer func() { c.releasing = false }()
	after := make([]*facts, len(c.members))
	_ = c.gather(limit, ranks, func(rank int, r reply) bool { // the member keeps why it is gone
		if r.Ended != nil {
			after[rank] = r.Ended.admitted()
		}
		return r.Ended != nil
	})
	return after
}

// admitted makes a rank's facts safe to show.
func (f *facts) admitted() *facts {
	makePrintable(&f.Kernel)
	f.System = f.System.printable()
	printablePorts(f.Ports)
	for i := range f.Broken {
		foreign := f.Broken[i].Severity == Info
		if admitFailure(&f.Broken[i]); foreign {
			f.Broken[i].Severity = Info
		}
	}
	return f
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
