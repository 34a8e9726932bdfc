package lab

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The suites that run on the null device elsewhere run here on a real
// libibverbs, with rxe0 joined to itself.
func TestVerbsSuitesPassOnSoftRoCE(t *testing.T) {
	lab := sharedLab(t)
	for pkg, tests := range map[string]string{
		"ibverbs": "^TestDevice",
		"loop":    "CountsExactly|WatchesTheLastByte|VerifyChecks|HaltWakes|FailedRequest",
	} {
		t.Run(pkg, func(t *testing.T) {
			program := filepath.Join(t.TempDir(), pkg+".test")
			if output, err := exec.CommandContext(bounded(t), "go", "test", "-c", "-o", program, "fabscope/verbs/"+pkg).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			if err := lab.Install(bounded(t), program); err != nil {
				t.Fatal(err)
			}
			got, err := lab.Node(1).Run(bounded(t), "FABSCOPE_TEST_DEVICE=rxe0 "+pkg+".test -test.v -test.timeout 100s -test.run '"+tests+"'")
			if err != nil || got.Exit != 0 || !strings.Contains(got.Stdout, "--- PASS") || strings.Contains(got.Stdout, "--- SKIP") {
				t.Errorf("exit %d, %v\n%s%s", got.Exit, err, got.Stdout, got.Stderr)
			}
		})
	}
}
