package ui

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"fabscope/engine"
	"fabscope/ui/internal/report"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run BENCHMARK [PEER...]",
		Short: "Run one benchmark, without the explorer",
		Long: "Run one benchmark between this node and a peer that runs `fabscope serve`.\n" +
			"With no peer, this node is measured against itself.\n" +
			"`fabscope benchmarks` lists the benchmarks.",
		Example: "  fabscope run write-bw node2 --size 1:4M\n" +
			"  fabscope run send-lat node2 --output before.json\n" +
			"  fabscope run read-bw node2 --from node1 --json",
	}
	planned, outputs, looks := addPlanFlags(command), addOutputFlags(command), addUnitFlag(command)
	agent := addAgentFlags(command, "a free loopback port")
	command.RunE = func(_ *cobra.Command, args []string) error {
		interrupt := catchSignals()
		plan, err := planFrom(planned, args)
		if err != nil {
			return err
		}
		plan.Access = agent.access()
		look, err := looks.look()
		if err != nil {
			return err
		}
		out, err := outputs.output()
		if err != nil {
			return err
		}
		node, err := agent.startPassing(plan.Peer != "" || plan.From != "")
		if err != nil {
			return err
		}
		defer closeNode(node)
		return interrupt.or(attend(node.Start(interrupt.ctx, plan), out, look.unit))
	}
	return command
}

func planFrom(planned *planFlags, args []string) (engine.Plan, error) {
	if len(args) == 0 {
		return engine.Plan{}, errors.New("name a benchmark, as in `fabscope run write-bw node2`; `fabscope benchmarks` lists them")
	}
	plan, err := planned.plan(args[0])
	if err != nil {
		return plan, err
	}
	if err := plan.SetPeers(args[1:]); err != nil {
		return plan, err
	}
	return plan, plan.Check()
}

// attend shows a run as it goes, and delivers its result.
func attend(run *engine.Run, out output, unit report.Unit) exitCode {
	// The table is printed apart, so that a stdout that is stuck cannot hold up saving.
	table := &liveTable{unit: unit, hidden: out.toStdout, onlyOutput: out.file == nil}
	followed := make(chan struct{})
	go func() {
		defer close(followed)
		table.follow(run)
	}()
	result := run.Wait()
	saveErr := out.save(result)
	<-followed

	code := exitAfter(result.Outcome)
	for _, finding := range result.Findings {
		switch {
		case finding.Severity == engine.Fail, table.hidden && !out.json:
			fmt.Fprintln(os.Stderr, "fabscope:", report.Finding(finding))
		case table.begun:
			table.print(report.Finding(finding))
		}
	}
	if table.err != nil && table.onlyOutput {
		if result.Outcome == engine.Stopped { // for want of a reader
			code = exitDone
		}
		code = afterPrinting(code, table.err)
	}
	return out.finish(result, saveErr, code)
}

func closeNode(node *engine.Node) {
	if err := node.Close(); err != nil {
		complain(err)
	}
}
