package ui

import (
	"io"

	"fabscope/engine"
)

func showMatrix(w io.Writer, result engine.Result, look look, width int) error {
	return showRun(w, result, look, width)
}
