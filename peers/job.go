package peers

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"sync"
	"time"
)

const (
	maxSeats  = 256 // lines of one job at one agent
	claimPoll = 5 * time.Millisecond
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

// Job tells who is running what here.
func (a *Agent) Job() (Job, bool) {
	a.desk.mu.Lock()
	defer a.desk.mu.Unlock()
	return a.desk.job, len(a.desk.seats) > 0
}

// Idle tells how long the agent has been without a job.
func (a *Agent) Idle() time.Duration {
	a.desk.mu.Lock()
	defer a.desk.mu.Unlock()
	if len(a.desk.seats) > 0 {
		return 0
	}
	return time.Since(a.desk.freed)
}

// desk holds an agent's one job, with a seat for each Serve call that has not returned.
type desk struct {
	mu    sync.Mutex
	job   Job
	seats map[*seat]bool
	alias string // what the job's holder calls this node, if not by its name
	freed time.Time
}

func (d *desk) nickname() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.alias
}

// rename holds for the rest of the job, if the line is one of its own.
func (d *desk) rename(line *Line, alias string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.seats[line.seat] {
		d.alias = alias
	}
}

type seat struct {
	line *Line // nil until the hire has been answered
}

// claim takes a seat for job, waiting a little if another job is about to leave.
func (a *Agent) claim(ctx context.Context, job Job) (*seat, *refusal) {
	if a.config.Serve == nil {
		return nil, &refusal{Message: "it takes no jobs", Remedy: "start `fabscope serve` there"}
	}
	for began := time.Now(); ; time.Sleep(claimPoll) {
		seat, refusal, patience := a.trySeat(job)
		if refusal == nil || time.Since(began) >= patience || ctx.Err() != nil {
			return seat, refusal
		}
	}
}

// trySeat gives a seat, or a refusal and how long it is worth trying again.
func (a *Agent) trySeat(job Job) (*seat, *refusal, time.Duration) {
	d := &a.desk
	d.mu.Lock()
	switch {
	case len(d.seats) == 0:
		job.Since = time.Now()
		d.job, d.seats = job, map[*seat]bool{}
		defer a.journal.note(fmt.Sprintf("%s began %s", job.Holder, job.Title))
	case d.job.ID != job.ID:
		defer d.mu.Unlock()
		patience := a.timing.cleanup
		for seat := range d.seats {
			if seat.line == nil || seat.line.ctx.Err() == nil {
				patience = a.timing.overtake
			}
		}
		return nil, &refusal{Job: d.job.toWire(), Message: "busy with a job from " + d.job.Holder}, patience
	case len(d.seats) == maxSeats:
		d.mu.Unlock()
		return nil, &refusal{Message: fmt.Sprintf("a job may hold at most %d ranks on one node", maxSeats), Remedy: "use fewer ports of that node"}, 0
	}
	taken := &seat{}
	d.seats[taken] = true
	d.mu.Unlock()
	return taken, nil, 0
}

func (a *Agent) serve(seat *seat, line *Line) {
	a.desk.mu.Lock()
	seat.line = line
	job := a.desk.job
	a.desk.mu.Unlock()
	overtime := time.AfterFunc(a.config.Limits.RunTime-time.Since(job.Since), func() { a.endOvertime(job, line) })
	a.config.Serve(line.ctx, line)
	overtime.Stop()
	a.release(seat)
	_ = line.Close()
}

func (a *Agent) release(seat *seat) {
	d := &a.desk
	d.mu.Lock()
	delete(d.seats, seat)
	job, ended := d.job, len(d.seats) == 0
	if ended {
		d.job, d.alias, d.freed = Job{}, "", time.Now()
	}
	d.mu.Unlock()
	if ended {
		a.journal.note(fmt.Sprintf("%s ended %s after %v", job.Holder, job.Title, time.Since(job.Since).Round(time.Millisecond)))
	}
}
