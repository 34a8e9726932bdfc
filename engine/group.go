package engine

import "context"

type groupOrder struct{}

type groupReply struct{}

func (n *Node) directGroup(context.Context, *Run, Plan, Result) {}

func (r *rank) joinGroup(context.Context, groupOrder) (reply, error) { return reply{}, errOutOfTurn }
