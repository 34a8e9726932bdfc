package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"fabscope/engine"
)

// errNoFigure is worth another try: perftest prints zeroes when noise spoils
// its calibration of the CPU's clock.
var errNoFigure = errors.New("perftest gave no figure")

// ourPoint reads the one point of `fabscope run --json`.
func ourPoint(output []byte) (engine.Point, error) {
	var result engine.Result
	if err := json.Unmarshal(output, &result); err != nil || !result.Complete || len(result.Points) != 1 {
		return engine.Point{}, fmt.Errorf("fabscope gave no whole point: %s", output)
	}
	return result.Points[0], nil
}

func (u unit) of(point engine.Point) float64 {
	switch u {
	case megabits:
		return point.Gbps * 1e3
	case megaMessages:
		return point.Mops
	case kiloMessages:
		return point.Mops * 1e3
	}
	return point.Latency.P50
}

// fromPerftest reads the row under the heading. Its "MB/sec" are MiB, and have
// more digits on a slow link than its Gb/s.
func (u unit) fromPerftest(output string) (float64, error) {
	const average, messageRate, typical = 3, 4, 4
	column, scale := typical, 1.0
	switch u {
	case megabits:
		column, scale = average, 8*(1<<20)/1e6
	case megaMessages:
		column = messageRate
	case kiloMessages:
		column, scale = messageRate, 1e3
	}
	_, below, _ := strings.Cut(output, "#bytes")
	_, below, _ = strings.Cut(below, "\n")
	if row := strings.Fields(below); len(row) > column {
		if figure, err := strconv.ParseFloat(row[column], 64); err == nil && figure > 0 {
			return figure * scale, nil
		}
	}
	return 0, fmt.Errorf("%w: %s", errNoFigure, output)
}

// perftest completes a command line, with no complaint about the CPU's clock.
func (c comparison) perftest(port int) string { return fmt.Sprintf("%s -F -p %d", c.theirs, port) }

// untilListening is a script that waits up to 20 s for a perftest server.
func untilListening(port int) string {
	return fmt.Sprintf(`for _ in $(seq 200); do [ -n "$(ss -ltnH 'sport = :%d')" ] && break; sleep 0.1; done`, port)
}
