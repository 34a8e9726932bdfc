package peers

import (
	"cmp"
	"context"
	"crypto/rand"
	"net"
	"time"
)

// Job is a piece of work that holds one or more agents.
type Job struct {
	ID     string // the same for all of the job's lines
	Holder string // the name of the node that began it
	Title  string // such as "write-bw node1 -> node2"
	Since  time.Time
}

// Hire claims the agent at address for job, and returns the line to its Serve.
// The address "" is this agent, reached in-process. Hire fills in the job's
// Holder and Since, and ctx governs only the hiring, not the line.
//
// An agent admits more lines with the same job ID, and is free once all their
// Serve calls have returned. If they are only clearing up, Hire waits for them.
func (a *Agent) Hire(ctx context.Context, address string, job Job) (*Line, error) {
	hire := &wireJob{ID: cmp.Or(job.ID, rand.Text()), Holder: a.config.Name, Title: job.Title}
	if address == "" {
		return a.hireSelf(ctx, hire.job())
	}
	return a.callForLine(ctx, address, request{Hire: hire})
}

func (a *Agent) callForLine(ctx context.Context, address string, wish request) (*Line, error) {
	if !a.beginTask() {
		return nil, interrupted(address, net.ErrClosed)
	}
	defer a.tasks.Done()
	met, err := a.call(ctx, address, wish)
	if err != nil {
		return nil, err
	}
	if met.refusal != nil {
		hangUp(met.conn)
		return nil, met.refusal.failure(met.node.Name)
	}
	line := a.openLine(met.conn, met.node, a.timing.silence, nil)
	if met.renamed {
		_ = line.send(frameNickname, []byte(met.node.Name)) // a failure ends the line
	}
	return line, nil
}

func (a *Agent) hireSelf(ctx context.Context, job Job) (*Line, error) {
	if !a.beginTask() {
		return nil, interrupted(a.config.Name, net.ErrClosed)
	}
	defer a.tasks.Done()
	ctx, cancel := a.whileOpen(ctx)
	defer cancel()
	self := a.Self()
	seat, refusal := a.claim(ctx, job)
	if err := ctx.Err(); err != nil {
		if seat != nil {
			a.release(seat)
		}
		return nil, interrupted(self.Name, err)
	}
	if refusal != nil {
		return nil, refusal.failure(self.Name)
	}
	// A process cannot outlive itself, so silence here (say, after Ctrl-Z) is no loss.
	near, far := net.Pipe()
	served := a.openLine(far, self, forever, seat)
	a.tasks.Go(func() { a.serve(seat, served) })
	return a.openLine(near, self, forever, nil), nil
}
