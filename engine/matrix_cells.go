package engine

import (
	"context"
	"fmt"
	"slices"

	"fabscope/engine/internal/pairwise"
	"fabscope/verbs"
)

// A cell is a link, and what else is known of it.
type cell struct {
	Link
	ends      pairwise.Cell
	hostBound bool
	// quickest is the least latency, in microseconds, which a busy host moves least.
	quickest float64
	// fault is why it broke, even if it worked later.
	fault   *Finding
	refused bool
	// blockedAlone is set once small messages have failed to pass with nothing else running.
	blockedAlone bool
}

func (m *matrix) linkOf(p *plane, ends pairwise.Cell) Link {
	return Link{
		From: m.nodes[ends.From].name, To: m.nodes[ends.To].name, FromDevice: p.ports[ends.From].Name(), ToDevice: p.ports[ends.To].Name(),
		Verdict: Unchecked, Rail: p.index,
	}
}

func (m *matrix) addCell(p *plane, c *cell) {
	p.cells, p.byEnds[c.ends], m.result.Links = append(p.cells, c), c, append(m.result.Links, c.Link)
}

// skip marks a cell that cannot be tried, unless an end simply has no such rail.
func (m *matrix) skip(p *plane, ends pairwise.Cell) {
	for _, node := range [2]int{ends.From, ends.To} {
		if why := m.obstacle(p, node); why != nil {
			c := &cell{Link: m.linkOf(p, ends), ends: ends}
			c.Cause = why.ID
			m.addCell(p, c)
			return
		}
	}
}

// record turns a meeting of a round into its two cells.
func (m *matrix) record(g *meeting) {
	for way, ends := range [2]pairwise.Cell{g.ends, g.ends.Reverse()} {
		t := g.flows[way]
		if t.point == nil && !m.canMeet(g.plane, ends) {
			m.skip(g.plane, ends)
		} else if t.point != nil || t.fault != nil {
			c := &cell{Link: m.linkOf(g.plane, ends), ends: ends}
			if g.reports != nil && m.result.Transport == TransportVerbs {
				c.FromDevice, c.ToDevice = portOf(g.reports[way]), portOf(g.reports[1-way])
			}
			c.takeLatency(g.latency)
			c.takeFlow(t)
			if t.point != nil && t.point.LinkShare > 0 {
				if capacity := t.point.Gbps / t.point.LinkShare; g.plane.capacity == 0 || capacity < g.plane.capacity {
					g.plane.capacity = capacity
				}
			}
			m.addCell(g.plane, c)
		}
	}
}

func portOf(node NodeReport) string { return verbs.Port{Device: node.Device, Number: node.Port}.Name() }

// takeLatency keeps the better of the cell's latency and the trial's.
func (c *cell) takeLatency(t trial) {
	if t.point != nil && t.point.Latency != nil && (c.LatencyUS == 0 || t.point.Latency.P50 < c.LatencyUS) {
		c.LatencyUS, c.quickest = t.point.Latency.P50, t.point.Latency.Min
	}
}

// takeFlow keeps the better of the cell's bandwidth and the trial's.
func (c *cell) takeFlow(t trial) {
	if t.point == nil {
		if c.Gbps == 0 {
			c.fault, c.refused, c.Verdict, c.Cause = t.fault, t.refused, Flunked, t.fault.ID
		}
		return
	}
	c.Gbps, c.hostBound = max(c.Gbps, t.point.Gbps), hostBound(*t.point)
	c.Verdict, c.Cause = Passed, ""
}

// hostBound reports whether some worker, which could have slept, was busy for much of the time.
func hostBound(p Point) bool {
	const busy = 40
	return slices.ContainsFunc(p.CPU, func(use CPUUse) bool { return use.Percent > busy*float64(p.Threads) })
}

// Latency differs with the number of switches on the path, and on software with
// the hosts' load, so only so many times the typical one stands out.
const hardwareDelay, softwareDelay = 3, 20

// inquire has the cells of a rail that stand out measured again alone.
func (m *matrix) inquire(ctx context.Context, p *plane) {
	if m.planes == nil {
		return
	}
	var speeds, delays []pairwise.Observation
	for _, c := range p.cells {
		if c.Verdict != Unchecked && m.canMeet(p, c.ends) {
			speeds = append(speeds, pairwise.Observation{Cell: c.ends, Reading: pairwise.Reading{Value: c.Gbps, HostBound: c.hostBound}})
		}
	}
	rules := pairwise.Rules{Software: m.software, Mark: m.plan.MinGbps}
	p.speed = pairwise.Investigate(len(m.nodes), speeds, rules, func(ends pairwise.Cell, control bool) (pairwise.Reading, bool) {
		return m.retryFlow(ctx, p, p.byEnds[ends], control)
	})

	blamed := map[pairwise.Cell]bool{}
	for _, culprit := range p.speed.Culprits {
		for _, ends := range culprit.Cells {
			blamed[ends], blamed[ends.Reverse()] = true, true
		}
	}
	for _, c := range p.cells {
		if c.quickest > 0 && !blamed[c.ends] && m.canMeet(p, c.ends) {
			delays = append(delays, pairwise.Observation{Cell: c.ends, Reading: pairwise.Reading{Value: 1 / c.quickest}})
		}
	}
	if rules = (pairwise.Rules{Software: m.software, Factor: hardwareDelay}); m.software {
		rules.Factor = softwareDelay
	}
	p.delay = pairwise.Investigate(len(m.nodes), delays, rules, func(ends pairwise.Cell, _ bool) (pairwise.Reading, bool) {
		g := m.alone(ctx, p, ends, errand{ping: true})
		if g == nil || g.latency.point == nil || g.latency.point.Latency == nil || g.latency.point.Latency.Min <= 0 {
			return pairwise.Reading{}, false
		}
		p.byEnds[ends].takeLatency(g.latency)
		return pairwise.Reading{Value: 1 / g.latency.point.Latency.Min}, true
	})
}

func (m *matrix) retryFlow(ctx context.Context, p *plane, c *cell, control bool) (pairwise.Reading, bool) {
	var t trial
	if back := p.byEnds[c.ends.Reverse()]; back != nil && back.blockedAlone && c.Gbps == 0 {
		t.fault = back.fault // the same exchange would only fail again, and slowly
	} else if g := m.alone(ctx, p, c.ends, errand{ping: c.Gbps == 0, out: true}); g != nil {
		t, c.blockedAlone = g.flows[0], g.latency.fault != nil
		c.takeLatency(g.latency)
	}
	if t.point == nil && t.fault == nil {
		return pairwise.Reading{}, false
	}
	if !control {
		if c.FirstGbps == nil {
			c.FirstGbps = new(c.Gbps)
		}
		c.takeFlow(t)
		m.result.Links = append(m.result.Links, c.Link)
	}
	if t.point == nil {
		return pairwise.Reading{}, true
	}
	return pairwise.Reading{Value: t.point.Gbps}, true
}

// alone holds a meeting while all other nodes rest, or returns nil if it cannot.
// With --together the pair's other rails run too, or their shared limit would go unseen.
func (m *matrix) alone(ctx context.Context, p *plane, ends pairwise.Cell, e errand) *meeting {
	if ctx.Err() != nil || !m.canMeet(p, ends) {
		return nil
	}
	wanted := &meeting{plane: p, ends: ends, retry: true, errand: e}
	meetings := []*meeting{wanted}
	for _, other := range m.planes {
		if c := other.byEnds[ends]; m.plan.Together && other == p {
			wanted.slot = p.index
		} else if m.plan.Together && c != nil && c.Gbps > 0 && m.canMeet(other, ends) {
			meetings = append(meetings, &meeting{plane: other, ends: ends, slot: other.index, errand: e})
		}
	}
	m.stage = fmt.Sprintf("again, alone: %s to %s", endName(m.nodes[ends.From].name, p.ports[ends.From].Name()), m.nodes[ends.To].name)
	if m.convene(ctx, meetings) != nil || !m.canMeet(p, ends) {
		return nil
	}
	return wanted
}
