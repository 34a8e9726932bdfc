package engine

import "context"

func (n *Node) directCheck(context.Context, *Run, Plan, Result) {}
