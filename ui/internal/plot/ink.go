package plot

import "strconv"

// An Ink is how a cell is drawn. Fore and Back count among a terminal's 256
// colours, where 0 stands for its own.
type Ink struct {
	Fore, Back  uint8
	Bold, Faint bool
}

// The colours are mid-tones, which read on light and dark backgrounds alike.
var (
	Plain  = Ink{}
	Faint  = Ink{Faint: true}
	Strong = Ink{Bold: true}
	Accent = Ink{Fore: 32}
	Good   = Ink{Fore: 35}
	Warn   = Ink{Fore: 172}
	Bad    = Ink{Fore: 196}
	Other  = Ink{Fore: 134}
	Grey   = Ink{Fore: 244}
)

// Strong returns the ink in bold.
func (i Ink) Strong() Ink {
	i.Bold, i.Faint = true, false
	return i
}

// Tile returns the ink's colour as a background, under text that reads on it.
func (i Ink) Tile() Ink {
	const black, white, darkRed = 16, 231, 160
	switch i.Fore {
	case Bad.Fore:
		return Ink{Fore: white, Back: darkRed, Bold: i.Bold}
	case Accent.Fore, Other.Fore:
		return Ink{Fore: white, Back: i.Fore, Bold: i.Bold}
	}
	return Ink{Fore: black, Back: i.Fore, Bold: i.Bold}
}

func (i Ink) appendEscape(out []byte) []byte {
	out = append(out, "\x1b[0"...)
	if i.Bold {
		out = append(out, ";1"...)
	}
	if i.Faint {
		out = append(out, ";2"...)
	}
	if i.Fore != 0 {
		out = strconv.AppendUint(append(out, ";38;5;"...), uint64(i.Fore), 10)
	}
	if i.Back != 0 {
		out = strconv.AppendUint(append(out, ";48;5;"...), uint64(i.Back), 10)
	}
	return append(out, 'm')
}
