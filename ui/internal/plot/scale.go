package plot

import (
	"math"
	"strconv"
)

// logRatio is the spread of latencies past which a linear axis would flatten the small ones.
const logRatio = 20

// A scale maps values to rows, counted from the bottom. A linear one starts at
// zero and adds step for each row; a logarithmic one starts at low and multiplies.
type scale struct {
	log       bool
	low, step float64
	top       int
}

func newScale(least, most float64, rows int, mayBeLog bool) scale {
	top := rows - 1
	if mayBeLog && least > 0 && most/least > logRatio {
		low := roundDown(least)
		return scale{log: true, low: low, step: math.Pow(roundUp(most)/low, 1/float64(top)), top: top}
	}
	if most <= 0 {
		most = float64(top)
	}
	return scale{step: roundUp(most / float64(top)), top: top}
}

func (s scale) row(value float64) float64 {
	row := value / s.step
	if s.log {
		row = math.Log(value/s.low) / math.Log(s.step)
	}
	return min(max(row, 0), float64(s.top))
}

// label is empty for the rows that a tall plot leaves bare.
func (s scale) label(row int) string {
	if tall := s.top > 12 || s.top > 8 && s.top%2 == 0; tall && row%2 != 0 {
		return ""
	}
	if s.log {
		return significant(s.low*math.Pow(s.step, float64(row)), 2)
	}
	return significant(s.step*float64(row), 4)
}

var roundSteps = []float64{1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10}

func decade(value float64) float64 { return math.Pow(10, math.Floor(math.Log10(value))) }

func roundUp(value float64) float64 {
	unit := decade(value)
	for _, step := range roundSteps {
		if step*unit >= value {
			return step * unit
		}
	}
	return 10 * unit
}

func roundDown(value float64) float64 {
	unit := decade(value)
	return max(math.Floor(value/unit), 1) * unit
}

// significant rounds to so many digits, and writes the result without an exponent.
func significant(value float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
