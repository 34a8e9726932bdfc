package loop_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"fabscope/lab/nulltest"
	"fabscope/verbs"
	"fabscope/verbs/loop"
)

// One-sided traffic on the null device is the same every time, so the C form,
// which cannot be spied on, must make exactly the calls that the Go form does.
// The send queues hold the window and no more.
func TestNullSeesTheSameCallsFromBothForms(t *testing.T) {
	for seed := range uint64(40) {
		d := dice{rand.New(rand.NewPCG(seed, 0))}
		l := layout{Op: pick(d, verbs.Write, verbs.Read, verbs.CompareSwap), Lanes: d.upTo(3), Size: 300, NoSendSlack: true}
		l.Window = l.Lanes * d.upTo(150)
		s := loop.Stream{Sends: true, Window: l.Window, List: d.upTo(min(l.Window, 64)), SignalEvery: d.upTo(l.Window), Burst: d.oneIn(2)}
		if s.Op, s.Size, s.Count = l.Op, d.size(l), uint64(d.upTo(1000)); s.Burst {
			s.Count = uint64(d.upTo(5))
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			pairs := []*pair{connect(t, inGo, l), connect(t, inC, l)}
			pairs[0].spies[0].expect(s)
			var calls [2]string
			before := nulltest.Tally(t)
			for i, p := range pairs {
				runner := s.Prepare(p.links[0])
				must(t, runner.Initiate())
				runner.Close()
				after := nulltest.Tally(t)
				calls[i] = fmt.Sprintf("%d requests in %d posts, %d signalled, %d inline, %d polls",
					after.Requests.Total()-before.Requests.Total(), after.PostSendCalls-before.PostSendCalls,
					after.Signalled-before.Signalled, after.Inlined-before.Inlined, after.Polls-before.Polls)
				before = after
			}
			if calls[0] != calls[1] {
				t.Errorf("%+v\nGo: %s\nC:  %s", s, calls[0], calls[1])
			}
		})
	}
}

func TestNullCarriesMoreMessagesThanATagCounts(t *testing.T) {
	for name, l := range map[string]layout{
		"granted": {Op: verbs.WriteImm, Window: 8000},
		"echoed":  {Op: verbs.Write, Window: 256, Bidir: true},
	} {
		t.Run(name, func(t *testing.T) {
			p := connect(t, inC, l)
			books := p.audit()
			s := loop.Stream{Traffic: loop.Traffic{Count: 1<<24 + 50_000}, Window: l.Window, List: 64, SignalEvery: 64}
			must(t, p.play(p.streams(s), nil))
			p.checkStream(s, 0, books)
			p.checkStream(s, 1, books)
		})
	}
}

// With one round trip in a meter, its exact minimum says which bucket must hold it.
func TestNullRoundTripsLandInTheSameBucketsInC(t *testing.T) {
	p := connect(t, inC, layout{Op: verbs.SendImm, Size: 8, Latency: true})
	quick := connect(t, inC, layout{Op: verbs.Read, Size: 8, Latency: true})
	h := new(loop.Histogram)
	for range 100 {
		for _, p := range []*pair{p, quick} {
			must(t, p.play(p.pingPongs(loop.PingPong{Traffic: loop.Traffic{Size: 8, Count: 1}}), nil))
			if h.Gather([]*loop.Meter{p.links[0].Meter}); h.Count != 1 || h.Min != h.Max || h.Sum != h.Min {
				t.Fatalf("%d in the bucket of %d ns, with a maximum of %d and a sum of %d", h.Count, h.Min, h.Max, h.Sum)
			}
		}
	}
}
