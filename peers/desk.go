package peers

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	maxSeats  = 256 // lines of one job at one agent
	claimPoll = 5 * time.Millisecond
)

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

func (a *Agent) endOvertime(job Job, line *Line) {
	name, limit := a.Identity().Name, a.config.Limits.RunTime
	a.journal.refused("more time to "+job.Holder, fmt.Sprintf("its job has run for %v", limit))
	line.end(failure(OverLimit, name, nil, fmt.Sprintf("%s ended the job, which reached its run time limit of %v", name, limit),
		"make the run shorter, or raise --max-time of `fabscope serve` there"))
}
