package compare

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fabscope/engine"
)

func point(size, window int, figure float64) engine.Point {
	return engine.Point{
		Size: size, Window: window, Threads: 1, Latency: &engine.Latency{P50: figure},
		Flow: engine.Flow{Rate: engine.Rate{Gbps: figure * float64(min(size, 1)), Mops: figure}},
	}
}

func TestVerdicts(t *testing.T) {
	type points = []engine.Point
	cut := point(8, 1, 1)
	cut.Partial = true
	for name, c := range map[string]struct {
		benchmark     string
		before, after points
		want          string
	}{
		"at the tolerance":  {"write-bw", points{point(8, 1, 1)}, points{point(8, 1, 0.95)}, "[same]"},
		"past it":           {"write-bw", points{point(8, 1, 100)}, points{point(8, 1, 94.9)}, "[regression]"},
		"slower latency":    {"send-lat", points{point(8, 1, 2)}, points{point(8, 1, 3)}, "[regression]"},
		"quicker latency":   {"send-lat", points{point(8, 1, 3)}, points{point(8, 1, 2)}, "[better]"},
		"empty messages":    {"write-bw", points{point(0, 1, 10)}, points{point(0, 1, 5)}, "[regression]"},
		"from and to zero":  {"write-bw", points{point(8, 1, 0), point(9, 1, 0), point(10, 1, 1)}, points{point(8, 1, 1), point(9, 1, 0), point(10, 1, 0)}, "[better same regression]"},
		"another window":    {"write-bw", points{point(8, 1, 1), point(16, 1, 2)}, points{point(16, 4, 2), point(8, 4, 3)}, "[better same]"},
		"a swept window":    {"write-bw", points{point(8, 1, 1), point(8, 2, 2)}, points{point(8, 2, 2), point(8, 4, 1)}, "[only-old same only-new]"},
		"a partial point":   {"write-bw", points{point(4, 1, 9), point(8, 1, 9)}, points{point(4, 1, 9), cut}, "[same partial]"},
		"nothing else":      {"write-bw", points{point(8, 1, 9)}, points{cut}, "cut short"},
		"nothing in common": {"write-bw", points{point(8, 1, 9)}, points{point(16, 1, 9)}, "in common"},
		"nothing at all":    {"write-bw", points{point(8, 1, 9)}, nil, "new result has no points"},
	} {
		comparison, err := Results(engine.Result{Benchmark: c.benchmark, Points: c.before}, engine.Result{Benchmark: c.benchmark, Points: c.after}, 5)
		var verdicts []Verdict
		for _, pair := range comparison.Points {
			verdicts = append(verdicts, pair.Verdict)
		}
		if got := fmt.Sprint(verdicts, err); !strings.Contains(got, c.want) || comparison.Regression != strings.Contains(c.want, "regression") {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestDifferencesLeaveOutTheIncidental(t *testing.T) {
	before := engine.Result{Transport: "verbs", Settings: engine.Plan{Seed: 1}, Nodes: make([]engine.NodeReport, 2)}
	after := engine.Result{Transport: "tcp", Command: "other", Settings: engine.Plan{Seed: 2, Events: true}, Nodes: make([]engine.NodeReport, 2)}
	after.Nodes[1].Firmware, after.Nodes[1].Address = "28.1", "192.0.2.1:18615"
	want := []Difference{{"transport", "verbs", "tcp"}, {"peer_firmware", "", "28.1"}, {"--events", "false", "true"}}
	if got := differences(before, after); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
