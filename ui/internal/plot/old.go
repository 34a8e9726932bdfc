package plot

import (
	"fabscope/engine"
	"fabscope/ui/internal/report"
)

// Time plots the bandwidth of a run's samples.
//
// Deprecated: package view draws runs against time.
func Time(_ engine.Result, samples []engine.Sample, unit report.Unit, width, height int, style Style) string {
	c, series := NewCanvas(width, height, style), Series{}
	if len(samples) > 0 {
		axis := WholeTime(samples[len(samples)-1].Seconds)
		for _, s := range samples {
			series.Add(axis.Place(s.Seconds-s.Span), axis.Place(s.Seconds), unit.Of(s.Gbps))
		}
		Chart{Series: []Series{series}, Ticks: axis.Ticks(width)}.Draw(c)
	}
	return c.String()
}
