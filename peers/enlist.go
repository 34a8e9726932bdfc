package peers

import (
	"context"
	"net"
)

// Enlist opens a line to the Welcome of the agent at address, which learns how
// to call this one. Neither is held by it, as they would be by a job.
func (a *Agent) Enlist(ctx context.Context, address string) (*Line, error) {
	return a.callForLine(ctx, address, request{Enlist: true})
}

func (a *Agent) welcome(conn net.Conn, caller Node, ours greeting) (carryOn func(), err error) {
	if a.config.Welcome == nil {
		ours.Refusal = &refusal{Message: "it is not a rank that waits for others", Remedy: "give --rendezvous another port"}
		return nil, writeGreeting(conn, ours)
	}
	if err := writeGreeting(conn, ours); err != nil {
		return nil, err
	}
	return func() {
		line := a.openLine(conn, caller, a.timing.silence, nil)
		a.config.Welcome(line.ctx, line)
		_ = line.Close()
	}, nil
}
