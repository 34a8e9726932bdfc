package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"fabscope/verbs"
)

// The steps of a link, from the bottom up.
const (
	stepRoute       = "route"
	stepFirstPacket = "first packet"
	stepPathMTU     = "path MTU"
	stepLatency     = "latency"
	stepBandwidth   = "bandwidth"
	stepSymmetry    = "symmetry"
	stepData        = "verified data"
	stepCounters    = "counters"
	stepPriority    = "priority"
	stepSoak        = "soak"
)

// A linkCheck is the check of one rail between two nodes.
type linkCheck struct {
	*checker
	ends  [2]*examinee
	rail  rail
	route route
	// asked is the plan confined to the rail, and settled has the route's choices too.
	asked, settled Plan
	ranks          *rankPair
	// slice is how long each bandwidth is measured for.
	slice time.Duration
	// brisk is set if the probe came back so soon that a lost packet need not be waited for long.
	brisk bool

	// ways are the two directions, from the near end and from the peer.
	ways [2]Link
	// found concerns both directions, and slow each alone.
	found []Finding
	slow  [2][]Finding
	busy  []Finding
	// nodes are the ends as measured, with the counters before the first measurement and after the last.
	nodes []NodeReport
	// loaded is when the first measurement began.
	loaded time.Time
	// walked is set once every step has been tried.
	walked bool
}

// planLinks pairs the ports of two nodes, and says which of them no link will test.
func (c *checker) planLinks(ends [2]*examinee) (links []*linkCheck) {
	at := Step{Node: ends[0].peer.Name, Peer: ends[1].peer.Name}
	for _, e := range ends {
		if e.unfit != "" {
			c.step(at, notSeen("link", fmt.Sprintf("it needs a sound %s layer on %s", e.unfit, e.peer.Name)))
			return nil
		}
	}
	rails, err := c.railsOf(ends)
	if err != nil {
		f := FindingFor(err)
		c.step(at, seen(stepRoute, "no two ports fit", &f))
		c.blame(Suspect{From: at.Node, To: at.Peer, Direction: "both"}, f)
		return nil
	}
	for rank, e := range ends {
		for _, port := range e.ports {
			if !slices.ContainsFunc(rails, func(r rail) bool { return r[rank].Name() == port.Name() }) && carriesTraffic(port) {
				c.step(Step{Node: e.peer.Name, Device: port.Name()}, notSeen("link", "no working port is left for it on "+ends[1-rank].peer.Name))
			}
		}
	}
	for i, r := range rails {
		l := &linkCheck{checker: c, ends: ends, rail: r, asked: c.plan}
		if !c.plan.namesTCP() {
			l.asked = r.plan(c.plan)
		}
		for from := range l.ways {
			c.list(ends[from], r[from])
			l.ways[from] = Link{From: ends[from].peer.Name, To: ends[1-from].peer.Name, FromDevice: r[from].Name(), ToDevice: r[1-from].Name(), Rail: i}
		}
		links = append(links, l)
	}
	return links
}

func (c *checker) railsOf(ends [2]*examinee) ([]rail, error) {
	sides := [2]side{ends[0].side(), ends[1].side()}
	if !c.plan.namesTCP() {
		rails, findings := pairRails(c.plan, sides)
		if rails = slices.DeleteFunc(rails, func(r rail) bool { return !carriesTraffic(r[0]) || !carriesTraffic(r[1]) }); len(rails) > 0 {
			// The rest has been said of each node.
			c.note(slices.DeleteFunc(findings, func(f Finding) bool { return f.ID != "no-partner" || f.Severity == Info })...)
			return rails, nil
		}
	}
	r, _, err := chooseRoute(c.plan, sides)
	return []rail{r.ports}, err
}

func (l *linkCheck) names() [2]string { return [2]string{l.ways[0].From, l.ways[0].To} }

func (l *linkCheck) place() Step {
	return Step{Node: l.ways[0].From, Device: l.ways[0].FromDevice, Peer: l.ways[0].To, PeerDevice: l.ways[0].ToDevice}
}

// step shows a layer of the link, and reports whether the next can be tried.
func (l *linkCheck) step(layer inspection) bool {
	l.checker.step(l.place(), layer)
	l.found = append(l.found, layer.findings...)
	return len(failuresAmong(layer.findings)) == 0
}

// failed shows a layer that ended in an error, unless the check was stopped.
func (l *linkCheck) failed(ctx context.Context, layer string, err error) bool {
	if ctx.Err() == nil {
		f := FindingFor(err)
		l.step(seen(layer, f.ID+" at "+cmp.Or(f.Node, "either end"), &f))
	}
	return false
}

func (l *linkCheck) skip(ctx context.Context, layers ...string) {
	for _, layer := range layers {
		if ctx.Err() == nil {
			l.step(notSeen(layer, "it needs the steps before it"))
		}
	}
}

// check walks up the layers of the link, which is one of so many, until one fails.
func (l *linkCheck) check(ctx context.Context, ranks *rankPair, links int) {
	// The whole check has a few seconds, however many rails there are.
	l.ranks, l.slice = ranks, min(max(300*time.Millisecond/time.Duration(links), 50*time.Millisecond), 250*time.Millisecond)
	if err := ranks.lost(); err != nil {
		l.failed(ctx, "link", err)
		return
	}
	stages := []struct {
		steps []string
		run   func(context.Context) bool
	}{
		{[]string{stepRoute}, func(context.Context) bool { return l.address() }},
		{[]string{stepFirstPacket, stepPathMTU}, l.probe},
		{[]string{stepLatency}, l.latency},
		{[]string{stepBandwidth}, l.bandwidth},
		{[]string{stepData}, l.verify},
	}
	sound := true
	for _, stage := range stages {
		switch {
		case ctx.Err() != nil:
			return
		case sound:
			l.begin(fmt.Sprintf("%s, %s to %s", stage.steps[0], place(l.ways[0].FromDevice, l.ways[0].From), l.ways[0].To))
			sound = stage.run(ctx)
		default:
			l.skip(ctx, stage.steps...)
		}
	}
	if l.walked = ctx.Err() == nil; l.walked {
		l.counters(l.nodes, time.Since(l.loaded), false)
	}
}

// address chooses how the two ports address each other.
func (l *linkCheck) address() bool {
	r, _, err := chooseRoute(l.asked, [2]side{l.ends[0].side(), l.ends[1].side()})
	if err == nil {
		l.settled, err = r.settle(l.asked)
	}
	if err != nil {
		return l.failed(context.Background(), stepRoute, err)
	}
	l.route = r
	detail := "TCP, not RDMA"
	if !r.overTCP() {
		detail = fmt.Sprintf("%s, MTU %d", r.addresses(), l.settled.MTU)
	}
	l.step(inspection{layer: stepRoute, detail: detail, findings: slices.Concat(inspectPair(l.names(), r.ports), r.notes(l.names()))})
	if sameHost := l.ends[0].facts.Host == l.ends[1].facts.Host; sameHost && r.ports[0].GUID == r.ports[1].GUID && r.ports[0].Number == r.ports[1].Number && l.plan.sendsTraffic() {
		l.step(notSeen("cable", "not tested, since the traffic never leaves "+l.ways[0].From))
	}
	if l.busy != nil {
		l.step(inspection{layer: "other traffic", detail: l.busy[0].Message, findings: l.busy})
	}
	return true
}

// glanceAt samples the ports of all links together, before any is loaded.
func glanceAt(ctx context.Context, ranks *rankPair, links []*linkCheck) {
	ports := make([][]verbs.Port, len(bothRanks))
	for _, l := range links {
		ports[0], ports[1] = append(ports[0], l.rail[0]), append(ports[1], l.rail[1])
	}
	busy, _ := ranks.busyPorts(ctx, ports, false) // a lost rank shows at the first step
	for _, l := range links {
		for _, f := range busy {
			if slices.ContainsFunc(l.ways[:], func(way Link) bool { return way.From == f.Node && way.FromDevice == f.Device }) {
				l.busy = append(l.busy, f)
			}
		}
	}
}

func (l *linkCheck) probe(ctx context.Context) bool {
	if !l.route.canProbe() {
		return l.step(notSeen(stepPathMTU, "TCP finds it by itself"))
	}
	s, err := l.ranks.tryRoute(ctx, l.route, l.settled)
	if err != nil && s.blocked() {
		l.failed(ctx, stepFirstPacket, err)
		l.skip(ctx, stepPathMTU)
		return false
	}
	var doubt *Finding
	if l.plan.GIDIndex == nil && l.plan.PeerGIDIndex == nil {
		doubt = unroutable(l.route, l.names())
	}
	if doubt != nil {
		doubt.Severity = Warn
	}
	if l.step(seen(stepFirstPacket, fmt.Sprintf("%d bytes arrive each way", probeSize), doubt)); err != nil {
		return l.failed(ctx, stepPathMTU, err)
	}
	l.brisk = s.waited() < 50*time.Millisecond
	return l.step(seen(stepPathMTU, fmt.Sprintf("packets of %d bytes arrive each way", s.largest())))
}

// counters judges what the ends' counters did while the link was loaded.
func (l *linkCheck) counters(nodes []NodeReport, span time.Duration, soaked bool) {
	switch {
	case l.route.overTCP():
		l.step(notSeen(stepCounters, "TCP has no port counters"))
		return
	case len(nodes) != len(l.ends):
		l.step(notSeen(stepCounters, "nothing was measured"))
		return
	}
	var ends []counted
	for rank, node := range nodes {
		ends = append(ends, counted{node.Name, l.rail[rank].Name(), node.CountersAfter.Since(node.CountersBefore)})
	}
	layer := inspectCounters(l.rail[:], ends, span, len(l.slow[0])+len(l.slow[1]) > 0)
	for i, f := range layer.findings {
		if soaked && f.ID == "link-errors" && len(failuresAmong(l.found)) == 0 { // the very thing that a soak is for
			layer.findings[i].Severity = Fail
		}
	}
	l.step(layer)
	if priority := inspectPriority(ends); l.rail[0].LinkLayer == verbs.Ethernet && !soaked && (!priority.unchecked || l.plan.TClass != 0 || l.plan.SL != 0) {
		l.step(priority)
	}
}

// conclude gives the link's findings, without their consequences, and a verdict on each direction.
func (l *linkCheck) conclude() {
	ofPorts := slices.Concat(l.ends[0].found[l.rail[0].Name()], l.ends[1].found[l.rail[1].Name()])
	causes := slices.Concat(l.found, ofPorts)
	shared := withoutConsequences(l.found, causes)
	var bad []Link
	for from, way := range l.ways {
		own := withoutConsequences(l.slow[from], causes)
		for i := range own {
			own[i].Remedy = likeliest(own[i], causes)
		}
		all := rootCauseFirst(slices.Concat(ofPorts, shared, own))
		switch way.Verdict = verdictOn(all, l.plan.Strict); {
		case way.Verdict != Passed:
			way.Cause = all[0].ID
		case !l.walked:
			way.Verdict = Unchecked
		}
		if verdictOn(slices.Concat(shared, own), false) != Passed {
			bad = append(bad, way)
		}
		l.note(slices.Concat(shared, own)...)
		l.result.Links = append(l.result.Links, way)
	}
	if len(bad) > 0 {
		way, direction := bad[0], [...]string{"one", "both"}[len(bad)-1]
		l.result.Suspects = append(l.result.Suspects, Suspect{From: way.From, To: way.To, FromDevice: way.FromDevice, ToDevice: way.ToDevice, Direction: direction, Cause: way.Cause})
	}
	for _, node := range l.nodes {
		l.relist(node)
	}
	l.publish(nil)
}

// likeliest is the remedy for a slow figure: it names the cause, or says that none was found.
func likeliest(slow Finding, causes []Finding) string {
	if cause := causeOf(slow, causes); cause != "" {
		return "the likeliest cause is " + cause + ", so mend that first"
	}
	return "no other finding explains it; " + slow.Remedy
}
