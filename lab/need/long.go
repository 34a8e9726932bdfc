package need

import (
	"os"
	"testing"
)

// Exhaustive reports whether the long cases are wanted, as under make test-long.
func Exhaustive() bool { return os.Getenv("FABSCOPE_LONG") != "" }

// Long leaves a test to make test-long.
func Long(t testing.TB) {
	t.Helper()
	if !Exhaustive() {
		t.Skip("make test-long runs this")
	}
}
