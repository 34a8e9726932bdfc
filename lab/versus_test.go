package lab

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"fabscope/lab/need"
)

func TestOneCommandSetsFabscopeBesidePerftest(t *testing.T) {
	need.Long(t)
	p, far := newPair(t), sharedCluster(t).Node(3)
	ctx, cancel := context.WithTimeout(t.Context(), 4*patience)
	defer cancel()
	table, err := p.near.Shell(ctx, p.sshTo(far)+" fabscope perftest node3 -d rxe1 --runs 1")
	if t.Log(table); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(table, "emulated]") || !strings.Contains(table, "node3: rxe1") {
		t.Error("the table does not say what it ran on")
	}
	rows := regexp.MustCompile(`(?m)^\w+-(?:bw|lat) \w+ +(Gb/s|Mops|us p50|us p99.9) .* ([\d.]+)$`).FindAllStringSubmatch(table, -1)
	equal(p, "rows", len(rows), 10)
	for _, row := range rows {
		// A wrong unit or column is out by more than the lab's noise.
		if ratio, _ := strconv.ParseFloat(row[2], 64); row[1] != "us p99.9" {
			p.check(between(row[0], ratio, 0.2, 5))
		}
	}
	shell(t, far, "while pgrep '^ib_(write|read|send)_'; do sleep 0.2; done")
}
