package compare

import (
	"testing"

	"fabscope/engine"
)

func TestASoakIsJudgedByItsLongestWholeStretch(t *testing.T) {
	stretch := func(seconds, gbps float64, partial bool) engine.Point {
		return engine.Point{Size: 8, Partial: partial, Flow: engine.Flow{Rate: engine.Rate{Seconds: seconds, Gbps: gbps}}}
	}
	soak := engine.Result{Benchmark: "write-bw", Points: []engine.Point{stretch(90, 1, true), stretch(2, 2, false), stretch(9, 3, false), stretch(99, 4, true)}}
	soak.Settings.KeepGoing = true
	if points := withoutRepeats(soak).Points; len(points) != 1 || points[0].Gbps != 3 {
		t.Errorf("kept %+v", points)
	}
}
