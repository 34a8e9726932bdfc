package engine

import (
	"slices"
	"time"
)

// A view is the state of a run that only the screen needs.
type view struct {
	phase   Phase
	began   time.Time
	planned int
	live    *Point
	// fraction is how much of the live point is done.
	fraction float64
	// plotted is each direction's count as of the last sample.
	plotted [2]Rate
}

func (v *view) beginPoint() {
	v.phase, v.live, v.fraction, v.plotted = WarmingUp, nil, 0, [2]Rate{}
}

// publish replaces the snapshot. The result's lists are never changed in
// place, and its points are only appended to, so they need no copying.
func (d *director) publish() {
	v, result := &d.view, d.result
	result.Points = slices.Clip(result.Points)
	done := float64(len(result.Points))
	if v.live != nil {
		done += v.fraction
	}
	d.run.publish(Snapshot{
		Phase: v.phase, Result: result, Live: v.live,
		Planned: v.planned, Progress: min(done/float64(max(v.planned, 1)), 1),
	})
}

// watch shows the point so far.
func (s *step) watch(b bout, tallies [2]tally, last bool) {
	point := s.reckon(tallies)
	point.Partial = true
	if sample, due := s.nextSample(b, point, tallies, last); due {
		sample.Point = len(s.result.Points)
		s.run.addSample(sample)
	}
	if s.view.fraction = min(point.Seconds/max(b.Duration.Seconds(), 1e-9), 1); b.Count > 0 {
		each := float64(b.Count) * float64(b.Window) / float64(s.countOfWindow(b.Window))
		s.view.fraction = min(float64(point.Operations)/(each*float64(b.Threads*max(len(point.Directions), 1))), 1)
	}
	if !last && point.Operations > 0 {
		s.view.live = &point
		s.publish()
	}
}

// nextSample returns the traffic since the last sample, once that is worth plotting.
func (s *step) nextSample(b bout, point Point, tallies [2]tally, last bool) (sample Sample, due bool) {
	flows := []Rate{point.Rate}
	if point.Directions != nil {
		flows = []Rate{point.Directions[0].Rate, point.Directions[1].Rate}
	}
	for i, now := range flows {
		before := s.view.plotted[i]
		recent := rateOf(now.Operations-min(before.Operations, now.Operations), now.Bytes-min(before.Bytes, now.Bytes), time.Duration((now.Seconds-before.Seconds)*1e9))
		if !s.worthPlotting(b, recent, last && before.Operations == 0) {
			return sample, false
		}
		sample.Span = max(sample.Span, recent.Seconds)
		if sample.Gbps, sample.Mops = sample.Gbps+recent.Gbps, sample.Mops+recent.Mops; i == 1 {
			sample.ReverseGbps = recent.Gbps
		}
	}
	if s.terms.benchmark().Latency() {
		recent := reckoning{terms: s.terms}.latency(tallies[s.terms.Plan.initiator()].Recent)
		if recent == nil {
			return sample, false
		}
		sample.P50, sample.P99 = recent.P50, recent.P99
	}
	copy(s.view.plotted[:], flows)
	return sample, true
}

// worthPlotting waits for enough completions that their graininess is not
// plotted as noise, and plots nothing as zero only when something was due.
func (s *step) worthPlotting(b bout, recent Rate, only bool) bool {
	const enoughSignals, longest = 16, 0.5
	switch {
	case recent.Operations == 0:
		return !b.Paced && recent.Seconds >= longest+b.Expected.Seconds()
	case only:
		return true
	case recent.Seconds < liveSampleEvery.Seconds()/2:
		return false
	}
	return s.terms.benchmark().Latency() || recent.Operations >= uint64(enoughSignals*b.SignalEvery) || recent.Seconds >= longest
}
