// Package explorer is the interactive screen: choose a peer and a benchmark,
// run it, and watch the plots.
package explorer

import (
	"context"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"fabscope/engine"
	"fabscope/ui/internal/plot"
	"fabscope/ui/internal/report"
)

// Config is what the explorer starts with.
type Config struct {
	Node *engine.Node
	// Peers are host:port addresses to join. The first is chosen, unless Plan names one.
	Peers []string
	// Plan holds the first settings. Its Benchmark may be empty.
	Plan  engine.Plan
	Unit  report.Unit
	Style plot.Style
	// Demo starts a sweep at once.
	Demo bool
	// Notice is a line to show at the start.
	Notice string
}

// Run takes over the terminal until the operator quits or ctx ends, and stops
// any run under way. It returns the latest result that has points, else the
// latest that failed, else nil.
func Run(ctx context.Context, config Config) (*engine.Result, error) {
	session, end := context.WithCancel(ctx)
	defer end()
	go config.Node.Agent().Join(session, config.Peers, nil)

	m := newModel(session, config)
	program := tea.NewProgram(m, tea.WithoutSignalHandler())
	// Quitting, unlike being killed, lets the program finish its last frame and tidy up.
	defer context.AfterFunc(ctx, program.Quit)()
	_, err := program.Run()

	end()
	m.collect()
	if err != nil && ctx.Err() == nil {
		return m.last, fmt.Errorf("the explorer lost its terminal: %w", err)
	}
	return m.last, nil
}
