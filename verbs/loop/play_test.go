package loop_test

import (
	"errors"
	"time"

	"fabscope/lab/nulltest"
	"fabscope/verbs/loop"
)

// patience bounds a bout that takes milliseconds, on a machine that may be busy.
const patience = 30 * time.Second

// next readies both ends for a bout, and returns the traffic of each.
func (p *pair) next(t loop.Traffic) (traffic [2]loop.Traffic) {
	p.bouts++
	for end, link := range p.links {
		if link.Meter.Reset(p.Latency); p.Op.IsAtomic() {
			clear(link.In.Bytes)
		}
		t.Bout, t.Op, t.Verify, t.Own, t.Far = p.bouts, p.Op, p.Verify, patternOf(end), patternOf(1-end)
		traffic[end] = t
	}
	return traffic
}

// streams fills in what follows from the layout, as the engine does.
func (p *pair) streams(s loop.Stream) (runners [2]loop.Runner) {
	s.Window = max(s.Window, p.Lanes)
	s.List, s.SignalEvery, s.Ahead, s.Burst, s.Pool = max(s.List, 1), max(s.SignalEvery, 1), p.ahead, p.Burst, p.Pool
	if s.Acknowledged = s.Acknowledged || s.Burst; p.lossy() {
		s.Ahead = min(s.Ahead, (s.Window+p.Lanes-1)/p.Lanes)
	}
	for end, traffic := range p.next(s.Traffic) {
		s.Traffic, s.Sends, s.Receives = traffic, p.initiates(end), p.targeted(end)
		if runners[end] = s.Prepare(p.links[end]); p.spies[end] != nil {
			p.spies[end].expect(s)
		}
	}
	return runners
}

func (p *pair) pingPongs(game loop.PingPong) (runners [2]loop.Runner) {
	if game.Lanes, game.FarSize = p.Lanes, game.Size; game.Patience == 0 {
		game.Patience = patience
	}
	for end, traffic := range p.next(game.Traffic) {
		game.Traffic = traffic
		if runners[end] = game.Prepare(p.links[end]); p.spies[end] != nil {
			p.spies[end].expect(loop.Stream{Window: p.Lanes * loop.SendSlack})
		}
	}
	return runners
}

// play runs a bout until the initiators are done or an end fails. Meanwhile it
// calls direct, if that is not nil, again and again until it returns true.
func (p *pair) play(runners [2]loop.Runner, direct func() bool) error {
	p.t.Helper()
	initiated, ended := make(chan struct{}, 2), make(chan error, 2)
	initiating, running := 0, len(runners)
	for end, runner := range runners {
		if p.initiates(end) {
			initiating++
		}
		go func() {
			var err error
			if p.initiates(end) {
				err = runner.Initiate()
			}
			if err == nil && p.initiates(end) {
				initiated <- struct{}{}
			}
			if err == nil && p.targeted(end) {
				err = runner.Serve()
			}
			runner.Close()
			ended <- err
		}()
	}
	var failure error
	for deadline, tick := time.After(patience), time.Tick(time.Millisecond); initiating > 0 && failure == nil; {
		select {
		case <-initiated:
			initiating--
		case failure = <-ended:
			running--
		case <-tick:
			if direct == nil || direct() {
				tick = nil
			}
		case <-deadline:
			failure = errors.New("the bout never ended")
		}
	}
	for p.order(loop.Halt); running > 0; running-- {
		select {
		case err := <-ended:
			failure = errors.Join(failure, err)
		case <-time.After(patience):
			panic("a loop ignores Halt") // its memory cannot be freed
		}
	}
	return failure
}

func (p *pair) order(order loop.Order) {
	for _, link := range p.links {
		link.Order(order)
	}
}

// finishAfter directs a timed bout.
func (p *pair) finishAfter(completed uint64) func() bool {
	return func() bool {
		if p.links[0].Meter.Completed.Load() < completed {
			return false
		}
		p.order(loop.Finish)
		return true
	}
}

// A ledger adds up the meters of several bouts.
type ledger struct{ requests, bytes, received uint64 }

// audit returns a ledger that, on the null device, must match the device's own
// counts when the test ends. Nothing may have waited, failed or been dropped.
func (p *pair) audit() *ledger {
	want := &ledger{}
	if !p.null() {
		return want
	}
	before := nulltest.Tally(p.t)
	p.t.Cleanup(func() {
		after := nulltest.Tally(p.t)
		got := ledger{after.Requests.Total() - before.Requests.Total(), after.Bytes.Total() - before.Bytes.Total(), after.Received - before.Received}
		if p.NoImm {
			got.bytes = want.bytes // control messages have some
		}
		// The last control messages of a lossy stream may never be looked at.
		if p.lossy() && !p.Latency {
			got.received = want.received
		}
		if got != *want {
			p.t.Errorf("the device counted %+v, and the meters %+v", got, *want)
		}
		if trouble := [...]uint64{after.Stalls - before.Stalls, after.Dropped - before.Dropped, after.Refused - before.Refused, after.Errors - before.Errors}; trouble != [4]uint64{} {
			p.t.Errorf("stalls, drops, refusals and errors: %v", trouble)
		}
	})
	return want
}
