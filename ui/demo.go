package ui

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/spf13/cobra"

	"fabscope/engine"
	"fabscope/peers"
	"fabscope/ui/internal/explorer"
	"fabscope/verbs"
)

const minDemoNodes, maxDemoNodes = 2, 64

func demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Try the explorer on local nodes, over TCP (not RDMA)",
		Args:  exactly(0),
	}
	nodes := "10"
	group(command, "Demo").text(&nodes, "nodes", "", "N", fmt.Sprintf("how many nodes, from %d to %d", minDemoNodes, maxDemoNodes))
	looks := addLookFlags(command)
	command.RunE = func(*cobra.Command, []string) error {
		count, err := strconv.Atoi(nodes)
		if err != nil || count < minDemoNodes || count > maxDemoNodes {
			return fmt.Errorf("--nodes: %q is not a whole number from %d to %d", nodes, minDemoNodes, maxDemoNodes)
		}
		look, err := looks.look()
		if err != nil {
			return err
		}
		if err := needTerminal(); err != nil {
			return err
		}
		return demo(count, look)
	}
	return command
}

func demo(count int, look look) error {
	interrupt := catchSignals()
	config := explorer.Config{Plan: engine.Plan{Benchmark: firstBenchmark, Device: verbs.TCPDevice}, Demo: true}
	key := peers.NewKey()
	for i := range count {
		node, err := engine.StartNode(peers.Config{Name: fmt.Sprint("demo", i+1), Listen: privateAddress, Key: &key, Version: productVersion()})
		if err != nil {
			return err
		}
		defer closeNode(node)
		if i == 0 {
			config.Node = node
		} else {
			config.Peers = append(config.Peers, node.Agent().Self().Address)
		}
	}
	return explore(interrupt, config, look, output{})
}

var demoPeer = regexp.MustCompile(`( --from)? 127\.0\.0\.1:\d+`)

// withoutPeers turns a command of the demo into one that works after its nodes are gone.
func withoutPeers(command string) string { return demoPeer.ReplaceAllString(command, "") }
