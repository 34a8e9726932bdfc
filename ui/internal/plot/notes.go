package plot

import "slices"

// isData reports whether a series, which always has a colour, was drawn in the cell.
func (a area) isData(x, y int) bool { return a.at(x, y).ink.Fore != 0 }

func (a area) drawShading(notes []Note) {
	for _, n := range notes {
		if n.To > n.From && n.To >= 0 && n.From <= 1 {
			from := a.column(n.From)
			a.Part(from, 0, a.column(n.To)-from+1, a.Height).Fill('░', Ink{Fore: n.Ink.Fore, Faint: true})
		}
	}
}

// drawUpright passes behind a line, and through the filling below one.
func (a area) drawUpright(x int, glyph rune, ink Ink) {
	for y := range a.Height {
		if under := a.at(x, y).glyph; !a.isData(x, y) || under == '⣿' || under == '▒' || under == '┊' || under == ':' {
			a.Put(x, y, glyph, ink)
		}
	}
}

// drawNotes labels the latest first. An earlier label gets the room that is left.
func (a area) drawNotes(labels Canvas, notes []Note) {
	free := labels.Width
	for _, n := range slices.Backward(notes) {
		if n.To < 0 || n.From > 1 {
			continue
		}
		x := a.column(n.From)
		if n.To <= n.From {
			a.drawUpright(x, '┊', n.Ink)
		}
		if x >= free {
			continue
		}
		labels.Put(x, 0, '▾', n.Ink)
		room, _ := labels.Left(free)
		label := n.Ink.Text(n.Label)
		switch length := a.Measure(label); {
		case x+1+length <= free:
			room.Write(x+1, 0, label)
		case free == labels.Width && length <= x:
			x -= length
			room.Write(x, 0, label)
		case free-x > 5:
			room.Write(x+1, 0, label)
		}
		free = x - 1
	}
}
