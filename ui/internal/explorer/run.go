package explorer

import (
	"fmt"
	"slices"
	"strings"

	"fabscope/engine"
	"fabscope/ui/internal/plot"
	"fabscope/ui/internal/report"
)

const (
	// leastTable is the header and two rows.
	leastTable   = 3
	tallestPlots = 26
	plotGap      = 3
)

// drawRun shows the figure, the two plots, the table, the findings and the command.
func (m *model) drawRun(width, height int) []string {
	t, result := m.theme, m.trial.result()
	var gap []string
	top := m.headline(result, width)
	if m.height > roomyHeight {
		gap = []string{""}
		top = append(top, "")
	}
	command := m.commandLines(m.trial.plan, width, 2)
	room := height - len(top) - len(command)
	findings := t.findings(result.Findings, width)

	var middle []string
	if m.trial.shown.Phase == engine.Finished && len(result.Points) == 0 && len(m.trial.shown.Samples) == 0 {
		middle = t.abridge(append([]string{""}, findings...), width, room)
	} else {
		// A failure may take the room that the plots can spare; a warning takes little.
		failures := slices.DeleteFunc(slices.Clone(result.Findings), func(f engine.Finding) bool { return f.Severity != engine.Fail })
		limit := max(room/8, 2, min(len(t.findings(failures, width))+1, room-plot.MinHeight-leastTable-1))
		findings = slices.Concat(gap, t.abridge(findings, width, limit))
		middle = append(m.figures(result, gap, width, room-len(findings)), findings...)
	}
	return slices.Concat(top, fill(middle, room), command)
}

// figures shares the room between the plots and the table.
func (m *model) figures(result engine.Result, gap []string, width, height int) []string {
	tableRows := max(min(height*3/8, max(m.trial.shown.Planned, len(result.Points))+1), 2)
	plotRows := min(height-tableRows-len(gap), tallestPlots)
	if m.trial.tableOnly || plotRows < plot.MinHeight {
		return m.table(result, width, height)
	}
	style, half := m.theme.Style, (width-plotGap)/2
	overTime := plot.Time(result, m.trial.shown.Samples, m.unit, half, plotRows, style)
	swept := plot.Sweep(result, m.unit, width-half-plotGap, plotRows, style)
	plots := m.theme.beside(strings.Split(overTime, "\n"), half+plotGap, strings.Split(swept, "\n"))
	return slices.Concat(plots, gap, m.table(result, width, height-plotRows-len(gap)))
}

// table follows the last row, unless it has been scrolled back.
func (m *model) table(result engine.Result, width, height int) []string {
	t, trial, count := m.theme, m.trial, len(result.Points)
	if trial.back > 0 {
		trial.back += count - trial.rows
	}
	trial.back, trial.rows = max(min(trial.back, count-height+1), 0), count
	to := count - trial.back
	from := max(to-height+1, 0)

	table := report.NewTable(result, m.unit, width-2)
	lines := []string{"  " + t.strong.Render(table.Header())}
	for i := from; i < to; i++ {
		margin := " "
		switch {
		case i >= len(trial.shown.Result.Points):
			lines = append(lines, t.accent.Render(fmt.Sprint(t.pointer, " ", table.Row(result.Points[i]))))
			continue
		case i == from && from > 0:
			margin = t.accent.Render(t.up)
		case i == to-1 && to < count:
			margin = t.accent.Render(t.down)
		}
		lines = append(lines, margin+" "+table.Row(result.Points[i]))
	}
	return fill(lines, height)
}
