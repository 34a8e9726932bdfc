package ssh

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"fabscope/peers"
)

const (
	// commandVariable replaces the ssh command, as GIT_SSH_COMMAND does for git.
	commandVariable = "FABSCOPE_SSH"

	loginTime  = 30 * time.Second // until the far end's first word
	promptTime = 3 * time.Minute  // the same, with someone typing
	stepTime   = 2 * time.Minute  // for each later step, such as sending the program
	partTime   = 3 * time.Second  // for ssh to end by itself
)

// A session is one ssh process, and the agent at its far end.
type session struct {
	agent   *peers.Agent
	program *program
	address string
	prompts bool
	slow    *time.Timer // stopped once the host has answered

	process *exec.Cmd
	input   io.WriteCloser
	words   chan []string // closed when ssh has ended
	errors  tail
	chatter tail // what the login printed on stdout
	ended   context.Context
	kill    context.CancelFunc
}

// command runs ssh with INT and HUP ignored: a terminal sends them to its whole
// process group, and the agents must last until an interrupted run has reported.
func (s *session) command(ctx context.Context, options []string, remote ...string) *exec.Cmd {
	user, host, _ := peers.Split(s.address)
	args := append([]string{"-c", `trap '' INT HUP; exec ` + cmp.Or(os.Getenv(commandVariable), "ssh") + ` "$@"`, "ssh"}, options...)
	if user != "" {
		args = append(args, "-l", user)
	}
	command := exec.CommandContext(ctx, "/bin/sh", append(append(args, "--", host), remote...)...)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = time.Second // a shared connection's master keeps our pipes open
	return command
}

func (s *session) launch() error {
	options := []string{"-T", "-x", "-o", "ConnectTimeout=10", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none"}
	if !s.prompts {
		options = append(options, "-o", "BatchMode=yes")
	}
	s.ended, s.kill = context.WithCancel(context.Background())
	// This command means the same to every login shell.
	process := s.command(s.ended, options, "exec /bin/sh")
	output, printed := io.Pipe()
	process.Stdout, process.Stderr = printed, &s.errors
	var err error
	if s.input, err = process.StdinPipe(); err == nil {
		err = process.Start()
	}
	if err != nil {
		s.kill()
		return err
	}
	s.process, s.words = process, make(chan []string)
	go func() {
		_ = process.Wait() // what it printed tells more
		_ = printed.Close()
	}()
	go s.listen(output)
	return nil
}

// listen passes on what is meant for us, and sets aside whatever else a login prints.
func (s *session) listen(output io.Reader) {
	defer close(s.words)
	for lines := bufio.NewReader(output); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		if text, ours := strings.CutPrefix(string(line), marker); ours {
			s.words <- append(strings.Fields(text), "", "", "", "")
		} else {
			_, _ = fmt.Fprintf(&s.chatter, "%s\n", line)
		}
	}
}

// start plays this end's part, until the agent answers.
func (s *session) start(ctx context.Context) *peers.Error {
	if ctx.Err() != nil {
		return s.failure("stopped before the login to %s", "try again")
	}
	if err := s.launch(); err != nil {
		return s.failure("cannot run ssh for %s: "+err.Error(), "check the limits on processes and open files (`ulimit -u -n`)")
	}
	_, _, port := peers.Split(s.address)
	s.write([]byte(s.program.script(port)))
	limit := loginTime
	if s.prompts {
		limit = promptTime
	}
	for ; ; limit = stepTime {
		select {
		case <-ctx.Done():
			s.kill()
			return s.failure("stopped before the agent on %s had started", "try again")
		case <-time.After(limit):
			s.kill()
			return s.failure(fmt.Sprintf("the login to %%s got no further for %v", limit), s.tryByHand()+", and that its shell's start-up files neither wait nor read input")
		case words, running := <-s.words:
			s.slow.Stop()
			if !running {
				return s.explainExit()
			}
			if done, failure := s.answer(ctx, words); done {
				return failure
			}
		}
	}
}

func (s *session) answer(ctx context.Context, words []string) (done bool, failure *peers.Error) {
	const install = "install fabscope there, in the PATH of a login"
	switch words[0] {
	case "send":
		s.write(s.program.code)
	case askKey:
		s.write([]byte(keyLine(s.agent.Key())))
	case "system":
		return true, s.failure("%s runs "+words[1]+" "+words[2]+", and this program is built for "+s.program.system, install)
	case "nowhere":
		return true, s.failure("%s has no folder with room from which a program may run (tried /dev/shm, /tmp, /var/tmp and the home folder)", install)
	case ready:
		go s.beat()
		return true, s.find(ctx, words[1], words[2], words[3])
	}
	return false, nil
}

// write does not wait. The far end asks for each part only once it has read the last.
func (s *session) write(data []byte) {
	go func() { _, _ = s.input.Write(data) }() // if it fails, ssh has ended and says why
}

func (s *session) beat() {
	for {
		select {
		case <-s.ended.Done():
			return
		case <-time.After(heartbeat):
			_, _ = io.WriteString(s.input, "\n") // a lost agent shows when it is next called
		}
	}
}

// find looks for the new agent at the address that its sshd was reached at,
// and then, in case that lies behind a translation, at the one that ssh dialled.
func (s *session) find(ctx context.Context, id, port, reachedAt string) *peers.Error {
	var first error
	try := func(host string) bool {
		err := s.agent.Redirect(ctx, s.address, net.JoinHostPort(host, port), id)
		first = cmp.Or(first, err)
		return err == nil
	}
	if reachedAt != "" && try(reachedAt) {
		return nil
	}
	if host := s.configuredHost(ctx); host != reachedAt && try(host) {
		return nil
	}
	return s.blocked(port, first)
}

// configuredHost is the host that an alias in ssh's configuration stands for.
func (s *session) configuredHost(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, partTime)
	defer cancel()
	settings, _ := s.command(ctx, []string{"-G"}).Output() // without them, the name is the host
	for line := range strings.Lines(string(settings)) {
		if host, found := strings.CutPrefix(line, "hostname "); found {
			return strings.TrimSpace(host)
		}
	}
	_, host, _ := peers.Split(s.address)
	return host
}

// stop ends the agent by ending its input, and returns when ssh is gone.
func (s *session) stop() {
	if s.process == nil {
		return
	}
	_ = s.input.Close()
	defer time.AfterFunc(partTime, s.kill).Stop()
	for range s.words { // only its end matters
	}
	s.kill()
}
