package ui

import (
	"errors"
	"fmt"
	"os/exec"
	"strconv"

	"github.com/spf13/cobra"

	"fabscope/engine"
	"fabscope/ui/internal/versus"
)

const maxVersusRuns = 99

func perftestCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "perftest PEER",
		Short: "Run fabscope and perftest in turn, and print both tools' figures",
		Long: "Run fabscope and perftest in turn between this node and a peer, and print a table of both.\n" +
			"Both nodes need perftest, and the peer an ssh login without a password.",
		Example: "  fabscope perftest node2 -d mlx5_0 > table.txt",
		Args:    exactly(1),
	}
	planned := addChosenFlags(command, func(o engine.Option) bool { return o.Group == "Path" && o.Name != "from" })
	runs := "3"
	group(command, "Comparison").text(&runs, "runs", "", "N", "runs of each tool for each row")
	agent := addAgentFlags(command, "a free loopback port")
	command.RunE = func(_ *cobra.Command, args []string) error {
		interrupt := catchSignals()
		count, err := strconv.Atoi(runs)
		if err != nil || count < 1 || count > maxVersusRuns {
			return fmt.Errorf("--runs: %q is not a whole number from 1 to %d", runs, maxVersusRuns)
		}
		plan, err := planned.plan(firstBenchmark)
		if err == nil {
			err = errors.Join(plan.SetPeers(args), plan.Check())
		}
		if err == nil {
			err = versus.Check(plan)
		}
		if err != nil {
			return err
		}
		if _, err := exec.LookPath("ib_write_bw"); err != nil {
			return errors.New("perftest is not in this node's PATH; install it on both nodes (`apt install perftest`, or `dnf install perftest`)")
		}
		node, err := agent.startPassing(true)
		if err != nil {
			return err
		}
		defer closeNode(node)
		defer (&peerFlags{ssh: true}).reach(interrupt.ctx, node, []string{plan.Peer})()
		outcome, err := versus.Print(interrupt.ctx, command.OutOrStdout(), node, plan, count)
		if err != nil && interrupt.ctx.Err() == nil {
			complain(err)
		}
		return interrupt.or(exitAfter(outcome))
	}
	return command
}
