package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"fabscope/peers"
)

// failure puts the host's name in place of the first %s of a message.
func (s *session) failure(message, remedy string) *peers.Error {
	_, host, _ := peers.Split(s.address)
	return &peers.Error{Kind: peers.Unreachable, Peer: host, Message: strings.Replace(message, "%s", host, 1), Remedy: remedy}
}

func (s *session) tryByHand() string {
	user, host, _ := peers.Split(s.address)
	return "check that `ssh " + strings.TrimPrefix(user+"@"+host, "@") + " true` works"
}

// The exit codes of sh when a command is missing, and of ssh when it fails itself.
const notFound, sshFailed = 127, 255

// explainExit says why ssh ended before the agent was ready.
func (s *session) explainExit() *peers.Error {
	said, code := cmp.Or(s.errors.lastLine(), s.chatter.lastLine(), "it printed nothing"), s.process.ProcessState.ExitCode()
	refused := func(remedy string) *peers.Error {
		failure := s.failure("the ssh login to %s was refused: "+said, remedy)
		failure.Kind = peers.Refused
		return failure
	}
	switch {
	case code == sshFailed && strings.Contains(said, "Host key verification failed"):
		return refused(s.tryByHand() + ", and accept or correct its host key there")
	case code == sshFailed && (strings.Contains(said, "Permission denied") || strings.Contains(said, "authentication failures")):
		return refused(s.tryByHand() + " without a password (see ssh-copy-id and ssh-add), or name another user as user@host")
	case code == sshFailed:
		return s.failure("ssh cannot reach %s: "+said, s.tryByHand())
	case code == notFound && strings.HasPrefix(said, "ssh: "):
		return s.failure("there is no ssh command here to reach %s with", "install the OpenSSH client, or name another command in "+commandVariable)
	}
	return s.failure(fmt.Sprintf("the agent on %%s did not start (exit code %d): %s", code, said), s.tryByHand()+"; or install a build of fabscope that runs there, and start `fabscope serve`")
}

func (s *session) blocked(port string, cause error) *peers.Error {
	reason := cause.Error()
	if known, ok := errors.AsType[*peers.Error](cause); ok {
		reason = known.Message
	}
	return s.failure("ssh started an agent on %s, but its TCP port "+port+" cannot be reached: "+reason,
		"open that port in the firewall, or name one that is open as host:port; ssh does not carry the agent's traffic")
}

// A tail keeps the end of what a process prints.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(more []byte) (int, error) {
	const kept = 4 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, more...)
	t.text = t.text[max(len(t.text)-kept, 0):]
	return len(more), nil
}

// lastLine passes over what ssh says as a matter of routine.
func (t *tail) lastLine() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.FieldsFunc(string(t.text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range slices.Backward(lines) {
		if !strings.HasPrefix(line, "Disconnected from") && !strings.HasPrefix(line, "Warning: Permanently added") {
			return strings.TrimSuffix(strings.TrimPrefix(line, "fabscope: "), ".")
		}
	}
	return ""
}
