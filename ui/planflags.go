package ui

import (
	"errors"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"fabscope/engine"
)

const allSizes = "1:8M"

// planFlags are the benchmark options: the engine's, and two other spellings.
type planFlags struct {
	flags *pflag.FlagSet
	all   bool
	dscp  string
}

// addPlanFlags adds the options that any of the benchmarks takes.
func addPlanFlags(command *cobra.Command, benchmarks ...engine.Benchmark) *planFlags {
	var options []engine.Option
	for _, option := range engine.Options() {
		if i := slices.IndexFunc(benchmarks, option.Applies); i >= 0 {
			options = append(options, option.For(benchmarks[i]))
		}
	}
	return addOptionFlags(command, options)
}

func addOptionFlags(command *cobra.Command, options []engine.Option) *planFlags {
	f := &planFlags{flags: command.Flags()}
	for _, option := range options {
		g := group(command, option.Group)
		if option.IsSwitch() {
			g.toggle(new(bool), option.Name, option.Short, option.Help)
		} else {
			g.text(new(string), option.Name, option.Short, option.Value, option.Help)
		}
		switch {
		case option.Value == "SIZES":
			g.toggle(&f.all, "all", "a", "the same as --size "+allSizes)
		case option.Name == "tclass":
			g.text(&f.dscp, "dscp", "", "N", "the same as --tclass 4N, for N from 0 to 63")
		}
	}
	return f
}

// plan returns the benchmark with the options that were given.
func (f *planFlags) plan(benchmarkName string) (engine.Plan, error) {
	benchmark, err := engine.Lookup(benchmarkName)
	if err != nil {
		return engine.Plan{}, err
	}
	if err := f.resolveAliases(); err != nil {
		return engine.Plan{}, err
	}
	plan := engine.Plan{Benchmark: benchmark.Name}
	for _, option := range engine.Options() {
		if flag := f.flags.Lookup(option.Name); flag != nil && flag.Changed {
			if err := option.Set(&plan, flag.Value.String()); err != nil {
				return engine.Plan{}, err
			}
		}
	}
	return plan, nil
}

func (f *planFlags) resolveAliases() error {
	if f.all {
		if f.flags.Changed("size") {
			return errors.New("--all means --size " + allSizes + "; give only one of the two")
		}
		if err := f.flags.Set("size", allSizes); err != nil {
			return err
		}
	}
	if f.dscp == "" {
		return nil
	}
	if f.flags.Changed("tclass") {
		return errors.New("--dscp N means --tclass 4N; give only one of the two")
	}
	dscp, err := parseCount("dscp", f.dscp, 0, 63)
	if err != nil {
		return err
	}
	return f.flags.Set("tclass", strconv.Itoa(4*dscp))
}
