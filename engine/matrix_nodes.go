package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"fabscope/peers"
)

// A heldNode is a node that a matrix keeps under its job from start to end.
type heldNode struct {
	// address is as it was named, and "" for this node.
	address, name, id string
	// ranks holds one, or one for each rail that runs at the same time.
	ranks []*member
	facts *facts
	// out is why the node takes no further part, and named is set once the result says so.
	out     error
	named   bool
	rehired int
	used    time.Time
}

const (
	// mostRehires bounds how often a node whose rank has ended gets a new one.
	mostRehires = 3
	// A rank is nudged well before its idleLimit would free it.
	nudgeAfter = idleLimit / 5
)

func (m *matrix) hireRank(ctx context.Context, h *heldNode) (*member, error) {
	rank, err := m.node.hire(ctx, h.address, m.job)
	if err != nil {
		return nil, err
	}
	if h.id == "" {
		h.id, h.name = rank.line.Peer().ID, rank.name
	}
	h.used, rank.name = time.Now(), h.name
	return rank, nil
}

// hireAll hires and surveys every node that answers, and keeps why the others did not.
func (m *matrix) hireAll(ctx context.Context) error {
	addresses, named := []string{""}, m.plan.Peers
	if m.plan.From != "" {
		addresses, named = nil, append([]string{m.plan.From}, named...)
	}
	expanded, err := peers.Expand(named)
	if err != nil {
		return misused("", "%v", err)
	}
	for _, address := range append(addresses, expanded...) {
		m.nodes = append(m.nodes, &heldNode{address: address, name: peers.Short(address)})
	}
	inParallel(m.nodes, atOnce, func(h *heldNode) {
		rank, err := m.hireRank(ctx, h)
		if h.out = err; err != nil {
			return
		}
		h.ranks = []*member{rank}
		c, disband := muster(rank)
		defer disband()
		var surveyed []*facts
		if surveyed, h.out = c.surveyAll(ctx, m.plan.survey()); h.out == nil {
			h.facts = surveyed[0]
		}
	})
	m.dropTwinsAndLoginNode()
	m.nameApart()
	return ctx.Err()
}

func (h *heldNode) hasAdapter() bool { return h.facts != nil && !h.side().bare() }

// dropTwinsAndLoginNode counts a node with two addresses once, and leaves this
// node to direct if it has no adapter and several peers do.
func (m *matrix) dropTwinsAndLoginNode() {
	seen, equipped := map[string]bool{}, 0
	for _, h := range m.nodes {
		equipped += score(h.hasAdapter() || h.facts == nil)
	}
	directs := equipped >= 2 && slices.ContainsFunc(m.nodes, (*heldNode).hasAdapter)
	m.nodes = slices.DeleteFunc(m.nodes, func(h *heldNode) bool {
		drop := h.id != "" && seen[h.id] || h.address == "" && directs && !h.hasAdapter()
		if seen[h.id] = true; drop {
			h.letGo()
		}
		return drop
	})
}

func (m *matrix) nameApart() {
	names := roll{}
	for _, h := range m.nodes {
		h.name = names.enter(h.name)
		for _, rank := range h.ranks {
			rank.name = h.name
		}
	}
}

func (h *heldNode) ready(ranks int) bool {
	return len(h.ranks) >= ranks && time.Since(h.used) <= nudgeAfter && !h.shorthanded()
}

func (h *heldNode) shorthanded() bool {
	return slices.ContainsFunc(h.ranks, func(rank *member) bool { return rank.gone != nil })
}

// staff gives the node so many ranks that can answer, or else puts it out.
func (m *matrix) staff(ctx context.Context, h *heldNode, ranks int) {
	h.rehired += score(h.shorthanded())
	if time.Since(h.used) > nudgeAfter {
		h.release(ending{Stay: true, Uncounted: true})
	}
	for slot := 0; slot < ranks && h.out == nil && ctx.Err() == nil; slot++ {
		if slot == len(h.ranks) {
			if rank, err := m.hireRank(ctx, h); err == nil {
				h.ranks = append(h.ranks, rank)
			} else if ctx.Err() == nil {
				h.out = err
			}
		} else if h.ranks[slot].gone != nil {
			m.replace(ctx, h, slot)
		}
	}
}

// replace tells a rank that has ended from a node that has: the same agent gives another.
func (m *matrix) replace(ctx context.Context, h *heldNode, slot int) {
	old := h.ranks[slot]
	defer old.line.Close() // only now, so that the job keeps its hold
	if ended, ok := errors.AsType[*peers.Error](old.gone); h.rehired > mostRehires || ok && ended.Kind == peers.OverLimit {
		h.out = old.gone
		return
	}
	switch rank, err := m.hireRank(ctx, h); {
	case err == nil && rank.line.Peer().ID == h.id:
		h.ranks[slot] = rank
	case err == nil:
		_ = rank.line.Close() // a restarted agent may be another machine
		h.out = old.gone
	case ctx.Err() == nil:
		h.out = old.gone
	}
}

func (h *heldNode) release(e ending) {
	c, disband := muster(h.ranks...)
	defer disband()
	c.release(stopLimit, c.everyone(), e)
	h.used = time.Now()
}

// letGo frees the node, once it has closed its devices.
func (h *heldNode) letGo() {
	if h.ranks == nil {
		return
	}
	h.release(ending{Uncounted: true})
	hangUp(h.ranks)
}
