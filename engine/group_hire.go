package engine

import (
	"context"
	"fmt"
	"slices"
)

// hireAll makes this node rank 0, or the node of --from, and the peers the rest
// in the order named. A node named twice counts once.
func (d *groupDirector) hireAll(ctx context.Context) error {
	p := d.asked
	if len(p.Peers) > maxRanks {
		return tooManyRanks(p, len(p.Peers))
	}
	from, err := addressOf(p.From)
	if err != nil {
		return err
	}
	hired, failures := d.callAll(ctx, append([]string{from}, p.Peers...))
	var spare []*member
	if p.From == "" && len(failures) == 0 && !p.namesTCP() && isLoginNode(hired) {
		spare, hired = hired[:1:1], hired[1:]
	}
	ids, names := map[string]bool{}, roll{}
	for _, m := range hired {
		if id := m.line.Peer().ID; ids[id] {
			spare = append(spare, m)
		} else {
			ids[id], m.name = true, names.enter(m.name)
			d.add(m)
			d.result.Nodes = append(d.result.Nodes, m.report())
		}
	}
	if hangUp(spare); len(failures) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	for _, err := range failures {
		d.note(FindingFor(err))
	}
	return failures[0]
}

// callAll returns those who answered, in order, and why the others did not.
func (d *groupDirector) callAll(ctx context.Context, addresses []string) ([]*member, []error) {
	d.job.Title += fmt.Sprintf(" among %d nodes", len(addresses))
	hired, failures := make([]*member, len(addresses)), make([]error, len(addresses))
	inParallel(counting(0, len(addresses)-1), atOnce, func(i int) {
		hired[i], failures[i] = d.node.hire(ctx, addresses[i], d.job)
	})
	return slices.DeleteFunc(hired, func(m *member) bool { return m == nil }), slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}

// isLoginNode reports whether the first node has no adapter, and several others all have one.
func isLoginNode(hired []*member) bool {
	ports, broken := inventory.recent()
	bare := func(m *member) bool { return len(PortsOf(m.line.Peer())) == 0 }
	return len(ports)+len(withoutForeign(broken)) == 0 && len(hired) > 2 && !slices.ContainsFunc(hired[1:], bare)
}
