package explorer

import (
	"os"
	"regexp"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
)

const (
	liveFrame = 100 * time.Millisecond
	slowFrame = 600 * time.Millisecond
	// frameShare keeps drawing to a small part of a core that workers may need.
	frameShare = 30
	// cellCost is about what it takes to send one cell of a frame to the terminal.
	cellCost = 600 * time.Nanosecond
)

var serialLine = regexp.MustCompile(`^/dev/(tty[A-Za-z]+|hvc)\d+$`)

// A tickMsg holds the number of the tick.
type tickMsg int

// A pace sets the time between frames, from the line and from what they cost.
type pace struct {
	slow bool
	cost time.Duration
	// latest is the only tick that counts. It is awaited until it comes.
	latest        tickMsg
	awaited, live bool
}

func newPace() pace {
	device, _ := os.Readlink("/proc/self/fd/1")
	return pace{slow: serialLine.MatchString(device) || strings.HasPrefix(os.Getenv("TERM"), "vt")}
}

// flushes bounds the frames in a second that keys can cause.
func (p *pace) flushes() int {
	if p.slow {
		return 15
	}
	return 60
}

// drew follows a cheaper frame at once and a dearer one slowly, since one slow
// frame mostly means that a worker had the core.
func (p *pace) drew(cost time.Duration) { p.cost = min(cost, p.cost+(cost-p.cost)/8) }

// tick asks for the next tick, unless one is coming soon enough.
func (p *pace) tick(live bool, cells int) tea.Cmd {
	if p.awaited && (p.live || !live) {
		return nil
	}
	wait := slowFrame
	if live && !p.slow {
		wait = min(max((p.cost+time.Duration(cells)*cellCost)*frameShare, liveFrame), slowFrame)
	}
	p.latest, p.awaited, p.live = p.latest+1, true, live
	number := p.latest
	return tea.Tick(wait, func(time.Time) tea.Msg { return number })
}

func (p *pace) due(tick tickMsg) bool {
	if tick == p.latest {
		p.awaited = false
	}
	return tick == p.latest
}
