package engine

import "context"

type (
	glance   struct{}
	portLoad struct{}
	vigil    struct{}
)

func (glance) take(context.Context) []portLoad { return nil }

func (*rank) endVigil() {}

func (*director) beforeLoading(context.Context) error { return nil }

func (*director) sumUp() {}
