package engine

import (
	"slices"
	"testing"

	"fabscope/verbs"
)

func TestOnlyRealAdaptersWithAFairChanceAreCalledSlow(t *testing.T) {
	stream := func(size, window int, share float64) Point {
		return Point{Size: size, Window: window, Threads: 1, Flow: Flow{Rate: Rate{Seconds: 1, Gbps: 100 * share}, LinkShare: share}}
	}
	ping := func(median float64) Point {
		return Point{Size: 8, Threads: 1, Flow: Flow{Rate: Rate{Operations: 1000}}, Latency: &Latency{P50: median}}
	}
	for _, c := range []struct {
		plan   string
		point  Point
		change func(*Result)
		want   string
	}{
		{"write-bw", stream(64<<10, 128, 0.89), nil, "a to b reached 89 Gb/s, which is 89% of the 100 that the link can carry; no cause was found"},
		{"write-bw", stream(64<<10, 128, 0.9), nil, ""},
		{"write-bw", stream(4<<10, 512, 0.2), nil, ""},
		{"write-bw", stream(1<<20, 1, 0.2), nil, ""},
		{"write-bw rate=1Gbps", stream(64<<10, 128, 0.01), nil, ""},
		{"write-bw", stream(64<<10, 128, 0.2), func(r *Result) { r.Emulated = true }, ""},
		{"write-bw", stream(64<<10, 128, 0.2), func(r *Result) { r.Findings = []Finding{{ID: "pcie-ceiling"}} }, ""},
		{"write-bw", stream(64<<10, 128, 0.2), func(r *Result) { r.Nodes[1].CountersAfter = verbs.Counters{"rp_cnp_handled": 9} }, "likeliest cause is congestion"},
		{"write-lat", ping(5.1), nil, "5.1 us, and InfiniBand usually stays under 5"},
		{"write-lat", ping(9), func(r *Result) { r.Nodes[0].Fabric = "RoCE" }, ""},
		{"read-lat", ping(9), nil, ""},
		{"send-lat", ping(20), func(r *Result) { r.Nodes[1].Waiting = "events" }, ""},
	} {
		plan := planOf(t, c.plan).WithDefaults()
		r := Result{Benchmark: plan.Benchmark, Settings: plan, Transport: TransportVerbs, Complete: true, Points: []Point{c.point}}
		r.Nodes = []NodeReport{{Name: "a", Fabric: verbs.InfiniBand}, {Name: "b", CountersBefore: verbs.Counters{"rp_cnp_handled": 0}}}
		if c.change != nil {
			c.change(&r)
		}
		findings := review(r)
		i := slices.IndexFunc(findings, func(f Finding) bool { return f.ID == "below-line-rate" || f.ID == "high-latency" })
		if i >= 0 != (c.want != "") || i >= 0 && findings[i].Severity != Warn {
			t.Errorf("%s, %+v: %+v", c.plan, c.point, findings)
		} else if i >= 0 {
			mustSay(t, findings[i].Error(), c.want)
		}
	}
}

func TestANodeWithGPUsIsToldThatTheyWereNotUsed(t *testing.T) {
	plain, gpus := &facts{}, &facts{System: hostFacts{GPUs: 8}}
	if notes := hostMemoryNote([]string{"a", "b"}, []*facts{plain, gpus}); len(notes) != 1 || notes[0].Node != "b" || notes[0].Severity != Info {
		t.Errorf("%+v", notes)
	}
	if notes := hostMemoryNote([]string{"a", "b"}, []*facts{plain, plain}); notes != nil {
		t.Errorf("%+v", notes)
	}
}
