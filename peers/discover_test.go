package peers

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"sync/atomic"
	"testing"
	"time"
)

func TestDiscoverFollowsAChain(t *testing.T) {
	var chain []*Agent
	for i, name := range []string{"e", "d", "c", "b", "a"} {
		chain = append(chain, startAgent(t, Config{Name: name}))
		if i > 0 {
			mustMeet(t, chain[i], chain[i-1])
		}
	}
	stale := startAgent(t, Config{Name: "stale"})
	mustMeet(t, stale, chain[2])
	seeker, broken := startAgent(t, Config{Name: "seeker"}), startMock(t, func(conn net.Conn) { conn.Close() })
	stale.Close()

	d, e := chain[1].Self().Address, chain[0].Self().Address
	nodes, failures := seeker.Discover(t.Context(), []string{e, broken, seeker.Self().Address, d, e, broken})
	if names(nodes) != "e d a b c" || names(seeker.Known()) != "a b c d e" || len(failures) != 1 {
		t.Fatalf("found %q, knows %q, failures %v", names(nodes), names(seeker.Known()), failures)
	}
	wantFailure(t, failures[0], Unreachable, broken)
}

func TestCancelledDiscoveryForgetsNobody(t *testing.T) {
	a, b := startAgent(t, Config{}), startAgent(t, Config{Name: "b"})
	mustMeet(t, a, b)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := a.Meet(ctx, b.Self().Address)
	nodes, failures := a.Discover(ctx, []string{b.Self().Address})
	if err == nil || len(nodes) != 0 || len(failures) != 1 || names(a.Known()) != "b" {
		t.Errorf("%v; found %v, failures %v, knows %v", err, nodes, failures, a.Known())
	}
}

func TestRestartedPeerReplacesItselfAndADeadOneIsForgotten(t *testing.T) {
	a, old := startAgent(t, Config{}), startAgent(t, Config{Name: "old"})
	address := mustMeet(t, a, old).Address
	old.Close()
	reborn := startAgent(t, Config{Name: "new", Listen: address})
	mustMeet(t, reborn, a)
	if got := names(a.Known()); got != "new" {
		t.Errorf("knows %q", got)
	}
	reborn.Close()
	_, err := a.Meet(t.Context(), address)
	wantFailure(t, err, Unreachable, "connection refused", "fabscope serve")
	if got := names(a.Known()); got != "" {
		t.Errorf("still knows %q", got)
	}
}

func TestRosterDropsItsStalestWhenFull(t *testing.T) {
	r := roster{entries: map[string]rosterEntry{}}
	entry := func(i int) rosterEntry {
		return rosterEntry{node: Node{ID: fmt.Sprint(i), Address: fmt.Sprint("at", i), Seen: time.Unix(int64(i), 0)}}
	}
	for i := range maxKnown {
		r.entries[fmt.Sprint(i)] = entry(i)
	}
	r.add(entry(maxKnown))
	if _, kept := r.entries["0"]; kept || len(r.entries) != maxKnown {
		t.Errorf("%d entries, stalest kept: %v", len(r.entries), kept)
	}
}

func quickRounds(timing *timing) { timing.round = 10 * time.Millisecond }

func TestJoinFollowsPeersAsTheyComeAndGo(t *testing.T) {
	seed := startAgent(t, Config{})
	address := seed.Self().Address
	seed.Close()

	var picture atomic.Value
	joiner := startAgent(t, Config{Quiet: true}, quickRounds)
	go joiner.Join(context.Background(), []string{address}, func(nodes []Node, failures []error) {
		picture.Store(fmt.Sprintf("%s/%d", names(nodes), len(failures)))
	})
	await := func(want string) { eventually(t, want, func() bool { return picture.Load() == want }) }

	await("/1")
	seed = startAgent(t, Config{Name: "seed", Listen: address})
	await("seed/0")
	late := startAgent(t, Config{Name: "late"})
	mustMeet(t, late, seed)
	await("seed late/0")
	late.Close()
	await("seed/0")
}

func TestJoinVisitsABigClusterInTurns(t *testing.T) {
	const size = roundSize + 8
	var greeted [size]atomic.Int32
	var addresses []string
	for i := range size {
		count := func() json.RawMessage { greeted[i].Add(1); return nil }
		addresses = append(addresses, startAgent(t, Config{Open: true, Describe: count}).Listening())
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	round := 0
	startAgent(t, Config{Open: true}, quickRounds).Join(ctx, addresses, func(nodes []Node, _ []error) {
		if len(nodes) != size {
			t.Errorf("round %d reported %d nodes", round, len(nodes))
		}
		if round++; round == 3 {
			cancel()
		}
	})
	total := 0
	for i := range size {
		if total += int(greeted[i].Load()); greeted[i].Load() < 2 {
			t.Errorf("node %d was never revisited", i)
		}
	}
	if want := size + 2*roundSize; total != want {
		t.Errorf("%d handshakes, want %d", total, want)
	}
}

// BenchmarkTenAgents is the demo's start: nine agents meet the first, and the last finds them all.
func BenchmarkTenAgents(b *testing.B) {
	for b.Loop() {
		agents := []*Agent{startAgent(b, Config{})}
		for i := 1; i < 10; i++ {
			agents = append(agents, startAgent(b, Config{}))
			if nodes, _ := agents[i].Discover(b.Context(), []string{agents[0].Listening()}); len(nodes) != i {
				b.Fatalf("found %d of %d", len(nodes), i)
			}
		}
		for _, agent := range agents {
			agent.Close()
		}
	}
}
