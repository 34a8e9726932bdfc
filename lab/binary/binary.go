// Package binary builds this module's programs for tests and benchmarks.
package binary

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
)

// Fabscope builds the product at its first call and returns the path of the binary.
// The binary stays in the checkout's bin folder, so later test runs relink only after a change.
func Fabscope() (string, error) { return fabscope() }

var fabscope = sync.OnceValues(func() (string, error) {
	path := filepath.Join(checkout(), "bin", "fabscope")
	return path, Build(context.Background(), ".", path)
})

// Build compiles pkg, named from the root of the checkout, to the absolute path output.
// Each of env is a NAME=value for the go command.
func Build(ctx context.Context, pkg, output string, env ...string) error {
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", output, pkg)
	build.Dir = checkout()
	build.Env = append(os.Environ(), env...)
	if text, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build %s: %w\n%s", pkg, err, text)
	}
	return nil
}

func checkout() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}
