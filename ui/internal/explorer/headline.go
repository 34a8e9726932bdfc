package explorer

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"fabscope/engine"
	"fabscope/peers"
	"fabscope/ui/internal/report"
	"fabscope/verbs"
)

// figureWidth holds most figures, so the text beside them seldom moves.
const figureWidth = 19

// headline is the current figure in large digits, with what it is and how far the run has got.
func (m *model) headline(result engine.Result, width int) []string {
	t := m.theme
	figure, unit, more, where := "----", m.unit.String(), "", ""
	if report.TimesMessages(result) {
		unit = t.Glyphs.Microseconds()
	}
	if point, ok := m.headlinePoint(result); ok {
		figure, more = m.figure(point)
		where = fmt.Sprintf("size %s%swindow %s%s%s", engine.FormatSize(point.Size), t.dot, report.Window(point), t.dot, plural(point.Threads, "thread"))
		if point.Latency != nil {
			where = fmt.Sprint("size ", engine.FormatSize(point.Size), t.dot, plural(point.Threads, "thread"), t.dot, strings.ReplaceAll(point.LatencyIs, "-", " "))
		}
		if m.trial.shown.Phase == engine.Finished && len(result.Points) > 1 {
			where = "best: " + where
		}
	}

	label := t.good
	if result.Emulated || result.Transport == engine.TransportTCP {
		label = t.warn
	}
	what := t.accent.Render(unit) + "  " + label.Bold(true).Render(peers.Printable(result.Label()))
	digits := largeDigits(figure, t.Glyphs)
	left := max(lipgloss.Width(digits[0]), figureWidth)
	for i, line := range digits {
		digits[i] = strings.Repeat(" ", left-lipgloss.Width(line)) + t.accent.Render(line)
	}
	room := width - left - 2
	if lipgloss.Width(what+more)+2 <= room {
		what += "  " + more
	}
	return t.beside(digits, left+2, []string{what, where, m.progress(len(result.Points), room)})
}

// headlinePoint is the latest point during a run, and the best whole one after it.
func (m *model) headlinePoint(result engine.Result) (engine.Point, bool) {
	if len(result.Points) == 0 {
		return engine.Point{}, false
	}
	whole := slices.DeleteFunc(slices.Clone(result.Points), func(p engine.Point) bool { return p.Partial })
	if m.trial.shown.Phase != engine.Finished || len(whole) == 0 {
		return result.Points[len(result.Points)-1], true
	}
	best := whole[0]
	for _, point := range whole {
		timed := point.Latency != nil && best.Latency != nil
		if timed && point.Latency.P50 < best.Latency.P50 || !timed && point.Gbps > best.Gbps {
			best = point
		}
	}
	return best, true
}

// figure gives a point's main number, and a few words more.
func (m *model) figure(point engine.Point) (figure, more string) {
	bandwidth := func(gbps float64) string { return report.Number(m.unit.Of(gbps)) }
	switch {
	case point.Latency != nil:
		return report.Number(point.Latency.P50), "median" + m.theme.dot + "p99 " + report.Number(point.Latency.P99)
	case report.TimesMessages(m.trial.shown.Result):
		return "----", ""
	case len(point.Directions) == 2:
		return bandwidth(point.Gbps), "out " + bandwidth(point.Directions[0].Gbps) + " + back " + bandwidth(point.Directions[1].Gbps)
	case point.LinkShare > 0:
		return bandwidth(point.Gbps), fmt.Sprintf("%.0f%% of the link", 100*point.LinkShare)
	}
	return bandwidth(point.Gbps), ""
}

func (m *model) progress(points, width int) string {
	t, shown := m.theme, m.trial.shown
	state, style := string(shown.Phase), t.accent
	count := fmt.Sprintf("point %d of %d", min(len(shown.Result.Points)+1, shown.Planned), shown.Planned)
	switch outcome := shown.Result.Outcome; {
	case shown.Phase == engine.Finished:
		state, style, count = string(outcome), t.bad, fmt.Sprintf("%d of %s", points, plural(shown.Planned, "point"))
		switch outcome {
		case engine.Done:
			style = t.good
		case engine.Stopped:
			style = t.warn
		}
	case m.trial.stopping:
		state = "stopping"
	}
	if shown.Planned == 0 {
		count = ""
	}
	const textWidth = len("100%  warming up  point 100 of 100")
	length := min(max(width-textWidth-1, 4), 60)
	done := min(max(int(shown.Progress*float64(length)), 0), length)
	bar := style.Render(strings.Repeat(t.done, done)) + t.faint.Render(strings.Repeat(t.rule, length-done))
	return fmt.Sprintf("%s %3d%%  %s  %s", bar, int(100*shown.Progress), style.Bold(true).Render(state), count)
}

// endName adds the port, where there is one to choose.
func (t theme) endName(name string, node engine.NodeReport) string {
	if name = peers.Printable(name); node.Device == "" || node.Device == verbs.TCPDevice {
		return name
	}
	return name + " " + t.faint.Render(peers.Printable(verbs.Port{Device: node.Device, Number: node.Port}.Name()))
}
