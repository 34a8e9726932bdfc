package plot

import (
	"math"
	"slices"
	"unicode/utf8"
)

const (
	maxSeries = 4
	// frameRows are the title, the x axis and its labels.
	frameRows = 3
	// MinWidth and MinHeight are the least box that a plot is drawn in.
	MinWidth, MinHeight = 20, frameRows + 3
)

// A chart is a plot before it has a size. Places along x run from 0 to 1.
type chart struct {
	unit, against string
	latency       bool
	// dotted charts show each mark as a dot, and join them.
	dotted bool
	series []series
	// keyTitle says what the names of the series are.
	keyTitle string
	ticks    []tick
}

type series struct {
	name  string
	marks []mark
}

// A mark is a measured value, and the stretch of x that it covers.
type mark struct{ from, to, value float64 }

func (s *series) add(from, to, value float64) {
	if value >= 0 && !math.IsInf(value, 0) {
		s.marks = append(s.marks, mark{from, to, value})
	}
}

type tick struct {
	at    float64
	label string
}

// An area is the part of the canvas inside the axes.
type area struct {
	canvas
	scale
	pen                   pen
	left, bottom, columns int
}

func (a area) column(at float64) int {
	return min(max(int(math.Round(at*float64(a.columns-1))), 0), a.columns-1)
}

func (c chart) draw(width, height int, style Style) string {
	if width < MinWidth || height < MinHeight {
		return ""
	}
	a := area{canvas: newCanvas(width, height), pen: pens[style.Glyphs], bottom: height - frameRows}
	least, most := c.extent()
	title := c.unit + " " + c.against
	if newScale(least, most, 2, c.latency).log {
		title = c.unit + " (log) " + c.against
	}
	headRows := c.drawLegend(a, a.write(0, 0, title, bold))
	a.scale = newScale(least, most, a.bottom-headRows+1, c.latency)
	a.drawYAxis(most > 0)
	a.drawXAxis(c.ticks)
	for i, s := range slices.Backward(c.series) {
		a.drawSeries(i, s, c.dotted)
	}
	return a.render(style.Colour)
}

func (c chart) extent() (least, most float64) {
	least = math.Inf(1)
	for _, s := range c.series {
		for _, m := range s.marks {
			least, most = min(least, m.value), max(most, m.value)
		}
	}
	return least, most
}

// drawLegend goes beside the title if it fits there, else below. It returns the
// number of rows that the two take.
func (c chart) drawLegend(a area, titleEnd int) int {
	if len(c.series) < 2 && c.keyTitle == "" {
		return 1
	}
	const sampleWidth = len("  * ")
	length := utf8.RuneCountInString(c.keyTitle)
	for _, s := range c.series {
		length += sampleWidth + utf8.RuneCountInString(s.name)
	}
	x, y, gap := a.width-length, 0, 2
	if x < titleEnd+min(len(c.keyTitle), 2) {
		x, y = 0, 1
	}
	if length > a.width {
		gap = 1
	}
	x = a.write(x, y, c.keyTitle, faint)
	for i, s := range c.series {
		sample := a.pen.line(i).Horizontal
		if c.dotted {
			sample = string(a.pen.dots[i])
		}
		x = a.write(x+gap, y, sample, seriesInks[i])
		x = a.write(x+gap-1, y, s.name, plain)
	}
	return y + 1
}

// drawYAxis settles where the area starts. With nothing above zero, there is no scale to label.
func (a *area) drawYAxis(scaled bool) {
	labels := make([]string, a.top+1)
	margin := 4 // so that the axis seldom moves during a run
	for row := range labels {
		if scaled || row == 0 {
			labels[row] = a.label(row)
		}
		margin = max(margin, len(labels[row]))
	}
	margin = min(margin, a.width/2)
	for row, label := range labels {
		glyph := a.pen.yTick
		if label == "" {
			glyph = a.pen.yAxis
		}
		a.write(margin-len(label), a.bottom-row, label, plain)
		a.put(margin+1, a.bottom-row, glyph, faint)
	}
	a.left = margin + 2
	a.columns = a.width - a.left
}

// drawXAxis labels every tick, or every second or third, whichever first fits.
func (a area) drawXAxis(ticks []tick) {
	a.put(a.left-1, a.bottom+1, a.pen.origin, faint)
	for x := a.left; x < a.width; x++ {
		a.put(x, a.bottom+1, a.pen.xAxis, faint)
	}
	start := func(t tick) int { return min(a.left+a.column(t.at)-len(t.label)/2, a.width-len(t.label)) }
	fits := func(stride int) bool {
		for i := stride; i < len(ticks); i += stride {
			if before := ticks[i-stride]; start(before)+len(before.label)+2 > start(ticks[i]) {
				return false
			}
		}
		return true
	}
	stride := 1
	for !fits(stride) {
		stride++
	}
	for i := 0; i < len(ticks); i += stride {
		a.put(a.left+a.column(ticks[i].at), a.bottom+1, a.pen.xTick, faint)
		a.write(start(ticks[i]), a.bottom+2, ticks[i].label, plain)
	}
}
