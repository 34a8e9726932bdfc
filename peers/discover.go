package peers

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	maxCalls      = 128 // handshakes at once
	discoveryTime = 30 * time.Second
)

// Discover meets the addresses, then the peers that those know, and so on. It
// returns every other node found, the named ones first and in order, the rest
// by name; and an *Error for each named address that failed.
func (a *Agent) Discover(ctx context.Context, addresses []string) ([]Node, []error) {
	visits := a.explore(ctx, addresses, func(lead) bool { return true })
	var found []Node
	for _, visit := range visits {
		if visit.err == nil {
			found = append(found, visit.node)
		}
	}
	return a.summarise(addresses, visits, found)
}

// visit is the outcome of meeting one address.
type visit struct {
	node Node
	err  error
}

// explore visits the addresses, and every lead that follow approves. Once time
// is up, the visits that remain fail at once.
func (a *Agent) explore(ctx context.Context, addresses []string, follow func(lead) bool) map[string]visit {
	ctx, cancel := context.WithTimeout(ctx, discoveryTime)
	defer cancel()

	type answer struct {
		address string
		met     meeting
		err     error
	}
	answers := make(chan answer)
	visits := map[string]visit{}
	found := map[string]bool{a.id: true}
	var queue []string
	enqueue := func(address string) {
		if _, queued := visits[address]; !queued {
			visits[address] = visit{}
			queue = append(queue, address)
		}
	}
	for _, address := range addresses {
		enqueue(address)
	}

	for calls := 0; calls > 0 || len(queue) > 0; calls-- {
		for ; calls < maxCalls && len(queue) > 0; calls++ {
			go func(address string) {
				if ctx.Err() != nil {
					answers <- answer{address: address, err: interrupted(address, ctx.Err())}
					return
				}
				met, err := a.meet(ctx, address)
				answers <- answer{address, met, err}
			}(queue[0])
			queue = queue[1:]
		}
		next := <-answers
		visits[next.address] = visit{next.met.node, next.err}
		found[next.met.node.ID] = true
		for _, lead := range next.met.leads {
			if !found[lead.ID] && len(visits) < len(addresses)+maxKnown && follow(lead) {
				enqueue(lead.Address)
			}
		}
	}
	return visits
}

// summarise lists what became of the named addresses, then the other nodes, each node once.
func (a *Agent) summarise(named []string, visits map[string]visit, others []Node) (nodes []Node, failures []error) {
	listed := map[string]bool{a.id: true}
	list := func(node Node) {
		if !listed[node.ID] {
			listed[node.ID] = true
			nodes = append(nodes, node)
		}
	}
	pending := maps.Clone(visits)
	for _, address := range named {
		visit, ok := pending[address]
		delete(pending, address)
		if visit.err != nil {
			failures = append(failures, visit.err)
		} else if ok {
			list(visit.node)
		}
	}
	slices.SortFunc(others, byName)
	for _, node := range others {
		list(node)
	}
	return nodes, failures
}
