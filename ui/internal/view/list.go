package view

import (
	"fmt"
	"strings"

	"fabscope/ui/internal/plot"
)

// A list is a table that scrolls to its cursor. Columns are dropped from the
// right where they do not fit, and a bar takes whatever room is left.
type list struct {
	// titles of columns that stand to the left start with "<".
	titles []string
	count  int
	// focus is the row kept in sight, which pointed also marks.
	focus   int
	pointed bool
	// whole keeps the first column from being cut for the sake of the others.
	whole bool
	row   func(i int) listRow
}

type listRow struct {
	cells []plot.Line
	// bars are drawn after the cells, and share the room.
	bars []bar
}

type bar struct {
	share float64
	ink   plot.Ink
	// after is written after the bar, in a fixed width.
	after string
}

// Around returns the part of a list that fits, with one item near its middle.
func Around(focus, count, height int) (from, to int) {
	from = max(min(focus-height/2, count-height), 0)
	return from, min(from+max(height, 0), count)
}

// Position says which part of a list shows, if not all of it does.
func Position(from, to, count int) string {
	if to-from >= count || to <= from {
		return ""
	}
	return fmt.Sprintf("%d-%d of %d", from+1, to, count)
}

func position(from, to, count int) plot.Line {
	if text := Position(from, to, count); text != "" {
		return plot.Faint.Text(text)
	}
	return nil
}

// writeFrom shows a text that has been scrolled to a line, and returns its position.
func writeFrom(on plot.Canvas, lines []plot.Line, from int) plot.Line {
	from = step(from, 0, len(lines)-on.Height+1)
	on.WriteAll(lines[min(from, len(lines)):])
	return position(from, min(from+on.Height, len(lines)), len(lines))
}

// draw returns its position, for a caption.
func (l list) draw(on plot.Canvas) plot.Line {
	const gap, leastBar, afterWidth = 2, 4, 9
	from, to := Around(l.focus, l.count, on.Height-1)
	header := listRow{}
	for _, title := range l.titles {
		header.cells = append(header.cells, plot.Faint.Text(strings.TrimPrefix(title, "<")))
	}
	rows := []listRow{header}
	for i := from; i < to; i++ {
		rows = append(rows, l.row(i))
	}
	x := 0
	if l.pointed {
		x = 2
		if l.focus < to {
			on.Put(0, 1+l.focus-from, '▸', plot.Accent.Strong())
		}
	}
	for column, title := range l.titles {
		width := 0
		for _, row := range rows {
			if column < len(row.cells) {
				width = max(width, on.Measure(row.cells[column]))
			}
		}
		left := strings.HasPrefix(title, "<")
		if left && !l.whole && column < len(l.titles)-1 {
			width = min(width, max(on.Width*2/5, on.Width-x-9*(len(l.titles)-1-column)))
		}
		if x+width > on.Width && (!left || on.Width-x < leastBar) {
			return position(from, to, l.count)
		}
		for y, row := range rows {
			if cell := on.Part(x, y, width, 1); column < len(row.cells) && left {
				cell.Write(0, 0, row.cells[column])
			} else if column < len(row.cells) {
				cell.Right(0, row.cells[column])
			}
		}
		x += width + gap
	}
	for y, row := range rows {
		for i, b := range row.bars {
			each := (on.Width - x + gap) / len(row.bars)
			room := on.Part(x+i*each, y, each-gap, 1)
			if b.after != "" {
				room.Right(0, plot.Plain.Text(b.after))
				room, _ = room.Left(room.Width - afterWidth)
			}
			if room.Width >= leastBar {
				room.Bar(b.share, b.ink)
			}
		}
	}
	return position(from, to, l.count)
}

func cells(texts ...string) []plot.Line {
	lines := make([]plot.Line, len(texts))
	for i, text := range texts {
		lines[i] = plot.Plain.Text(text)
	}
	return lines
}

// section heads a part of a panel with a rule, and returns what is below.
func section(on plot.Canvas, title plot.Line) plot.Canvas {
	heading, rest := on.Top(1)
	heading.Fill('─', plot.Faint)
	heading.Write(0, 0, title.Add(plot.Plain, " "))
	return rest
}

// split parts the inside of a panel with an upright line.
func split(on plot.Canvas, width int) (left, right plot.Canvas) {
	left, rest := on.Left(width)
	rest.Part(1, 0, 1, rest.Height).Fill('│', plot.Faint)
	_, right = rest.Left(3)
	return left, right
}
