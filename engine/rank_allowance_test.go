package engine

import (
	"testing"

	"fabscope/peers"
)

func TestRanksOfAJobShareTheNodesLimits(t *testing.T) {
	node, err := StartNode(peers.Config{Name: "small", Alone: true, Limits: peers.Limits{Memory: 10 << 20, Threads: 3}})
	if err != nil {
		t.Fatal(err)
	}
	defer node.Close()
	// A node that measures itself holds both ranks, and in a two-way run each has workers and buffers.
	run := func(text string) Result {
		return node.Start(t.Context(), planOf(t, "write-bw device=tcp events bidir iterations=1 window=1 "+text)).Wait()
	}
	mustSay(t, findingIn(t, run("size=8 threads=2").Findings, "over-limit").Message, "4 threads on small", "at most 3")
	mustSay(t, findingIn(t, run("size=3M").Findings, "over-limit").Message, "needs 12", "at most 10 MiB")
	for range 2 { // what earlier jobs borrowed has come back
		mustFinish(t, run("size=2M"))
	}
}
