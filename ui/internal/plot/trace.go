package plot

import (
	"cmp"
	"math"
	"slices"
)

// Without colour, series differ in their dots, and in their strokes.
var (
	dots          = [MaxSeries]rune{'●', '○', '◆', '◇'}
	strokeSamples = [...][MaxSeries]string{
		Unicode: {"⠒⠒⠒", "⠒⠂⠒", "⠂⠂⠂", "⠂ ⠂"},
		Console: {"──", "··", "++", "xx"},
		ASCII:   {"--", "..", "++", "xx"},
	}
	// dashes say which of every four columns of braille dots a level line inks.
	dashes = [MaxSeries]int{0b1111, 0b0111, 0b0101, 0b0001}
	// depths shade the filling under a line, from the bottom up.
	depths = []uint8{25, 26, 32, 38}
)

const blankBraille = '\u2800'

// A reach is what the values in one column span, in steps from the bottom. All
// of it is drawn, so that no spike is lost however many values share a column.
type reach struct {
	low, high, last int
	known           bool
}

func (r *reach) take(step int) {
	if !r.known {
		r.low, r.high = step, step
	}
	r.low, r.high, r.last, r.known = min(r.low, step), max(r.high, step), step, true
}

// reaches sorts a series into columns, so many to a cell, with so many steps to a row.
func (a area) reaches(s Series, across, steps int, joined bool) []reach {
	columns := make([]reach, a.Width*across)
	column := func(at float64) int { return int(math.Round(within(at, 0, 1) * float64(len(columns)-1))) }
	if joined {
		column = func(at float64) int { return a.column(at) * across }
	}
	before, height := -1, 0.0
	for _, v := range s.Values {
		from, to, row := column(v.From), column(v.To), a.row(v.Y)*float64(steps)
		// A value leaves its first column to the one that ended there.
		if from < to && columns[from].known {
			from++
		}
		for x := from; x <= to; x++ {
			if v.Least < v.Y {
				columns[x].take(int(math.Round(a.row(v.Least) * float64(steps))))
			}
			columns[x].take(int(math.Round(row)))
		}
		for x := before + 1; joined && before >= 0 && x < from; x++ {
			columns[x].take(int(math.Round(height + (row-height)*float64(x-before)/float64(from-before))))
		}
		before, height = to, row
	}
	return columns
}

func (a area) drawSeries(c Chart, index int) {
	s := c.Series[index]
	filled := len(c.Series) == 1 && !c.Dotted
	switch {
	case a.Glyphs == Unicode && filled:
		a.fillBraille(a.reaches(s, 2, 4, false), s.Ink)
	case filled:
		a.fillCells(a.reaches(s, 1, 1, false), c.ink(index))
	case a.Glyphs == Unicode:
		a.traceBraille(a.reaches(s, 2, 4, c.Dotted), dashes[index], c.ink(index))
	case c.Dotted:
		for x, r := range a.reaches(s, 1, 1, true) {
			if r.known {
				a.Put(x, a.top-r.last, '·', c.ink(index))
			}
		}
	default:
		a.traceCells(a.reaches(s, 1, 1, false), index, c.ink(index))
	}
}

// dot inks one braille dot. Step 0 is level with the label of the bottom row.
func (a area) dot(column, step int, ink Ink) {
	step++
	x, y := column/2, a.top-step/4
	glyph := blankBraille
	if under := a.at(x, y).glyph; under&^0xff == blankBraille {
		glyph = under
	}
	bits := [2][4]rune{{0x40, 0x04, 0x02, 0x01}, {0x80, 0x20, 0x10, 0x08}}
	a.set(x, y, cell{glyph: glyph | bits[column%2][step%4], ink: ink})
}

// fillBraille is solid up to the least value of a column, and dotted up to the greatest.
func (a area) fillBraille(columns []reach, ink Ink) {
	for x, r := range columns {
		for step := -1; r.known && step <= r.high; step++ {
			if step <= r.low || (r.high-step)%2 == 0 {
				a.dot(x, step, cmp.Or(ink, a.depth(step)))
			}
		}
	}
}

func (a area) depth(step int) Ink {
	return Ink{Fore: depths[min((step+1)/4*len(depths)/a.Height, len(depths)-1)]}
}

func (a area) traceBraille(columns []reach, dash int, ink Ink) {
	for x, r := range columns {
		if !r.known {
			continue
		}
		alone := x == 0 || !columns[x-1].known
		if !alone {
			r.low, r.high = min(r.low, columns[x-1].last+1), max(r.high, columns[x-1].last-1)
		}
		// Only where the line runs level may a gap between dashes fall.
		if !alone && dash>>(x%4)&1 == 0 && r.low == r.high && r.low == columns[x-1].last {
			continue
		}
		for step := r.low; step <= r.high; step++ {
			a.dot(x, step, ink)
		}
	}
}

// fillCells is fillBraille in whole cells. What rounds to zero is a line.
func (a area) fillCells(columns []reach, ink Ink) {
	for x, r := range columns {
		for row := 0; r.known && row <= r.high; row++ {
			glyph := '█'
			if row > r.low {
				glyph = '▒'
			} else if r.low == 0 {
				glyph = '_'
			}
			a.Put(x, a.top-row, glyph, ink)
		}
	}
}

// traceCells draws a line of whole cells, for the sets that have no braille.
func (a area) traceCells(columns []reach, index int, ink Ink) {
	level := []rune(strokeSamples[a.Glyphs][index])[0]
	// The corners of a rise, bottom and top, then those of a fall.
	upright, corners := level, [4]rune{level, level, level, level}
	if index == 0 {
		upright, corners = '│', [4]rune{'┘', '┌', '└', '┐'}
		if a.Glyphs == ASCII {
			corners = [4]rune{'\'', '.', '\'', '.'}
		}
	}
	for x, r := range columns {
		if !r.known {
			continue
		}
		from := r.last
		if x > 0 && columns[x-1].known {
			from = columns[x-1].last
		}
		for row := min(r.low, from); row <= max(r.high, from); row++ {
			a.Put(x, a.top-row, upright, ink)
		}
		switch {
		case from < r.last:
			a.Put(x, a.top-from, corners[0], ink)
			a.Put(x, a.top-r.last, corners[1], ink)
		case from > r.last:
			a.Put(x, a.top-r.last, corners[2], ink)
			a.Put(x, a.top-from, corners[3], ink)
		default:
			a.Put(x, a.top-from, level, ink)
		}
	}
}

// drawStems stands the values of a series on the axis. Their tops are more
// exact than a glyph could be.
func (a area) drawStems(s Series) {
	for _, v := range s.Values {
		x, top := a.column(v.To), int(math.Round(a.row(v.Y)*4))
		for step := -1; step <= top; step++ {
			a.dot(2*x, step, a.depth(step))
			a.dot(2*x+1, step, a.depth(step))
		}
	}
}

// drawDots lets series that coincide take turns.
func (a area) drawDots(c Chart) {
	if c.stemmed(a.Glyphs) {
		a.drawStems(c.Series[0])
	}
	for i, s := range slices.Backward(c.Series[:min(len(c.Series), MaxSeries)]) {
		if i == 0 && c.stemmed(a.Glyphs) {
			continue
		}
		for n, v := range s.Values {
			x, y := a.column(v.To), a.y(v.Y)
			taken := slices.ContainsFunc(dots[:], func(dot rune) bool { return a.Glyphs.fold(dot) == a.at(x, y).glyph })
			if !taken || n%2 == 0 {
				a.Put(x, y, dots[i], c.ink(i))
			}
		}
	}
}
