// Package view draws what the explorer's panes show. Each view is a pure
// function from a scene and a size to exactly so many lines, none wider.
package view

import (
	"fabscope/engine"
	"fabscope/ui/internal/plot"
	"fabscope/ui/internal/report"
	"fabscope/verbs"
)

// A Run is a run in progress, a finished one, or one read from a file.
type Run struct {
	engine.Snapshot
	// Name is short, and tells it from a run laid over it: "#3", "before.json".
	Name  string
	Saved bool
}

// Saved makes a run of a result that was read from a file.
func Saved(name string, result engine.Result) Run {
	return Run{Name: name, Saved: true, Snapshot: engine.Snapshot{
		Phase: engine.Finished, Result: result, Planned: len(result.Points), Progress: 1,
	}}
}

// A Node is what the Ports view shows.
type Node struct {
	Name     string
	Ports    []verbs.Port
	Findings []engine.Finding
	// Traffic holds each port's latest readings, oldest first, by the port's Name.
	Traffic map[string][]Traffic
}

// Traffic is what a port carried for any program, since the reading before.
type Traffic struct {
	Seconds                float64
	SentGbps, ReceivedGbps float64
}

// A Scene is all that a view draws from.
type Scene struct {
	Run Run
	// Over is a run to compare with, or nil.
	Over *Run
	Node Node
	// Cursor belongs to one view of one run.
	Cursor Cursor
	// Zoom shows a heat map a link to a cell, around the cursor, however large it is.
	Zoom  bool
	Unit  report.Unit
	Style plot.Style
}

// A Cursor is a place in a view. The zero value follows the latest data.
type Cursor struct {
	placed      bool
	column, row int
	seconds     float64
}

// A View is one way to look at a run, or at a node.
type View int

// The views. Presenter and Ports are never among those that For returns.
const (
	Overview View = iota
	Time
	Sweep
	Latency
	Threads
	Counters
	Table
	Rails
	Steps
	Map
	LatencyMap
	Ranks
	Impact
	Senders
	Findings
	Presenter
	Ports
)

// Far is a step that takes a cursor to the end.
const Far = 1 << 24

// Title names the view in a tab.
func (v View) Title() string {
	return [...]string{"Overview", "Time", "Sweep", "Latency", "Threads", "Counters", "Table", "Rails", "Steps", "Map", "Latency", "Nodes", "Impact", "Senders", "Findings", "Presenter", "Ports"}[v]
}

// For lists the views that apply to a run, the one to open first.
func For(Run) []View { return []View{Overview, Time, Sweep, Table, Findings} }

// Draw returns exactly height lines, none wider than width.
func (v View) Draw(s Scene, width, height int) []string {
	return NewTheme(s.Style).Box(v.Title(), s.Run.Result.Label(), nil, width, height, false)
}

// Move returns the scene's cursor, so many steps right and down.
func (v View) Move(s Scene, right, down, width, height int) Cursor { return s.Cursor }

// Link returns the link under the cursor of a heat map of that size.
func (v View) Link(s Scene, width, height int) (engine.Link, bool) { return engine.Link{}, false }

// Summary gives a run's main figure in a few plain words, for a list.
func Summary(run Run, unit report.Unit, glyphs plot.Glyphs) string { return "" }
