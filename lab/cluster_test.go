package lab

import (
	"testing"

	"fabscope/lab/rxe"
)

// A cluster is a pair with more nodes beside it, each with an agent but node1.
type cluster struct {
	pair
	members []*rxe.Node
}

// newCluster returns three or four nodes. The agents of node3 and node4 end with the test.
func newCluster(t *testing.T, size int) cluster {
	t.Helper()
	c := cluster{newPair(t), sharedCluster(t).First(size).Nodes()}
	var agents []*rxe.Process
	for _, node := range c.members[2:] {
		agents = append(agents, c.background(node, "fabscope serve"))
	}
	for _, agent := range agents {
		c.await(agent, "is listening")
	}
	return c
}
