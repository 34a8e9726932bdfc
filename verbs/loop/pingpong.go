package loop

import (
	"runtime"
	"time"

	"fabscope/verbs"
)

// A PingPong times one message at a time. The initiator records each round
// trip in its meter. A read or an atomic is back when it completes. A plain
// write is seen by watching its last byte. Anything else arrives in a receive.
type PingPong struct {
	Traffic
	// FarSize is the size of the far end's messages, and Size that of this end's.
	FarSize int
	// Lanes is how many of the link's lanes the initiator takes in turn.
	Lanes int
	// Patience is how long a reply may take on a lossy wire before it counts as lost.
	Patience time.Duration
}

// Watches reports whether arrival is seen in memory, and not in a completion.
func (p *PingPong) Watches() bool { return p.Op == verbs.Write }

// Request builds message n for a lane.
func (p *PingPong) Request(l *Link, lane int, n uint64) verbs.Request {
	// Lanes carry one message between them, so they share the first lane's slots.
	r := p.message(l, 0, n, 0)
	r.Signal, r.ID = true, requestID(p.Bout, lane, 1)
	return r
}

// Prepare readies the link. The far end must not start before it returns.
func (p PingPong) Prepare(l *Link) Runner {
	if p.Watches() {
		l.In.Bytes[p.Size-1] = 0
	}
	if fast, ok := l.CQ.(Accelerator); ok && p.plain() {
		return fast.PingPong(l, p)
	}
	return p.player(l)
}

func (p PingPong) player(l *Link) *player {
	return &player{PingPong: p, link: l, unconfirmed: make([]int, len(l.Lanes))}
}

// mark is the last byte of watched message n: never 0, and never that of the one before.
func mark(n uint64) byte { return byte(n%255) + 1 }

// yieldAfter has both ends give way between the same two round trips. Go
// otherwise preempts each every 10 ms, in mid-sample, which shows in the tail.
func yieldAfter(n uint64) {
	if n%256 == 255 {
		runtime.Gosched()
	}
}

type player struct {
	PingPong
	link *Link
	// unconfirmed counts the requests in each lane's send queue.
	unconfirmed []int
	// served counts the messages answered, and composed is set if the next answer is ready.
	served   uint64
	composed bool

	// pending holds completions that are polled but not yet looked at.
	pending  []verbs.Completion
	batch    [8]verbs.Completion
	request  [1]verbs.Request
	restocks restocker
}

func (p *player) Close() {}

func (p *player) check(c *verbs.Completion, n uint64) error {
	return p.link.check(p.patternOf(p.Far, 0, n), p.link.payload(c, p.Op, 0, n), p.FarSize, 0, n)
}

func (p *player) compose(lane int, n uint64) {
	p.request[0] = p.Request(p.link, lane, n)
	if p.Watches() {
		p.link.Out.Bytes[p.Size-1] = mark(n)
	}
}

// post sends the composed message, once the send queue has room.
func (p *player) post(lane int) error {
	for p.unconfirmed[lane] == maxUnconfirmed {
		if p.link.Meter.ordered() == Halt {
			return nil
		}
		c, err := p.next(longestSleep)
		if c != nil && isReceive(c.ID) { // only a straggler can come now
			err = p.restock(c)
		}
		if err != nil {
			return err
		}
	}
	p.unconfirmed[lane]++
	if err := p.link.Lanes[lane].QP.Post(p.request[:]); err != nil {
		return err
	}
	return p.restocks.flush(p.link)
}

func (p *player) restock(c *verbs.Completion) error {
	if err := p.restocks.add(p.link, p.link.laneOf(c, 0), c.ID); err != nil {
		return err
	}
	return p.restocks.flush(p.link)
}

// next returns one completion, or nil after idling for at most the given time.
func (p *player) next(atMost time.Duration) (*verbs.Completion, error) {
	if len(p.pending) == 0 {
		polled, err := p.link.poll(p.batch[:])
		if err != nil {
			return nil, err
		}
		if p.pending = polled; len(polled) == 0 {
			return nil, p.link.idle(atMost)
		}
	}
	c := &p.pending[0]
	p.pending = p.pending[1:]
	if lane, _, current := splitRequestID(c.ID, p.Bout); current && !isReceive(c.ID) {
		p.unconfirmed[lane]--
	}
	return c, nil
}

// settle posts every used receive again, so that the next bout finds them all.
func (p *player) settle() error {
	for i := range p.pending {
		if c := &p.pending[i]; isReceive(c.ID) {
			if err := p.restock(c); err != nil {
				return err
			}
		}
	}
	p.pending = nil
	return p.restocks.flush(p.link)
}
