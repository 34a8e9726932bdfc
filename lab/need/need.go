// Package need skips a test on a machine that lacks what it needs, unless the lab was promised.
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
