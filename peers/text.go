package peers

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	maxText  = 1024
	maxLabel = 64
	ellipsis = "..."
)

// Printable makes text from elsewhere safe for one line of a terminal. White
// space becomes plain spaces, control and invisible characters become '?', and
// the result has at most 1024 characters.
func Printable(text string) string {
	return printable(text, maxText)
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+:,./=-]*$`)

// Quote writes a word as a POSIX shell has to be given it.
func Quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// label is Printable for names and other short text.
func label(text string) string {
	return printable(text, maxLabel)
}

func printable(text string, limit int) string {
	var safe strings.Builder
	count, cut := 0, 0
	for _, r := range text {
		switch count {
		case limit - len(ellipsis):
			cut = safe.Len()
		case limit:
			return safe.String()[:cut] + ellipsis
		}
		switch {
		case unicode.IsSpace(r):
			r = ' '
		case r == unicode.ReplacementChar || !unicode.IsGraphic(r):
			r = '?'
		}
		safe.WriteRune(r)
		count++
	}
	return safe.String()
}
