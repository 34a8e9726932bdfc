package plot

import (
	"strings"
	"unicode/utf8"
)

// tail fills the second cell of a wide character.
const tail = -1

type cell struct {
	glyph rune
	ink   Ink
	wide  bool
}

// A Canvas is a rectangle of cells. Whatever falls outside it is dropped.
type Canvas struct {
	Style
	Width, Height int

	cells         []cell
	start, stride int
}

// NewCanvas returns a blank canvas.
func NewCanvas(width, height int, style Style) Canvas {
	width, height = max(width, 0), max(height, 0)
	return Canvas{Style: style, Width: width, Height: height, cells: make([]cell, width*height), stride: width}
}

// Part returns as much of a rectangle as lies within the canvas. They share their cells.
func (c Canvas) Part(x, y, width, height int) Canvas {
	x, y = min(max(x, 0), c.Width), min(max(y, 0), c.Height)
	c.start += y*c.stride + x
	c.Width, c.Height = min(max(width, 0), c.Width-x), min(max(height, 0), c.Height-y)
	return c
}

// Top parts the first rows from the rest.
func (c Canvas) Top(rows int) (top, rest Canvas) {
	return c.Part(0, 0, c.Width, rows), c.Part(0, rows, c.Width, c.Height)
}

// Bottom parts the last rows from the rest.
func (c Canvas) Bottom(rows int) (bottom, rest Canvas) {
	rest, bottom = c.Top(c.Height - rows)
	return bottom, rest
}

// Left parts the first columns from the rest.
func (c Canvas) Left(columns int) (left, rest Canvas) {
	return c.Part(0, 0, columns, c.Height), c.Part(columns, 0, c.Width, c.Height)
}

func (c Canvas) holds(x, y int) bool { return x >= 0 && x < c.Width && y >= 0 && y < c.Height }

func (c Canvas) at(x, y int) cell {
	if !c.holds(x, y) {
		return cell{}
	}
	return c.cells[c.start+y*c.stride+x]
}

func (c Canvas) set(x, y int, to cell) {
	if c.holds(x, y) {
		c.cells[c.start+y*c.stride+x] = to
	}
}

// Put draws a glyph that is one cell wide.
func (c Canvas) Put(x, y int, glyph rune, ink Ink) {
	c.set(x, y, cell{glyph: c.Glyphs.fold(glyph), ink: ink})
}

// Fill draws the glyph in every cell.
func (c Canvas) Fill(glyph rune, ink Ink) {
	with := cell{glyph: c.Glyphs.fold(glyph), ink: ink}
	for y := range c.Height {
		for x := range c.Width {
			c.set(x, y, with)
		}
	}
}

// Lines returns every row, without the blanks at its end.
func (c Canvas) Lines() []string {
	lines := make([]string, c.Height)
	out := make([]byte, 0, 4*c.Width)
	for y := range lines {
		if c.Width > 0 {
			out = c.appendRow(out[:0], c.cells[c.start+y*c.stride:][:c.Width])
			lines[y] = string(out)
		}
	}
	return lines
}

func (c Canvas) String() string { return strings.Join(c.Lines(), "\n") }

func (c Canvas) appendRow(out []byte, row []cell) []byte {
	blank := func(at cell) bool { return (at.glyph == 0 || at.glyph == ' ') && (at.ink.Back == 0 || !c.Colour) }
	for len(row) > 0 && blank(row[len(row)-1]) {
		row = row[:len(row)-1]
	}
	current := Plain
	for x := 0; x < len(row); x++ {
		at := row[x]
		if c.Colour && at.ink != current && (!blank(at) || current.Back != 0) {
			current = at.ink
			out = current.appendEscape(out)
		}
		if at.wide {
			if x+1 < len(row) && row[x+1].glyph == tail {
				x++
			} else {
				at.glyph = ' ' // its other half was drawn over
			}
		}
		out = utf8.AppendRune(out, max(at.glyph, ' '))
	}
	if current != Plain {
		out = append(out, "\x1b[m"...)
	}
	return out
}

// Cleared blanks the canvas, and returns it.
func (c Canvas) Cleared() Canvas {
	c.Fill(0, Plain)
	return c
}
