package engine

import (
	"cmp"
	"slices"
	"strconv"
)

// A claim is one rank's need of CPUs.
type claim struct {
	node    string
	facts   *facts
	workers int
	// chosen is what the user asked for, and near the CPUs next to the adapter.
	chosen, near []int
}

// A seating is where one rank's workers run.
type seating struct {
	cpus []int
	// crowded is set if they have no core each, and so must not spin.
	crowded bool
}

// seatWorkers deals out CPUs. Ranks on one host take turns, so that the first
// threads of each have their own even when the last must share.
func seatWorkers(claims []claim) ([]seating, error) {
	type hostCPU struct {
		host string
		id   int
	}
	preferred, most := make([][]int, len(claims)), 0
	for i, c := range claims {
		var err error
		if preferred[i], err = c.preferred(); err != nil {
			return nil, err
		}
		most = max(most, c.workers)
	}
	seatings, users, pollers := make([]seating, len(claims)), map[hostCPU]int{}, map[string]int{}
	for worker := range most {
		for i, c := range claims {
			if worker >= c.workers {
				continue
			}
			id := slices.MinFunc(preferred[i], func(a, b int) int { return users[hostCPU{c.facts.Host, a}] - users[hostCPU{c.facts.Host, b}] })
			seatings[i].cpus = append(seatings[i].cpus, id)
			users[hostCPU{c.facts.Host, id}]++
			pollers[c.facts.Host]++
		}
	}
	for i, c := range claims {
		shared := slices.ContainsFunc(seatings[i].cpus, func(id int) bool { return users[hostCPU{c.facts.Host, id}] > 1 })
		// A quota binds only this process, unless both ranks are in it or beside it.
		quota := c.facts.Cores < len(c.facts.CPUs) && pollers[c.facts.Host] > c.facts.Cores
		seatings[i].crowded = shared || quota
	}
	return seatings, nil
}

// preferred orders the usable CPUs: idle ones first, then distinct physical
// cores, then those near the adapter. CPU 0 takes most interrupts, so it comes
// after its equals.
func (c claim) preferred() ([]int, error) {
	var ids []int
	for _, usable := range c.facts.CPUs {
		ids = append(ids, usable.ID)
	}
	if c.workers > 0 && len(ids) == 0 {
		return nil, failure("unsupported", "start it under `taskset -c 0-1023`", "%s reports no CPU to pin a worker to", c.node)
	}
	for _, id := range c.chosen {
		if c.workers > 0 && !slices.Contains(ids, id) {
			return nil, unsupported("choose from "+formatSeries(ids, strconv.Itoa), "fabscope on %s may not run on CPU %d", c.node, id)
		}
	}
	if len(c.chosen) > 0 {
		return c.chosen, nil
	}
	far := func(id int) int { return score(len(c.near) > 0 && !slices.Contains(c.near, id)) }
	ordered := slices.SortedStableFunc(slices.Values(c.facts.CPUs), func(a, b cpu) int {
		return cmp.Or(score(a.Busy)-score(b.Busy), a.Sibling-b.Sibling, far(a.ID)-far(b.ID), score(a.ID == 0)-score(b.ID == 0))
	})
	for i, usable := range ordered {
		ids[i] = usable.ID
	}
	return ids, nil
}
