package engine

// GroupSettings are the part of a plan that only group benchmarks take.
type GroupSettings struct{}

var groupBenchmarks []Benchmark

var groupOptions []Option

func (p Plan) withGroupDefaults(Benchmark) Plan { return p }

func validateGroup(Plan, Benchmark) error { return nil }
