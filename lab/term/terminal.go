// Package term drives a program in a real terminal, through tmux, on the host or on a node of the lab.
package term

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"fabscope/lab/internal/shell"
)

// Config says what to run, and on how large a screen. The default is 80x24.
type Config struct {
	// Command is a bash script. To try job control, run an interactive bash and type into it.
	Command       string
	Columns, Rows int
	// Env holds further NAME=value settings. TERM is tmux-256color, and the locale is UTF-8.
	Env []string
}

// Terminal is a tmux server of its own, with one window.
type Terminal struct {
	machine Machine
	dir     string
}

// tmuxLimit bounds each call of tmux, even on an emulated node of a busy host.
const tmuxLimit = time.Minute

// supervisor runs $2 and leaves its status in the folder $1. Then, for ten minutes, it holds the
// screen as the program left it, where a dead pane would show a notice of tmux's.
// The terminal answers the status query only once it has drawn all earlier output.
const supervisor = `
stty -g >"$1/modes.before"
exec 3>&2 2>/dev/null
trap : INT QUIT
bash -c "$2" 2>&3 3>&-
status=$?
stty -g >"$1/modes.after"
stty -echo -icanon
printf '\e[5n'
read -r -t 10 -d n
echo $status >"$1/status"
read -r -t 600 -d ''`

// Start runs config.Command in a new terminal on machine, in that machine's working folder.
func Start(ctx context.Context, machine Machine, config Config) (*Terminal, error) {
	dir, err := machine.Shell(ctx, "mktemp -d -t term.XXXXXX")
	if err != nil {
		return nil, err
	}
	t := &Terminal{machine: machine, dir: strings.TrimSpace(dir)}
	args := []string{
		"set-option", "-g", "status", "off", ";",
		"set-option", "-g", "default-terminal", "tmux-256color", ";",
		"set-option", "-g", "history-limit", "10000", ";",
		"new-session", "-d", "-x", strconv.Itoa(cmp.Or(config.Columns, 80)), "-y", strconv.Itoa(cmp.Or(config.Rows, 24)),
		"env", "-u", "NO_COLOR", "-u", "LC_ALL", "-u", "LC_CTYPE", "LANG=C.UTF-8",
	}
	for _, setting := range config.Env {
		args = append(args, literal(setting))
	}
	args = append(args, "bash", "-c", supervisor, "term", t.dir, literal(config.Command))
	if _, err := t.tmux(ctx, args...); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// literal keeps tmux from taking a final semicolon as the end of its command.
func literal(word string) string {
	if rest, found := strings.CutSuffix(word, ";"); found {
		return rest + `\;`
	}
	return word
}

func (t *Terminal) shell(ctx context.Context, command string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, tmuxLimit)
	defer cancel()
	return t.machine.Shell(ctx, command)
}

func (t *Terminal) tmuxCommand(args ...string) string {
	return shell.Quote(append([]string{"tmux", "-u", "-f", "/dev/null", "-S", path.Join(t.dir, "socket")}, args...)...)
}

func (t *Terminal) tmux(ctx context.Context, args ...string) (string, error) {
	return t.shell(ctx, t.tmuxCommand(args...))
}

// Press sends keys by their tmux names, such as "q", "Enter", "Down", "Escape" and "C-c".
func (t *Terminal) Press(ctx context.Context, keys ...string) error {
	args := []string{"send-keys", "--"}
	for _, key := range keys {
		args = append(args, literal(key))
	}
	_, err := t.tmux(ctx, args...)
	return err
}

// Type sends text letter by letter.
func (t *Terminal) Type(ctx context.Context, text string) error {
	_, err := t.tmux(ctx, "send-keys", "-l", "--", literal(text))
	return err
}

// Resize changes the size of the screen under the running program.
func (t *Terminal) Resize(ctx context.Context, columns, rows int) error {
	_, err := t.tmux(ctx, "resize-window", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows))
	return err
}

// Close hangs up on the program and ends the terminal. It may be called again.
func (t *Terminal) Close() error {
	// kill-server fails only if there is no server.
	_, err := t.shell(context.Background(), fmt.Sprintf("%s; %s", t.tmuxCommand("kill-server"), shell.Quote("rm", "-rf", t.dir)))
	return err
}
