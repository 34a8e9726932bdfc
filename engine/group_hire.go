package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"

	"fabscope/peers"
)

// hireAll makes this node rank 0, or the node of --from, and the peers the rest
// in the order named. A node named twice counts once.
func (d *groupDirector) hireAll(ctx context.Context) error {
	p := d.asked
	if len(p.Peers) > maxRanks {
		return tooManyRanks(p, len(p.Peers))
	}
	addresses := append([]string{""}, p.Peers...)
	if p.From != "" {
		from, err := peers.Expand([]string{p.From})
		if err != nil || len(from) != 1 {
			return misused("name one node", "%q is not the address of a peer", p.From)
		}
		addresses[0] = from[0]
	}
	job := peers.Job{ID: rand.Text(), Title: fmt.Sprintf("%s among %d nodes", p.Benchmark, len(addresses))}
	lines, failures := d.callAll(ctx, addresses, job)
	var spare []*peers.Line
	if p.From == "" && len(failures) == 0 && !p.namesTCP() && isLoginNode(lines) {
		spare, lines, addresses = lines[:1:1], lines[1:], addresses[1:]
	}
	ids, names := map[string]bool{}, map[string]bool{}
	for i, line := range lines {
		if line == nil {
			continue
		}
		node := line.Peer()
		if ids[node.ID] {
			spare = append(spare, line)
			continue
		}
		m := &member{line: line, name: node.Name, local: addresses[i] == ""}
		for twin := 2; names[m.name]; twin++ {
			m.name = fmt.Sprintf("%s#%d", node.Name, twin)
		}
		ids[node.ID], names[m.name] = true, true
		go forward(d.listening, line, len(d.members), d.replies)
		d.members, d.result.Nodes = append(d.members, m), append(d.result.Nodes, m.report())
	}
	closeLines(spare)
	if len(failures) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	for _, err := range failures {
		d.note(FindingFor(err))
	}
	return failures[0]
}

// callAll leaves a nil line for each failure.
func (d *groupDirector) callAll(ctx context.Context, addresses []string, job peers.Job) ([]*peers.Line, []error) {
	const atOnce = 128
	lines, failures, turns := make([]*peers.Line, len(addresses)), make([]error, len(addresses)), make(chan struct{}, atOnce)
	var calls sync.WaitGroup
	for i, address := range addresses {
		turns <- struct{}{}
		calls.Go(func() {
			lines[i], failures[i] = d.node.agent.Hire(ctx, address, job)
			<-turns
		})
	}
	calls.Wait()
	return lines, slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}

// isLoginNode reports whether the first node has no adapter, and several others all have one.
func isLoginNode(lines []*peers.Line) bool {
	ports, broken := inventory.recent()
	bare := func(line *peers.Line) bool { return len(PortsOf(line.Peer())) == 0 }
	return len(ports)+len(withoutForeign(broken)) == 0 && len(lines) > 2 && !slices.ContainsFunc(lines[1:], bare)
}

// closeLines waits for all at once, since each that has fallen silent takes a second.
func closeLines(lines []*peers.Line) {
	var closing sync.WaitGroup
	for _, line := range lines {
		closing.Go(func() { _ = line.Close() }) // the rank frees itself either way
	}
	closing.Wait()
}

func (d *groupDirector) closeAll() {
	d.dismiss()
	var lines []*peers.Line
	for _, m := range d.members {
		lines = append(lines, m.line)
	}
	closeLines(lines)
}
