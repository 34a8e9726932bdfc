package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"fabscope/peers"
)

// A director carries out one plan. It steers the ranks and never measures.
type director struct {
	*crew
	node *Node
	run  *Run
	// asked is the plan as given, and terms has it with every choice made.
	asked Plan
	terms terms
	route route
	ends  [2]end

	result Result
	view   view
	bouts  int
	pace   pace
	// proven is the largest message that has got through, or -1.
	proven int
	// breakdown is the bout that ended in a fault, if one did.
	breakdown *breakdown
}

// An end is what the director knows of one rank.
type end struct {
	facts *facts
	setup preparation
	role  role
	shape shape
}

func (n *Node) directPair(ctx context.Context, run *Run, plan Plan, result Result) {
	d := &director{
		crew: newCrew(), node: n, run: run, asked: plan, proven: -1, result: result,
		view: view{phase: Connecting, began: time.Now(), planned: result.Settings.pointCount()},
	}
	d.conclude(ctx, d.direct(ctx))
	d.close()
	d.view.phase, d.view.live = Finished, nil
	d.publish()
}

func (d *director) direct(ctx context.Context) error {
	if err := d.asked.Check(); err != nil {
		return err
	}
	p := d.result.Settings
	job := peers.Job{ID: rand.Text(), Title: p.Benchmark + ", size " + formatSeries(p.Sizes, FormatSize)}
	for _, address := range []string{p.From, p.Peer} {
		if err := d.hire(ctx, d.node.agent, address, job); err != nil {
			return err
		}
	}
	for _, step := range []func(context.Context) error{d.survey, d.negotiate, d.connect, d.sweep} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// conclude frees the ranks, and turns how the run ended into findings.
func (d *director) conclude(ctx context.Context, err error) {
	stopped := err != nil && ctx.Err() != nil && d.breakdown == nil
	after := d.dismissRanks(stopped, err)
	r := &d.result
	if d.breakdown != nil && errors.Is(err, errBrokeDown) {
		err = d.breakdown.diagnose(d.route, d.terms.Plan, d.names(), after)
	}
	if err != nil && !stopped {
		d.note(FindingFor(err))
	}
	r.Complete = err == nil
	d.note(review(*r)...)

	_, refused := errors.AsType[refusal](err)
	_, unreached := errors.AsType[*peers.Error](err)
	switch {
	case stopped:
		r.Outcome = Stopped
	case refused:
		r.Outcome = Refused
	case unreached && r.Transport == "":
		r.Outcome = Unreached
	case slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity == Fail }):
		r.Outcome = Failed
	default:
		r.Outcome = Done
	}
}

// stopLimit is how long a run that was told to stop waits for each last answer.
const stopLimit = 3 * time.Second

// dismissRanks returns what each rank saw at the very end, if it got that far.
func (d *director) dismissRanks(stopped bool, err error) (after [2]*facts) {
	if d.view.phase == Connecting {
		return after // a rank may be busy setting up, and closing its line stops that
	}
	for rank := range d.members {
		d.tell(rank, order{End: &survey{Ports: errors.Is(err, errBrokeDown) && !d.route.overTCP()}})
	}
	limit := d.setupLimit()
	if stopped {
		limit = stopLimit
	}
	d.result.Nodes = slices.Clone(d.result.Nodes)
	// A rank that is lost now takes nothing from what was measured.
	_ = d.gather(limit, bothRanks, func(rank int, r reply) bool {
		if r.Ended != nil {
			after[rank], d.result.Nodes[rank].CountersAfter = r.Ended, r.Ended.Counters
			printablePorts(r.Ended.Ports)
		}
		return r.Ended != nil
	})
	return after
}

// note adds the findings that are not there already, to a copy of the list that snapshots share.
func (d *director) note(findings ...Finding) {
	for _, f := range findings {
		if !slices.Contains(d.result.Findings, f) {
			d.result.Findings = append(slices.Clip(d.result.Findings), f)
		}
	}
}

func (d *director) names() [2]string { return [2]string{d.members[0].name, d.members[1].name} }
