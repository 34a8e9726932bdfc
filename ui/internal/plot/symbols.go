package plot

// Symbols are the marks and lines of one glyph set.
type Symbols struct {
	// Rule and Side are a box's edges. Corners go left to right, top first.
	Rule, Side string
	Corners    [4]string
	// Dot parts the items of a line.
	Ellipsis, Dot         string
	Pointer, Chosen       string
	Before, After         string
	Up, Down, Left, Right string
	Both                  string
}

var symbols = [...]Symbols{
	Unicode: {
		Rule: "─", Side: "│", Corners: [...]string{"╭", "╮", "╰", "╯"},
		Ellipsis: "…", Dot: " · ", Pointer: "▸", Chosen: "●", Before: "‹", After: "›",
		Up: "↑", Down: "↓", Left: "←", Right: "→", Both: "↔",
	},
	Console: {
		Rule: "─", Side: "│", Corners: [...]string{"┌", "┐", "└", "┘"},
		Ellipsis: "...", Dot: " · ", Pointer: ">", Chosen: "■", Before: "<", After: ">",
		Up: "↑", Down: "↓", Left: "←", Right: "→", Both: "<->",
	},
	ASCII: {
		Rule: "-", Side: "|", Corners: [...]string{"+", "+", "+", "+"},
		Ellipsis: "...", Dot: ", ", Pointer: ">", Chosen: "*", Before: "<", After: ">",
		Up: "^", Down: "v", Left: "<-", Right: "->", Both: "<->",
	},
}

// Symbols returns the set's marks and lines.
func (g Glyphs) Symbols() Symbols { return symbols[g] }
