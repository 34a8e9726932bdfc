package plot

import (
	"strings"
)

// An ink is the escape sequence that a cell is drawn in.
type ink string

const (
	plain ink = ""
	faint ink = "\x1b[2m"
	bold  ink = "\x1b[1m"
	reset     = "\x1b[m"
)

// seriesInks are mid-tones, which read on light and dark backgrounds alike.
var seriesInks = [maxSeries]ink{"\x1b[38;5;32m", "\x1b[38;5;166m", "\x1b[38;5;35m", "\x1b[38;5;134m"}

type cell struct {
	glyph rune
	ink   ink
}

// A canvas is a grid of cells. Whatever falls outside it is dropped.
type canvas struct {
	width, height int
	cells         []cell
}

func newCanvas(width, height int) canvas {
	return canvas{width, height, make([]cell, width*height)}
}

func (c canvas) holds(x, y int) bool { return x >= 0 && x < c.width && y >= 0 && y < c.height }

func (c canvas) at(x, y int) cell {
	if !c.holds(x, y) {
		return cell{}
	}
	return c.cells[y*c.width+x]
}

func (c canvas) put(x, y int, glyph rune, in ink) {
	if c.holds(x, y) {
		c.cells[y*c.width+x] = cell{glyph, in}
	}
}

// write returns the column after the text.
func (c canvas) write(x, y int, text string, in ink) int {
	for _, glyph := range text {
		c.put(x, y, glyph, in)
		x++
	}
	return x
}

func (c canvas) render(colour bool) string {
	var out strings.Builder
	for y := range c.height {
		if y > 0 {
			out.WriteByte('\n')
		}
		row := c.cells[y*c.width : (y+1)*c.width]
		for len(row) > 0 && row[len(row)-1].glyph <= ' ' {
			row = row[:len(row)-1]
		}
		current := plain
		for _, cell := range row {
			if colour && cell.glyph > ' ' && cell.ink != current {
				if current != plain {
					out.WriteString(reset)
				}
				current = cell.ink
				out.WriteString(string(current))
			}
			out.WriteRune(max(cell.glyph, ' '))
		}
		if current != plain {
			out.WriteString(reset)
		}
	}
	return out.String()
}
