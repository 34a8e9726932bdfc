package loop

import (
	"sync/atomic"

	"fabscope/verbs"
)

// Relay returns runners for several threads that answer a ping-pong on one
// link, as the threads of a communication library share one completion queue.
// Message n is for thread n mod their number, and is counted in its meter.
//
// The thread that holds the queue polls it, and hands each message over
// together with the queue, so no lock is needed. Halting the link ends them all.
func (p PingPong) Relay(l *Link, meters []*Meter) []Runner {
	r := &relay{player: p.player(l), seats: make([]seat, len(meters))}
	runners := make([]Runner, len(meters))
	for i := range r.seats {
		r.seats[i].relay, r.seats[i].meter, r.seats[i].bell = r, meters[i], make(chan struct{}, 1)
		runners[i] = &r.seats[i]
	}
	r.seats[0].call()
	return runners
}

type relay struct {
	*player
	seats []seat
	over  atomic.Bool
	// message is the one being handed over, and number its tag.
	message *verbs.Completion
	number  uint64
}

// A seat is one thread's place at the relay.
type seat struct {
	relay  *relay
	meter  *Meter
	bell   chan struct{}
	called atomic.Bool
	_      [cacheLine]byte
}

func (s *seat) Initiate() error { return nil }
func (s *seat) Close()          {}

func (s *seat) call() {
	if !s.relay.link.Events {
		s.called.Store(true)
		return
	}
	select {
	case s.bell <- struct{}{}:
	default:
	}
}

func (s *seat) awaitCall() {
	if s.relay.link.Events {
		<-s.bell
		return
	}
	for !s.called.Load() {
		continue
	}
	s.called.Store(false)
}

func (s *seat) Serve() error {
	r := s.relay
	for s.awaitCall(); !r.over.Load(); s.awaitCall() {
		next, err := s.hold()
		if next == nil {
			r.over.Store(true)
			for i := range r.seats {
				r.seats[i].call()
			}
			return err
		}
		next.call()
	}
	return nil
}

// hold answers this thread's messages until one comes for another, which it
// returns. It returns nil when the bout is over.
func (s *seat) hold() (*seat, error) {
	r := s.relay
	for {
		if r.message != nil {
			if err := r.reply(r.message, r.number); err != nil {
				return nil, err
			}
			s.meter.Received.Add(1)
		}
		message, number, halted, err := r.awaitPing()
		if err != nil {
			return nil, err
		}
		if halted {
			return nil, r.settle()
		}
		r.message, r.number = message, number
		if owner := &r.seats[number%uint64(len(r.seats))]; owner != s {
			return owner, nil
		}
	}
}
