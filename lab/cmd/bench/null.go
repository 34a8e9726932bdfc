package main

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"fabscope/lab/nullnic"
)

const runLimit = 2 * time.Minute

type nullDevice struct {
	*nullnic.Fabric
	fabscope string
}

func openNullDevice(ctx context.Context, fabscope string) (venue, error) {
	fabric, err := nullnic.New(ctx)
	return nullDevice{fabric, fabscope}, err
}

func (n nullDevice) measure(ctx context.Context, c comparison, oursFirst bool) (ours, theirs float64, err error) {
	ctx, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	return inTurn(oursFirst, func() (float64, error) { return n.ours(ctx, c) }, func() (float64, error) { return n.theirs(ctx, c) })
}

// ours also holds what fabscope reports to what the device counted.
func (n nullDevice) ours(ctx context.Context, c comparison) (float64, error) {
	command := n.Command(ctx, n.fabscope, strings.Fields("run --open --json "+c.ours)...)
	output, err := command.Output()
	if err != nil {
		return 0, fmt.Errorf("fabscope: %w: %s", err, output)
	}
	point, err := ourPoint(output)
	if err != nil {
		return 0, err
	}
	tally, err := n.Tally(ctx, command.Process.Pid)
	if err != nil {
		return 0, err
	}
	reported := point.Operations + point.WarmupOperations + point.ProbeOperations
	if point.LatencyIs == "half-round-trip" {
		reported *= 2 // the replies
	}
	if reported += point.ControlMessages; reported != tally.Requests.Total() {
		return 0, fmt.Errorf("fabscope accounts for %d requests, but the device counted %d", reported, tally.Requests.Total())
	}
	return c.unit.of(point), nil
}

func (n nullDevice) theirs(ctx context.Context, c comparison) (float64, error) {
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	port := int(free.Addr().(*net.TCPAddr).AddrPort().Port())
	free.Close()
	tool := fmt.Sprintf("timeout %.0f %s", runLimit.Seconds(), c.perftest(port))
	output, err := n.Command(ctx, "bash", "-c", fmt.Sprintf("%s >/dev/null & %s; %s 127.0.0.1; wait", tool, untilListening(port), tool)).CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("perftest: %w: %s", err, output)
	}
	return c.unit.fromPerftest(string(output))
}
