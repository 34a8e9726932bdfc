package engine

import (
	"fmt"
	"strconv"
	"sync"

	"fabscope/peers"
)

// A ledger holds what a node has lent to each rank of its job.
type ledger struct {
	mutex sync.Mutex
	loans map[*rank]loan
}

type loan struct{ bytes, workers int }

// borrow claims registered bytes and workers, in place of the rank's last
// claim. A job's ranks on one node share that node's limits.
func (r *rank) borrow(bytes, workers int) error {
	name, l, total := r.node.agent.Identity().Name, &r.node.ledger, loan{bytes, workers}
	if bytes < 0 || bytes > maxBuffers || workers < 0 || workers > maxThreads {
		return unsupported("use a smaller --size or fewer --threads", "%s lends one port's work at most %s and %d threads", name, mebibytes(maxBuffers), maxThreads)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for other, lent := range l.loans {
		if other != r {
			total = loan{total.bytes + lent.bytes, total.workers + lent.workers}
		}
	}
	overLimit := func(remedy, needed, limit string) error {
		return refusal{failure(string(peers.OverLimit), remedy, "the job needs %s on %s, which lends at most %s", needed, name, limit).at(name, "")}
	}
	switch limits := r.node.agent.Limits(); {
	case total.bytes > limits.Memory:
		return overLimit("use a smaller --size or --window, or raise --max-memory of `fabscope serve` there", mebibytes(total.bytes), mebibytes(limits.Memory))
	case total.workers > limits.Threads:
		return overLimit("use fewer --threads, or raise --max-threads of `fabscope serve` there", fmt.Sprint(total.workers, " threads"), strconv.Itoa(limits.Threads))
	}
	l.loans[r] = loan{bytes, workers}
	return nil
}

// repay ends the rank's claim.
func (r *rank) repay() {
	l := &r.node.ledger
	l.mutex.Lock()
	defer l.mutex.Unlock()
	delete(l.loans, r)
}
