package main

import (
	"context"
	"errors"
	"fmt"

	"fabscope/lab/rxe"
)

type softRoCE struct{ *rxe.Lab }

func openLab(ctx context.Context, fabscope string) (venue, error) {
	lab, err := rxe.Boot(ctx, rxe.Config{Nodes: 2})
	if err != nil {
		return nil, err
	}
	if err = lab.Install(ctx, fabscope); err == nil {
		err = lab.Node(2).Start("exec fabscope serve --open").WaitFor(ctx, "18615")
	}
	if err != nil {
		return nil, errors.Join(err, lab.Close())
	}
	return softRoCE{lab}, nil
}

func (s softRoCE) measure(ctx context.Context, c comparison, oursFirst bool) (ours, theirs float64, err error) {
	ctx, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	if c.shaping != "" {
		if err := s.Everywhere(ctx, "tc qdisc add dev fabric root "+c.shaping); err != nil {
			return 0, 0, err
		}
		defer func() { err = errors.Join(err, s.Everywhere(ctx, "tc qdisc del dev fabric root")) }()
	}
	return inTurn(oursFirst, func() (float64, error) { return s.ours(ctx, c) }, func() (float64, error) { return s.theirs(ctx, c) })
}

func (s softRoCE) ours(ctx context.Context, c comparison) (float64, error) {
	output, err := s.Node(1).Shell(ctx, "fabscope run --open --json "+c.ours+" node2")
	if err != nil {
		return 0, err
	}
	point, err := ourPoint([]byte(output))
	if err != nil {
		return 0, err
	}
	return c.unit.of(point), nil
}

// theirs gives perftest the GID and the acknowledgement timeout that fabscope chooses here.
func (s softRoCE) theirs(ctx context.Context, c comparison) (float64, error) {
	const port = 18515
	tool := c.perftest(port) + " -d rxe0 -x 1 -u 18"
	server := s.Node(2).Start("exec " + tool)
	if _, err := s.Node(2).Shell(ctx, untilListening(port)); err != nil {
		return 0, err
	}
	output, err := s.Node(1).Shell(ctx, tool+" node2")
	if err != nil {
		return 0, fmt.Errorf("perftest: %w", err)
	}
	if _, err := server.Wait(ctx); err != nil {
		return 0, err
	}
	return c.unit.fromPerftest(output)
}
