package engine

import (
	"slices"
	"time"
)

// A reckoning is what is needed to turn the ranks' tallies into a point.
type reckoning struct {
	terms terms
	names [2]string
	// capacity is what the link can carry each way in Gb/s, or 0.
	capacity float64
}

func (s *step) reckon(tallies [2]tally) Point {
	return reckoning{s.terms, s.names(), s.route.capacity(s.terms.Plan)}.point(s.point, tallies)
}

// point fills in the figures of a point that has its settings.
func (k reckoning) point(point Point, tallies [2]tally) Point {
	p, b := k.terms.Plan, k.terms.benchmark()
	first := p.initiator()
	point.Flow, point.PerThread = k.flow(point.Size, tallies[first], tallies[1-first]), threadsOn("", point.Size, tallies[first].Threads)
	switch {
	case p.Bidir:
		point.PerThread = nil
		for rank, t := range tallies {
			point.Directions = append(point.Directions, Direction{k.names[rank], k.names[1-rank], k.flow(point.Size, t, tallies[1-rank])})
			point.PerThread = append(point.PerThread, threadsOn(k.names[rank], point.Size, t.Threads)...)
		}
		point.Flow = point.Directions[0].both(point.Directions[1].Flow)
	case b.pattern == roundRobin:
		point.PerThread = threadsOn(k.names[1-first], point.Size, tallies[1-first].Threads)
	}
	if b.Latency() {
		point.Latency, point.LatencyIs = k.latency(tallies[first].RoundTrips), latencyIs(b.halvesRoundTrip())
		point.Histogram = k.histogram(tallies[first].Bins)
	}
	if b.pattern == bursts {
		point.USPerWrite = timePerOperation(point.PerThread)
	}
	if p.Verify {
		point.VerifiedBytes = new(tallies[0].Verified + tallies[1].Verified)
	}
	for rank, t := range tallies {
		point.ControlMessages += t.Controls
		if t.CPU != nil && tallies[1-rank].CPU != nil {
			point.CPU = append(point.CPU, CPUUse{k.names[rank], t.CPU.Percent, t.CPU.HostPercent})
		}
		// Atomics are verified together, by the sum that they leave.
		if p.Verify && b.op.IsAtomic() && t.Completed > 0 && slices.Contains(tallies[1-rank].Counted[:], t.Completed) {
			*point.VerifiedBytes += t.Completed * uint64(point.Size)
		}
	}
	return point
}

// flow is what one rank initiated.
func (k reckoning) flow(size int, own, far tally) Flow {
	f := Flow{Rate: rateOf(own.Completed, own.Completed*uint64(size), own.Span)}
	streams := k.terms.benchmark().streams()
	if streams && k.terms.op().UsesReceive() {
		f.Receiver = new(rateOf(far.Received, far.ReceivedBytes, far.ReceiveSpan))
	}
	if k.terms.Plan.lossy() {
		if streams {
			f.Rate = *f.Receiver
		}
		// Until both ends have reported, what is on its way would pass for lost.
		if own.CPU != nil && far.CPU != nil {
			f.Sent, f.Lost = new(own.Posted), new(own.Posted-min(f.Operations, own.Posted))
		}
	}
	if streams && k.capacity > 0 {
		f.LinkShare = f.Gbps / k.capacity
	}
	return f
}

// latency turns round trips into what the benchmark reports.
func (k reckoning) latency(roundTrips *Latency) *Latency {
	if roundTrips == nil || !k.terms.benchmark().halvesRoundTrip() {
		return roundTrips
	}
	return new(roundTrips.halved())
}

func (k reckoning) histogram(roundTrips []Bin) []Bin {
	bins := slices.Clone(roundTrips[:min(len(roundTrips), mostBins)])
	if k.terms.benchmark().halvesRoundTrip() {
		halveBins(bins)
	}
	return bins
}

func threadsOn(node string, size int, threads []Thread) []Thread {
	threads = slices.Clone(threads[:min(len(threads), maxThreads)])
	for i, t := range threads {
		threads[i].Node, threads[i].Gbps = node, rateOf(0, t.Operations*uint64(size), time.Duration((t.End-t.Start)*1e9)).Gbps
	}
	return threads
}

// timePerOperation is the spread of each thread's span divided by its operations, in microseconds.
func timePerOperation(threads []Thread) *Spread {
	var times []float64
	var sum float64
	for _, t := range threads {
		if t.Operations > 0 {
			times = append(times, (t.End-t.Start)*1e6/float64(t.Operations))
			sum += times[len(times)-1]
		}
	}
	if times == nil {
		return nil
	}
	return &Spread{slices.Min(times), sum / float64(len(times)), slices.Max(times)}
}
