package loop_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"fabscope/verbs"
	"fabscope/verbs/loop"
)

func TestPingPongCountsExactly(t *testing.T) {
	eachSeed(t, 16, func(t *testing.T, m medium, d dice) {
		l := d.layout(m)
		if l.Latency = true; l.Op == verbs.Write {
			l.Op = verbs.Send // watching has its own test
		}
		t.Logf("%+v", l)
		p := connect(t, m, l)
		books := p.audit()
		for range 3 {
			game, length := loop.PingPong{Traffic: loop.Traffic{Size: d.size(l)}}, uint64(d.upTo(scaled(80)))
			if l.Spin {
				length = min(length, 5)
			}
			var direct func() bool
			if d.oneIn(3) {
				direct = p.finishAfter(length)
			} else {
				game.Count = length
			}
			t.Logf("%+v", game)
			must(t, p.play(p.pingPongs(game), direct))
			p.checkGame(game, books)
		}
	})
}

func (p *pair) checkGame(game loop.PingPong, books *ledger) {
	p.t.Helper()
	own, far := p.links[0].Meter, p.links[1].Meter
	done, replies := game.Count, far.Received.Load()
	if done == 0 {
		done = max(own.Completed.Load(), 1)
	}
	h := new(loop.Histogram)
	h.Gather([]*loop.Meter{own})
	if own.Posted.Load() != done || own.Completed.Load() != done || h.Count != done || (replies == done) == p.Op.Fetches() {
		p.t.Fatalf("%d posted, %d answered, %d back, %d recorded; want %d", own.Posted.Load(), replies, own.Completed.Load(), h.Count, done)
	}
	// Round trips do not overlap, so they fit in the span.
	if span := uint64(own.End.Load() - own.Start.Load()); h.Min == 0 || h.Sum < done*h.Min || h.Sum > done*h.Max || h.Sum > span {
		p.t.Errorf("%d round trips from %d to %d ns add up to %d, in a span of %d", done, h.Min, h.Max, h.Sum, span)
	}
	if p.checkEffect(0, game.Size, done); !p.Op.Fetches() {
		p.checkEffect(1, game.Size, done)
		books.received += 2 * done
	}
	books.requests += done + replies
	books.bytes += (done + replies) * uint64(game.Size)
}

// The null device's writes move nothing, so TCP has the Go form and Soft-RoCE both.
func TestPingPongWatchesTheLastByte(t *testing.T) {
	media := allMedia
	if inGo.null() {
		media = []medium{overTCP}
	}
	on(t, media, func(t *testing.T, m medium) {
		p := connect(t, m, layout{Op: verbs.Write, Size: 5000, Latency: true, Spin: true})
		// The mark that one bout leaves is the first that the next looks for.
		for _, traffic := range []loop.Traffic{{Size: 1, Count: 1}, {Size: 1, Count: 1}, {Size: 5000, Count: 3}, {Size: 8, Count: 18}} {
			game := loop.PingPong{Traffic: traffic}
			must(t, p.play(p.pingPongs(game), nil))
			p.checkGame(game, &ledger{})
		}
	})
}

func TestPingPongGivesUpOnLostMessages(t *testing.T) {
	on(t, []medium{overTCP, inGo, cToGo, goToC}, func(t *testing.T, m medium) {
		const count = 12
		p := connect(t, m, layout{Op: verbs.SendImm, Connection: verbs.UC, Size: 8, Latency: true})
		spy, seen, losses := p.spies[0], 0, uint64(0)
		if spy == nil {
			spy = p.spies[1]
		}
		// The second message is a reply, and the ninth a ping.
		spy.loses = func(uint32) bool {
			if seen++; seen != 2 && seen != 9 {
				return false
			}
			losses++
			return true
		}
		const wait = 60 * time.Millisecond
		must(t, p.play(p.pingPongs(loop.PingPong{Traffic: loop.Traffic{Size: 8, Count: count}, Patience: wait}), nil))
		// A busy machine may make others late too.
		meter := p.links[0].Meter
		if back := meter.Completed.Load(); meter.Posted.Load() != count || losses != 2 || back > count-losses || back == 0 || meter.End.Load()-meter.Start.Load() < 2*int64(wait) {
			t.Errorf("%d posted and %d back in %d ns, with %d lost", meter.Posted.Load(), back, meter.End.Load()-meter.Start.Load(), losses)
		}
	})
}

func TestPingPongTakesLanesInTurn(t *testing.T) {
	on(t, pureMedia, func(t *testing.T, m medium) {
		p := connect(t, m, layout{Op: verbs.SendImm, Lanes: 3, Size: 8, Latency: true})
		e := &echo{link: p.links[1], left: 31, counts: map[uint32]int{}}
		runners := p.pingPongs(loop.PingPong{Traffic: loop.Traffic{Size: 8, Count: uint64(e.left)}})
		runners[1].Close()
		runners[1] = e
		must(t, p.play(runners, nil))
		for i, want := range []int{11, 10, 10} {
			if got := e.counts[p.links[1].Lanes[i].QP.Number()]; got != want {
				t.Errorf("lane %d carried %d, want %d", i, got, want)
			}
		}
	})
}

// An echo answers so many messages, each on the lane that it came by.
type echo struct {
	loop.Runner
	link   *loop.Link
	left   int
	counts map[uint32]int
}

func (e *echo) Close() {}

func (e *echo) Serve() error {
	var batch [1]verbs.Completion
	for e.left > 0 {
		n, err := e.link.CQ.Poll(batch[:])
		if c := batch[0]; n == 0 {
			err = errors.Join(err, e.link.CQ.Wait(time.Millisecond))
		} else if c.HasImm {
			e.left--
			e.counts[c.QPN]++
			qp := e.link.Lanes[int(uint32(c.ID))/e.link.ReceiveDepth].QP
			err = errors.Join(
				qp.PostReceive([]verbs.Receive{{ID: c.ID, Local: e.link.Mailbox}}),
				qp.Post([]verbs.Request{{Op: verbs.SendImm, Imm: c.Imm}}))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A team serves with all of its runners at once.
type team []loop.Runner

func (team) Initiate() error { return nil }
func (team) Close()          {}

func (t team) Serve() error {
	errs := make([]error, len(t))
	var all sync.WaitGroup
	for i, runner := range t {
		all.Go(func() { errs[i] = runner.Serve() })
	}
	all.Wait()
	return errors.Join(errs...)
}

func TestRelayHandsEachMessageToItsThread(t *testing.T) {
	on(t, []medium{overTCP, inGo, cToGo}, func(t *testing.T, m medium) {
		for _, c := range []struct {
			threads, count int
			spin, verify   bool
		}{{1, 5, false, false}, {7, 45, false, true}, {scaled(128), 2*scaled(128) + 1, false, false}, {2, 3, true, false}} {
			t.Run(fmt.Sprint(c.threads), func(t *testing.T) {
				p := connect(t, m, layout{Op: verbs.SendImm, Size: 100, Latency: true, Spin: c.spin, Verify: c.verify, Unspied: true})
				meters := []*loop.Meter{p.links[1].Meter}
				for len(meters) < c.threads {
					meters = append(meters, newMeter(t))
				}
				for range 2 {
					for _, meter := range meters {
						meter.Reset(false)
					}
					traffic := p.next(loop.Traffic{Count: uint64(c.count)})
					traffic[0].Size = 100
					client := loop.PingPong{Traffic: traffic[0], Lanes: 1}.Prepare(p.links[0])
					servers := loop.PingPong{Traffic: traffic[1], FarSize: 100}.Relay(p.links[1], meters)
					must(t, p.play([2]loop.Runner{client, team(servers)}, nil))
					for i, meter := range meters {
						if got, want := meter.Received.Load(), (c.count+c.threads-1-i)/c.threads; got != uint64(want) {
							t.Fatalf("thread %d answered %d, want %d", i, got, want)
						}
					}
				}
			})
		}
	})
}
