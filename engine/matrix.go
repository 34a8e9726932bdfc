package engine

import "context"

func (n *Node) directMatrix(context.Context, *Run, Plan, Result) {}
