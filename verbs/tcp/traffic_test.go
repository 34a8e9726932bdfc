package tcp_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"fabscope/verbs"
	"fabscope/verbs/internal/conformance"
)

// A script is one direction's random requests, beside a model of their effect.
// Each side's region holds a source, a target for the far end's writes and
// reads, and then a place of its own for each read and each receive.
type script struct {
	requests []verbs.Request
	receives []verbs.Receive
	// contents says what each of those places must hold in the end.
	contents          map[*byte][]byte
	target            []byte
	posted, completed int
	offered, received int
}

const (
	scriptLength = 300
	largest      = 70_000
)

func newScript(random *rand.Rand, near, far *side) *script {
	s := &script{contents: map[*byte][]byte{}, target: make([]byte, largest)}
	conformance.Fill(near.span(0, largest).Bytes, random.Int())
	for i := range scriptLength {
		size := 1 + random.IntN([]int{64, 1000, largest}[random.IntN(3)])
		r := verbs.Request{ID: uint64(i), Op: verbs.Op(random.IntN(5)), Signal: random.IntN(3) == 0 || i%50 == 49, Imm: uint32(i)}
		offset := random.IntN(largest - size + 1)
		r.Local, r.Remote = near.span(random.IntN(largest-size+1), size), far.at(largest+offset)
		r.Inline = size <= 32 && r.Op != verbs.Read
		receive := verbs.Receive{ID: 1<<32 + r.ID}
		switch r.Op {
		case verbs.Read:
			r.Local = near.span((2+2*i)*largest, size)
			s.contents[&r.Local.Bytes[0]] = slices.Clone(s.target[offset:][:size])
		case verbs.Send, verbs.SendImm:
			receive.Local = far.span((3+2*i)*largest, size)
			s.contents[&receive.Local.Bytes[0]] = r.Local.Bytes
		default:
			copy(s.target[offset:], r.Local.Bytes)
		}
		if s.requests = append(s.requests, r); r.Op.UsesReceive() {
			s.receives = append(s.receives, receive)
		}
	}
	return s
}

// step posts a few requests, and offers the far end's script too few receives.
func (s *script) step(random *rand.Rand, near *side, incoming *script) {
	count := min(random.IntN(20), scriptLength-s.posted, depth-(s.posted-s.completed))
	near.post(s.requests[s.posted:][:count]...)
	s.posted += count
	if random.IntN(3) == 0 {
		count = min(random.IntN(12), len(incoming.receives)-incoming.offered)
		near.postReceive(incoming.receives[incoming.offered:][:count]...)
		incoming.offered += count
	}
	for _, c := range near.polled {
		var due uint64
		if c.ID >= 1<<32 {
			due = incoming.receives[incoming.received].ID
			incoming.received++
		} else {
			s.completed += 1 + slices.IndexFunc(s.requests[s.completed:], func(r verbs.Request) bool { return r.Signal })
			due = uint64(s.completed - 1)
		}
		if c.ID != due || c.Status != verbs.Success {
			near.t.Fatalf("completion %+v, want the success of %d", c, due)
		}
	}
	near.polled = nil
	must(near.t, near.fault)
}

func (s *script) finished() bool { return s.completed == scriptLength && s.received == len(s.receives) }

func (s *script) check(t *testing.T, far *side) {
	if !bytes.Equal(far.span(largest, largest).Bytes, s.target) {
		t.Error("the writes left other bytes than they would in order")
	}
	var places []verbs.Span
	for _, r := range s.requests {
		if r.Op == verbs.Read {
			places = append(places, r.Local)
		}
	}
	for _, r := range s.receives {
		places = append(places, r.Local)
	}
	for _, place := range places {
		if len(place.Bytes) > 0 && !bytes.Equal(place.Bytes, s.contents[&place.Bytes[0]]) {
			t.Fatalf("a read or a receive of %d bytes holds the wrong ones", len(place.Bytes))
		}
	}
}

func TestRandomTrafficBothWaysMatchesAModel(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			// A second, idle queue pair brings in epoll.
			a, b := newSides(t, &conformance.Loopback{}, (2+2*scriptLength)*largest, 1+int(seed%2))
			forth, back := newScript(random, a, b), newScript(random, b, a)
			pollUntil(func() bool {
				forth.step(random, a, back)
				back.step(random, b, forth)
				return forth.finished() && back.finished()
			}, a, b)
			forth.check(t, b)
			back.check(t, a)
		})
	}
}

func TestHugeMessagesCrossWhileBothEndsSleep(t *testing.T) {
	const size = 12 << 20
	for qps := 1; qps <= 2; qps++ {
		a, b := newSides(t, &conformance.Loopback{}, 3*size, qps)
		conformance.Fill(a.span(0, size).Bytes, 1)
		conformance.Fill(b.span(0, size).Bytes, 2)
		finished := make(chan struct{}, 2)
		var stops []func()
		for near, far := range map[*side]*side{a: b, b: a} {
			near.post(
				verbs.Request{Op: verbs.Write, Local: near.span(0, size), Remote: far.at(size)},
				verbs.Request{Op: verbs.Read, Signal: true, Local: near.span(2*size, size), Remote: far.at(size)})
			stops = append(stops, near.serve(func(verbs.Completion) error {
				finished <- struct{}{}
				return nil
			}))
		}
		for range stops {
			select {
			case <-finished:
			case <-time.After(patience / 2):
				t.Error("the transfers are stuck")
			}
		}
		for _, stop := range stops {
			stop()
		}
		for _, s := range []*side{a, b} {
			if !bytes.Equal(s.span(0, size).Bytes, s.span(2*size, size).Bytes) {
				t.Error("what was read back is not what was written")
			}
		}
	}
}

func TestManyQueuePairsShareBothQueues(t *testing.T) {
	const qps = 200
	a, b := newSides(t, &conformance.Loopback{}, 64, 0)
	shared, err := b.device.NewSRQ(4)
	must(t, err)
	config, unheard := b.config(), map[uint32]uint32{}
	config.SRQ = shared
	for i := range uint32(qps) {
		sender, receiver := conformance.Connect(t, a.device, b.device, a.config(), config)
		unheard[receiver.Number()] = i
		must(t, sender.Post([]verbs.Request{{Op: verbs.SendImm, Imm: i, Signal: true}}))
	}
	must(t, shared.PostReceive(make([]verbs.Receive, 4)))
	stop := b.serve(func(c verbs.Completion) error {
		if tag, due := unheard[c.QPN]; !due || tag != c.Imm {
			return fmt.Errorf("unexpected completion %+v", c)
		}
		delete(unheard, c.QPN)
		return shared.PostReceive(make([]verbs.Receive, 1))
	})
	defer stop()
	for sent := 0; sent < qps; {
		sent += a.await(make([]verbs.Completion, 8))
	}
}

func TestAtomicsHoldAcrossThreads(t *testing.T) {
	const threads, rounds = 3, 20
	deviceA, deviceB := conformance.TCPPair(t)
	counter := newSide(t, deviceB, verbs.AtomicSize)
	var initiators []*side
	for range threads {
		a, b := newSide(t, deviceA, rounds*depth*verbs.AtomicSize), newSide(t, deviceB, 1)
		join(a, b)
		defer b.serve(ignore)()
		initiators = append(initiators, a)
	}
	for round := range rounds {
		for _, a := range initiators {
			for i := range depth {
				fetched := a.span((round*depth+i)*verbs.AtomicSize, verbs.AtomicSize)
				a.post(verbs.Request{Op: verbs.FetchAdd, Operand: 1, Signal: i == depth-1, Local: fetched, Remote: counter.at(0)})
			}
		}
		pollUntil(func() bool {
			return !slices.ContainsFunc(initiators, func(a *side) bool { return len(a.polled) <= round })
		}, initiators...)
	}
	seen := map[uint64]bool{}
	for _, a := range initiators {
		for word := range slices.Chunk(a.region.Bytes, verbs.AtomicSize) {
			seen[binary.NativeEndian.Uint64(word)] = true
		}
	}
	const want = threads * rounds * depth
	if total := binary.NativeEndian.Uint64(counter.region.Bytes); total != want || len(seen) != want {
		t.Errorf("%d additions reached %d and fetched %d distinct values", want, total, len(seen))
	}
}

func TestTheHotPathAllocatesNothing(t *testing.T) {
	for qps := 1; qps <= 2; qps++ {
		a, b := newSides(t, &conformance.Loopback{}, 1<<17, qps)
		requests := []verbs.Request{
			{Op: verbs.Send, Inline: true, Local: a.span(0, 8)},
			{Op: verbs.Write, Local: a.span(0, 1<<16), Remote: b.at(0)},
			{Op: verbs.Read, Local: a.span(0, 1<<16), Remote: b.at(0)},
			{Op: verbs.FetchAdd, Signal: true, Local: a.span(0, 8), Remote: b.at(0)},
		}
		receives := []verbs.Receive{{Local: b.span(0, 8)}}
		allocations := testing.AllocsPerRun(50, func() {
			a.polled, b.polled = a.polled[:0], b.polled[:0]
			b.postReceive(receives...)
			a.post(requests...)
			for len(a.polled) == 0 {
				b.poll()
				must(t, b.cq.Wait(time.Microsecond))
				a.poll()
				must(t, a.fault)
			}
			b.poll()
		})
		if allocations != 0 {
			t.Errorf("with %d queue pairs, a round allocates %v times", qps, allocations)
		}
	}
}
