package engine

// A GroupReport is the part of a result that only group benchmarks have.
type GroupReport struct{}

// A GroupPoint is the part of a point that only group benchmarks have.
type GroupPoint struct{}
