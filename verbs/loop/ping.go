package loop

import (
	"time"

	"fabscope/verbs"
)

func (p *player) Initiate() error {
	meter, start := p.link.Meter, Now()
	meter.Start.Store(start)
	for n := uint64(0); p.Count == 0 || n < p.Count; n++ {
		due, err := p.awaitTurn(start+p.Pace.due(n), n == 0)
		if err != nil {
			return err
		}
		if !due {
			break
		}
		meter.Posted.Store(n + 1)
		if err := p.exchange(int(n%uint64(p.Lanes)), n); err != nil {
			return err
		}
		yieldAfter(n)
	}
	return p.settle()
}

// awaitTurn waits until the time, and reports whether to go on. The first
// message is sent even after Finish, so that a point is never empty.
func (p *player) awaitTurn(due int64, first bool) (bool, error) {
	for {
		if order := p.link.Meter.ordered(); order == Halt || order == Finish && !first {
			return false, nil
		}
		if p.Pace.Interval == 0 || Now() >= due {
			return true, nil
		}
		c, err := p.next(time.Duration(due - Now()))
		if c != nil && isReceive(c.ID) {
			err = p.restock(c)
		}
		if err != nil {
			return false, err
		}
	}
}

// exchange times message n.
func (p *player) exchange(lane int, n uint64) error {
	p.compose(lane, n)
	sent := Now()
	if err := p.post(lane); err != nil {
		return err
	}
	reply, back, err := p.awaitReply(lane, n, sent)
	now := Now()
	p.link.Meter.End.Store(now)
	if err != nil || !back {
		return err
	}
	p.link.Meter.record(uint64(now - sent))
	switch {
	case p.Verify && p.Op == verbs.Read:
		return p.checkRead(p.link, 0, n)
	case p.Verify && reply != nil:
		if err := p.check(reply, n); err != nil {
			return err
		}
	}
	if reply != nil {
		// Posted again after the next message has left, off the timed path.
		return p.restocks.add(p.link, p.link.laneOf(reply, lane), reply.ID)
	}
	return nil
}

// awaitReply reports whether the reply to message n came, and its receive if it used one.
func (p *player) awaitReply(lane int, n uint64, sent int64) (*verbs.Completion, bool, error) {
	for p.link.Meter.ordered() != Halt {
		if p.Watches() && p.link.In.Bytes[p.Size-1] == mark(n) || p.Op.Fetches() && p.unconfirmed[lane] == 0 {
			return nil, true, nil
		}
		sleep := longestSleep
		if p.link.Lossy() {
			if sleep = p.Patience - time.Duration(Now()-sent); sleep <= 0 {
				break
			}
		}
		c, err := p.next(sleep)
		switch {
		case err != nil:
			return nil, false, err
		case c == nil || !isReceive(c.ID):
		case !c.HasImm || c.Imm == makeTag(data, p.Bout, n):
			return c, true, nil
		case !p.link.Lossy():
			return nil, false, Misplaced(lane, n, tag(c.Imm).near(n))
		default: // the reply to a message already given up
			if err := p.restock(c); err != nil {
				return nil, false, err
			}
		}
	}
	return nil, false, nil
}
