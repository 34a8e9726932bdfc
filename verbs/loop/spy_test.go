package loop_test

import (
	"errors"
	"slices"
	"testing"

	"fabscope/verbs"
	"fabscope/verbs/loop"
)

// The layout of a tag, which peers of other releases rely on.
const (
	dataKind, askKind, answerKind, grantKind = 0, 1, 2, 3

	kindShift = 30
	// otherBout turns a tag into that of a straggler, which every loop ignores.
	otherBout = 1 << 29
)

// A spy watches what the Go form posts, and may tamper with it. As a
// completion queue it also hides the C form.
type spy struct {
	verbs.CQ
	t      *testing.T
	link   *loop.Link
	lanes  []*spiedLane
	stream loop.Stream

	// postTimes and lists describe the data of this bout.
	postTimes []int64
	lists     []int
	// tamper, if set, returns what is posted in place of data message n of a lane.
	tamper func(lane int, n uint64, r verbs.Request) []verbs.Request
	// loses, if set, is asked about each tagged message that leaves or arrives.
	loses func(kind uint32) bool
}

type spiedLane struct {
	verbs.QP
	spy   *spy
	index int
	// posted and confirmed count data messages since the start, and first is
	// where this bout began. signals holds posted as of each completion to come.
	posted, confirmed, first uint64
	signals                  []uint64
}

func spyOn(t *testing.T, link *loop.Link) *spy {
	s := &spy{CQ: link.CQ, t: t, link: link}
	for i, lane := range link.Lanes {
		s.lanes = append(s.lanes, &spiedLane{QP: lane.QP, spy: s, index: i})
		link.Lanes[i].QP = s.lanes[i]
	}
	link.CQ = s
	return s
}

func (s *spy) expect(stream loop.Stream) {
	s.stream, s.postTimes, s.lists = stream, nil, nil
	for _, lane := range s.lanes {
		lane.first = lane.posted
	}
}

func (s *spy) Poll(batch []verbs.Completion) (int, error) {
	n, err := s.CQ.Poll(batch)
	for i, c := range batch[:n] {
		switch receive := c.ID>>63 == 1; {
		case c.Status != verbs.Success:
		case !receive:
			lane := s.lanes[slices.IndexFunc(s.lanes, func(l *spiedLane) bool { return l.Number() == c.QPN })]
			lane.confirmed, lane.signals = lane.signals[0], lane.signals[1:]
		case c.HasImm && s.loses != nil && s.loses(c.Imm>>kindShift):
			batch[i].Imm ^= otherBout
		}
	}
	return n, err
}

func (l *spiedLane) Post(requests []verbs.Request) error {
	s := l.spy
	var posting []verbs.Request
	before := l.posted
	for _, r := range requests {
		sent := []verbs.Request{r}
		if control := r.Signal && uint32(r.ID) == 0; !control {
			if l.admit(); s.tamper != nil {
				sent = s.tamper(l.index, l.posted-l.first, r)
			}
			l.posted++
		}
		if r.Signal {
			l.signals = append(l.signals, l.posted)
		}
		if r.Op.HasImm() && s.loses != nil && s.loses(r.Imm>>kindShift) {
			sent = lost(r)
		}
		posting = append(posting, sent...)
	}
	if l.posted > before {
		s.lists = append(s.lists, int(l.posted-before))
	}
	return l.QP.Post(posting)
}

func (l *spiedLane) PostReceive(receives []verbs.Receive) error {
	if slices.ContainsFunc(receives, func(r verbs.Receive) bool { return len(r.Local.Bytes) == 0 }) {
		return errors.New("a receive has no buffer, which some adapters need")
	}
	return l.QP.PostReceive(receives)
}

// lost completes at the sender as the request would, but means nothing to the receiver.
func lost(r verbs.Request) []verbs.Request {
	return []verbs.Request{{ID: r.ID, Op: verbs.SendImm, Signal: r.Signal, Imm: r.Imm ^ otherBout}}
}

// window is worked out here again: the first lanes get the remainder.
func (l *spiedLane) window() uint64 {
	whole, lanes := l.spy.stream.Window, len(l.spy.lanes)
	if l.index < whole%lanes {
		return uint64(whole/lanes + 1)
	}
	return uint64(whole / lanes)
}

// admit checks that one more message may go.
func (l *spiedLane) admit() {
	s := l.spy
	s.postTimes = append(s.postTimes, loop.Now())
	if flying := l.posted - l.confirmed + 1; flying > l.window() && !s.t.Failed() {
		s.t.Errorf("lane %d has %d in flight, in a window of %d", l.index, flying, l.window())
	}
	if !s.stream.Burst || s.stream.Size <= l.MaxInline() {
		return
	}
	round := (l.posted - l.first) / l.window()
	for _, other := range s.lanes {
		if other.confirmed-other.first < round*other.window() && !s.t.Failed() {
			s.t.Errorf("lane %d began burst %d before lane %d had completed the last", l.index, round, other.index)
		}
	}
}
