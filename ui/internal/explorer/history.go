package explorer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"fabscope/peers"
	"fabscope/ui/internal/view"
)

// The history holds at most so many runs, and so many samples, points and links among them.
const mostRuns, mostEntries = 100, 400_000

// A history holds the runs of this sitting, newest first.
type history struct {
	trials  []*trial
	started int
}

func (h *history) nextName() string {
	h.started++
	return fmt.Sprint("#", h.started)
}

func (h *history) remove(t *trial) {
	h.trials = slices.DeleteFunc(h.trials, func(other *trial) bool { return other == t })
	for _, other := range h.trials {
		if other.parent == t {
			other.parent = nil
		}
	}
}

// trim forgets the oldest runs beyond the limits, except those in use.
func (h *history) trim(inUse ...*trial) {
	entries := 0
	for i, t := range slices.Clone(h.trials) {
		// A point holds a histogram, and a row for each thread or node.
		const pointWeight = 20
		entries += len(t.Result.Samples) + pointWeight*len(t.Result.Points) + len(t.Result.Links)
		if i > 0 && (i >= mostRuns || entries > mostEntries) && t.run == nil && !slices.Contains(inUse, t) {
			h.remove(t)
		}
	}
}

// add puts a run first in the history, and shows it.
func (m *model) add(t *trial) {
	t.cursors = map[view.View]view.Cursor{}
	m.history.trials = slices.Insert(m.history.trials, 0, t)
	m.history.trim(m.over, t.parent)
	m.view(t)
}

func (m *model) addSaved(run view.Run) {
	run.Name = peers.Printable(run.Name)
	plan := run.Result.Settings
	plan.Benchmark = peers.Printable(run.Result.Benchmark)
	m.add(&trial{Run: run, plan: plan})
}

func (m *model) hasRuns() bool { return len(m.history.trials) > 0 }

func (m *model) pointedRun() *trial {
	return m.history.trials[within(m.rows[runsScreen], len(m.history.trials))]
}

func (m *model) showRuns() {
	m.rows[runsScreen] = slices.Index(m.history.trials, m.shown)
	m.show(runsScreen)
}

func (m *model) switchRun(key string) {
	trials := m.history.trials
	step := map[string]int{"[": 1, "]": -1}[key]
	m.view(trials[within(slices.Index(trials, m.shown)+step, len(trials))])
}

// earlier is the latest run before the shown one that is worth laying over it.
func (m *model) earlier() *trial {
	var best *trial
	trials := m.history.trials
	for _, t := range trials[slices.Index(trials, m.shown)+1:] {
		switch {
		case !alike(t, m.shown) || !measured(t.Result):
		case t.plan.Benchmark == m.shown.plan.Benchmark && t.plan.Continuous == m.shown.plan.Continuous:
			return t
		case best == nil:
			best = t
		}
	}
	return best
}

func (m *model) comparable() bool { return m.overlaid() || m.earlier() != nil }

func (m *model) compare() {
	if m.overlaid() {
		m.over = nil
	} else {
		m.over = m.earlier()
	}
}

func (m *model) layOver() {
	t := m.pointedRun()
	if m.over == t {
		m.over = nil
		return
	}
	m.over = t
	m.say(m.theme.Strong, t.Name+" now lies over each run of its kind; view another to see the difference")
}

func (m *model) forget() {
	t := m.pointedRun()
	if t == m.current {
		m.refuse(errors.New(t.Name + " is still running; x stops it"))
		return
	}
	m.history.remove(t)
	if m.over == t {
		m.over = nil
	}
	if m.shown == t {
		if m.shown = nil; m.hasRuns() {
			m.shown = m.pointedRun()
		}
	}
}

// drawRuns shows the list and, where there is room, the pointed run below it.
func (m *model) drawRuns(width, height int) []string {
	const leastPreview = 13
	t, trials := m.theme, m.history.trials
	if len(trials) == 0 {
		return t.Box("Runs", "", []string{"", t.Faint.Render("  Each run will be listed here. o opens one that was saved.")}, width, height, true)
	}
	pointed := m.pointedRun()
	command := indent(t.abridge(t.command(pointed.command(), width-2), width-2, 2))
	height -= len(command)
	upper := min(len(trials)+boxRows+1, max(height/3, 9))
	if height-upper < leastPreview {
		return append(m.runsBox(width, height), command...)
	}
	scene := view.Scene{Run: pointed.Run, Unit: m.unit, Style: t.Style}
	if m.over != nil && m.over != pointed && alike(m.over, pointed) {
		scene.Over = &m.over.Run
	}
	return slices.Concat(m.runsBox(width, upper), view.For(pointed.Run)[0].Draw(scene, width, height-upper), command)
}

func (m *model) runsBox(width, height int) []string {
	t, trials, row := m.theme, m.history.trials, m.row()
	from, to := around(row, len(trials), height-boxRows-1)
	table := [][]string{{"RUN", "BENCHMARK", "NODES", "STATE", "RESULT", "CARRIED BY", "BEGAN", "FILE"}}
	for _, run := range trials[from:to] {
		name, state := t.Clip(run.Name, width/6), run.state()
		switch state {
		case "done", "pass", "running":
			state = t.Good.Render(state)
		case "saved", "stopped", "stopping":
		default:
			state = t.Warn.Render(peers.Printable(state))
		}
		if run == trials[row] {
			name = t.Focus.Render(name)
		}
		if run == m.over {
			name += t.Accent.Render(" =")
		}
		table = append(table, []string{
			name, t.Clip(run.plan.Benchmark, 16), t.Clip(run.nodes(t, width >= wideScreen), width/5), state,
			t.Clip(view.Summary(run.Run, m.unit, t.Glyphs), width/4), peers.Printable(run.Result.Label()),
			run.Result.Started.Local().Format(time.TimeOnly), run.file,
		})
	}
	lines := t.columns(table, width-boxColumns-2)
	lines[0] = t.Strong.Render(lines[0])
	for i := range lines {
		lines[i] = t.pointer(i-1+from == row) + lines[i]
	}
	note := position(from, to, len(trials))
	if m.over != nil {
		note = "= lies over the others " + note
	}
	return t.Box("Runs", strings.TrimSpace(note), lines, width, height, true)
}

// columns aligns a table, and leaves out the last columns if there is no room to start them.
func (t theme) columns(table [][]string, width int) []string {
	const leastColumn = 8
	lines := make([]string, len(table))
	for column := 0; column < len(table[0]) && width >= leastColumn; column++ {
		widest := 0
		for _, cells := range table {
			widest = max(widest, ansi.StringWidth(cells[column]))
		}
		for i, cells := range table {
			lines[i] += t.Pad(cells[column], min(widest+2, width))
		}
		width -= widest + 2
	}
	return lines
}
