package engine

import (
	"fmt"
	"slices"
	"strings"

	"fabscope/verbs"
)

// A Benchmark is one row of the catalogue: an operation and a pattern of traffic.
type Benchmark struct {
	Name, Summary string
	Kind          Kind

	// takes names the options of a benchmark that is not of KindPair.
	takes []string
	// rewords has its own words for the options that mean something else to it.
	rewords []Option
	op      verbs.Op
	pattern pattern
	// The defaults.
	sizes, threads []int
	window         int
}

// Kind says who takes part in a benchmark, and so which director runs it.
type Kind int

// The kinds. A check and a matrix are planned and run like benchmarks, but are
// commands of their own and not in the catalogue.
const (
	KindPair Kind = iota
	KindGroup
	KindCheck
	KindMatrix
)

type pattern int

const (
	fullWindow pattern = iota
	bursts
	taggedStream
	pingPong
	roundRobin
)

var (
	catalogue = slices.Concat(pairBenchmarks, groupBenchmarks)
	plannable = slices.Concat(catalogue, []Benchmark{checkRow, matrixRow})
)

var pairBenchmarks = []Benchmark{
	{Name: "write-bw", Summary: "Bandwidth of RDMA writes, with the window kept full", op: verbs.Write, sizes: []int{64 << 10}, window: 128},
	{Name: "read-bw", Summary: "Bandwidth of RDMA reads, with the window kept full", op: verbs.Read, sizes: []int{64 << 10}, window: 128},
	{Name: "send-bw", Summary: "Bandwidth of sends, reported from both ends", op: verbs.Send, sizes: []int{64 << 10}, window: 128},
	{Name: "atomic-bw", Summary: "Rate of fetch-and-add or compare-and-swap", op: verbs.FetchAdd, sizes: []int{8}, window: 128},
	{Name: "write-lat", Summary: "Latency of RDMA writes: half a ping-pong", op: verbs.Write, pattern: pingPong, sizes: []int{8}, window: 1},
	{Name: "read-lat", Summary: "Latency of RDMA reads: a whole round trip", op: verbs.Read, pattern: pingPong, sizes: []int{8}, window: 1},
	{Name: "send-lat", Summary: "Latency of sends: half a ping-pong", op: verbs.Send, pattern: pingPong, sizes: []int{8}, window: 1},
	{Name: "atomic-lat", Summary: "Latency of atomics: a whole round trip", op: verbs.FetchAdd, pattern: pingPong, sizes: []int{8}, window: 1},
	{Name: "write-burst", Summary: "Whole windows of writes, with each thread's times", op: verbs.Write, pattern: bursts, sizes: doubling(1, 4<<20), window: 64},
	{Name: "tagged-stream", Summary: "Tagged sends checked for order, from both ends", op: verbs.SendImm, pattern: taggedStream, sizes: []int{4 << 10}, window: 1},
	{Name: "round-robin", Summary: "Round trips from one thread to each of N in turn", op: verbs.SendImm, pattern: roundRobin, sizes: []int{8}, window: 1, threads: counting(1, 16)},
}

// Catalogue lists every benchmark.
func Catalogue() []Benchmark { return slices.Clone(catalogue) }

// Lookup finds a benchmark by name, also as perftest spells it ("ib_write_bw").
// It finds "check" and "matrix" too.
func Lookup(name string) (Benchmark, error) {
	wanted := strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(name), "_", "-"), "ib-")
	var names []string
	for _, b := range plannable {
		if b.Name == wanted {
			return b, nil
		}
		if b.Kind <= KindGroup {
			names = append(names, b.Name)
		}
	}
	return Benchmark{}, fmt.Errorf("there is no benchmark %q; choose from %s", name, strings.Join(names, ", "))
}

// Latency reports whether the benchmark times single messages, and not a stream.
func (b Benchmark) Latency() bool { return b.pattern == pingPong || b.pattern == roundRobin }

func (b Benchmark) streams() bool { return !b.Latency() }

// halvesRoundTrip follows perftest: a ping-pong of like messages is reported one way.
func (b Benchmark) halvesRoundTrip() bool { return b.pattern == pingPong && !b.op.Fetches() }
