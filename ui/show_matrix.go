package ui

import (
	"io"
	"strings"

	"fabscope/engine"
	"fabscope/ui/internal/plot"
	"fabscope/ui/internal/report"
)

// mapHeight has room for a row for each node of a matrix that is not sampled.
const mapHeight = 140

func showMatrix(w io.Writer, result engine.Result, look look, width int) error {
	lines := report.MatrixHeading(result)
	for rail := 0; result.Matrix != nil && rail < len(result.Matrix.Rails); rail++ {
		if picture := plot.Matrix(result, rail, false, look.unit, width, mapHeight, look.style); picture != "" {
			lines = append(lines, "", report.MatrixRail(result.Matrix.Rails[rail], look.unit), strings.TrimRight(picture, "\n"))
		}
	}
	lines = append(lines, report.MatrixConclusion(result)...)
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}
