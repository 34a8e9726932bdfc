// Package need decides which tests run: it skips those whose tools are missing,
// unless the lab was promised, and sets the long ones apart.
package need

import (
	"os"
	"testing"
)

// Met ends the test if lack, the answer of some Available function, is an error.
// That is a skip, or a failure where FABSCOPE_LAB=required, as under make test.
func Met(t testing.TB, lack error) {
	t.Helper()
	switch {
	case lack == nil:
	case os.Getenv("FABSCOPE_LAB") == "required":
		t.Fatalf("FABSCOPE_LAB=required, but %v", lack)
	default:
		t.Skip(lack)
	}
}

// Exhaustive reports whether the long cases are wanted, as under make test-long.
func Exhaustive() bool { return os.Getenv("FABSCOPE_LONG") != "" }

// Long leaves a test to make test-long.
func Long(t testing.TB) {
	t.Helper()
	if !Exhaustive() {
		t.Skip("make test-long runs this")
	}
}
