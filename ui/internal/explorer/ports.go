package explorer

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"fabscope/engine"
	"fabscope/peers"
	"fabscope/verbs"
)

const portsInterval = 5 * time.Second

// localPorts are this node's, and the findings about them. They are also the
// message that brings them.
type localPorts struct {
	ports    []verbs.Port
	findings []engine.Finding
}

func readLocalPorts(after time.Duration) tea.Cmd {
	return tea.Tick(after, func(time.Time) tea.Msg {
		ports, findings := engine.LocalPorts()
		return localPorts{ports, findings}
	})
}

func (l *localPorts) replace(latest localPorts) (changed bool) {
	changed, *l = !reflect.DeepEqual(*l, latest), latest
	return changed
}

// An end is one of the two nodes that the plan would run between.
type end struct {
	peer
	ports []verbs.Port
}

// ends gives the near end and the far one, or only one if they are the same.
func (m *model) ends() []end {
	var ends []end
	for _, address := range slices.Compact([]string{m.wanted.From, m.wanted.Peer}) {
		e := end{m.roster.at(address), m.local.ports}
		if address != "" {
			e.ports = e.peer.ports()
		}
		ends = append(ends, e)
	}
	return ends
}

// portLines gives each end at most so many lines, active ports first.
func (m *model) portLines(width, each int) []string {
	t, ends := m.theme, m.ends()
	nameWidth, deviceWidth := 0, 0
	for _, e := range ends {
		nameWidth = min(max(nameWidth, lipgloss.Width(e.name)), width/5)
		for _, port := range e.ports {
			deviceWidth = max(deviceWidth, len(port.Name()))
		}
	}
	var lines []string
	for _, e := range ends {
		var rows, idle []string
		for _, port := range e.ports {
			if port.Active() {
				rows = append(rows, t.port(port, deviceWidth, width > 110))
			} else {
				idle = append(idle, t.port(port, deviceWidth, width > 110))
			}
		}
		switch rows = append(rows, idle...); {
		case !e.reached:
			rows = []string{t.faint.Render("not known until it answers")}
		case len(rows) == 0:
			rows = []string{"no RDMA device"}
		case len(rows) > each:
			rows[each-1] = t.spread(rows[each-1], t.faint.Render(fmt.Sprintf("d shows %d more", len(rows)-each)), width-nameWidth-2)
			rows = rows[:each]
		}
		lines = append(lines, t.beside([]string{t.clip(e.name, nameWidth)}, nameWidth+2, rows)...)
	}
	return lines
}

func (t theme) port(p verbs.Port, deviceWidth int, wide bool) string {
	state := t.warn
	if p.Active() {
		state = t.good
	}
	rate := fmt.Sprintf("%g Gb/s", p.RateGbps)
	if p.Emulation != "" {
		rate = "emulated"
	}
	facts := fmt.Sprintf("%-10s  %9s  MTU %-4d", p.LinkLayer, rate, p.MTU)
	if wide && p.Emulation == "" {
		facts += fmt.Sprintf("  %s  %s %s", p.Speed, p.Driver, p.Firmware)
	}
	return t.strong.Render(t.pad(peers.Printable(p.Name()), deviceWidth)) + "  " +
		state.Render(t.pad(peers.Printable(p.State), 6)) + "  " + peers.Printable(facts)
}

// transportNote warns, before a run, that it would not be RDMA.
func (m *model) transportNote() string {
	var without []string
	ends := m.ends()
	for _, e := range ends {
		if e.reached && len(e.ports) == 0 {
			without = append(without, e.name)
		}
	}
	switch {
	case cmp.Or(m.wanted.Device, m.wanted.PeerDevice) == verbs.TCPDevice:
		return "TCP will be used, as chosen: the figures are not RDMA."
	case len(without) == len(ends):
		return "With no RDMA device, TCP will be used: the figures are not RDMA."
	case len(without) > 0 && ends[0].reached && ends[len(ends)-1].reached:
		return "RDMA needs a device at both ends; to measure TCP, choose it under options."
	}
	return ""
}

// portSummary is a node's ports in a few words.
func portSummary(ports []verbs.Port) string {
	var active []string
	for _, port := range ports {
		if port.Active() {
			active = append(active, peers.Printable(port.Name()))
		}
	}
	switch {
	case len(ports) == 0:
		return "no RDMA"
	case len(active) == 0:
		return "no active port"
	case len(active) > 2:
		return plural(len(active), "active port")
	}
	return strings.Join(active, " ")
}
