package netns

import (
	"encoding/json"
	"testing"
)

func TestStagingTakesEffect(t *testing.T) {
	nodes := New(t, 3).Nodes
	Serve(nodes[1:]...)
	mbps := func(to *Node) float64 {
		output := nodes[0].Run("run", "write-bw", to.Address, "--device", "tcp", "--events", "--duration", "200ms", "--size", "16K", "--json")
		var result struct{ Points []struct{ Gbps float64 } }
		if err := json.Unmarshal([]byte(output.Stdout), &result); err != nil || output.Status != 0 {
			t.Fatalf("%v: %+v", err, output)
		}
		return 1000 * result.Points[0].Gbps
	}
	nodes[0].LimitTo(nodes[1], 10)
	if slowed, other := mbps(nodes[1]), mbps(nodes[2]); slowed > 12 || other < 24 {
		t.Errorf("%.1f Mbit/s to the limited node, and %.1f to the other", slowed, other)
	}
	nodes[0].Restore()
	nodes[2].LimitReceiving(10)
	if slowed, other := mbps(nodes[2]), mbps(nodes[1]); slowed > 12 || other < 24 {
		t.Errorf("%.1f Mbit/s to the limited node, and %.1f to the restored one", slowed, other)
	}
}
