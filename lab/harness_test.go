package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"fabscope/lab/need"
	"fabscope/lab/rxe"
	"fabscope/lab/term"
)

func TestHarnessCarriesPerftestOnBothRails(t *testing.T) {
	need.Long(t)
	lab := sharedLab(t)
	for _, device := range []string{"rxe0", "rxe1"} {
		const messages = 50
		received := func() (packets int) {
			text := shell(t, lab.Node(2), "cat /sys/class/infiniband/"+device+"/ports/1/hw_counters/rcvd_pkts")
			if _, err := fmt.Sscan(text, &packets); err != nil {
				t.Fatal(err)
			}
			return packets
		}
		before := received()
		perftest := fmt.Sprintf("ib_write_bw -F -d %s -s 1024 -n %d", device, messages)
		server := lab.Node(2).Start(perftest)
		defer server.Signal(syscall.SIGKILL)
		shell(t, lab.Node(2), "until [[ $(ss -Hltn sport = 18515) ]]; do sleep 0.2; done")
		shell(t, lab.Node(1), perftest+" node2")
		if output, err := server.Wait(bounded(t)); err != nil || output.Exit != 0 {
			t.Fatalf("the server on %s: %+v, %v", device, output, err)
		}
		if packets := received() - before; packets < messages {
			t.Errorf("%s received %d packets for %d messages", device, packets, messages)
		}
	}
}

func TestHarnessPassesOutputSignalsAndStatus(t *testing.T) {
	node := sharedLab(t).Node(1)
	got, err := node.Run(bounded(t), "sleep 5 & head -c 200000 /dev/zero; hostname >&2; exit 3")
	if want := (rxe.Output{Stdout: string(make([]byte, 200000)), Stderr: "node1\n", Exit: 3}); err != nil || got != want {
		t.Errorf("%d bytes, stderr %q, exit %d, %v", len(got.Stdout), got.Stderr, got.Exit, err)
	}

	process := node.Start("echo ready; exec sleep 600")
	if err := process.WaitFor(bounded(t), "ready"); err != nil {
		t.Fatal(err)
	}
	process.Signal(syscall.SIGTERM)
	if got, err := process.Wait(bounded(t)); err != nil || got.Exit != 128+int(syscall.SIGTERM) {
		t.Errorf("after SIGTERM: %+v, %v", got, err)
	}
}

func TestHarnessInstallsARebuiltProgram(t *testing.T) {
	need.Long(t)
	lab := sharedLab(t)
	program := filepath.Join(t.TempDir(), "edition")
	for _, edition := range []string{"one", "two"} {
		if err := os.WriteFile(program, []byte("#!/bin/sh\necho -n "+edition+" >$LAB/edition\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := lab.Install(bounded(t), program); err != nil {
			t.Fatal(err)
		}
		shell(t, lab.Node(2), "edition")
		if got, err := os.ReadFile(filepath.Join(lab.SharedDir(), "edition")); string(got) != edition {
			t.Errorf("ran edition %q, %v; want %s", got, err, edition)
		}
	}
}

func TestHarnessOpensATerminalOnANode(t *testing.T) {
	need.Long(t)
	node, ctx := sharedLab(t).Node(2), bounded(t)
	terminal, err := term.Start(ctx, node, term.Config{Command: "read -r; hostname; stty size; exit 4"})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	if err := terminal.Press(ctx, "Enter"); err != nil {
		t.Fatal(err)
	}
	if status, err := terminal.Wait(ctx, patience); err != nil || status != 4 {
		t.Fatalf("status %d, %v", status, err)
	}
	if screen, err := terminal.Screen(ctx); strings.TrimSpace(screen) != "node2\n24 80" {
		t.Errorf("screen %q, %v", screen, err)
	}
}
