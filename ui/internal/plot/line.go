package plot

import (
	"math"
	"slices"
	"strings"

	"github.com/guptarohit/asciigraph"
)

// drawSeries draws a line through the median of the marks in each column, and a
// whisker out to their extremes, so that no spike is lost however many share one.
func (a area) drawSeries(index int, s series, dotted bool) {
	columns := make([][]float64, a.columns)
	for _, m := range s.marks {
		for x := a.column(m.from); x <= a.column(m.to); x++ {
			columns[x] = append(columns[x], a.row(m.value))
		}
	}
	path := make([]float64, a.columns)
	for x, rows := range columns {
		if path[x] = math.NaN(); len(rows) > 0 {
			slices.Sort(rows)
			path[x] = rows[len(rows)/2]
		}
	}
	if dotted {
		bridge(path)
	}
	a.drawPath(index, path)
	for x, rows := range columns {
		if len(rows) == 0 {
			continue
		}
		for row := math.Round(rows[0]); row <= math.Round(rows[len(rows)-1]); row++ {
			if y := a.bottom - int(row); a.at(a.left+x, y).glyph == 0 {
				a.put(a.left+x, y, a.pen.whisker, seriesInks[index])
			}
		}
		if dotted {
			a.drawDot(index, a.left+x, a.bottom-int(math.Round(path[x])))
		}
	}
}

// bridge joins the values of a path with straight lines.
func bridge(path []float64) {
	last := -1
	for x, row := range path {
		if math.IsNaN(row) {
			continue
		}
		for between := last + 1; last >= 0 && between < x; between++ {
			path[between] = path[last] + (row-path[last])*float64(between-last)/float64(x-last)
		}
		last = x
	}
}

// drawPath has asciigraph draw rows that are already scaled, one to a column,
// since its own resampling would smooth spikes away.
func (a area) drawPath(index int, path []float64) {
	// Each cell shows the step from one value to the next, so n columns take n+1 values.
	drawn := asciigraph.Plot(append([]float64{math.NaN()}, path...),
		asciigraph.Height(a.top), asciigraph.LowerBound(0), asciigraph.UpperBound(float64(a.top)),
		asciigraph.SeriesChars(a.pen.line(index)), asciigraph.YAxisValueFormatter(func(float64) string { return "" }))
	y := a.bottom - a.top
	for line := range strings.SplitSeq(drawn, "\n") {
		_, line, _ = strings.Cut(line, "┤")
		x := a.left
		for _, glyph := range line {
			// Level lines that coincide take turns, and no line hides a dot.
			under := a.at(x, y).glyph
			yields := x%2 == 1 && a.isLevel(glyph) && a.isLevel(under)
			if glyph != ' ' && !yields && !a.isDot(under) {
				a.put(x, y, glyph, seriesInks[index])
			}
			x++
		}
		y++
	}
}

func (a area) drawDot(index, x, y int) {
	if !a.isDot(a.at(x, y).glyph) || index == 0 || x%2 == 0 {
		a.put(x, y, a.pen.dots[index], seriesInks[index])
	}
}

func (a area) isLevel(glyph rune) bool {
	return string(glyph) == a.pen.solid.Horizontal || string(glyph) == a.pen.broken.Horizontal
}

func (a area) isDot(glyph rune) bool { return slices.Contains(a.pen.dots[:], glyph) }
