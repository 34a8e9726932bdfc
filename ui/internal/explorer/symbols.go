package explorer

import "fabscope/ui/internal/plot"

// symbols are the marks and lines of one glyph set.
type symbols struct {
	// Rule and Side are a box's edges. Corners go left to right, top first.
	Rule, Side string
	Corners    [4]string
	// Dot parts the items of a line.
	Ellipsis, Dot     string
	Pointer, Chosen   string
	Before, After     string
	Down, Left, Right string
	Both              string
}

var symbolSets = [...]symbols{
	plot.Unicode: {
		Rule: "─", Side: "│", Corners: [...]string{"╭", "╮", "╰", "╯"},
		Ellipsis: "…", Dot: " · ", Pointer: "▸", Chosen: "●", Before: "‹", After: "›",
		Down: "↓", Left: "←", Right: "→", Both: "↔",
	},
	plot.Console: {
		Rule: "─", Side: "│", Corners: [...]string{"┌", "┐", "└", "┘"},
		Ellipsis: "...", Dot: " · ", Pointer: ">", Chosen: "■", Before: "<", After: ">",
		Down: "↓", Left: "←", Right: "→", Both: "<->",
	},
	plot.ASCII: {
		Rule: "-", Side: "|", Corners: [...]string{"+", "+", "+", "+"},
		Ellipsis: "...", Dot: ", ", Pointer: ">", Chosen: "*", Before: "<", After: ">",
		Down: "v", Left: "<-", Right: "->", Both: "<->",
	},
}
