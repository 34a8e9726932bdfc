package ui

import (
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"fabscope/lab/term"
)

// A console is the product in a real terminal.
type console struct {
	t *testing.T
	*term.Terminal
}

func (u user) console(args string) console {
	u.t.Helper()
	if err := term.Available(); err != nil {
		u.t.Skip(err)
	}
	terminal, err := term.Start(u.t.Context(), term.Host{}, term.Config{Command: "cd '" + u.home + "' && '" + u.binary() + "' " + args, Env: u.env})
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { _ = terminal.Close() })
	return console{u.t, terminal}
}

func (c console) await(pattern string) console {
	c.t.Helper()
	if _, err := c.WaitFor(c.t.Context(), patience, "(?m)"+pattern); err != nil {
		c.t.Fatal(err)
	}
	return c
}

func (c console) press(keys ...string) console {
	c.t.Helper()
	if err := c.Press(c.t.Context(), keys...); err != nil {
		c.t.Fatal(err)
	}
	return c
}

// scrollback returns what is left once the program has ended with the code.
func (c console) scrollback(code int) string {
	c.t.Helper()
	got, err := c.Wait(c.t.Context(), patience)
	text, _ := c.Scrollback(c.t.Context())
	if err != nil || got != code {
		c.t.Fatalf("exit code %d, %v:\n%s", got, err, text)
	}
	if err := c.Restored(c.t.Context()); err != nil {
		c.t.Error(err)
	}
	return text
}

var repeatLine = regexp.MustCompile(`To repeat it:\s+(fabscope run .*)`)

func TestDemoLeavesACommandThatStillWorks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	text := u.console("demo --nodes 3").await(`least \d`).press("q").scrollback(0)
	repeat := repeatLine.FindStringSubmatch(text)
	if repeat == nil || !strings.Contains(text, "demo1 -> demo2 [TCP, not RDMA]") || !strings.Contains(repeat[1], "--device tcp") {
		t.Fatalf("left:\n%s", text)
	}
	if left, _ := os.ReadDir(u.home); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	again := u.fabscope(strings.TrimPrefix(repeat[1], "fabscope ") + " --size 8")
	again.await(&again.stderr, `measuring: \d`)
	again.signal(syscall.SIGINT)
	again.exits(130)
}

func TestExplorerTakesOptionsAndSavesItsLastResult(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	_, peer := u.serve("--name farnode")
	text := u.console(peer + " --listen 127.0.0.1:0 --benchmark read-bw -d tcp -s 96,3K -t 7 -n 50 -o r.json").
		await("farnode").press("Enter").await(`enter again`).press("q").scrollback(0)
	r := u.saved("r.json")
	if r.Benchmark != "read-bw" || len(r.Points) != 2 || r.Nodes[1].Name != "farnode" || !strings.Contains(text, r.Command) {
		t.Errorf("saved %+v, and left:\n%s", r, text)
	}

	u.write("older.json", u.read("r.json"))
	u.console("older.json r.json --listen 127.0.0.1:0").await(`r\.json read-bw(?s:.*)saved(?s:.*)older\.json`).press("q").scrollback(0)
	if text := u.console("none.json").scrollback(2); !strings.Contains(text, "cannot read none.json") {
		t.Errorf("left:\n%s", text)
	}
}

func TestQuittingLeavesTheVerdictOfACheckOrAMatrix(t *testing.T) {
	t.Parallel()
	for key, command := range map[string]string{"c": "check", "M": "matrix"} {
		text := newUser(t).console("demo --nodes 3").await(`s/S size`).press(key).await(`#2 ` + command + `(?s:.*)s save`).press("q").scrollback(0)
		if !regexp.MustCompile(`(?si)demo2.*(pass|warn).*To repeat it:\s+fabscope ` + command + ` NODE\.\.\. [^\n]*--device tcp`).MatchString(text) {
			t.Errorf("left:\n%s", text)
		}
	}
}

func TestProgressOnATerminalLeavesNoTrace(t *testing.T) {
	t.Parallel()
	text := newUser(t).console(endless).await(`measuring point 1 of 1.*: .* Gb/s \[TCP, not RDMA\]`).press("C-c").scrollback(130)
	if strings.Contains(text, "measuring") || !strings.Contains(text, " partial") {
		t.Errorf("left:\n%s", text)
	}
}

func TestExplorerMovesAsideForAnAgent(t *testing.T) {
	t.Parallel()
	holder, err := net.Listen("tcp", "127.0.0.1"+standingAddress)
	if err != nil {
		t.Skip("the default port is not ours to take: ", err)
	}
	defer holder.Close()
	newUser(t).console("").await(`port 18615 is taken.* answers on\s+:\d+`).press("q").scrollback(0)
}

func TestClosingTheTerminalKeepsTheResult(t *testing.T) {
	t.Parallel()
	for name, measure := range map[string]func(user) console{
		"run": func(u user) console { return u.console(endless + "-o r.json").await(`measuring.* Gb/s`) },
		"explorer": func(u user) console {
			options := strings.TrimPrefix(endless, "run write-bw")
			return u.console(options + "--listen 127.0.0.1:0 -o r.json").await("write-bw").press("Enter").await(`Gb/s . \d.*op/s`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			if err := measure(u).Close(); err != nil {
				t.Fatal(err)
			}
			u.start("until test -e r.json; do sleep 0.05; done").exits(0)
			if r := u.saved("r.json"); len(r.Points) != 1 || !r.Points[0].Partial {
				t.Errorf("saved %+v", r)
			}
		})
	}
}
