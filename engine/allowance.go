package engine

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"sync"

	"fabscope/peers"
)

// A ledger holds what a node has lent to each rank of its job.
type ledger struct {
	mu    sync.Mutex
	loans map[*rank]loan
}

type loan struct{ bytes, workers int }

// allow holds one rank's registered bytes and workers to what any rank may have.
func (n *Node) allow(bytes, workers int) error {
	if bytes < 0 || bytes > maxBuffers || workers < 0 || workers > maxThreads {
		return unsupported("use a smaller --size or fewer --threads", "%s lends one port's work at most %s and %d threads", n.agent.Self().Name, mebibytes(maxBuffers), maxThreads)
	}
	return nil
}

// borrow claims registered bytes and workers, in place of the rank's last
// claim. A job's ranks on one node share that node's limits.
func (r *rank) borrow(bytes, workers int) error {
	n, total := r.node, loan{bytes, workers}
	if err := n.allow(bytes, workers); err != nil {
		return err
	}
	n.loans.mu.Lock()
	defer n.loans.mu.Unlock()
	for other, lent := range n.loans.loans {
		if other != r {
			total = loan{total.bytes + lent.bytes, total.workers + lent.workers}
		}
	}
	switch limits := n.agent.Limits(); {
	case total.bytes > limits.Memory:
		return n.overLimit("use a smaller --size or --window, or raise --max-memory of `fabscope serve` there", mebibytes(total.bytes), mebibytes(limits.Memory))
	case total.workers > limits.Threads:
		return n.overLimit("use fewer --threads, or raise --max-threads of `fabscope serve` there", fmt.Sprint(total.workers, " threads"), strconv.Itoa(limits.Threads))
	}
	if n.loans.loans == nil {
		n.loans.loans = map[*rank]loan{}
	}
	n.loans.loans[r] = loan{bytes, workers}
	return nil
}

func (n *Node) overLimit(remedy, needed, limit string) error {
	name := n.agent.Self().Name
	return refusal{failure(string(peers.OverLimit), remedy, "the job needs %s on %s, which lends at most %s", needed, name, limit).at(name, "")}
}

// repay ends the rank's claim.
func (r *rank) repay() { r.node.loans.cancel(func(debtor *rank) bool { return debtor == r }) }

func (l *ledger) cancel(settled func(*rank) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.loans, func(r *rank, _ loan) bool { return settled(r) })
}

// serveAndSettle serves a rank, and takes back whatever it has not repaid.
func (n *Node) serveAndSettle(ctx context.Context, line *peers.Line) {
	defer n.loans.cancel(func(r *rank) bool { return r.line == line })
	n.serve(ctx, line)
}
