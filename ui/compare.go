package ui

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"fabscope/ui/internal/compare"
	"fabscope/ui/internal/saved"
)

type comparisonDocument struct {
	envelope
	compare.Comparison
}

func compareCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Line up two saved results, and fail on a regression",
		Long: "Line up two saved results of one benchmark, point by point, and say what\n" +
			"differs. The exit code is 1 if a point is worse by more than the tolerance.",
		Args: exactly(2),
	}
	tolerance := "5%"
	group(command, "Judging").text(&tolerance, "tolerance", "", "PERCENT", "how much worse a point may be")
	outputs, looks := addJSONFlag(command), addUnitFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		look, err := looks.look()
		if err != nil {
			return err
		}
		comparison, err := compareFiles(args[0], args[1], tolerance)
		if err != nil {
			return err
		}
		code := exitDone
		if comparison.Regression {
			code = exitFailed
		}
		if outputs.json {
			return afterPrinting(code, printJSON(comparisonDocument{newEnvelope(), comparison}))
		}
		return afterPrinting(code, comparison.Text(os.Stdout, look.unit))
	}
	return command
}

func compareFiles(oldPath, newPath, tolerance string) (compare.Comparison, error) {
	percent, err := strconv.ParseFloat(strings.Trim(tolerance, " %"), 64)
	if err != nil || !(percent >= 0) || math.IsInf(percent, 0) {
		return compare.Comparison{}, fmt.Errorf("--tolerance: %q is not a percentage; write it like 5%% or 2.5", tolerance)
	}
	if oldPath == "-" && newPath == "-" {
		return compare.Comparison{}, errors.New("only one of OLD and NEW can come from stdin; name a file for the other")
	}
	before, err := saved.ReadFile(oldPath)
	if err != nil {
		return compare.Comparison{}, err
	}
	after, err := saved.ReadFile(newPath)
	if err != nil {
		return compare.Comparison{}, err
	}
	return compare.Results(before, after, percent)
}
