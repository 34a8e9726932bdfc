package engine

import (
	"context"
	"fmt"
	"slices"

	"fabscope/verbs"
)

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
			// The rest has been said of each node, and a missing port explains a lonely one.
			explained := ends[0].lacksPorts || ends[1].lacksPorts
			c.note(slices.DeleteFunc(findings, func(f Finding) bool { return explained || f.ID != "no-partner" || f.Severity == Info })...)
			return rails, nil
		}
	}
	r, _, err := chooseRoute(c.plan, sides)
	return []rail{r.ports}, err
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
