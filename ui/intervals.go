package ui

import (
	"fmt"
	"os"

	"fabscope/engine"
	"fabscope/ui/internal/report"
)

// intervalBacklog is how far stdout may fall behind before it misses lines.
const intervalBacklog = 1000

// relayIntervals writes each interval to the file as it comes, and passes it on
// for stdout, which may be stuck. It returns when the run has ended, with the
// first error of the file.
func relayIntervals(run *engine.Run, out output, onward chan<- *engine.Interval) (err error) {
	defer close(onward)
	for {
		var interval *engine.Interval
		select {
		case interval = <-run.Intervals():
		case <-run.Done():
			if len(run.Intervals()) == 0 {
				return err
			}
			continue
		}
		if out.file != nil && err == nil {
			if err = out.appendInterval(run.Snapshot().Result, *interval); err != nil {
				note(err.Error() + "; the run goes on without it")
			}
		}
		select {
		case onward <- interval:
		default:
		}
	}
}

func (o output) appendInterval(result engine.Result, interval engine.Interval) error {
	line, err := o.log.Interval(result, interval)
	if err != nil {
		return err
	}
	return o.file.Append(line)
}

// A newsreader tells stderr of events and outages as they happen.
type newsreader struct {
	// The times of the latest that have been told.
	event, began, ended float64
}

func (n *newsreader) catchUp(result engine.Result) {
	for _, event := range result.Events {
		if event.Seconds > n.event {
			n.event = event.Seconds
			fmt.Fprintln(os.Stderr, report.Event(result, event))
		}
	}
	for _, outage := range result.Outages {
		switch {
		case outage.Open && outage.Start > n.began:
			n.began = outage.Start
			note(outage.Message + "; reconnecting")
		case !outage.Open && outage.Start > n.ended:
			n.ended = outage.Start
			note(fmt.Sprintf("traffic flows again after %.1f s", outage.Seconds))
		}
	}
}
