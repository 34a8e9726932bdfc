package term

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// Machine is where a terminal runs: [Host], or a node of the lab.
type Machine interface {
	// Shell runs a bash command that must succeed, and returns its standard output.
	Shell(ctx context.Context, command string) (string, error)
}

// Host is this machine.
type Host struct{}

// Shell implements [Machine].
func (Host) Shell(ctx context.Context, command string) (string, error) {
	var complaints strings.Builder
	bash := exec.CommandContext(ctx, "bash", "-c", command)
	bash.Stderr = &complaints
	output, err := bash.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", command, err, &complaints)
	}
	return string(output), err
}

// Available says why this machine cannot run a terminal, or returns nil.
func Available() error {
	if _, err := exec.LookPath("tmux"); err != nil {
		return errors.New("terminal tests need tmux: run make packages")
	}
	return nil
}
