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

// drawUpright passes behind the data.
func (a area) drawUpright(x int, glyph rune, ink Ink) {
	for y := range a.Height {
		if !a.isData(x, y) {
			a.Put(x, y, glyph, ink)
		}
	}
}

// drawCursor cuts through the filling under a line, but never hides the line.
func (a area) drawCursor(x int) {
	for y := a.top; y >= 0; y-- {
		under := a.at(x, y).glyph
		filling := (under == '⣿' || under == a.Glyphs.fold('█')) && a.isData(x, y-1)
		if filling || !a.isData(x, y) || under == a.Glyphs.fold('┊') {
			a.Put(x, y, '│', Strong)
		}
	}
}

// drawNotes labels the latest first. An earlier label gets the room that is left.
func (a area) drawNotes(labels Canvas, notes []Note) {
	const leastLabel = 5
	free := labels.Width
	for i, n := range slices.Backward(notes) {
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
		case (free == labels.Width || i == 0 && length < leastLabel) && length <= x:
			x -= length
			room.Write(x, 0, label)
		case free-x > leastLabel:
			room.Write(x+1, 0, label)
		}
		free = x - 1
	}
}
