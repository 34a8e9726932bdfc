// Command bench sets fabscope's figures beside perftest's, in alternating runs
// on the null device and on Soft-RoCE. It needs an otherwise idle machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"fabscope/lab/binary"
)

func main() {
	runs := flag.Int("runs", 10, "runs of each tool for each comparison")
	only := flag.String("only", "", "a regular expression that picks comparisons by name")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *runs, *only)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// A venue is where both tools can run.
type venue interface {
	// measure runs each tool once, and returns their figures.
	measure(ctx context.Context, c comparison, oursFirst bool) (ours, theirs float64, err error)
	Close() error
}

func run(ctx context.Context, runs int, only string) error {
	picked, err := regexp.Compile(only)
	if err != nil || runs < 1 {
		return errors.Join(errors.New("-only takes a regular expression, and -runs a count of 1 or more"), err)
	}
	fabscope, err := binary.Fabscope()
	if err != nil {
		return err
	}
	fmt.Printf("Medians of %d alternating runs, with the least and greatest in brackets.\n\n", runs)
	fmt.Printf(rowFormat, "comparison", "unit", "fabscope", "perftest", "ratio", "target")
	for _, group := range []struct {
		comparisons []comparison
		open        func(context.Context, string) (venue, error)
	}{{onNullDevice, openNullDevice}, {inLab, openLab}} {
		var chosen []comparison
		for _, c := range group.comparisons {
			if picked.MatchString(c.name) {
				chosen = append(chosen, c)
			}
		}
		if chosen == nil {
			continue
		}
		place, err := group.open(ctx, fabscope)
		if err != nil {
			return err
		}
		if err := errors.Join(compareAll(ctx, place, chosen, runs), place.Close()); err != nil {
			return err
		}
	}
	return nil
}

func compareAll(ctx context.Context, place venue, comparisons []comparison, runs int) error {
	for _, c := range comparisons {
		var ours, theirs []float64
		for run := range runs {
			a, b, err := place.measure(ctx, c, run%2 == 0)
			for tries := 1; tries < 5 && errors.Is(err, errNoFigure); tries++ {
				a, b, err = place.measure(ctx, c, run%2 == 0)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			ours, theirs = append(ours, a), append(theirs, b)
		}
		fmt.Print(c.row(ours, theirs))
	}
	return nil
}

// inTurn runs two measurements in the given order, so that neither always goes first.
func inTurn(oursFirst bool, ours, theirs func() (float64, error)) (a, b float64, err error) {
	if !oursFirst {
		b, a, err = inTurn(true, theirs, ours)
		return a, b, err
	}
	if a, err = ours(); err == nil {
		b, err = theirs()
	}
	return a, b, err
}
