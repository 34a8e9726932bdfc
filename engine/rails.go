package engine

import "context"

// A RailPoint is the part of a point that a run on several rails adds.
type RailPoint struct{}

func validateRails(p Plan, b Benchmark) error {
	if p.namesRails() && b.Latency() {
		return unsupported("name one port, or use `fabscope check`, which times every rail", "%s runs on one pair of ports, but --device names several", b.Name)
	}
	return nil
}

func (n *Node) directRails(context.Context, *Run, Plan, Result) {}
