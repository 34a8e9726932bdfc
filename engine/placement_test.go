package engine

import (
	"reflect"
	"testing"
)

// host has four physical cores, whose second threads are CPUs 4 to 7.
func host(name string, cores int) *facts {
	f := &facts{Host: name, Cores: cores}
	for id := range 8 {
		f.CPUs = append(f.CPUs, cpu{ID: id, Sibling: id / 4})
	}
	return f
}

func TestSeating(t *testing.T) {
	a, b, shared := host("a", 8), host("b", 8), host("c", 8)
	shared.CPUs[1].Busy = true
	for name, c := range map[string]struct {
		claims []claim
		want   []seating
	}{
		"near the adapter, on distinct cores first": {
			[]claim{{facts: a, workers: 5, near: []int{2, 3, 6, 7}}, {facts: b, workers: 1}},
			[]seating{{cpus: []int{2, 3, 1, 0, 6}}, {cpus: []int{1}}},
		},
		"away from other jobs": {
			[]claim{{facts: shared, workers: 1}, {facts: b}},
			[]seating{{cpus: []int{2}}, {}},
		},
		"ranks on one host take turns": {
			[]claim{{facts: a, workers: 2}, {facts: a, workers: 2}},
			[]seating{{cpus: []int{1, 3}}, {cpus: []int{2, 0}}},
		},
		"a shared CPU stops the spinning": {
			[]claim{{facts: a, workers: 3, chosen: []int{5, 6}}, {facts: b, workers: 2, chosen: []int{5, 6}}},
			[]seating{{cpus: []int{5, 6, 5}, crowded: true}, {cpus: []int{5, 6}}},
		},
		"so does a quota": {
			[]claim{{facts: host("a", 2), workers: 3}, {facts: b}},
			[]seating{{cpus: []int{1, 2, 3}, crowded: true}, {}},
		},
	} {
		if got, err := seatWorkers(c.claims); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
	_, err := seatWorkers([]claim{{node: "node1", facts: a, workers: 1, chosen: []int{9}}})
	mustRefuse(t, "a forbidden CPU", err, "node1 may not run on CPU 9", "0-7")
}

func TestBusyTimesLeaveOutIdlingAndWaiting(t *testing.T) {
	got := parseBusyTimes("cpu  11 2 3 9000 80 4 5 70 0 0\ncpu0 1 0 0 4500 40 0 0 35 0 0\ncpu7 10 2 3 4500 40 4 5 35 0 0\nintr 99 1\n")
	if want := (busyTimes{allCPUs: 25 * clockTick, 0: clockTick, 7: 24 * clockTick}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
