package ui

import (
	"fmt"
	"os"
	"time"

	"fabscope/engine"
	"fabscope/peers"
	"fabscope/ui/internal/report"
)

// logInterval spaces the lines of progress where they cannot be redrawn.
const logInterval = 10 * time.Second

// progress tells stderr how far a run has come.
type progress struct {
	unit    report.Unit
	redraws bool
	drawn   bool
	logged  time.Time
}

func newProgress(unit report.Unit) *progress {
	return &progress{unit: unit, redraws: takesEscapes(os.Stderr)}
}

// log adds a line now and then to a stderr that cannot be redrawn.
func (p *progress) log(s *engine.Snapshot) {
	if !p.redraws && s.Phase == engine.Measuring && time.Since(p.logged) >= logInterval {
		fmt.Fprintln(os.Stderr, p.describe(s))
		p.logged = time.Now()
	}
}

// draw leaves a line on a terminal until clear, cut so that it cannot wrap.
func (p *progress) draw(s *engine.Snapshot) {
	if p.redraws && s.Phase != engine.Finished {
		fmt.Fprintf(os.Stderr, "%.*s", widthOf(os.Stderr)-1, p.describe(s))
		p.drawn = true
	}
}

func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		p.drawn = false
	}
}

func (p *progress) describe(s *engine.Snapshot) string {
	if s.Phase == engine.Connecting || s.Phase == engine.Reconnecting {
		return string(s.Phase)
	}
	text := string(s.Phase)
	if s.Planned > 0 {
		// An outage adds a point, so the count comes from the progress.
		done := min(len(s.Result.Points), int(s.Progress*float64(s.Planned)+1e-9))
		text = fmt.Sprintf("[%3.0f%%] %s point %d of %d", 100*s.Progress, s.Phase, min(done+1, s.Planned), s.Planned)
	}
	if left := s.Left.Round(time.Second); left > 0 {
		text += fmt.Sprintf(", %v left", left)
	}
	switch live := s.Live; {
	case live == nil || live.Operations == 0:
		return text
	case live.Latency != nil:
		text += fmt.Sprintf(": median %s us", report.Number(live.Latency.P50))
	case live.Size == 0:
		text += fmt.Sprintf(": %s Mops", report.Number(live.Mops))
	default:
		text += fmt.Sprintf(": %s %s", report.Number(p.unit.Of(live.Gbps)), p.unit)
	}
	return text + " [" + peers.Printable(s.Result.Label()) + "]"
}
