package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fabscope/engine/internal/pairwise"
)

// A matrix directs pairs of nodes, round by round. Only meetings and hiring run
// in goroutines of their own, and they share no node's rank.
type matrix struct {
	desk
	plan Plan

	nodes    []*heldNode
	planes   []*plane
	schedule pairwise.Schedule
	// software is set for TCP and emulated devices.
	software bool

	stage string
	// done counts the cells whose turn has passed, and planned all of them.
	done, planned int
	// remarked holds the subjects of the remarks that are in the result.
	remarked map[Finding]bool
}

func directMatrix(ctx context.Context, at desk, plan Plan) {
	m := &matrix{desk: at, plan: plan, remarked: map[Finding]bool{}}
	err := m.direct(ctx)
	inParallel(m.nodes, atOnce, (*heldNode).letGo)
	m.conclude(err, err != nil && ctx.Err() != nil)
	m.stage = ""
	m.publish(Finished, nil)
}

func (m *matrix) direct(ctx context.Context) error {
	if err := m.plan.Check(); err != nil {
		return err
	}
	if err := m.prepare(ctx); err != nil {
		return err
	}
	together := 1
	if m.plan.Together {
		together = len(m.planes)
	}
	for planes := range slices.Chunk(m.planes, together) {
		var before [][]portCount
		for _, p := range planes {
			before = append(before, m.readCounters(ctx, p))
		}
		err := m.play(ctx, planes)
		for i, p := range planes {
			m.inquire(ctx, p) // after an interruption too, to mark what stands out
			m.reviewCounters(p, before[i], m.readCounters(ctx, p))
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

var errTooFew = errors.New("no two nodes can be measured")

// prepare finds out who takes part, and on which ports.
func (m *matrix) prepare(ctx context.Context) error {
	if err := m.hireAll(ctx); err != nil {
		return err
	}
	if len(m.nodes) < 2 {
		return misused("name the other nodes, as in `fabscope matrix 'node[2-8]'`", "a matrix needs two nodes or more")
	}
	m.result.Nodes = make([]NodeReport, len(m.nodes))
	var present int
	var absence error
	for node, h := range m.nodes {
		if m.result.Nodes[node] = (NodeReport{Name: h.name, Address: h.address}); h.out != nil {
			absence = h.out
		} else {
			m.result.Nodes[node], present = h.ranks[0].report(), present+1
		}
	}
	if m.noteLosses(); present < 2 {
		return errors.Join(errTooFew, absence)
	}
	m.plan = m.plan.withMatrixDefaults(len(m.nodes))
	m.result.Settings, m.result.Method = m.plan, "write"
	m.schedule = pairwise.NewSchedule(len(m.nodes), max(m.plan.Partners, 0), uint64(m.plan.Seed))
	if m.layRails(); m.result.Transport == "" {
		return errTooFew
	}
	if m.planned = 2 * m.schedule.Pairs() * len(m.planes); m.planned > mostCells {
		return unsupported("sample with fewer --partners", "%d nodes on %d rails make %d links, and the limit is %d", len(m.nodes), len(m.planes), m.planned, mostCells)
	}
	if err := m.spareBusyPorts(ctx); err != nil {
		return err
	}
	m.staffAll(ctx)
	return ctx.Err()
}

// staffAll readies every node for the next meetings, and names those that are lost.
func (m *matrix) staffAll(ctx context.Context) {
	ranks := 1
	if m.plan.Together {
		ranks = len(m.planes)
	}
	inParallel(slices.DeleteFunc(slices.Clone(m.nodes), func(h *heldNode) bool { return h.out != nil || h.ready(ranks) }), atOnce,
		func(h *heldNode) { m.staff(ctx, h, ranks) })
	m.noteLosses()
}

// play runs every round on some rails at once.
func (m *matrix) play(ctx context.Context, planes []*plane) error {
	for round := range m.schedule.Rounds() {
		m.stage = fmt.Sprintf("round %d of %d", round+1, m.schedule.Rounds())
		if len(planes) < len(m.planes) {
			m.stage = planes[0].name + ", " + m.stage
		}
		pairs := m.schedule.Round(round)
		atATime := len(pairs)
		if m.plan.Serial {
			atATime = 1
		}
		for batch := range slices.Chunk(pairs, atATime) {
			if err := m.playPairs(ctx, planes, batch); err != nil {
				return err
			}
		}
		if err := m.refusedByAll(); err != nil {
			return err
		}
	}
	return nil
}

func (m *matrix) playPairs(ctx context.Context, planes []*plane, pairs []pairwise.Cell) error {
	var meetings []*meeting
	for _, pair := range pairs {
		for slot, p := range planes {
			if m.canMeet(p, pair) {
				meetings = append(meetings, &meeting{plane: p, ends: pair, slot: slot, errand: everything})
			} else {
				m.skip(p, pair)
				m.skip(p, pair.Reverse())
			}
		}
	}
	err := m.convene(ctx, meetings)
	for _, g := range meetings {
		m.record(g)
	}
	if err == nil {
		m.done += 2 * len(pairs) * len(planes)
	}
	return err
}

// refusedByAll ends a matrix whose plan no pair accepts. One that only some refuse is their fault.
func (m *matrix) refusedByAll() (err error) {
	for _, p := range m.planes {
		for _, c := range p.cells {
			if c.Verdict != Unchecked && !c.refused {
				return nil
			} else if c.refused {
				err = refusal{c.fault}
			}
		}
	}
	if err != nil {
		m.planes, m.result.Links = nil, nil
	}
	return err
}

func (m *matrix) publish(phase Phase, underway []Link) {
	result := m.result
	if m.planes != nil {
		result.Matrix = m.report(phase == Finished)
		result.Matrix.Stage, result.Matrix.Underway = m.stage, underway
	}
	m.run.publish(Snapshot{Phase: phase, Result: result, Planned: m.planned, Progress: float64(m.done) / float64(max(m.planned, 1))})
}

func (m *matrix) report(final bool) *MatrixReport {
	report := &MatrixReport{Rounds: m.schedule.Rounds(), Sampled: m.schedule.Sampled()}
	for _, p := range m.planes {
		report.Rails = append(report.Rails, MatrixRail{p.name, p.speed.Typical, p.speed.Tolerance, len(p.speed.Cleared)})
		for node := 0; final && len(m.planes) > 1 && node < len(m.nodes); node++ {
			if port, used := p.reports[node]; used {
				report.Ports = append(report.Ports, port)
			}
		}
	}
	return report
}
