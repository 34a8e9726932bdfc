package engine

import "context"

// persist makes the attempts of a run.
func (d *director) persist(ctx context.Context) error { return d.attempt(ctx) }
