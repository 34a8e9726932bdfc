package ui

import (
	"github.com/spf13/cobra"

	"fabscope/engine"
)

func matrixCommand() *cobra.Command {
	command := &cobra.Command{Use: "matrix PEER...", Short: "Measure every pair of nodes, and name the suspects"}
	row, _ := engine.Lookup("matrix") // it is there
	performer := addPerformer(command, row)
	command.RunE = func(_ *cobra.Command, args []string) error { return performer.perform(row.Name, args, attend) }
	return command
}
