package collective

import "fabscope/verbs"

// A vote climbs the tree once every rank has called it, and the root's verdict
// comes back down. It moves whenever the rank polls, so traffic need not pause for it.
type vote struct {
	children []*link
	stage    stage
	// decide is asked at the root. Without it the verdict is 0.
	decide  func() uint32
	verdict uint32
}

type stage int

const (
	decided stage = iota
	gathering
	waiting
	spreading
)

func (m *Mesh) callVote(decide func() uint32) error {
	m.vote.stage, m.vote.decide, m.vote.verdict = gathering, decide, 0
	return m.advanceVote()
}

func (m *Mesh) awaitVerdict() (uint32, error) {
	for m.vote.stage != decided {
		if err := m.progress(); err != nil {
			return 0, err
		}
	}
	return m.vote.verdict, nil
}

func (m *Mesh) barrier() error {
	if err := m.callVote(nil); err != nil {
		return err
	}
	_, err := m.awaitVerdict()
	return err
}

func (m *Mesh) advanceVote() error {
	v := &m.vote
	if v.stage == decided {
		return nil
	}
	parent := m.to[parentOf(m.rank)]
	if v.stage == gathering {
		if err := m.gatherVotes(parent); err != nil {
			return err
		}
	}
	if v.stage == waiting && !parent.notices[ballot].empty() {
		v.stage, v.verdict = spreading, parent.notices[ballot].pop()
	}
	if v.stage != spreading {
		return nil
	}
	return m.spreadVerdict()
}

func (m *Mesh) gatherVotes(parent *link) error {
	v := &m.vote
	for _, child := range v.children {
		if child.notices[ballot].empty() {
			return nil
		}
	}
	if m.rank != root && !m.canSend(parent) {
		return nil
	}
	for _, child := range v.children {
		child.notices[ballot].pop()
	}
	if m.rank != root {
		v.stage = waiting
		return m.postMessage(parent, ballot, 0, verbs.Request{})
	}
	if v.stage = spreading; v.decide != nil {
		v.verdict = v.decide()
	}
	return nil
}

func (m *Mesh) spreadVerdict() error {
	v := &m.vote
	for _, child := range v.children {
		if !m.canSend(child) {
			return nil
		}
	}
	v.stage = decided
	for _, child := range v.children {
		if err := m.postMessage(child, ballot, v.verdict, verbs.Request{}); err != nil {
			return err
		}
	}
	return nil
}
