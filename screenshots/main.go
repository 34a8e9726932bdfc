// Screenshots drives the explorer in a real terminal, through the demo and over
// Soft-RoCE in the lab, and saves what it shows as SVG. Run it from the root of
// the checkout. Arguments name the sittings to take; the default is all.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"fabscope/lab/binary"
	"fabscope/lab/term"
)

// A studio is where the pictures go, and what the flags force on all of them.
type studio struct {
	program, folder string
	columns, rows   int
	light           bool
}

func main() {
	var s studio
	flag.StringVar(&s.folder, "o", "screenshots", "the `folder` to write to")
	flag.BoolVar(&s.light, "light", false, "take every picture on a light background")
	flag.Func("size", "take every picture at this `size`, such as 80x24", func(text string) error {
		_, err := fmt.Sscanf(text, "%dx%d", &s.columns, &s.rows)
		return err
	})
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := s.work(ctx, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "screenshots:", err)
		os.Exit(1)
	}
}

// work goes on after a sitting that fails, since the others do not depend on it.
func (s studio) work(ctx context.Context, names []string) (err error) {
	if err := term.Available(); err != nil {
		return err
	}
	for _, name := range names {
		if !slices.ContainsFunc(sittings, func(sitting sitting) bool { return sitting.name == name }) {
			return fmt.Errorf("no sitting is called %q; see screenshots/sittings.go", name)
		}
	}
	if s.program, err = binary.Fabscope(); err != nil {
		return err
	}
	for _, sitting := range sittings {
		if len(names) > 0 && !slices.Contains(names, sitting.name) {
			continue
		}
		if failure := s.sit(ctx, sitting); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", sitting.name, failure))
		}
	}
	return err
}
