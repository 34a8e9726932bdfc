package lab

import (
	"regexp"
	"strings"
	"testing"

	"fabscope/lab/term"
)

func TestExplorerGoesFromChoosingThePeerToAFinishedPlot(t *testing.T) {
	p := newPair(t)
	ctx := t.Context()
	terminal, err := term.Start(ctx, p.near, term.Config{Command: "fabscope"})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	// step presses keys, and waits for a screen that matches.
	step := func(keys, pattern string) (screen string) {
		t.Helper()
		if keys != "" {
			p.check(terminal.Press(ctx, strings.Fields(keys)...))
		}
		if screen, err = terminal.WaitFor(ctx, patience, "(?ms)"+pattern); err != nil {
			t.Fatal(err)
		}
		return screen
	}

	step("", `node1 +rxe0 +active`)
	step("a", `Add a peer`)
	step("node2 Enter", `‹ node2 ›.*node2 +rxe0 +active`)
	step("Down Right Right Down 1K:4K Enter Down 16 Enter Down Down 300ms Enter", `\$ fabscope run send-bw node2 --size 1K:4K --window 16 --duration 300ms`)

	var screen string
	risen := p.rise(func() { screen = step("Enter", `done +3 of 3 points.*run again`) })
	const rows = `1K +16 +1 +0\.\d*[1-9].*2K +16 +1 +0\.\d*[1-9].*4K +16 +1 +0\.\d*[1-9]`
	for _, pattern := range []string{`node1 rxe0 → node2 rxe0`, `software RoCE, emulated`, `Gb/s over time +Gb/s against size`, `(●.*){3}`, `4K +16 +1 +0\.\d*[1-9]`} {
		if !regexp.MustCompile("(?s)" + pattern).MatchString(screen) {
			t.Errorf("no %s in:\n%s", pattern, screen)
		}
	}
	if got := risen[1].of("rxe0/rdma_recvs"); got < 3*16 {
		t.Errorf("the device on node2 received %d messages", got)
	}

	p.check(terminal.Press(ctx, "q"))
	if status, err := terminal.Wait(ctx, patience); status != 0 || err != nil {
		t.Fatalf("exit code %d, %v", status, err)
	}
	p.check(terminal.Restored(ctx))
	left, err := terminal.Scrollback(ctx)
	match := regexp.MustCompile(`(?s)\[software RoCE, emulated\].*` + rows + `.*To repeat it:\s+fabscope run ([^\n]*)`).FindStringSubmatch(left)
	if match == nil {
		t.Fatalf("%v; the scrollback:\n%s", err, left)
	}
	again := p.measure(match[1])
	equal(p, "the repeated run", again.Command, "fabscope run send-bw node2 --size 1K:4K --window 16 --duration 300ms")
}
