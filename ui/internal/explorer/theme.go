package explorer

import (
	"strings"

	"charm.land/lipgloss/v2"

	"fabscope/engine"
	"fabscope/ui/internal/plot"
)

// A theme is the glyphs and styles of the screen. Text keeps the terminal's own
// colours, and accents are mid-tones that read on light and dark backgrounds.
type theme struct {
	plot.Style
	symbols
	strong, faint, accent, good, warn, bad lipgloss.Style
	brand, alert, focus                    lipgloss.Style
}

type symbols struct {
	rule, done, ellipsis, dot string
	pointer, chosen           string
	before, after             string
	up, down, left, right     string
	both                      string
}

var symbolSets = [...]symbols{
	plot.Unicode: {
		rule: "─", done: "━", ellipsis: "…", dot: " · ", pointer: "▸", chosen: "●", before: "‹", after: "›",
		up: "↑", down: "↓", left: "←", right: "→", both: "↔",
	},
	plot.Console: {
		rule: "─", done: "█", ellipsis: "...", dot: " · ", pointer: ">", chosen: "■", before: "<", after: ">",
		up: "↑", down: "↓", left: "←", right: "→", both: "<->",
	},
	plot.ASCII: {
		rule: "-", done: "#", ellipsis: "...", dot: ", ", pointer: ">", chosen: "*", before: "<", after: ">",
		up: "^", down: "v", left: "<-", right: "->", both: "<->",
	},
}

func newTheme(style plot.Style) theme {
	tinted := func(colour string) lipgloss.Style {
		if !style.Colour {
			return lipgloss.NewStyle()
		}
		return lipgloss.NewStyle().Foreground(lipgloss.Color(colour))
	}
	accent, warn := tinted("32"), tinted("166")
	return theme{
		Style: style, symbols: symbolSets[style.Glyphs],
		strong: lipgloss.NewStyle().Bold(true), faint: lipgloss.NewStyle().Faint(true),
		accent: accent.Bold(true), good: tinted("35"), warn: warn, bad: tinted("196").Bold(true),
		brand: accent.Bold(true).Reverse(true), alert: warn.Bold(true).Reverse(true), focus: accent.Reverse(true),
	}
}

func (t theme) severity(severity engine.Severity) lipgloss.Style {
	switch severity {
	case engine.Fail:
		return t.bad
	case engine.Warn:
		return t.warn
	}
	return t.faint
}

// heading is a rule with a title, and perhaps a note at its far end.
func (t theme) heading(title, note string, width int) string {
	if note != "" {
		note = " " + note
	}
	rule := strings.Repeat(t.rule, max(width-lipgloss.Width(title+note)-1, 0))
	return t.strong.Render(title) + " " + t.faint.Render(rule+note)
}
