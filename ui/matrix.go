package ui

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"fabscope/engine"
	"fabscope/peers"
	"fabscope/ui/internal/report"
)

func matrixCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "matrix PEER...",
		Short: "Measure every pair of nodes, and name the suspects",
		Long: "Measure both directions between every two of this node and the peers, in rounds\n" +
			"of disjoint pairs. Links that stand out are measured again alone, and the nodes\n" +
			"or links that explain them are named. A node with no adapter only directs.",
		Example: "  fabscope matrix 'node[2-8]'\n" +
			"  fabscope matrix --ssh -d 'mlx5_[0-7]' 'gpu[01-16]'\n" +
			"  fabscope matrix --hostfile hosts --min-gbps 350 --json",
	}
	row, _ := engine.Lookup("matrix") // it is there
	performer := addPerformer(command, row)
	command.RunE = func(_ *cobra.Command, args []string) error { return performer.perform(row.Name, args, attendMatrix) }
	return command
}

func attendMatrix(run *engine.Run, out output, look look) exitCode {
	result, saveErr := out.saveWhile(run, func() { followMatrix(run) })

	code := exitAfter(result.Outcome)
	if !out.toStdout && len(result.Links) > 0 {
		return out.finish(result, saveErr, afterPrinting(code, showMatrix(os.Stdout, result, look, widthOf(os.Stdout))))
	}
	for _, finding := range result.Findings {
		if finding.Severity == engine.Fail || !out.json {
			fmt.Fprintln(os.Stderr, "fabscope:", report.Finding(finding))
		}
	}
	return out.finish(result, saveErr, code)
}

// followMatrix keeps one line of progress on a terminal, and adds one now and then to a log.
func followMatrix(run *engine.Run) {
	redraws := takesEscapes(os.Stderr)
	var logged time.Time
	for {
		select {
		case <-run.Done():
			if redraws {
				fmt.Fprint(os.Stderr, "\r\x1b[K")
			}
			return
		case <-run.Updated():
		}
		switch s := run.Snapshot(); {
		case redraws:
			fmt.Fprintf(os.Stderr, "\r%.*s\x1b[K", widthOf(os.Stderr)-1, matrixProgress(s))
		case s.Phase == engine.Measuring && time.Since(logged) >= logInterval:
			fmt.Fprintln(os.Stderr, matrixProgress(s))
			logged = time.Now()
		}
	}
}

func matrixProgress(s *engine.Snapshot) string {
	if s.Phase != engine.Measuring || s.Result.Matrix == nil {
		return string(s.Phase)
	}
	text := fmt.Sprintf("[%3.0f%%] %s", 100*s.Progress, s.Result.Matrix.Stage)
	if left := s.Left.Round(time.Second); left > 0 {
		text += fmt.Sprintf(", %v left", left)
	}
	return peers.Printable(text + " [" + s.Result.Label() + "]")
}
