package term_test

import (
	"strings"
	"testing"
	"time"

	"fabscope/lab/need"
	"fabscope/lab/term"
)

const patience = 30 * time.Second

func start(t *testing.T, config term.Config) *term.Terminal {
	t.Helper()
	need.Met(t, term.Available())
	terminal, err := term.Start(t.Context(), term.Host{}, config)
	must(t, err)
	t.Cleanup(func() { must(t, terminal.Close()) })
	return terminal
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func waitFor(t *testing.T, terminal *term.Terminal, pattern string) {
	t.Helper()
	_, err := terminal.WaitFor(t.Context(), patience, pattern)
	must(t, err)
}

func wantExit(t *testing.T, terminal *term.Terminal, want int) {
	t.Helper()
	if status, err := terminal.Wait(t.Context(), patience); err != nil || status != want {
		t.Fatalf("exit status %d, %v; want %d", status, err, want)
	}
}

func TestConversation(t *testing.T) {
	terminal := start(t, term.Config{
		Columns: 50, Rows: 10, Env: []string{"GREETING=it's;"},
		Command: `stty size; read -r name; stty size; printf '\e[31m%s ⣿ %s\e[m\n' "$GREETING" "$name" >&2; exit 3;`,
	})
	waitFor(t, terminal, `^10 50\n`)
	must(t, terminal.Resize(t.Context(), 60, 12))
	must(t, terminal.Type(t.Context(), "-Enter $x;"))
	must(t, terminal.Press(t.Context(), "Enter"))
	wantExit(t, terminal, 3)

	plain, err := terminal.Screen(t.Context())
	must(t, err)
	if want := "10 50\n-Enter $x;\n12 60\nit's; ⣿ -Enter $x;" + strings.Repeat("\n", 9); plain != want {
		t.Errorf("screen %q, want %q", plain, want)
	}
	coloured, err := terminal.ColouredScreen(t.Context())
	must(t, err)
	if !strings.Contains(coloured, "\x1b[31mit's") {
		t.Errorf("no red in %q", coloured)
	}
	must(t, terminal.Restored(t.Context()))
}

func TestScrollbackIsWholeOnceTheProgramHasEnded(t *testing.T) {
	terminal := start(t, term.Config{Command: "seq 5000"})
	wantExit(t, terminal, 0)
	text, err := terminal.Scrollback(t.Context())
	must(t, err)
	if lines := len(strings.Fields(text)); lines != 5000 {
		t.Errorf("%d lines in the scrollback, want 5000", lines)
	}
}

func TestFailedWaitShowsTheScreen(t *testing.T) {
	terminal := start(t, term.Config{Command: "echo stuck here; exec sleep 60"})
	waitFor(t, terminal, "stuck")
	if _, err := terminal.WaitFor(t.Context(), 0, "finished"); err == nil || !strings.Contains(err.Error(), "stuck here") {
		t.Errorf("waiting in vain: %v", err)
	}
	must(t, terminal.Press(t.Context(), "C-c"))
	if _, err := terminal.WaitFor(t.Context(), patience, "finished"); err == nil || !strings.Contains(err.Error(), "status 130") {
		t.Errorf("waiting on an interrupted program: %v", err)
	}
}

func TestSpoiltTerminalIsNoticed(t *testing.T) {
	terminal := start(t, term.Config{Command: `printf '\e[?1049h\e[?25l\e[?1000h'; stty raw`})
	wantExit(t, terminal, 0)
	const want = "the program left the alternate screen; a hidden cursor; mouse reporting; changed line settings"
	if err := terminal.Restored(t.Context()); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
