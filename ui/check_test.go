package ui

import (
	"strings"
	"testing"

	"fabscope/engine"
)

func TestCheckPrintsStepsAndAVerdictThatShowRepeats(t *testing.T) {
	u := newUser(t)
	_, address := u.serve("--name far")
	text := u.fabscope("check "+address+" --name near --device tcp --min-gbps 9999 --units mibps -o check.json").exits(1).prints(
		`(?m)^near <-> far \[TCP, not RDMA\]$`, `(?m)^  pass +latency +[\d.]+ us`, `(?m)^  fail +bandwidth +[\d.]+ MiB/s from far to near$`,
		`(?m)^  unchecked counters`, `(?m)^verdict: fail`, `(?m)^fail below-line-rate \(near`, `(?m)^  remedy: no other finding`,
	).stdout.String()
	for line := range strings.Lines(text) {
		if len(line) > 80 {
			t.Errorf("too wide: %q", line)
		}
	}
	if shown := u.fabscope("show check.json --units mibps").exits(0).stdout.String(); !strings.HasPrefix(shown, text) {
		t.Errorf("shown:\n%s\nprinted:\n%s", shown, text)
	}
}

func TestCheckTellsScriptsWhatHappened(t *testing.T) {
	u := newUser(t)
	r := decode[engine.Result](t, u.fabscope("check 127.0.0.1:1 --device tcp --json").exits(3).complains("peer-unreachable").stdout.String())
	if r.Verdict != engine.Flunked || r.Findings[0].ID != "peer-unreachable" {
		t.Errorf("%+v", r)
	}
	u.start("exec env -i \"$(command -v fabscope)\" check --device tcp --brief").exits(0).prints(`^(pass|warn asymmetric): .*\n$`)
	for args, says := range map[string]string{
		"--expect 400x8":          "give the count first",
		"-D 10m":                  "soaks the link to a peer",
		"--dscp 26":               "without a peer",
		"far --passive --mtu 512": "--passive sends none",
		"--brief --json":          "cannot share stdout",
	} {
		u.fabscope("check " + args).exits(2).complains(says)
	}
}

func TestADrainReasonIsOneShortHarmlessLine(t *testing.T) {
	f := engine.Finding{ID: "port-down", Severity: engine.Fail, Message: "a\n\x1b[2J" + strings.Repeat("long ", 100)}
	line := briefVerdict(engine.Result{Judgement: engine.Judgement{Verdict: engine.Flunked}, Findings: []engine.Finding{f, f, {Severity: engine.Info}}})
	if len(line) > briefLength || strings.ContainsAny(line, "\n\x1b") || !strings.HasPrefix(line, "fail port-down: a") || !strings.HasSuffix(line, "... (+1 more)") {
		t.Errorf("%q", line)
	}
}
