package engine

import (
	"context"
	"time"
)

// Start begins a run, which stops early if ctx ends. Whatever goes wrong, a
// wrong plan included, ends up in the result.
func (n *Node) Start(ctx context.Context, plan Plan) *Run {
	ctx, stop := context.WithCancel(ctx)
	run := newRun(stop)
	plan.Benchmark = plan.WithDefaults().Benchmark
	result := n.emptyResult(plan)
	run.publish(Snapshot{Phase: Connecting, Result: result, Planned: result.Settings.pointCount()})
	go func() {
		defer close(run.done)
		defer stop()
		n.directorOf(plan)(ctx, run, plan, result)
	}()
	return run
}

// directorOf returns the function that carries out a plan. It fills in the
// result, and publishes a Finished snapshot last.
func (n *Node) directorOf(plan Plan) func(context.Context, *Run, Plan, Result) {
	b, _ := Lookup(plan.Benchmark) // the director reports it
	switch {
	case b.Kind == KindGroup:
		return n.directGroup
	case b.Kind == KindCheck:
		return n.directCheck
	case b.Kind == KindMatrix:
		return n.directMatrix
	case plan.namesRails():
		return n.directRails
	}
	return n.directPair
}

func (n *Node) emptyResult(plan Plan) Result {
	return Result{
		Format: Format, Version: n.agent.Self().Version, Command: plan.Command(), Benchmark: plan.Benchmark,
		Started: time.Now().Truncate(time.Millisecond), Settings: plan.WithDefaults(), Nodes: []NodeReport{}, Points: []Point{}, Findings: []Finding{},
	}
}
