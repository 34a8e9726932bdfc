package explorer

import (
	"cmp"
	"time"

	"fabscope/engine"
)

// stopLimit is how long a stopped run may take to hand in its result, on the way out.
const stopLimit = 15 * time.Second

// A trial is one run, and how it is being looked at.
type trial struct {
	run      *engine.Run
	plan     engine.Plan
	from, to string
	// shown is the latest snapshot, unless the display is frozen.
	shown *engine.Snapshot

	stopping, ended bool
	// again starts the next run as soon as this one has freed both ends.
	again bool

	frozen, tableOnly bool
	// back is how far the table is scrolled from its last row, and rows how many it had then.
	back, rows int
}

func (m *model) running() bool { return m.trial != nil && !m.trial.ended }

// start runs the plan, unless it cannot work; the form then says why.
func (m *model) start() {
	plan := m.plan()
	if plan.Check() != nil {
		if m.screen&forms == 0 {
			m.screen = setupScreen
		}
		return
	}
	m.screen, m.notice = runScreen, ""
	if m.running() {
		m.stop()
		m.trial.again = true
		return
	}
	plan.Live = true
	run := m.node.Start(m.ctx, plan)
	m.trial = &trial{
		run: run, plan: plan, shown: run.Snapshot(), from: m.roster.at(plan.From).name, to: m.roster.at(plan.Peer).name,
		tableOnly: m.trial != nil && m.trial.tableOnly,
	}
}

func (m *model) stop() {
	if m.running() {
		m.trial.stopping, m.trial.again, m.trial.frozen = true, false, false
		m.trial.run.Stop()
	}
}

// follow pulls the run's snapshot, and reports whether there is anything new to show.
func (m *model) follow() (changed bool) {
	t := m.trial
	if t == nil {
		return false
	}
	select {
	case <-t.run.Done():
		if changed = !t.ended; changed {
			t.ended = true
			m.keep(t.run.Wait())
		}
	default:
	}
	if t.ended && t.again {
		t.again = false
		m.start()
	} else if latest := t.run.Snapshot(); latest != t.shown && !t.frozen {
		t.shown, changed = latest, true
	}
	return changed
}

func (m *model) keep(result engine.Result) {
	failed := result.Outcome != engine.Done && result.Outcome != engine.Stopped
	if len(result.Points) > 0 || failed && (m.last == nil || len(m.last.Points) == 0) {
		m.last = &result
	}
}

// collect takes the result of a run that was still going when the explorer closed.
func (m *model) collect() {
	if !m.running() {
		return
	}
	m.stop()
	select {
	case <-m.trial.run.Done():
	case <-time.After(stopLimit):
	}
	m.keep(m.trial.run.Snapshot().Result)
}

// result is what shows: the points so far, and the live one after them.
func (t *trial) result() engine.Result {
	result := t.shown.Result
	if result.Benchmark == "" {
		result.Benchmark = t.plan.Benchmark
	}
	if live := t.shown.Live; live != nil && live.Operations > 0 {
		result.Points = append(result.Points[:len(result.Points):len(result.Points)], *live)
	}
	return result
}

func (t *trial) title(th theme) string {
	from, to, arrow := t.from, t.to, th.right
	if nodes := t.shown.Result.Nodes; len(nodes) == 2 {
		from, to = th.endName(cmp.Or(nodes[0].Name, from), nodes[0]), th.endName(cmp.Or(nodes[1].Name, to), nodes[1])
	}
	if t.plan.Bidir {
		arrow = th.both
	} else if t.plan.Reverse {
		arrow = th.left
	}
	return th.strong.Render(t.plan.Benchmark) + "  " + from + " " + arrow + " " + to
}
