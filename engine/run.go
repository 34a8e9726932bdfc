package engine

import (
	"context"
	"sync/atomic"
)

// Phase is what a run is doing.
type Phase string

// The phases, of which WarmingUp and Measuring come once for each point.
const (
	Connecting Phase = "connecting"
	WarmingUp  Phase = "warming up"
	Measuring  Phase = "measuring"
	Finished   Phase = "finished"
)

// A Snapshot is the state of a run at one moment. It never changes.
type Snapshot struct {
	Phase Phase
	// Result holds the points finished so far, and is final once Phase is Finished.
	Result Result
	// Live is the point being measured, so far.
	Live *Point
	// Planned is the number of points in the sweep, and Progress the part of
	// the whole run that is done, from 0 to 1.
	Planned  int
	Progress float64
	// Samples are the latest few thousand, oldest first.
	Samples []Sample
}

// A Sample is the traffic of a moment (see Plan.Live), or of as long as it took
// for enough to complete.
type Sample struct {
	// Seconds is when it ended, since the run began, and Span how long it took.
	Seconds, Span float64
	// Point is the index of the point that it belongs to.
	Point int
	// Gbps and Mops cover both directions of a --bidir run. ReverseGbps is the
	// part of Gbps that the peer initiated then.
	Gbps, ReverseGbps, Mops float64
	// P50 and P99 are latencies in microseconds.
	P50, P99 float64
}

// A Run is a plan being carried out.
type Run struct {
	snapshot atomic.Pointer[Snapshot]
	stop     context.CancelFunc
	updated  chan struct{}
	done     chan struct{}
}

func newRun(stop context.CancelFunc) *Run {
	return &Run{stop: stop, updated: make(chan struct{}, 1), done: make(chan struct{})}
}

func (r *Run) publish(snapshot Snapshot) {
	r.snapshot.Store(&snapshot)
	select {
	case r.updated <- struct{}{}:
	default:
	}
}

// Snapshot returns the latest state, and never waits.
func (r *Run) Snapshot() *Snapshot { return r.snapshot.Load() }

// Updated tells one reader that there is a newer snapshot.
func (r *Run) Updated() <-chan struct{} { return r.updated }

// Stop ends the run early and keeps what was measured. It does not wait.
func (r *Run) Stop() { r.stop() }

// Done is closed when the run has ended and freed both ends.
func (r *Run) Done() <-chan struct{} { return r.done }

// Wait returns the result once the run has ended.
func (r *Run) Wait() Result {
	<-r.done
	return r.Snapshot().Result
}
