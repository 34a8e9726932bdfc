package ui

import (
	"fmt"
	"os"

	"fabscope/engine"
	"fabscope/ui/internal/report"
)

// A liveTable prints a row on stdout as each point finishes. With --interval it
// prints those lines instead, and the rows at the end.
type liveTable struct {
	unit report.Unit
	// out may claim stdout for a document, which leaves only the progress to show.
	out output

	layout         report.Table
	begun, columns bool
	// rows counts the points printed, those that the result has since dropped included.
	rows int
	err  error
}

// onlyOutput reports whether nothing is saved, so that a run that cannot be printed may as well stop.
func (t *liveTable) onlyOutput() bool { return t.out.file == nil }

func (t *liveTable) follow(run *engine.Run, intervals <-chan *engine.Interval) {
	progress, news := newProgress(t.unit), newsreader{}
	for {
		var interval *engine.Interval
		open := true
		select {
		case interval, open = <-intervals:
		case <-run.Updated():
		}
		snapshot := run.Snapshot()
		progress.clear()
		news.catchUp(snapshot.Result)
		if !open {
			t.finish(snapshot.Result)
			return
		}
		progress.log(snapshot)
		t.catchUp(snapshot, interval)
		if t.err != nil && t.onlyOutput() {
			run.Stop()
		}
		progress.draw(snapshot)
	}
}

func (t *liveTable) catchUp(snapshot *engine.Snapshot, interval *engine.Interval) {
	result := snapshot.Result
	if t.out.toStdout {
		if interval != nil && t.err == nil {
			t.err = printEncoded(t.out.log.Interval(result, *interval))
		}
		return
	}
	if snapshot.Phase == engine.Measuring || len(result.Points) > 0 || interval != nil {
		t.begin(result)
	}
	if interval != nil {
		t.print(report.Interval(*interval, t.unit))
	} else if t.begun && t.out.log == nil {
		t.printRows(result)
	}
}

func (t *liveTable) begin(result engine.Result) {
	if !t.begun {
		t.layout, t.begun = report.NewTable(result, t.unit, widthOf(os.Stdout)), true
		t.print(append(report.Heading(result), "")...)
	}
}

func (t *liveTable) printRows(result engine.Result) {
	if !t.columns {
		t.columns = true
		t.print(t.layout.Header())
	}
	for t.rows = max(t.rows, result.DroppedPoints); t.rows < result.DroppedPoints+len(result.Points); t.rows++ {
		t.print(t.layout.Row(result.Points[t.rows-result.DroppedPoints]))
	}
}

func (t *liveTable) finish(result engine.Result) {
	if t.out.toStdout || !t.begun && len(result.Points) == 0 {
		return
	}
	if t.begin(result); t.out.log != nil {
		t.print("")
	}
	t.printRows(result)
	t.print(t.layout.Legend(result.Points)...)
	t.print(report.Footer(result, t.unit, widthOf(os.Stdout))...)
}

func (t *liveTable) print(lines ...string) {
	for _, line := range lines {
		if t.err == nil {
			_, t.err = fmt.Println(line)
		}
	}
}
