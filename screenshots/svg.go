package main

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"strings"

	"github.com/charmbracelet/x/vt"
)

// The cell fits DejaVu Sans Mono at this size.
const (
	fontSize              = 15
	cellWidth, cellHeight = 9, 18
	baseline, margin      = 14, 14
)

// The attribute bits of an emulator's cell.
const (
	boldBit    = 1 << 0
	faintBit   = 1 << 1
	reverseBit = 1 << 5
)

// A palette is a terminal's own colours.
type palette struct{ background, foreground string }

var dark, light = palette{"#15181e", "#d8dee9"}, palette{"#ffffff", "#1f2328"}

// A picture is one screen, or several to be shown in turn.
type picture struct {
	title         string
	columns, rows int
	palette
	frames []frame
}

// A frame is a screen with its escape sequences, and how long it shows.
type frame struct {
	screen  string
	seconds float64
}

// A look is how a cell is painted.
type look struct {
	ink, paper  string
	bold, faint bool
}

func (p picture) lookOf(fore, back color.Color, attributes uint8) look {
	hex := func(c color.Color, otherwise string) string {
		if c == nil {
			return otherwise
		}
		r, g, b, _ := c.RGBA()
		return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
	}
	l := look{hex(fore, p.foreground), hex(back, p.background), attributes&boldBit != 0, attributes&faintBit != 0}
	if attributes&reverseBit != 0 {
		l.ink, l.paper = l.paper, l.ink
	}
	return l
}

// drawRow draws each run of cells that look alike.
func (p picture) drawRow(terminal *vt.Emulator, row int) string {
	var out strings.Builder
	lookAt := func(column int) look {
		style := terminal.CellAt(column, row).Style
		return p.lookOf(style.Fg, style.Bg, style.Attrs)
	}
	for from := 0; from < p.columns; {
		l, glyphs := lookAt(from), []string(nil)
		for column := from; column < p.columns && lookAt(column) == l; column++ {
			glyphs = append(glyphs, terminal.CellAt(column, row).Content)
		}
		if l.paper != p.background {
			fmt.Fprintf(&out, `<path d="M%d 0h%dv%dh-%[2]dz" fill="%[4]s" class="b"/>`, from*cellWidth, len(glyphs)*cellWidth, cellHeight, l.paper)
		}
		if run := drawRun(glyphs, from*cellWidth); run != "" {
			attributes := ""
			if l.bold {
				attributes += ` font-weight="bold"`
			}
			if l.faint {
				attributes += ` opacity=".55"`
			}
			fmt.Fprintf(&out, `<g color="%s"%s>%s</g>`, l.ink, attributes, run)
		}
		from += len(glyphs)
	}
	return out.String()
}

// drawRun draws lines, blocks and braille as shapes, as terminals do, since
// fonts leave seams between them. Each word is placed by itself, so that the
// grid holds in any font.
func drawRun(glyphs []string, left int) string {
	var out strings.Builder
	var drawn shapes
	word := ""
	for i, glyph := range append(glyphs, " ") {
		x := left + i*cellWidth
		if len(glyph) == 1 && glyph != " " {
			word += glyph
			continue
		}
		if word != "" {
			fmt.Fprintf(&out, `<text x="%d" y="%d">%s</text>`, x-len(word)*cellWidth, baseline, html.EscapeString(word))
			word = ""
		}
		if strings.TrimSpace(glyph) != "" && !drawn.add([]rune(glyph)[0], x) {
			fmt.Fprintf(&out, `<text x="%d" y="%d">%s</text>`, x, baseline, glyph)
		}
	}
	return out.String() + drawn.svg()
}

// svg draws a row once, however many frames have it.
func (p picture) svg() []byte {
	var rows, frames bytes.Buffer
	ids, total, began := map[string]int{}, 0.0, 0.0
	for _, f := range p.frames {
		total += f.seconds
	}
	for i, f := range p.frames {
		terminal := vt.NewEmulator(p.columns, p.rows)
		_, _ = terminal.WriteString(strings.ReplaceAll(strings.TrimSuffix(f.screen, "\n"), "\n", "\r\n")) // it writes to memory
		// A viewer that cannot animate shows the last frame.
		if i < len(p.frames)-1 {
			frames.WriteString(`<g visibility="hidden">`)
		} else {
			frames.WriteString(`<g>`)
		}
		if len(p.frames) > 1 {
			fmt.Fprintf(&frames, `<animate attributeName="visibility" values="hidden;visible;hidden" keyTimes="0;%.4f;%.4f" calcMode="discrete" dur="%.1fs" repeatCount="indefinite"/>`,
				began/total, (began+f.seconds)/total, total)
		}
		for row := range p.rows {
			drawn := p.drawRow(terminal, row)
			if _, known := ids[drawn]; !known {
				ids[drawn] = len(ids)
				fmt.Fprintf(&rows, "<g id=\"r%d\">%s</g>\n", ids[drawn], drawn)
			}
			fmt.Fprintf(&frames, `<use href="#r%d" x="%d" y="%d"/>`, ids[drawn], margin, margin+row*cellHeight)
		}
		frames.WriteString("</g>\n")
		began += f.seconds
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d">
<title>%[3]s</title>
<style>text{font-family:"DejaVu Sans Mono",Menlo,Consolas,monospace;font-size:%[4]dpx;fill:currentColor}%[5]s</style>
<rect width="%[1]d" height="%[2]d" rx="8" fill="%[6]s"/>
<defs>
%[7]s</defs>
%[8]s</svg>
`, p.columns*cellWidth+2*margin, p.rows*cellHeight+2*margin, html.EscapeString(p.title), fontSize, shapeStyles, p.background, &rows, &frames)
}
