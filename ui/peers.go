package ui

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"fabscope/engine"
	"fabscope/peers"
	"fabscope/ui/internal/report"
	"fabscope/verbs"
)

type peersDocument struct {
	envelope
	Nodes []peerEntry `json:"nodes"`
}

type peerEntry struct {
	Name    string       `json:"name"`
	Address string       `json:"address"`
	Version string       `json:"version,omitempty"`
	Job     *jobEntry    `json:"job,omitempty"`
	Ports   []verbs.Port `json:"ports"`
}

type jobEntry struct {
	Holder string    `json:"holder"`
	Title  string    `json:"title"`
	Since  time.Time `json:"since"`
}

func peersCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "peers [PEER...]",
		Short: "List the nodes that the handshake finds, with their ports",
		Long: "List the peers named, and the nodes that those know, with their ports.\n" +
			"With no peer, ask the agent that runs on this node.",
	}
	outputs, agent := addJSONFlag(command), addAgentFlags(command, "a free loopback port")
	command.RunE = func(_ *cobra.Command, args []string) error {
		interrupt := catchSignals()
		addresses, err := peers.Expand(args)
		if err != nil {
			return err
		}
		node, err := agent.startPassing(true)
		if err != nil {
			return err
		}
		defer closeNode(node)

		if len(args) == 0 {
			addresses = []string{"127.0.0.1" + standingAddress}
		}
		found, failures := node.Agent().Discover(interrupt.ctx, addresses)
		if len(args) == 0 && errors.Is(errors.Join(failures...), syscall.ECONNREFUSED) {
			note("no agent runs on this node; name a node that runs `fabscope serve`")
			failures = nil
		}
		return interrupt.or(listPeers(found, failures, outputs.json))
	}
	return command
}

func listPeers(found []peers.Node, failures []error, asJSON bool) exitCode {
	document, code := peersDocument{newEnvelope(), []peerEntry{}}, exitDone
	for _, node := range found {
		entry := peerEntry{Name: node.Name, Address: node.Address, Version: node.Version, Ports: listed(engine.PortsOf(node))}
		if job := node.Job; job != nil {
			entry.Job = &jobEntry{job.Holder, job.Title, job.Since}
		}
		document.Nodes = append(document.Nodes, entry)
	}
	for _, err := range failures {
		finding := engine.FindingFor(err)
		fmt.Fprintln(os.Stderr, "fabscope:", report.Finding(finding))
		document.Findings, code = append(document.Findings, finding), exitUnreached
	}
	if asJSON {
		return afterPrinting(code, printJSON(document))
	}
	return afterPrinting(code, printPeers(document.Nodes))
}

func printPeers(nodes []peerEntry) error {
	if len(nodes) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tADDRESS\tVERSION\tPORTS")
	for _, node := range nodes {
		var lines []string
		for _, port := range node.Ports {
			lines = append(lines, portSummary(port))
		}
		if lines == nil {
			lines = []string{"no RDMA port (TCP only)"}
		}
		if node.Job != nil {
			lines = append(lines, fmt.Sprintf("busy: %s is running %s", node.Job.Holder, node.Job.Title))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", node.Name, node.Address, node.Version, strings.Join(lines, "\n\t\t\t"))
	}
	return table.Flush()
}
