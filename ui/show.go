package ui

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"fabscope/engine"
	"fabscope/ui/internal/plot"
	"fabscope/ui/internal/report"
	"fabscope/ui/internal/saved"
	"fabscope/ui/internal/view"
)

const plotWidth, plotHeight = 80, 14

// mapHeight has room for a row for each node of a matrix that is not sampled.
const mapHeight = 140

func showCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "show FILE",
		Short: "Print a saved result, with its plot",
		Long:  "Print a result that was saved as JSON, with its plot. FILE may be - for stdin.",
		Args:  exactly(1),
	}
	outputs, looks := addFormatFlags(command), addLookFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		look, err := looks.look()
		if err != nil {
			return err
		}
		out, err := outputs.output()
		if err != nil {
			return err
		}
		result, err := saved.ReadFile(args[0])
		if err != nil {
			return err
		}
		if out.toStdout {
			return out.finish(result, nil, exitDone)
		}
		return afterPrinting(exitDone, cmp.Or(show(os.Stdout, result, look, widthOf(os.Stdout)), printRepeat(result)))
	}
	return command
}

func show(w io.Writer, result engine.Result, look look, width int) error {
	switch report.KindOf(result) {
	case engine.KindCheck:
		return showCheck(w, result, look, width)
	case engine.KindMatrix:
		return showMatrix(w, result, look, width)
	}
	return showRun(w, result, look, width)
}

func showRun(w io.Writer, result engine.Result, look look, width int) error {
	err := report.Text(w, result, look.unit, width)
	if chart := plotOf(result, look, min(width, plotWidth)); err == nil && chart != "" {
		_, err = fmt.Fprintf(w, "\n%s\n", strings.TrimRight(chart, "\n"))
	}
	if err == nil && len(result.Perftest) > 0 {
		_, err = fmt.Fprintln(w, "\nThe nearest in perftest:")
		for _, end := range result.Perftest {
			fmt.Fprintf(w, "  %s$ %s\n", end.Node, end.Command)
		}
	}
	if err == nil && !result.Complete && !result.Settings.Continuous {
		_, err = fmt.Fprintln(w, "\nThis run did not reach its end.")
	}
	return err
}

// plotOf draws a sweep against what was swept, and any other run against time.
func plotOf(result engine.Result, look look, width int) string {
	const worthPlotting = 4
	swept := plot.NewSweepAxis(result).Swept() && !result.Settings.Continuous
	if swept || len(result.Samples) < worthPlotting || width < plot.MinWidth {
		return plot.Sweep(result, look.unit, width, plotHeight, look.style)
	}
	scene := view.Scene{Run: view.Saved("", result), Unit: look.unit, Style: look.style}
	return strings.Join(view.Time.Draw(scene, width, plotHeight), "\n")
}

func showMatrix(w io.Writer, result engine.Result, look look, width int) error {
	lines := report.MatrixHeading(result)
	for rail := 0; result.Matrix != nil && rail < len(result.Matrix.Rails); rail++ {
		if picture := plot.Matrix(result, rail, look.unit, width, mapHeight, look.style); picture != "" {
			lines = append(lines, "", report.MatrixRail(result.Matrix.Rails[rail], look.unit), strings.TrimRight(picture, "\n"))
		}
	}
	lines = append(lines, report.MatrixConclusion(result)...)
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}
