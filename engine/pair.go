package engine

import (
	"context"

	"fabscope/peers"
)

// A rankPair is two hired and surveyed ranks, which can measure one plan after
// another. It is for one goroutine at a time.
type rankPair struct {
	*crew
	node *Node
	// facts are what each rank said of itself in the survey.
	facts [2]*facts
}

// hirePair hires the agents at two addresses, where "" is this node, and surveys them.
func (n *Node) hirePair(ctx context.Context, job peers.Job, from, to string, s survey) (*rankPair, error) {
	p := &rankPair{crew: newCrew(), node: n}
	err := p.hire(ctx, n.agent, from, job)
	if err == nil {
		err = p.hire(ctx, n.agent, to, job)
	}
	if err == nil {
		err = p.resurvey(ctx, s)
	}
	if err != nil {
		p.crew.close()
		return nil, err
	}
	return p, nil
}

// resurvey renews the facts, from which routes and GIDs are chosen.
func (p *rankPair) resurvey(ctx context.Context, s survey) error {
	all, err := p.surveyAll(ctx, s)
	if err == nil {
		p.facts = [2]*facts(all)
	}
	return err
}

// measure carries out the plan of a pair benchmark, whose Peer and From do not
// matter. Another may follow, however it ends, unless a rank is lost.
func (p *rankPair) measure(ctx context.Context, plan Plan) Result {
	return p.measureOn(ctx, newRun(func() {}), plan)
}

// measureOn is measure, with snapshots published to the run.
func (p *rankPair) measureOn(ctx context.Context, run *Run, plan Plan) Result {
	d := p.node.newDirector(run, plan, p.node.emptyResult(plan))
	d.keepsRanks = true
	err := plan.Check()
	if err == nil {
		err = d.use(ctx, p)
	}
	d.conclude(ctx, err)
	return d.result
}

// close lets the ranks go, once they have closed their devices.
func (p *rankPair) close() {
	p.release(stopLimit, bothRanks, ending{})
	p.crew.close()
}
