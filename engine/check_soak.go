package engine

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// soak loads both directions of a link that works, through any outage, and
// judges it by its outages and counters. That is the share given of the whole check.
func (l *linkCheck) soak(ctx context.Context, peer string, share float64) {
	defer func() { l.progress += share }()
	if !l.walked || anyAre(Fail, l.found) {
		l.skip(ctx, stepSoak)
		return
	}
	l.brisk = false
	p := l.stream(0, l.plan.duration())
	p.From, p.Peer, p.Bidir, p.KeepGoing, p.Live, p.MinGbps = l.near, peer, true, true, l.plan.Live, 0
	l.result.Underway = fmt.Sprintf("%s, %s to %s", stepSoak, place(l.ways[0].FromDevice, l.ways[0].From), l.ways[0].To)
	began, earlier := time.Now(), len(l.run.Snapshot().Result.Outages)
	r := l.follow(ctx, p, share)
	at := l.place()
	layer := inspectSoak(r, r.Outages[min(earlier, len(r.Outages)):], time.Since(began))
	if layer.unchecked = ctx.Err() != nil; layer.unchecked {
		l.walked = false
	}
	if len(r.Points) > 0 {
		at.Gbps = r.Points[len(r.Points)-1].Gbps
		layer.detail = gbpsText(at.Gbps) + " both ways together, " + layer.detail
	}
	l.checker.step(at, layer)
	l.found = append(l.found, layer.findings...)
	// Errors on the link are what a soak is for, unless an outage has brought them on.
	severity := Fail
	if layer.findings != nil {
		severity = Warn
	}
	if r.Transport == TransportVerbs {
		l.judgeLoad(r.Nodes, time.Since(began), severity)
	}
}

// follow makes a pair run, whose progress and timeline show as the check's own.
func (l *linkCheck) follow(ctx context.Context, p Plan, share float64) Result {
	inner, start := innerRun(), l.progress
	inner.began, inner.timeline = l.run.began, l.run.Snapshot().Result.Timeline
	d := newDirector(l.node.newDesk(inner, p), p)
	d.job, d.view.glanced = l.job, true
	go func() {
		defer close(inner.done)
		d.conclude(ctx, d.persist(ctx))
		d.publish()
	}()
	for ended := false; !ended; {
		select {
		case <-inner.Updated():
		case <-inner.Done():
			ended = true
		}
		s := inner.Snapshot()
		l.run.record(func(t *Timeline, _ float64) { *t = s.Result.Timeline })
		l.progress = start + share*s.Progress
		l.publish(s.Live)
	}
	l.progress = start
	return inner.Snapshot().Result
}

// inspectSoak fails a soak that broke off or had an outage.
func inspectSoak(r Result, outages []Outage, span time.Duration) inspection {
	layer := inspection{layer: stepSoak, detail: fmt.Sprintf("%.0f s, outages: %d", span.Seconds(), len(outages))}
	for _, f := range r.Findings {
		if f.Severity == Fail || slices.ContainsFunc(outages, func(o Outage) bool { return o.Cause == f.ID && o.Node == f.Node }) {
			layer.findings = append(layer.findings, *f.as(Fail))
		}
	}
	return layer
}
