package explorer

import (
	"strings"

	"fabscope/ui/internal/plot"
)

// largeCharacters are those that the fonts have, in order.
const largeCharacters = "0123456789.-"

// A font gives three rows of every large character, between commas.
type font [3]string

var (
	blockFont = font{
		"▄▄▄, ▄ ,▄▄▄,▄▄▄,▄ ▄,▄▄▄,▄▄▄,▄▄▄,▄▄▄,▄▄▄, ,   ",
		"█ █,▀█ ,▄▄█, ▄█,█▄█,█▄▄,█▄▄,  █,█▄█,█▄█, ,▄▄▄",
		"█▄█,▄█▄,█▄▄,▄▄█,  █,▄▄█,█▄█,  █,█▄█,▄▄█,▄,   ",
	}
	segmentFont = font{
		" _ ,   , _ , _ ,   , _ , _ , _ , _ , _ , ,   ",
		"| |,  |, _|, _|,|_|,|_ ,|_ ,  |,|_|,|_|, , _ ",
		"|_|,  |,|_ , _|,  |, _|,|_|,  |,|_|, _|,.,   ",
	}
)

// largeDigits writes a number three rows high.
func largeDigits(number string, glyphs plot.Glyphs) []string {
	font := blockFont
	if glyphs == plot.ASCII {
		font = segmentFont
	}
	var rows []string
	for _, row := range font {
		shapes := strings.Split(row, ",")
		var line []string
		for _, character := range number {
			if i := strings.IndexRune(largeCharacters, character); i >= 0 {
				line = append(line, shapes[i])
			}
		}
		rows = append(rows, strings.Join(line, " "))
	}
	return rows
}
