package explorer

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"fabscope/ui/internal/demo"
)

// demoWindow fills a link of the demo, and soon drains from a slowed one.
const demoWindow = 16

func (m *model) inDemo() bool { return m.demo != nil }

func faultKey(key, long string, fault demo.Fault) binding {
	return binding{keys: key, long: long, when: (*model).inDemo, act: does(func(m *model) { m.stage(m.target(), fault) })}
}

// target is the node that the demo's keys act on.
func (m *model) target() string {
	if p, ok := m.pointedNode(); ok && m.screen == nodesScreen {
		return p.address
	}
	if m.screen == viewScreen && !m.shown.Saved {
		return m.farEnd(m.shown.plan)
	}
	return m.wanted.Peer
}

func (m *model) stage(address string, fault demo.Fault) {
	m.demo.Toggle(address, fault)
	change := "restored"
	if m.demo.Faults(address)&fault != 0 {
		change, _, _ = strings.Cut(fault.String(), " ")
	}
	m.markStaged(m.roster.at(address).name + " " + change)
}

func (m *model) heal() {
	m.demo.Heal()
	m.markStaged("healed")
}

func (m *model) markStaged(text string) {
	if m.current != nil {
		m.current.run.Mark(text)
	}
}

// stageLines give the demo's keys, and what they have staged.
func (m *model) stageLines(width int) []string {
	if !m.inDemo() || m.screen&demoKeys[0].on == 0 {
		return nil
	}
	t := m.theme
	var staged []string
	for _, address := range append(m.demo.Peers(), "", demo.Switch) {
		if faults := m.demo.Faults(address); faults != 0 {
			staged = append(staged, m.roster.at(address).name+" "+faults.String())
		}
	}
	hints := []string{
		t.hint("Z", "slow"), t.hint("D", "delay"), t.hint("X", "cut "+t.Strong.Render(m.roster.at(m.target()).name)), t.hint("H", "heal"), t.hint("B", "slow switch"),
	}
	keys := strings.Join(hints, "  ")
	presenting := m.presenting && m.screen == viewScreen
	if len(staged) == 0 && presenting {
		return nil
	}
	if len(staged) == 0 {
		for _, note := range []string{demo.Description, "links shaped to 1 Gb/s"} {
			if ansi.StringWidth(keys)+len(note) < width {
				return []string{t.spread(keys, t.Faint.Render(note), width)}
			}
		}
		return []string{keys}
	}
	list := t.Alert.Render(t.clip(" staged: "+strings.Join(staged, "; "), width-1) + " ")
	if presenting {
		return []string{list}
	}
	for _, keys := range []string{keys, strings.Join(hints[:len(hints)-1], "  ")} {
		if ansi.StringWidth(keys+list) < width {
			return []string{t.spread(keys, list, width)}
		}
	}
	return []string{list, keys}
}
