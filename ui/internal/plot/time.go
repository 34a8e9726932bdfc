package plot

import (
	"fmt"
	"math"

	"fabscope/engine"
	"fabscope/ui/internal/report"
)

// Time plots a run's samples against the time since it began. It leaves a gap
// wherever nothing was being measured.
func Time(result engine.Result, samples []engine.Sample, unit report.Unit, width, height int, style Style) string {
	c := newChart(result, unit, style)
	c.against = "over time"
	start, span := timeAxis(samples)
	c.ticks = timeTicks(start, span)
	for i, sample := range samples {
		began := sample.Seconds - sample.Span
		if i > 0 && samples[i-1].Point == sample.Point {
			began = samples[i-1].Seconds
		}
		// Starting a little late keeps a sample out of the column where the one before ended.
		to := (sample.Seconds - start) / span
		from := min((began-start)/span+0.5/float64(max(width, 1)), to)
		switch {
		case c.latency && sample.P50 > 0:
			c.series[0].add(from, to, sample.P50)
			c.series[1].add(from, to, sample.P99)
		case c.latency:
		case result.Settings.Bidir:
			c.series[0].add(from, to, unit.Of(sample.Gbps-sample.ReverseGbps))
			c.series[1].add(from, to, unit.Of(sample.ReverseGbps))
		default:
			c.series[0].add(from, to, unit.Of(sample.Gbps))
		}
	}
	return c.draw(width, height, style)
}

// newChart has an empty series for each figure that the benchmark gives.
func newChart(result engine.Result, unit report.Unit, style Style) chart {
	benchmark, _ := engine.Lookup(result.Benchmark)
	switch {
	case benchmark.Latency() || len(result.Points) > 0 && result.Points[0].Latency != nil:
		return chart{unit: style.Glyphs.Microseconds(), latency: true, series: []series{{name: "p50"}, {name: "p99"}}}
	case result.Settings.Bidir:
		return chart{unit: unit.String(), series: []series{{name: "out"}, {name: "back"}}}
	}
	return chart{unit: unit.String(), series: []series{{}}}
}

// timeAxis grows in round steps, so that the plot holds still between them.
func timeAxis(samples []engine.Sample) (start, span float64) {
	const leastSpan = 2
	if len(samples) == 0 {
		return 0, leastSpan
	}
	first, last := samples[0].Seconds, samples[len(samples)-1].Seconds
	if first > 10 {
		start = math.Floor(first)
	}
	return start, roundUp(max(last-start, leastSpan))
}

func timeTicks(start, span float64) []tick {
	step := 60 * math.Ceil(span/360)
	for _, shorter := range []float64{30, 20, 10, 5, 2, 1} {
		if span/shorter <= 6 {
			step = shorter
		}
	}
	var ticks []tick
	for at := math.Ceil(start/step) * step; at <= start+span; at += step {
		label := fmt.Sprintf("%.0fs", at)
		if step >= 60 {
			label = fmt.Sprintf("%.0fm", at/60)
		}
		ticks = append(ticks, tick{(at - start) / span, label})
	}
	return ticks
}
