package explorer

import (
	"os"
	"regexp"
	"time"

	tea "charm.land/bubbletea/v2"
)

const (
	liveFrame = 100 * time.Millisecond
	idleFrame = 250 * time.Millisecond
	slowFrame = 600 * time.Millisecond
	// frameShare keeps drawing to a small part of a core that workers may need.
	frameShare = 25
)

var serialLine = regexp.MustCompile(`^/dev/(tty[A-Za-z]+|hvc)\d+$`)

type tickMsg struct{}

// A pace sets the time between frames, from the line and from what they cost.
type pace struct {
	least, cost time.Duration
}

func newPace() pace {
	if device, _ := os.Readlink("/proc/self/fd/1"); serialLine.MatchString(device) {
		return pace{least: slowFrame}
	}
	return pace{least: liveFrame}
}

// drew follows a cheaper frame at once and a dearer one slowly, since one slow
// frame mostly means that a worker had the core.
func (p *pace) drew(cost time.Duration) { p.cost = min(cost, p.cost+(cost-p.cost)/8) }

func (p pace) tick(live bool) tea.Cmd {
	wait := max(p.least, min(p.cost*frameShare, slowFrame))
	if !live {
		wait = max(wait, idleFrame)
	}
	return tea.Tick(wait, func(time.Time) tea.Msg { return tickMsg{} })
}
