package plot

import "math"

// Panel frames the canvas, with a title in its top edge, and returns the inside.
func (c Canvas) Panel(title Line) Canvas {
	right, bottom := c.Width-1, c.Height-1
	c.Part(0, 0, 1, c.Height).Fill('│', Faint)
	c.Part(right, 0, 1, c.Height).Fill('│', Faint)
	c.Part(0, bottom, c.Width, 1).Fill('─', Faint)
	c.Part(0, 0, c.Width, 1).Fill('─', Faint)
	c.Put(0, bottom, '╰', Faint)
	c.Put(right, bottom, '╯', Faint)
	c.Put(0, 0, '╭', Faint)
	c.Put(right, 0, '╮', Faint)
	c.edge(0).Write(0, 0, spaced(title))
	return c.Inside()
}

// Inside returns what a panel's frame would leave.
func (c Canvas) Inside() Canvas { return c.Part(2, 1, c.Width-4, c.Height-2) }

// Stamp writes at the right of a panel's top edge.
func (c Canvas) Stamp(line Line) { c.edge(0).Right(0, spaced(line)) }

// Caption writes in a panel's bottom edge. The right text shows only if both fit.
func (c Canvas) Caption(left, right Line) {
	edge := c.edge(c.Height - 1)
	if edge.Write(0, 0, spaced(left))+c.Measure(spaced(right)) <= edge.Width {
		edge.Right(0, spaced(right))
	}
}

func (c Canvas) edge(y int) Canvas { return c.Part(2, y, c.Width-4, 1) }

func spaced(line Line) Line {
	if len(line) == 0 {
		return nil
	}
	return append(Plain.Text(" "), line...).Add(Plain, " ")
}

// Bar fills a share of the first row, from 0 to 1, over a faint track. Only
// nothing shows as nothing.
func (c Canvas) Bar(share float64, ink Ink) {
	row, _ := c.Top(1)
	row.Fill('·', Faint)
	full, _ := row.Left(int(math.Ceil(within(share, 0, 1)*float64(c.Width) - 1e-9)))
	full.Fill('■', ink)
}

// within also takes NaN to low.
func within(value, low, high float64) float64 {
	if value > low {
		return min(value, high)
	}
	return low
}

// Drawable reports whether a figure can be placed on a scale: files may hold anything.
func Drawable(value float64) bool { return value == 0 || value >= 1e-12 && value <= 1e18 }
