package explorer

import "slices"

// drawOptions lists every option that applies, under the name of its group.
func (m *model) drawOptions(width, height int) []string {
	t, fields := m.theme, m.fields()
	cursor := m.cursors[optionsScreen]
	nameWidth := 0
	for _, f := range fields {
		nameWidth = max(nameWidth, len(f.name)+1)
	}
	left := nameWidth + 16 + max(width-100, 0)/3

	var rows []string
	cursorRow := 0
	for i, f := range fields {
		if i == 0 || f.title != fields[i-1].title {
			rows = append(rows, t.heading(f.title, "", width))
		}
		if i == cursor {
			cursorRow = len(rows)
		}
		rows = append(rows, m.fieldRow(f, i == cursor, nameWidth, left)+" "+t.faint.Render(t.brief(f.help, width-left-1)))
	}

	below := slices.Concat(m.guide(fields[cursor], width), t.abridge(m.problems(width), width, 4), m.commandLines(m.plan(), width, 2))
	room := height - len(below) - 1
	from, to := around(cursorRow, len(rows), room)
	rule := t.heading("--"+fields[cursor].name, moreHint(from > 0, to < len(rows)), width)
	return slices.Concat(fill(rows[from:to], room), []string{rule}, below)
}

func moreHint(above, below bool) string {
	switch {
	case above && below:
		return "more above and below"
	case above:
		return "more above"
	case below:
		return "more below"
	}
	return ""
}
