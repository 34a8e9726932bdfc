// Package plot draws results as line charts, against time and against the
// setting that was swept.
package plot

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/guptarohit/asciigraph"
)

// Glyphs is the set of characters that a terminal can show.
type Glyphs int

// The glyph sets. Console is what the Linux console's fonts have.
const (
	Unicode Glyphs = iota
	Console
	ASCII
)

// A Style says how to draw. Without Colour, a plot holds no escape sequence.
type Style struct {
	Glyphs Glyphs
	Colour bool
}

// DetectGlyphs chooses a set from the terminal's type and the locale.
func DetectGlyphs() Glyphs {
	term := os.Getenv("TERM")
	locale := strings.ToLower(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	switch {
	case !strings.Contains(locale, "utf"), term == "dumb", strings.HasPrefix(term, "vt"):
		return ASCII
	case strings.HasPrefix(term, "linux"):
		return Console
	}
	return Unicode
}

// ParseGlyphs reads the name of a set; "auto" detects one.
func ParseGlyphs(name string) (Glyphs, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "auto", "":
		return DetectGlyphs(), nil
	case "unicode":
		return Unicode, nil
	case "console":
		return Console, nil
	case "ascii":
		return ASCII, nil
	}
	return ASCII, fmt.Errorf("%q is not a glyph set; use auto, unicode, console or ascii", name)
}

// Microseconds spells the unit of latency.
func (g Glyphs) Microseconds() string {
	if g == ASCII {
		return "us"
	}
	return "µs"
}

// A pen holds the characters of one glyph set.
type pen struct {
	// solid draws the first series, and broken the others.
	solid, broken asciigraph.CharSet
	dots          [maxSeries]rune
	whisker       rune

	yAxis, yTick, origin, xAxis, xTick rune
}

var pens = [...]pen{
	Unicode: {
		solid: stroke("─│╭╮╰╯"), broken: stroke("╌╎╭╮╰╯"), dots: [...]rune{'●', '○', '◆', '◇'}, whisker: '┊',
		yAxis: '│', yTick: '┤', origin: '└', xAxis: '─', xTick: '┬',
	},
	Console: {
		solid: stroke("─│┌┐└┘"), broken: stroke("······"), dots: [...]rune{'■', 'o', '+', 'x'}, whisker: ':',
		yAxis: '│', yTick: '┤', origin: '└', xAxis: '─', xTick: '┬',
	},
	ASCII: {
		solid: stroke("-|..''"), broken: stroke("~!..''"), dots: [...]rune{'*', 'o', '#', 'x'}, whisker: ':',
		yAxis: '|', yTick: '|', origin: '+', xAxis: '-', xTick: '+',
	},
}

// stroke takes a horizontal, a vertical, and the corners as they stand in a box.
func stroke(characters string) asciigraph.CharSet {
	c := strings.Split(characters, "")
	return asciigraph.CharSet{
		Horizontal: c[0], VerticalLine: c[1],
		ArcDownRight: c[2], ArcDownLeft: c[3], ArcUpRight: c[4], ArcUpLeft: c[5],
		StartCap: c[0], EndCap: " ",
	}
}

func (p pen) line(series int) asciigraph.CharSet {
	if series == 0 {
		return p.solid
	}
	return p.broken
}
