package explorer

import (
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

const (
	// roomyHeight is the terminal height above which there are rows to spare.
	roomyHeight = 28
	// leastBrief is the width below which a shortened text says nothing.
	leastBrief = 16
)

func (t theme) clip(text string, width int) string { return ansi.Truncate(text, width, t.ellipsis) }

// brief shortens plain text to its first clause, or else to the words that fit.
func (t theme) brief(text string, width int) string {
	if len(text) <= width {
		return text
	}
	if width < leastBrief {
		return ""
	}
	text = text[:width]
	if end := strings.IndexAny(text, ",:;"); end > 0 {
		return text[:end]
	}
	text = ansi.Truncate(text, width-ansi.StringWidth(t.ellipsis), "")
	return text[:max(strings.LastIndex(text, " "), 0)] + t.ellipsis
}

// pad makes the text exactly so wide.
func (t theme) pad(text string, width int) string {
	text = t.clip(text, width)
	return text + strings.Repeat(" ", max(width-ansi.StringWidth(text), 0))
}

// spread puts texts at the two ends of a line.
func (t theme) spread(left, right string, width int) string {
	return t.pad(left, max(width-ansi.StringWidth(right)-1, 0)) + " " + right
}

// beside joins two blocks, of which the left one is so wide.
func (t theme) beside(left []string, width int, right []string) []string {
	height := max(len(left), len(right))
	left, right = fill(left, height), fill(right, height)
	for i := range left {
		left[i] = t.pad(left[i], width) + right[i]
	}
	return left
}

// abridge keeps so many lines, and says where the rest can be read.
func (t theme) abridge(lines []string, width, height int) []string {
	if len(lines) <= height {
		return lines
	}
	more := " " + t.accent.Render("d") + t.faint.Render(" shows all")
	lines = fill(lines, height)
	if height > 0 {
		last, room := lines[height-1], width-ansi.StringWidth(more+t.ellipsis)
		lines[height-1] = t.spread(ansi.Truncate(last, room, "")+t.ellipsis, more[1:], width)
	}
	return lines
}

// fill returns exactly so many lines, cutting or adding at the end.
func fill(lines []string, height int) []string {
	filled := make([]string, max(height, 0))
	copy(filled, lines)
	return filled
}

// wrap breaks only at spaces, so that flags and names stay whole, unless a word
// is longer than a line.
func wrap(text string, width int) []string {
	var lines []string
	room := 0
	for word := range strings.FieldsSeq(text) {
		if length := ansi.StringWidth(word); length < room {
			lines[len(lines)-1] += " " + word
			room -= length + 1
			continue
		}
		lines = append(lines, strings.Split(ansi.Hardwrap(word, width, false), "\n")...)
		room = width - ansi.StringWidth(lines[len(lines)-1])
	}
	return lines
}

// paragraph wraps text after a styled lead, with the later lines indented.
func paragraph(style lipgloss.Style, lead, text string, width int) []string {
	lines := wrap(lead+" "+text, width-2)
	for i, line := range lines {
		if rest, led := strings.CutPrefix(line, lead); i == 0 && led {
			lines[i] = style.Render(lead) + rest
		} else if i > 0 {
			lines[i] = "  " + line
		}
	}
	return lines
}

// around returns the part of a list that fits, with one item near its middle.
func around(item, count, height int) (from, to int) {
	from = max(min(item-height/2, count-height), 0)
	return from, min(from+max(height, 0), count)
}

// position says which part of a list shows, if not all of it does.
func position(from, to, count int) string {
	if to-from >= count {
		return ""
	}
	return fmt.Sprintf("%d-%d of %d", from+1, to, count)
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
