// Screenshots runs the demo in a real terminal and saves its screen as
// screenshots/explorer.svg. Run it from the root of the checkout.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/google/renameio/v2"

	"fabscope/lab/binary"
	"fabscope/lab/term"
)

const (
	output        = "screenshots/explorer.svg"
	columns, rows = 96, 32
	// moment is late in the demo's sweep, when both plots have taken shape.
	moment = `point 1[67] of 17(?s:.*)▸`
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	screen, err := captureDemo(ctx)
	stop()
	if err == nil {
		err = renameio.WriteFile(output, drawSVG(screen, columns, rows), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "screenshots:", err)
		os.Exit(1)
	}
	fmt.Println("wrote", output)
}

func captureDemo(ctx context.Context) (screen string, err error) {
	if err := term.Available(); err != nil {
		return "", err
	}
	fabscope, err := binary.Fabscope()
	if err != nil {
		return "", err
	}
	terminal, err := term.Start(ctx, term.Host{}, term.Config{
		Command: `"$PROGRAM" demo`, Env: []string{"PROGRAM=" + fabscope}, Columns: columns, Rows: rows,
	})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, terminal.Close()) }()
	if _, err := terminal.WaitFor(ctx, time.Minute, moment); err != nil {
		return "", err
	}
	return terminal.ColouredScreen(ctx)
}
