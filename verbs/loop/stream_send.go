package loop

import (
	"time"

	"fabscope/verbs"
)

// fill posts all that the windows, the grants and the pace allow.
func (s *streamer) fill() (allPosted bool, err error) {
	if s.gated && s.completed == s.round*uint64(s.Window) {
		s.round++
	}
	allPosted, s.nextDue = true, 0
	for i := range s.lanes {
		// Starting further on each time lets a paced stream use every lane.
		lane := &s.lanes[(i+s.firstLane)%len(s.lanes)]
		if err := s.fillLane(lane); err != nil {
			return false, err
		}
		allPosted = allPosted && lane.posted == lane.Quota
	}
	s.firstLane = int(s.posted / uint64(s.List) % uint64(len(s.lanes)))
	return allPosted, nil
}

func (s *streamer) fillLane(lane *streamLane) error {
	limit := lane.Quota
	if s.gated {
		limit = min(limit, s.round*uint64(lane.Window))
	}
	for lane.posted < limit {
		n := min(uint64(lane.List), limit-lane.posted)
		if s.Op.UsesReceive() {
			n = min(n, lane.granted+uint64(s.Ahead)-lane.posted)
		}
		if n == 0 || lane.posted-lane.completed+n > uint64(lane.Window) || s.early(n) {
			return nil
		}
		if err := s.post(lane, s.list[:n], lane.posted+n == limit); err != nil {
			return err
		}
	}
	if lane.posted == lane.Quota && lane.stage == flowing { // only a conversation gets to this stage
		lane.stage = closing
		return s.say(lane, ask)
	}
	return nil
}

// early reports whether the pace holds back the next n messages.
func (s *streamer) early(n uint64) bool {
	if s.Pace.Interval == 0 {
		return false
	}
	if due := s.start + s.Pace.due(s.posted+n-1); due > Now() {
		s.nextDue = due
		return true
	}
	return false
}

func (s *streamer) post(lane *streamLane, list []verbs.Request, last bool) error {
	for i := range list {
		list[i] = s.Request(s.link, lane.index, lane.posted+uint64(i))
		lane.unsignalled++
		// The end of a list is signalled if the next could otherwise never find room.
		ends := i == len(list)-1 && (last || lane.unsignalled+lane.List > lane.Window)
		if ends || lane.unsignalled == lane.SignalEvery {
			list[i].Signal, list[i].ID = true, requestID(s.Bout, lane.index, lane.unsignalled)
			lane.unsignalled = 0
		}
	}
	if err := s.link.Lanes[lane.index].QP.Post(list); err != nil {
		return err
	}
	lane.posted += uint64(len(list))
	s.posted += uint64(len(list))
	return nil
}

// setLastQuotas ends a timed stream as soon as every lane's last request is a
// signalled one, something has been posted, and a burst's windows are whole.
func (s *streamer) setLastQuotas() {
	rounds := uint64(1)
	for i := range s.lanes {
		lane := &s.lanes[i]
		least := lane.posted
		if lane.unsignalled > 0 || s.posted == 0 && i == 0 {
			least++
		}
		rounds = max(rounds, (least+uint64(lane.Window)-1)/uint64(lane.Window))
		if !s.Burst {
			lane.Quota = min(lane.Quota, least)
		}
	}
	for i := range s.lanes {
		s.lanes[i].Quota = min(s.lanes[i].Quota, rounds*uint64(s.lanes[i].Window))
	}
}

// confirmed takes the completion of a request.
func (s *streamer) confirmed(id uint64) error {
	index, confirms, current := splitRequestID(id, s.Bout)
	if !current {
		return nil
	}
	lane := &s.lanes[index]
	if confirms == 0 {
		lane.unconfirmed--
		return s.sayOwed(lane)
	}
	if s.Verify && s.Op == verbs.Read {
		for n := range uint64(confirms) {
			if err := s.checkRead(s.link, index, lane.completed+n); err != nil {
				return err
			}
		}
	}
	lane.completed += uint64(confirms)
	s.completed += uint64(confirms)
	return nil
}

// hear takes a grant or an answer from the receiver.
func (s *streamer) hear(lane *streamLane, t tag) {
	count := t.near(lane.posted)
	if count < int64(lane.granted) || count > int64(lane.posted) {
		return
	}
	lane.granted = uint64(count)
	if s.link.Lossy() {
		s.wait(lane, FirstPatience)
	}
	if t.kind() == answer && lane.granted == lane.posted && (lane.stage == opening || lane.stage == closing) {
		lane.stage++
		s.unanswered--
	}
}

// wait restarts a lane's patience. Each has its own, or one that lost a whole
// window would stay stuck for as long as another flows.
func (s *streamer) wait(lane *streamLane, patience time.Duration) {
	lane.patience, lane.askAt = patience, Now()+int64(patience)
	s.askAt = min(s.askAt, lane.askAt)
}

// askAgain is for when the last messages, or the word of them, may be lost.
func (s *streamer) askAgain() error {
	now := Now()
	s.askAt = now + int64(LastPatience)
	for i := range s.lanes {
		lane := &s.lanes[i]
		if lane.askAt > now {
			s.askAt = min(s.askAt, lane.askAt)
			continue
		}
		s.wait(lane, min(2*lane.patience, LastPatience))
		if lane.stage == opening || lane.stage == closing || lane.posted == lane.granted+uint64(s.Ahead) && lane.stage == flowing {
			if err := s.say(lane, ask); err != nil {
				return err
			}
		}
	}
	return nil
}
