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

func checkTogether(p Plan) error {
	if p.Together && !p.namesRails() {
		return misused("name them, as in --device all or --device 'mlx5_[0-7]'", "--together needs several rails")
	}
	return nil
}
