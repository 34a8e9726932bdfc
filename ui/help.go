package ui

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	groupAnnotation = "group"
	helpWidth       = 80
)

// A flagGroup adds flags under one heading of a command's help.
type flagGroup struct {
	flags   *pflag.FlagSet
	heading string
}

func group(command *cobra.Command, heading string) flagGroup {
	command.Flags().SortFlags = false
	return flagGroup{command.Flags(), heading}
}

// text adds a flag whose value is judged later, by the code that knows the remedy.
func (g flagGroup) text(target *string, name, short, placeholder, help string) {
	g.flags.VarP(textValue{target, placeholder}, name, short, help)
	g.claim(name)
}

func (g flagGroup) toggle(target *bool, name, short, help string) {
	g.flags.BoolVarP(target, name, short, false, help)
	g.claim(name)
}

func (g flagGroup) claim(name string) {
	g.flags.Lookup(name).Annotations = map[string][]string{groupAnnotation: {g.heading}}
}

type textValue struct {
	target      *string
	placeholder string
}

func (v textValue) String() string { return *v.target }
func (v textValue) Type() string   { return v.placeholder }

// Set refuses an empty value, which is most often a shell variable that was not set.
func (v textValue) Set(text string) error {
	if text == "" {
		return fmt.Errorf("give it a value (%s), or leave the option out", v.placeholder)
	}
	*v.target = text
	return nil
}

func printHelp(command *cobra.Command, _ []string) {
	w := command.OutOrStdout()
	usage := command.Use
	if command.HasParent() {
		usage = "fabscope " + usage
	}
	fmt.Fprintf(w, "%s\n\nUsage:\n  %s [OPTION...]\n", cmp.Or(command.Long, command.Short+"."), usage)
	if command.HasAvailableSubCommands() {
		fmt.Fprint(w, "  fabscope COMMAND ...\n\nCommands:\n")
	}
	for _, sub := range command.Commands() {
		if sub.IsAvailableCommand() {
			fmt.Fprintf(w, "  %-11s %s\n", sub.Name(), sub.Short)
		}
	}
	if command.HasExample() {
		fmt.Fprintf(w, "\nExamples:\n%s\n", command.Example)
	}
	printFlags(w, command.Flags())
}

func printFlags(w io.Writer, flags *pflag.FlagSet) {
	var headings []string
	groups := map[string]*pflag.FlagSet{}
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		heading := "Other"
		if named := flag.Annotations[groupAnnotation]; named != nil {
			heading = named[0]
		}
		if groups[heading] == nil {
			headings, groups[heading] = append(headings, heading), &pflag.FlagSet{}
		}
		groups[heading].AddFlag(flag)
	})
	for _, heading := range headings {
		fmt.Fprintf(w, "\n%s:\n%s", heading, groups[heading].FlagUsagesWrapped(helpWidth))
	}
}
