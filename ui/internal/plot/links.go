package plot

import (
	"fabscope/engine"
	"fabscope/ui/internal/report"
)

// Matrix draws the links of one rail as a heat map with its legend, in at most
// so many lines, or returns "" if there are none. Senders are rows.
func Matrix(result engine.Result, rail int, latency bool, unit report.Unit, width, height int, style Style) string {
	return ""
}
