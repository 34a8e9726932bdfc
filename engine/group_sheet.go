package engine

import (
	"cmp"
	"slices"
	"time"

	"fabscope/engine/internal/collective"
	"fabscope/verbs/loop"
)

// A sheet adds up a squad's bouts of one kind, and reckons a point from them.
type sheet struct {
	bout  collective.Bout
	names []string
	plan  Plan
	// loaded is set for a canary that runs beside the congestors.
	loaded  bool
	tallies []groupTally
	times   *loop.Histogram
}

func (d *groupDirector) newSheet(s *squad, b collective.Bout) *sheet {
	return &sheet{bout: b, names: d.namesOf(s.members), plan: d.result.Settings, tallies: make([]groupTally, s.Ranks), times: new(loop.Histogram)}
}

// counts reports whether a rank is in the figures.
func (s *sheet) counts(rank int) bool { return rank > 0 || !s.bout.Pattern.Rooted() }

// add takes the ranks' reports. A rank that was lost has only its last sample.
func (s *sheet) add(reports []groupTally) {
	for rank, t := range reports {
		if s.counts(rank) {
			s.times.Add(t.Digest)
		}
		sum := s.tallies[rank]
		t.Iterations, t.Span, t.Busy, t.Verified = t.Iterations+sum.Iterations, t.Span+sum.Span, t.Busy+sum.Busy, t.Verified+sum.Verified
		t.Sent, t.Received, t.Digest = t.Sent+sum.Sent, t.Received+sum.Received, loop.Digest{}
		s.tallies[rank] = t
	}
}

func (s *sheet) point() Point {
	var times *Latency
	if s.times.Count > 0 {
		times = summarise(s.times)
	}
	point := s.reckon(s.tallies, times)
	if point.Latency != nil {
		if point.Histogram = binsOf(s.times); s.bout.Pattern == collective.RingLat {
			halveBins(point.Histogram)
		}
	}
	for rank, t := range s.tallies {
		if s.plan.Benchmark != Congestion {
			point.CPU = append(point.CPU, CPUUse{Node: s.names[rank], Percent: t.CPU})
		}
		if s.plan.Verify {
			*point.VerifiedBytes += t.Verified
		}
		if s.counts(rank) {
			point.WarmupOperations += s.bout.Warmup * s.bout.Pattern.Operations(len(s.names))
		}
	}
	return point
}

// livePoint is a bout so far. Its percentiles are pooled from each rank's own.
func (s *sheet) livePoint(samples []groupTally) Point {
	var each []Latency
	for rank, t := range samples {
		if t.Times != nil && s.counts(rank) {
			each = append(each, *t.Times)
		}
	}
	var times *Latency
	if each != nil {
		times = new(pooled(each))
	}
	point := s.reckon(samples, times)
	point.Partial = true
	return point
}

// pooled has the middle rank's quartiles and the worst rank's tail.
func pooled(each []Latency) Latency {
	slices.SortFunc(each, func(a, b Latency) int { return cmp.Compare(a.P50, b.P50) })
	all := each[len(each)/2]
	all.Mean = 0
	for _, l := range each {
		all.Min, all.Mean, all.P99, all.P999, all.Max = min(all.Min, l.Min), all.Mean+l.Mean/float64(len(each)), max(all.P99, l.P99), max(all.P999, l.P999), max(all.Max, l.Max)
	}
	return all
}

func asReported(p collective.Pattern, l Latency) Latency {
	if p != collective.RingLat {
		return l
	}
	return l.halved()
}

func (s *sheet) reckon(tallies []groupTally, times *Latency) Point {
	pattern, ranks := s.bout.Pattern, len(tallies)
	point := Point{Size: s.bout.Size, Window: 1, Threads: 1}
	if s.plan.Benchmark == Congestion {
		point.Canary, point.Loaded = string(pattern), s.loaded
	}
	if s.plan.Verify {
		point.VerifiedBytes = new(uint64)
	}
	each := pattern.Bytes(point.Size, ranks)
	var iterations uint64
	var longest time.Duration
	point.Iterations = tallies[ranks-1].Iterations
	for rank, t := range tallies {
		if s.counts(rank) {
			iterations, longest, point.Iterations = iterations+t.Iterations, max(longest, t.Span, t.Arrival), min(point.Iterations, t.Iterations)
		}
		point.PerNode = append(point.PerNode, s.figureOf(rank, t, each))
	}
	if point.Rate = rateOf(iterations*pattern.Operations(ranks), iterations*each, longest); pattern.Rooted() {
		point.PerNode[0].Root, point.PerNode[0].Bytes, point.PerNode[0].Gbps = true, point.Bytes, point.Gbps
	}
	switch gbps := func(us float64) float64 { return float64(each) * 8 / max(us*1e3, 1) }; {
	case times == nil:
	case pattern == collective.Random:
		point.Random = s.randomPoint(tallies, times)
	case pattern.Latency():
		point.Latency, point.LatencyIs = new(asReported(pattern, *times)), latencyIs(pattern == collective.RingLat)
	default:
		point.IterationUS = &Range{times.Min, times.Mean, times.Max, times.P99}
		point.NodeGbps = &Range{gbps(times.Max), gbps(times.Mean), gbps(times.Min), gbps(times.P99)}
	}
	return point
}

// figureOf leaves out the time that a rank waited between iterations, or a slow
// node would make all look alike.
func (s *sheet) figureOf(rank int, t groupTally, each uint64) NodeFigure {
	f := NodeFigure{Name: s.names[rank], Bytes: t.Iterations * each, Sent: t.Sent, Received: t.Received}
	if s.bout.Pattern == collective.Random {
		f.Gbps, f.SentTo, f.ReceivedFrom = rateOf(0, f.Bytes, t.Span).Gbps, s.byName(t.SentTo), s.byName(t.ReceivedFrom)
		return f
	}
	if f.Gbps = rateOf(0, f.Bytes, t.Busy).Gbps; s.bout.Pattern.Latency() && t.Iterations > 0 {
		f.LatencyUS = asReported(s.bout.Pattern, Latency{Mean: float64(t.Busy) / 1e3 / float64(t.Iterations)}).Mean
	}
	return f
}

func (s *sheet) byName(counts []uint64) map[string]uint64 {
	if len(counts) != len(s.names) {
		return nil
	}
	named := make(map[string]uint64, len(counts))
	for rank, count := range counts {
		named[s.names[rank]] = count
	}
	return named
}

// randomPoint counts the gaps between messages for the rate, since the first leaves at once.
func (s *sheet) randomPoint(tallies []groupTally, late *Latency) *RandomPoint {
	r := &RandomPoint{Seed: s.plan.Seed, RateAsked: 1e9 / s.bout.Gap, LatenessUS: Range{late.Min, late.Mean, late.Max, late.P99}}
	var rates []float64
	for _, t := range tallies {
		r.SendSeconds, r.ArrivalSeconds = max(r.SendSeconds, t.Span.Seconds()), max(r.ArrivalSeconds, t.Arrival.Seconds())
		rates = append(rates, 1e6*rateOf(max(t.Iterations, 2)-1, 0, t.Span).Mops)
	}
	r.RateReached = slices.Min(rates)
	return r
}

// audit holds the reports of a whole bout to each other.
func (s *sheet) audit(reports []groupTally) error {
	const remedy = "run with --verify; if the fabric is sound, this is a fault in fabscope"
	last := len(reports) - 1
	var sent, received uint64
	for rank, t := range reports {
		if sent, received = sent+t.Sent, received+t.Received; s.counts(rank) && t.Iterations != reports[last].Iterations {
			return failure("data-corrupt", remedy, "%s made %d iterations, but %s made %d", s.names[rank], t.Iterations, s.names[last], reports[last].Iterations)
		}
		if s.bout.Pattern == collective.Random && (len(t.SentTo) != len(reports) || len(t.ReceivedFrom) != len(reports)) {
			return failure("data-corrupt", remedy, "%s did not report a count for every node", s.names[rank])
		}
	}
	if sent != received && !s.bout.Pattern.OneSided() {
		return failure("data-corrupt", remedy, "%d messages were sent, but %d arrived", sent, received)
	}
	for from := 0; s.bout.Pattern == collective.Random && from <= last; from++ {
		for to, count := range reports[from].SentTo {
			if got := reports[to].ReceivedFrom[from]; got != count {
				return failure("data-corrupt", remedy, "%s sent %d messages to %s, which got %d", s.names[from], count, s.names[to], got)
			}
		}
	}
	return nil
}
