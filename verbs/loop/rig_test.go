package loop_test

import (
	"errors"
	"os"
	"testing"

	"fabscope/lab/nulltest"
	"fabscope/verbs"
	"fabscope/verbs/internal/conformance"
	"fabscope/verbs/internal/testport"
	"fabscope/verbs/loop"
)

// The suite runs on TCP and the null device here, and on Soft-RoCE from lab/verbs_test.go.
func TestMain(m *testing.M) {
	if testport.Name() == testport.Null {
		os.Exit(nulltest.Main(m))
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A medium is a device, and which form of the loops each end runs on it.
type medium struct {
	name, device string
	inC          [2]bool
}

var (
	overTCP = medium{"tcp", verbs.TCPDevice, [2]bool{}}
	inGo    = medium{"go", testport.Name(), [2]bool{}}
	inC     = medium{"c", testport.Name(), [2]bool{true, true}}
	cToGo   = medium{"c to go", testport.Name(), [2]bool{true, false}}
	goToC   = medium{"go to c", testport.Name(), [2]bool{false, true}}

	allMedia = []medium{overTCP, inGo, inC, cToGo, goToC}
	// goMedia is for what only the Go form does.
	goMedia   = []medium{overTCP, inGo}
	pureMedia = []medium{overTCP, inGo, inC}
)

func (m medium) null() bool { return m.device == testport.Null }

func on(t *testing.T, media []medium, test func(*testing.T, medium)) {
	for _, m := range media {
		// An emulated machine is slow, so it runs only each form against itself.
		if testport.Name() == testport.Null || m == inGo || m == inC {
			t.Run(m.name, func(t *testing.T) { test(t, m) })
		}
	}
}

// scaled shrinks the work for an emulated machine.
func scaled(n int) int {
	if testport.Name() != testport.Null {
		return max(n/8, 1)
	}
	return n
}

// A layout is what stays the same from bout to bout.
type layout struct {
	Op verbs.Op
	// TCP has only RC, but the loops can treat it as any connected type.
	Connection verbs.Connection
	// Window and Size are the largest to be used.
	Lanes, Window, Size int
	// Ahead, unless 0, stands for a device with few receives.
	Ahead                                  int
	Latency, Bidir, Burst, Verify, Pool    bool
	SRQ, Spin, NoImm, Unspied, NoSendSlack bool
}

// A pair is two connected links. The first initiates, and with Bidir the second too.
type pair struct {
	layout
	medium
	t     *testing.T
	links [2]*loop.Link
	// spies stand between the Go form and its queues.
	spies [2]*spy
	ahead int
	bouts int
}

func (l layout) initiates(end int) bool { return end == 0 || l.Bidir }
func (l layout) targeted(end int) bool  { return end == 1 || l.Bidir }
func (l layout) laneWindow() int        { return (l.Window + l.Lanes - 1) / l.Lanes }
func (l layout) lossy() bool            { return l.Connection != verbs.RC }

func patternOf(end int) loop.Pattern { return loop.Pattern(1).With(uint64(end)) }

func connect(t *testing.T, m medium, l layout) *pair {
	if l.Lanes, l.Window = max(l.Lanes, 1), max(l.Window, 1); l.Connection == "" {
		l.Connection = verbs.RC
	}
	p := &pair{layout: l, medium: m, t: t, ahead: l.Ahead}
	var devices [2]verbs.Device
	if m == overTCP {
		devices[0], devices[1] = conformance.TCPPair(t)
	} else {
		if m.null() {
			nulltest.Require(t)
		}
		devices[0], devices[1] = testport.Pair(t, testport.Path(testport.Port(t)))
	}
	var configs [2]verbs.QPConfig
	var memory [2]verbs.Remote
	for end, device := range devices {
		configs[end], memory[end] = p.furnish(end, device)
	}
	for range l.Lanes {
		a, b := conformance.Connect(t, devices[0], devices[1], configs[0], configs[1])
		for end, qp := range []verbs.QP{a, b} {
			p.links[end].Lanes = append(p.links[end].Lanes, loop.Lane{QP: qp, Far: memory[1-end]})
		}
	}
	for end, link := range p.links {
		switch must(t, link.Stock()); {
		case m.inC[end]:
		case l.Unspied:
			link.CQ = struct{ verbs.CQ }{link.CQ}
		default:
			p.spies[end] = spyOn(t, link)
		}
	}
	return p
}

// depths are the engine's, to the entry, so that the null device refuses or
// counts any excess. It also sets how far a sender may run ahead.
func (p *pair) depths(end int) (sends, receives, slots int) {
	if p.ahead == 0 {
		p.ahead = max(4*p.laneWindow(), 128)
	}
	switch {
	case p.Verify && p.Latency:
		slots = 2
	case p.Verify && !p.Op.IsAtomic():
		slots, p.ahead = p.laneWindow(), min(p.ahead, p.laneWindow())
	}
	if !p.NoSendSlack {
		sends = loop.SendSlack
	}
	if p.initiates(end) {
		sends += p.laneWindow()
	}
	switch {
	case p.Latency && p.Op.UsesReceive():
		receives = 8
	case p.Op.UsesReceive() && p.targeted(end):
		receives = p.ahead + loop.ReceiveSlack
	case p.Op.UsesReceive() || p.Burst || p.Bidir:
		receives = 2 * loop.ReceiveSlack
	}
	return max(sends, 1), receives, slots
}

func (p *pair) furnish(end int, device verbs.Device) (verbs.QPConfig, verbs.Remote) {
	t := p.t
	sends, receives, slots := p.depths(end)
	link := &loop.Link{
		Connection: p.Connection, Events: !p.Spin, NoImm: p.NoImm, ReceiveDepth: receives, Slots: slots, SlotSize: loop.Stride(p.Size),
	}
	if p.links[end] = link; p.Op == verbs.Send || p.Op == verbs.SendImm {
		link.ReceiveSize = p.Size
	}
	if p.NoImm {
		link.ReceiveSize = max(link.ReceiveSize, loop.ControlSize)
	}
	buffer, mailbox := link.SlotSize*max(slots*p.Lanes, 1), loop.Stride(link.Header()+link.ReceiveSize)
	if p.Verify {
		buffer, mailbox = buffer+loop.MinBuffer, mailbox*p.Lanes*receives
	}
	// A region for each buffer turns straying from it into a protection error.
	register := func(size int) *verbs.Region {
		region, err := device.Register(verbs.RegionConfig{Size: max(size, loop.MinBuffer), Access: verbs.AnyAccess, ReadInto: true})
		must(t, err)
		return region
	}
	out, in := register(buffer), register(buffer)
	link.Out, link.In, link.Mailbox = out.Span(), in.Span(), register(mailbox).Span()
	patternOf(end).Fill(out.Bytes)

	var err error
	link.Meter = newMeter(t)
	link.CQ, err = device.NewCQ(verbs.CQConfig{Depth: p.Lanes * (sends + receives), Events: link.Events})
	if must(t, err); p.SRQ && receives > 0 {
		link.SRQ, err = device.NewSRQ(p.Lanes * receives)
		must(t, err)
	}
	config := verbs.QPConfig{Connection: p.Connection, CQ: link.CQ, SRQ: link.SRQ, SendDepth: sends, ReceiveDepth: receives, Inline: 64}
	if p.medium == overTCP {
		config.Connection = verbs.RC
	}
	if p.Op == verbs.Read {
		return config, out.Remote()
	}
	return config, in.Remote()
}

func newMeter(t *testing.T) *loop.Meter {
	meter, err := loop.NewMeter()
	must(t, err)
	t.Cleanup(func() { must(t, meter.Free()) })
	return meter
}

// corruption returns the fault that a bout must have ended with.
func corruption(t *testing.T, err error) *loop.Corruption {
	t.Helper()
	c, ok := errors.AsType[*loop.Corruption](err)
	if !ok {
		t.Fatalf("got %v, want a corruption", err)
	}
	return c
}
