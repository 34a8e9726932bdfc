package engine

import (
	"encoding/binary"
	"math"
	"time"

	"fabscope/verbs"
	"fabscope/verbs/loop"
)

// A counter reads the meters of a bout into tallies.
type counter struct {
	rank    *rank
	workers []*worker
	meters  []*loop.Meter
	// now and earlier are the round trips at this sample and the one before.
	now, earlier *loop.Histogram

	began   time.Time
	hostCPU time.Duration
}

func (r *rank) newCounter(workers int) *counter {
	c := &counter{rank: r, workers: r.workers[:workers], hostCPU: readBusyTimes()[allCPUs], began: time.Now()}
	for _, w := range c.workers {
		c.meters = append(c.meters, w.meter)
	}
	if r.role.initiates && r.setup.benchmark().Latency() {
		c.now, c.earlier = new(loop.Histogram), new(loop.Histogram)
	}
	return c
}

// An extent runs from the earliest start to the latest end of several spans.
type extent struct{ start, end int64 }

// cover takes in a span, unless it has not started.
func (e *extent) cover(start, end int64) {
	if start == 0 {
		return
	}
	if e.start == 0 || start < e.start {
		e.start = start
	}
	e.end = max(e.end, start, end)
}

func (e *extent) length() time.Duration { return time.Duration(e.end - e.start) }

// running returns the time since the first worker started.
func (c *counter) running() time.Duration {
	var all extent
	for _, m := range c.meters {
		all.cover(m.Start.Load(), loop.Now())
	}
	return all.length()
}

// tallyOf sums meters. Time runs from the earliest start to the latest end,
// so that threads which did not overlap are not taken for faster than they were.
func tallyOf(meters []*loop.Meter) (t *tally, start int64) {
	t = new(tally)
	var own, received extent
	for _, m := range meters {
		t.Posted += m.Posted.Load()
		t.Completed += m.Completed.Load()
		t.Received += m.Received.Load()
		t.ReceivedBytes += m.ReceivedBytes.Load()
		t.Verified += m.VerifiedBytes.Load()
		t.Controls += m.Controls.Load()
		own.cover(m.Start.Load(), m.End.Load())
		received.cover(m.ReceiveStart.Load(), m.ReceiveEnd.Load())
	}
	t.Span, t.ReceiveSpan = own.length(), received.length()
	return t, own.start
}

func (c *counter) sample() *tally {
	t, start := tallyOf(c.meters)
	if start != 0 {
		t.Span = time.Duration(loop.Now() - start)
	}
	c.addRoundTrips(t)
	return t
}

func (c *counter) addRoundTrips(t *tally) {
	if c.now == nil {
		return
	}
	c.now, c.earlier = c.earlier, c.now
	if c.now.Gather(c.meters); c.now.Count == 0 {
		return
	}
	t.RoundTrips = summarise(c.now)
	if c.now.Count > c.earlier.Count {
		t.Recent = &Latency{P50: microseconds(c.now.QuantileSince(c.earlier, 0.5)), P99: microseconds(c.now.QuantileSince(c.earlier, 0.99))}
	}
}

func microseconds(nanoseconds uint64) float64 { return float64(nanoseconds) / 1e3 }

func summarise(h *loop.Histogram) *Latency {
	at := func(q float64) float64 { return microseconds(h.Quantile(q)) }
	least, most := microseconds(h.Min), microseconds(h.Max)
	return &Latency{
		Min: least, Mean: min(max(microseconds(h.Sum)/float64(h.Count), least), most),
		P25: at(0.25), P50: at(0.5), P75: at(0.75), P99: at(0.99), P999: at(0.999), Max: most,
	}
}

// report is the final tally, once the workers have stopped.
func (c *counter) report() *tally {
	t, start := tallyOf(c.meters)
	c.addRoundTrips(t)
	var busy time.Duration
	var worked extent
	for _, w := range c.workers {
		busy += w.cpuTime
		worked.cover(w.began, w.ended)
	}
	for _, w := range c.workers {
		thread := Thread{CPU: w.cpu, Operations: w.meter.Received.Load(), Start: seconds(w.began - worked.start), End: seconds(w.ended - worked.start)}
		if own := w.meter.Start.Load(); own != 0 {
			thread.Operations, thread.Start, thread.End = w.meter.Completed.Load(), seconds(own-start), seconds(max(w.meter.End.Load(), own)-start)
		} else if c.rank.role.initiates {
			thread = Thread{CPU: w.cpu}
		}
		t.Threads = append(t.Threads, thread)
	}
	t.CPU = &CPUUse{Percent: percent(busy, worked.length())}
	if elapsed := time.Since(c.began); c.hostCPU > 0 && elapsed >= 20*clockTick {
		t.CPU.HostPercent = new(percent(readBusyTimes()[allCPUs]-c.hostCPU, elapsed))
	}
	c.rank.eachAtomic(func(word []byte) {
		t.Counted[0] += binary.LittleEndian.Uint64(word)
		t.Counted[1] += binary.BigEndian.Uint64(word)
	})
	return t
}

func seconds(nanoseconds int64) float64 { return float64(nanoseconds) / 1e9 }

func percent(part, whole time.Duration) float64 {
	if whole <= 0 {
		return 0
	}
	return math.Round(1000*float64(part)/float64(whole)) / 10
}

// eachAtomic visits the words that the far end's atomics work on.
func (r *rank) eachAtomic(visit func(word []byte)) {
	if !r.role.targeted || !r.setup.op().IsAtomic() {
		return
	}
	for _, link := range r.links {
		for lane := range link.Lanes {
			visit(link.In.Bytes[loop.AtomicOffset(lane):][:verbs.AtomicSize])
		}
	}
}

func (r *rank) clearAtomics() { r.eachAtomic(func(word []byte) { clear(word) }) }
