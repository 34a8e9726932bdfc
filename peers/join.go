package peers

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	// roundSize keeps an agent's background work the same in a cluster of any size.
	roundSize = 32
	// leadRest is how many rounds pass before a lead that failed is tried again.
	leadRest = 20
)

// Join keeps in touch until ctx ends or the agent closes. It discovers from the
// addresses, then every few seconds revisits those of them and of the known
// peers that have waited longest, and meets any newcomer they speak of. After
// each round, report (which may be nil) gets the whole picture, as from Discover.
func (a *Agent) Join(ctx context.Context, addresses []string, report func([]Node, []error)) {
	ctx, cancel := a.whileOpen(ctx)
	defer cancel()
	c := circuit{agent: a, named: addresses, latest: map[string]visit{}, visited: map[string]int{}}
	for {
		c.goRound(ctx)
		if expired(ctx) {
			return
		}
		if report != nil {
			report(a.summarise(addresses, c.latest, a.roster.nodes()))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(a.timing.round):
		}
	}
}

// circuit is what Join carries from round to round.
type circuit struct {
	agent   *Agent
	named   []string
	round   int
	latest  map[string]visit // of each named address
	visited map[string]int   // the last round in which an address was tried
}

func (c *circuit) goRound(ctx context.Context) {
	c.round++
	known := map[string]bool{}
	regulars := map[string]bool{}
	for _, node := range c.agent.roster.nodes() {
		known[node.ID], regulars[node.Address] = true, true
	}
	for _, visit := range c.latest {
		delete(regulars, visit.node.Address) // reached under the name that it was given
	}
	for _, address := range c.named {
		regulars[address] = true
	}
	maps.DeleteFunc(c.visited, func(address string, round int) bool {
		return !regulars[address] && c.round-round > leadRest
	})

	due := slices.SortedFunc(maps.Keys(regulars), func(a, b string) int { return c.visited[a] - c.visited[b] })
	if c.round > 1 {
		due = due[:min(len(due), roundSize)]
	}
	visits := c.agent.explore(ctx, due, func(l lead) bool { return !known[l.ID] && c.visited[l.Address] == 0 })
	for address := range visits {
		c.visited[address] = c.round
	}
	for _, address := range c.named {
		if visit, ok := visits[address]; ok {
			c.latest[address] = visit
		}
	}
}
