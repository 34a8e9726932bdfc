package ui

import (
	"io"

	"fabscope/engine"
)

func showCheck(w io.Writer, result engine.Result, look look, width int) error {
	return showRun(w, result, look, width)
}
