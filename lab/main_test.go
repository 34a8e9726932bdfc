package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"fabscope/lab/need"
	"fabscope/lab/rxe"
)

// patience bounds a step that takes seconds, on a host that may be busy.
const patience = 2 * time.Minute

var (
	booted    *rxe.Lab
	available = sync.OnceValue(rxe.Available)
	boot      = sync.OnceValue(func() (err error) {
		if dir := os.Getenv("FABSCOPE_LAB_DIR"); dir != "" {
			booted, err = rxe.Attach(dir)
		} else {
			booted, err = rxe.Boot(context.Background(), rxe.Config{Nodes: 4, Rails: 2})
		}
		return err
	})
)

func TestMain(m *testing.M) {
	status := m.Run()
	if booted != nil {
		if err := booted.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	}
	os.Exit(status)
}

// sharedLab returns the first two nodes of the shared cluster.
func sharedLab(t *testing.T) *rxe.Lab {
	t.Helper()
	return sharedCluster(t).First(2)
}

// sharedCluster returns the four-node, two-rail lab, which the first test to ask boots.
// A test must undo what it changes there, and must not be parallel.
func sharedCluster(t *testing.T) *rxe.Lab {
	t.Helper()
	if testing.Short() {
		need.Met(t, errors.New("-short leaves out the virtual machines"))
	}
	need.Met(t, available())
	if err := boot(); err != nil {
		t.Fatal(err)
	}
	return booted
}

// bounded returns a context for one step. It also works during the test's cleanup.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return ctx
}

// shell runs a command that must succeed, and returns its standard output.
func shell(t *testing.T, node *rxe.Node, command string) string {
	t.Helper()
	output, err := node.Shell(bounded(t), command)
	if err != nil {
		t.Fatal(err)
	}
	return output
}
