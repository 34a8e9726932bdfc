package main

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"strings"

	"github.com/charmbracelet/x/vt"
)

// The cell fits DejaVu Sans Mono at this size, so that its lines join up.
const (
	fontSize              = 15
	cellWidth, cellHeight = 9, 18
	baseline, margin      = 14, 14

	background, foreground, faint = "#15181e", "#d8dee9", "#7d8593"
)

// The attribute bits of an emulator's cell.
const (
	boldBit    = 1 << 0
	faintBit   = 1 << 1
	reverseBit = 1 << 5
)

// blocks give the top and height of the block characters, which fonts leave seams between.
var blocks = map[string][2]int{"█": {0, cellHeight}, "▀": {0, cellHeight / 2}, "▄": {cellHeight / 2, cellHeight / 2}}

// drawSVG places every cell by itself, so that the grid holds in any font.
func drawSVG(screen string, columns, rows int) []byte {
	terminal := vt.NewEmulator(columns, rows)
	_, _ = terminal.WriteString(strings.ReplaceAll(strings.TrimSuffix(screen, "\n"), "\n", "\r\n")) // it writes to memory

	var boxes, letters bytes.Buffer
	box := func(x, y, height int, fill string) {
		fmt.Fprintf(&boxes, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`, x, y, cellWidth, height, fill)
	}
	for row := range rows {
		for column := range columns {
			cell, x, y := terminal.CellAt(column, row), margin+column*cellWidth, margin+row*cellHeight
			ink, attributes := inkOf(cell.Style.Fg, cell.Style.Attrs&faintBit != 0), ""
			if cell.Style.Attrs&reverseBit != 0 {
				box(x, y, cellHeight, ink)
				ink = background
			}
			if ink != foreground {
				attributes = ` fill="` + ink + `"`
			}
			if cell.Style.Attrs&boldBit != 0 {
				attributes += ` font-weight="bold"`
			}
			if block, ok := blocks[cell.Content]; ok {
				box(x, y+block[0], block[1], ink)
			} else if strings.TrimSpace(cell.Content) != "" {
				fmt.Fprintf(&letters, `<text x="%d" y="%d"%s>%s</text>`, x, y+baseline, attributes, html.EscapeString(cell.Content))
			}
		}
		letters.WriteByte('\n')
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d">
<title>The fabscope explorer during a size sweep of the demo, over TCP on loopback</title>
<rect width="%[1]d" height="%[2]d" rx="8" fill="%[3]s"/>
<g shape-rendering="crispEdges">%[4]s</g>
<g font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="%[5]d" fill="%[6]s">
%[7]s</g>
</svg>
`, columns*cellWidth+2*margin, rows*cellHeight+2*margin, background, &boxes, fontSize, foreground, &letters)
}

func inkOf(colour color.Color, isFaint bool) string {
	switch {
	case colour != nil:
		r, g, b, _ := colour.RGBA()
		return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
	case isFaint:
		return faint
	}
	return foreground
}
