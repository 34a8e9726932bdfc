package engine

import "context"

// A RailPoint is the part of a point that a run on several rails adds.
type RailPoint struct{}

func (p Plan) namesRails() bool { return false }

func validateRails(Plan, Benchmark) error { return nil }

func (n *Node) directRails(context.Context, *Run, Plan, Result) {}
