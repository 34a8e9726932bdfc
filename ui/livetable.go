package ui

import (
	"fmt"
	"os"

	"fabscope/engine"
	"fabscope/ui/internal/report"
)

// A liveTable prints a row on stdout as each point finishes.
type liveTable struct {
	unit report.Unit
	// hidden leaves stdout to a document, and shows only the progress.
	hidden bool
	// onlyOutput is set when nothing is saved, so that a run whose table
	// cannot be printed may as well stop.
	onlyOutput bool

	layout report.Table
	begun  bool
	rows   int
	err    error
}

func (t *liveTable) follow(run *engine.Run) {
	progress := newProgress(t.unit)
	for {
		select {
		case <-run.Done():
			progress.clear()
			result := run.Wait()
			t.catchUp(result, false)
			if t.begun {
				t.print(t.layout.Legend(result.Points)...)
				t.print(report.Footer(result, t.unit, widthOf(os.Stdout))...)
			}
			return
		case <-run.Updated():
		}
		snapshot := run.Snapshot()
		progress.clear()
		progress.log(snapshot)
		t.catchUp(snapshot.Result, snapshot.Phase == engine.Measuring)
		if t.err != nil && t.onlyOutput {
			run.Stop()
		}
		progress.draw(snapshot)
	}
}

func (t *liveTable) catchUp(result engine.Result, measuring bool) {
	if t.hidden {
		return
	}
	if !t.begun && (measuring || len(result.Points) > 0) {
		t.layout, t.begun = report.NewTable(result, t.unit, widthOf(os.Stdout)), true
		t.print(append(report.Heading(result), "", t.layout.Header())...)
	}
	for ; t.rows < len(result.Points); t.rows++ {
		t.print(t.layout.Row(result.Points[t.rows]))
	}
}

func (t *liveTable) print(lines ...string) {
	for _, line := range lines {
		if t.err == nil {
			_, t.err = fmt.Println(line)
		}
	}
}
