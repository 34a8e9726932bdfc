package ui

import (
	"github.com/spf13/cobra"

	"fabscope/engine"
)

func checkCommand() *cobra.Command {
	command := &cobra.Command{Use: "check [PEER...]", Short: "Judge this node and its links, with causes and remedies"}
	row, _ := engine.Lookup("check") // it is there
	performer := addPerformer(command, row)
	command.RunE = func(_ *cobra.Command, args []string) error { return performer.perform(row.Name, args, attend) }
	return command
}
