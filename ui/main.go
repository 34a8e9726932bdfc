// Package ui is the command line: the explorer, and the commands beside it.
package ui

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

// Main runs the command that args name, and returns the exit code.
func Main(args []string) int {
	root := rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteC()
	return conclude(command, args, err)
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := exploreCommand()
	root.Version = productVersion()
	root.SetVersionTemplate("fabscope {{.Version}}" + buildNote + "\n")
	root.Flags().Bool("version", false, "print the version")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetHelpFunc(printHelp)
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(
		demoCommand(), serveCommand(), runCommand(), checkCommand(), matrixCommand(), peersCommand(), devicesCommand(),
		benchmarksCommand(), showCommand(), compareCommand(), perftestCommand(), keyCommand(),
	)
	offerCompletions(root)
	return root
}

// productVersion is what Go takes from git: the tag, or else the commit and its
// time, with "+dirty" if files were changed.
func productVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
