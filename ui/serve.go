package ui

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"fabscope/engine"
	"fabscope/peers"
	"fabscope/ui/internal/report"
)

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve [PEER...]",
		Short: "Answer other nodes until stopped",
		Long: "Answer other nodes until stopped, and keep in touch with the peers named.\n" +
			"It takes no benchmark options: the node that starts a run sends them.",
	}
	agent := addAgentFlags(command, standingAddress)
	command.RunE = func(_ *cobra.Command, args []string) error {
		interrupt := catchSignals()
		addresses, err := peers.Expand(args)
		if err != nil {
			return err
		}
		config, err := agent.standing()
		if err != nil {
			return err
		}
		config.Log = func(event peers.Event) { logAt(event.Time, event.Text) }
		node, err := engine.StartNode(config)
		if err != nil {
			return err
		}
		introduce(node.Agent(), config.Open)
		node.Agent().Join(interrupt.ctx, addresses, logNewFailures())
		closeNode(node)
		logLine("stopped")
		return nil // a signal is how an agent is meant to end
	}
	return command
}

func logAt(when time.Time, text string) {
	fmt.Fprintln(os.Stderr, when.Format(time.DateTime), peers.Printable(text))
}

func logLine(text string) { logAt(time.Now(), text) }

func introduce(agent *peers.Agent, open bool) {
	logLine(fmt.Sprintf("fabscope %s: %s is listening on %s", productVersion(), agent.Self().Name, agent.Listening()))
	if open {
		logLine("open: anyone who reaches this port can run traffic here")
	}
	ports, findings := engine.LocalPorts()
	for _, port := range ports {
		logLine("port " + portSummary(port))
	}
	for _, finding := range findings {
		logLine(report.Finding(finding))
	}
}

// logNewFailures tells once of each peer that cannot be met, and again only
// if the reason changes.
func logNewFailures() func([]peers.Node, []error) {
	var before map[string]bool
	return func(_ []peers.Node, failures []error) {
		now := map[string]bool{}
		for _, err := range failures {
			if now[err.Error()] = true; !before[err.Error()] {
				logLine("still trying: " + err.Error())
			}
		}
		before = now
	}
}
