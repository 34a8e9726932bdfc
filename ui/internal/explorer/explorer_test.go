package explorer_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"fabscope/engine"
	"fabscope/peers"
	"fabscope/ui/internal/plot"
	"fabscope/verbs"
)

const (
	anyPort = "127.0.0.1:0"
	liveRow = `▸ +\S+ .*\d`
)

// endless runs until it is stopped, and gently.
var endless = engine.Plan{Sizes: []int{4096}, Seconds: 600, RatePerSecond: 2000}

func TestPickRunStopChangeAndRunAgain(t *testing.T) {
	_, far := startNode(t, "node2", anyPort)
	c := open(t, setup{Name: "node1", Peers: []string{far}, Rows: 23})
	c.sees(`peer +node2`, `write-bw`, `size +64K`, `window +128`, `threads +1`, `Ports`, `node1`, `node2`, `TCP will be used`,
		`\$ fabscope run write-bw `+far, `enter run`, `q quit`)

	c.press("Down")
	c.enters("1K:4K")
	c.press("Down", "Left", "Down", "Down")
	c.enters("10m")
	c.sees(`--size 1K:4K --window 64\s+--duration 10m`)
	c.press("Enter")
	c.sees(`write-bw +node1 → node2`, `Gb/s +TCP, not RDMA`, `point 1 of 3`, `Gb/s over time +Gb/s against size`, `●`, `1K +2K +4K`, liveRow, `q quit`)
	c.press("s")
	c.sees(`stopped +1 of 3 points`, `enter run again`)
	c.press("u")
	c.sees(`MiB/s +TCP, not RDMA`, `MiB/s over time`)

	// The window means nothing to a latency, but is kept for the way back.
	c.press("Escape")
	c.sees(`Measure`)
	c.enters("50ms")
	c.press("Up", "Up", "Up", "Up", "Right", "Right", "Right", "Right", "Right", "Right")
	c.lacks(c.sees(`run send-lat \S+ --size 1K:4K --duration 50ms`), "--window")
	c.press("Enter")
	c.sees(`µs +TCP, not RDMA`, `best: `, `100% +done +3 of 3 points`, `over time.*p50.*p99`, `\n +4K +.*\d`)
	c.press("Escape", "Home")
	c.sees(`run write-bw \S+ --size 1K:4K --window 64`)
	c.press("q")
	c.ends(`left with done, 3 points: fabscope run send-lat ` + far)
}

func TestDemoStartsByItselfAndQuittingKeepsItsPoints(t *testing.T) {
	_, far := startNode(t, "node2", anyPort)
	c := open(t, setup{Name: "node1", Peers: []string{far}, Demo: true})
	c.sees(`node1 → node2`, `TCP, not RDMA`, `point ([2-9]|1\d) of 17`, `against size`)
	c.press("C-c")
	c.ends(`left with \w+, [1-9]\d* points`)
}

func TestASignalEndsTheRunAndRestoresTheTerminal(t *testing.T) {
	c := open(t, setup{Name: "node1", Plan: endless})
	process, err := strconv.Atoi(c.reads(`process (\d+)\n`))
	c.must(err)
	c.sees(`peer +this node`)
	c.press("Enter")
	c.sees(`node1 → node1`, liveRow)
	c.must(syscall.Kill(process, syscall.SIGTERM))
	c.ends(`left with stopped, 1 points`)
}

func TestWrongValuesAndPlansAreExplainedInPlace(t *testing.T) {
	c := open(t, setup{Name: "node1", Benchmark: "read-bw"})
	c.press("Down")
	c.enters("12q")
	c.sees(`\[ 12q`, `Not accepted: --size: .*12q`, `esc cancel`)
	c.press("BSpace", "K", "Enter")
	c.lacks(c.sees(`--size 12K`), "Not accepted")
	c.press("BSpace")
	c.sees(`size +‹ 64K`)

	c.press("o")
	for _, option := range engine.Options() {
		if b, _ := engine.Lookup("read-bw"); option.Applies(b) {
			c.sees(`▸ ` + option.Name + ` `)
			if option.Name == "connection" {
				c.press("Right", "Enter")
				c.sees(`‹ uc ›`, `Cannot run: `, `--connection uc`)
			}
			c.press("Down")
		}
	}
	c.press("q")
	c.ends(`left with nothing`)
}

func TestAPeerThatIsAddedTooSoonIsRetried(t *testing.T) {
	early, address := startNode(t, "node2", anyPort)
	c := open(t, setup{Name: "node1"})
	c.must(early.Close())
	c.press("a")
	c.enters("gpu[1-")
	c.sees(`Add a peer: gpu\[1-`, `Not accepted: `)
	c.press("C-u")
	c.enters(address)
	c.sees(`peer-unreachable, retrying`, `Retrying: nothing listens at `+address, `serve`)
	startNode(t, "node2", address)
	c.lacks(c.sees(`peer +‹ node2 ›`, `run write-bw `+address), "Retrying")
}

func TestALongPeerListScrollsAndIsSearched(t *testing.T) {
	var addresses []string
	for i := range 200 {
		_, address := startNode(t, fmt.Sprintf("gpu%03d", i), anyPort)
		addresses = append(addresses, address)
	}
	c := open(t, setup{Name: "node1", Peers: addresses})
	c.press("Up", "End")
	c.sees(`-201 of 201`, `● gpu199`)
	c.press("Home", "PageDown", "PageDown")
	c.sees(`● gpu019`, `gpu021`)
	c.press("/")
	c.enters("U021")
	c.sees(`‹ gpu021 ›`, `run write-bw `+addresses[21])
}

func TestTheMeasuredConsoleAndABystanderSeeWhoRuns(t *testing.T) {
	measured := open(t, setup{Name: "node2"})
	address := measured.reads(`answering on (\S+)\n`)
	measured.press("Up")
	director, _ := startNode(t, "node1", anyPort)
	plan := endless
	plan.Benchmark, plan.Peer, plan.Device = "send-bw", address, verbs.TCPDevice
	run := director.Start(t.Context(), plan)
	measured.sees(`node1 is measuring this node: send-bw`, `Peers`, `node1 +busy`)

	bystander := open(t, setup{Name: "node3", Peers: []string{address}})
	bystander.sees(`Busy: node1 holds node2 for send-bw`)
	bystander.press("Enter")
	bystander.sees(`unreached`, `peer-busy`, `stop\s+it\s+on\s+node1`)
	bystander.press("q")
	bystander.ends(`left with unreached, 0 points`)

	run.Stop()
	measured.sees(`answering on \S+\n\n`)
}

func TestALostPeerIsNamedAndThePointsStay(t *testing.T) {
	node2, far := startNode(t, "node2", anyPort)
	plan := endless
	plan.Seconds, plan.Sizes = 1, []int{1, 2, 4, 8, 16, 32, 64, 128, 256, 512}
	c := open(t, setup{Name: "node1", Peers: []string{far}, Plan: plan, Rows: 23})
	c.press("Enter")
	c.sees(`point [2-9] of 10`)
	c.must(node2.Close())
	c.sees(`TCP, not RDMA`, `failed`, `over time`, `●`, `fail peer-lost.*node2`, `enter run again`)
	c.press("d")
	c.sees(`Findings`, `peer-lost`, `Command`)

	// A run that fails without points does not displace one that has some.
	c.press("d", "Enter")
	c.sees(`unreached`, `nothing listens`)
	c.press("q")
	c.ends(`left with failed, [1-9] points`)
}

func TestFreezingHoldsTheScreenButNotTheRun(t *testing.T) {
	c := open(t, setup{Name: "node1", Plan: endless})
	c.press("Enter")
	c.sees(liveRow)
	c.press("Space")
	c.sees(`FROZEN`)
	time.Sleep(300 * time.Millisecond) // for the rest of that frame
	frozen := c.sees(`FROZEN`)
	time.Sleep(2 * time.Second)
	if later := c.sees(`FROZEN`); later != frozen {
		t.Errorf("the frozen screen\n%s\nbecame\n%s", frozen, later)
	}
	c.press("Space")
	c.lacks(c.sees(`\A[^F]*\n`, `measuring`, `0s .* ([3-9]|\d\d)s`), "FROZEN")
}

func TestEverySizeOfTerminalInASCII(t *testing.T) {
	plan := engine.Plan{Seconds: 0.02, Bidir: true, RatePerSecond: 20000}
	for size := range 30 {
		plan.Sizes = append(plan.Sizes, 101+size)
	}
	c := open(t, setup{Name: "node1", Plan: plan, Style: plot.Style{Glyphs: plot.ASCII}})
	pure := func(screen string) {
		t.Helper()
		if strings.ContainsFunc(screen, func(r rune) bool { return r > '~' }) {
			t.Errorf("not ASCII:\n%s", screen)
		}
	}
	pure(c.sees(`q quit`))
	c.press("Enter")
	c.lacks(c.sees(`done +30 of 30`, `\n \^ `, `\n +130 .*\n`, `q quit`), "\n    101 ")
	c.press("Home")
	c.sees(`\n +101 +\d`, `\n v `)

	for _, size := range [][2]int{{200, 60}, {1, 1}, {60, 18}, {40, 10}, {80, 23}} {
		c.must(c.terminal.Resize(t.Context(), size[0], size[1]))
		switch {
		case size[0] == 40:
			c.sees(`This terminal is 40x10`)
		case size[0] > 40:
			bottom := fmt.Sprintf(`\A  fabscope.*\n(.*\n){%d}.*q quit\n\z`, size[1]-2)
			for _, visit := range [][2]string{{"?", "Running"}, {"?", `over time`}, {"d", "Method"}, {"d", `against size`},
				{"Escape", "Benchmarks"}, {"o", "Sweep"}, {"o", "Benchmarks"}, {"r", "TCP, not RDMA"}} {
				c.press(visit[0])
				c.sees(regexp.QuoteMeta(visit[1]))
				pure(c.sees(bottom))
			}
		}
	}
}

func TestAPeersPortsShowAndStayText(t *testing.T) {
	ports := []verbs.Port{
		{Device: "mlx5_0", State: verbs.StateDown, LinkLayer: verbs.Ethernet, RateGbps: 100, MTU: 1024},
		{Device: "rxe\x1b[2J", State: verbs.StateActive, LinkLayer: verbs.Ethernet, Emulation: verbs.Software, RateGbps: 2.5, MTU: 1024},
	}
	for i := 1; i <= 6; i++ {
		ports = append(ports, verbs.Port{Device: fmt.Sprint("mlx5_", i), State: verbs.StateActive, LinkLayer: verbs.InfiniBand, RateGbps: 400, MTU: 4096})
	}
	details, err := json.Marshal(map[string][]verbs.Port{"ports": ports})
	if err != nil {
		t.Fatal(err)
	}
	agent, err := peers.Start(peers.Config{Name: "node2", Listen: anyPort, Open: true, Describe: func() json.RawMessage { return details }})
	if err != nil {
		t.Fatal(err)
	}
	defer agent.Close()
	c := open(t, setup{Name: "node1", Peers: []string{agent.Self().Address}, Rows: 23})
	c.sees(`Ports`, `node2 +rxe\?\[2J +active +Ethernet +emulated +MTU 1024`, `mlx5_1 +active +InfiniBand +400 Gb/s +MTU 4096 +d shows 6 more`)
	c.press("d")
	c.sees(`mlx5_6 +active`, `mlx5_0 +down`)
}
