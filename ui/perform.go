package ui

import (
	"github.com/spf13/cobra"

	"fabscope/engine"
)

// A performer is what run, check and matrix share: the way from a command line to a started run.
type performer struct {
	planned *planFlags
	outputs *outputFlags
	looks   *lookFlags
	agent   *agentFlags
}

// An attendant shows a run as it goes, and delivers its result.
type attendant func(*engine.Run, output, look) exitCode

func addPerformer(command *cobra.Command, benchmarks ...engine.Benchmark) *performer {
	return &performer{addPlanFlags(command, benchmarks...), addOutputFlags(command), addLookFlags(command), addAgentFlags(command, "a free loopback port")}
}

func (p *performer) perform(benchmark string, peerArgs []string, attend attendant) error {
	interrupt := catchSignals()
	plan, err := p.planned.plan(benchmark)
	if err != nil {
		return err
	}
	if err := plan.SetPeers(peerArgs); err != nil {
		return err
	}
	if err := plan.Check(); err != nil {
		return err
	}
	plan.Access = p.agent.access()
	look, err := p.looks.look()
	if err != nil {
		return err
	}
	out, err := p.outputs.output()
	if err != nil {
		return err
	}
	node, err := p.agent.startPassing(plan.Peer != "" || plan.From != "" || plan.Peers != nil)
	if err != nil {
		return err
	}
	defer closeNode(node)
	return interrupt.or(attend(node.Start(interrupt.ctx, plan), out, look))
}
