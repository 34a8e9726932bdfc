package engine

import (
	"context"
	"errors"
	"time"

	"fabscope/peers"
	"fabscope/verbs"
	"fabscope/verbs/ibverbs"
	"fabscope/verbs/loop"
)

// A rank is one end of a job, on the node that measures. It does as the
// director orders, and frees everything when the line ends.
type rank struct {
	node   *Node
	line   *peers.Line
	orders chan arrival[order]

	setup    preparation
	role     role
	shape    shape
	device   verbs.Device
	prepared []verbs.PreparedQP
	links    []*loop.Link
	workers  []*worker
}

// idleLimit frees an agent from a director that is alive but gives no orders.
const idleLimit = 10 * time.Minute

var errOutOfTurn = failure(string(peers.Incompatible), "run the same release at both ends", "the director's order is unknown or out of turn")

func (n *Node) serve(ctx context.Context, line *peers.Line) {
	<-n.started
	inventory.jobs.Add(1)
	defer inventory.jobs.Add(-1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &rank{node: n, line: line, orders: make(chan arrival[order])}
	defer r.free()
	go forward(ctx, line, 0, r.orders)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(idleLimit):
			return
		case next := <-r.orders:
			if next.err != nil {
				return
			}
			answer, err := r.obey(ctx, next.message)
			if err != nil {
				err = explainDeviceError(err, n.agent.Self().Name, r.port().Name())
				finding := FindingFor(err)
				_, refused := errors.AsType[refusal](err)
				answer = reply{Failure: &finding, Refused: refused}
			}
			if send(line, answer) != nil || err != nil || answer.Ended != nil {
				return
			}
		}
	}
}

func (r *rank) obey(ctx context.Context, o order) (reply, error) {
	switch {
	case o.Survey != nil:
		return reply{Facts: gatherFacts(*o.Survey)}, nil
	case o.Prepare != nil && r.device == nil:
		offer, err := r.prepare(ctx, *o.Prepare)
		return reply{Offer: offer}, err
	case o.Connect != nil && r.prepared != nil:
		if err := r.connect(ctx, *o.Connect); err != nil {
			return reply{}, err
		}
		return reply{Connected: &granted{r.links[0].Lanes[0].QP.MaxInline()}}, nil
	case o.Start != nil && r.device != nil && r.prepared == nil:
		report, err := r.play(ctx, *o.Start)
		return reply{Report: report}, err
	case o.Group != nil && r.device == nil:
		return r.joinGroup(ctx, *o.Group)
	case o.End != nil:
		r.free()
		ended := &facts{Counters: r.counters()}
		if o.End.Ports {
			ended.Ports, _ = inventory.list(0)
		}
		return reply{Ended: ended}, nil
	}
	return reply{}, errOutOfTurn
}

func (r *rank) port() verbs.Port {
	return verbs.Port{Device: r.setup.Path.Device, Number: r.setup.Path.Port}
}

func (r *rank) counters() verbs.Counters {
	if device := r.setup.Path.Device; device == "" || device == verbs.TCPDevice {
		return nil
	}
	const cached = 11 * time.Millisecond // the kernel keeps counters for 10 ms
	time.Sleep(cached)
	return ibverbs.Counters(r.port())
}

func (r *rank) free() {
	for _, w := range r.workers {
		w.stop()
	}
	addWorkers(-len(r.workers))
	if r.device != nil {
		_ = r.device.Close() // the measurement stands, and nobody could act on it
	}
	r.workers, r.device, r.links = nil, nil, nil
}
