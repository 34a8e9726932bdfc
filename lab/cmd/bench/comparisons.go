package main

import (
	"fmt"
	"math"
	"slices"
)

// A comparison is one measurement, as each tool is asked for it.
type comparison struct {
	name         string
	unit         unit
	ours, theirs string
	// shaping is a queueing discipline for both ends of the fabric.
	shaping string
	// The ratio of ours to theirs should lie within these, if they are set.
	low, high float64
}

type unit string

const (
	megabits     unit = "Mbit/s"
	megaMessages unit = "M msg/s"
	kiloMessages unit = "k msg/s"
	microseconds unit = "us"
)

// Each tool has its own defaults here: this shows what the software costs.
var onNullDevice = []comparison{
	{name: "null write-bw 8", unit: megaMessages, ours: "write-bw --size 8", theirs: "ib_write_bw -s 8 -n 40000000", low: 2, high: math.Inf(1)},
	{name: "null read-bw 8", unit: megaMessages, ours: "read-bw --size 8", theirs: "ib_read_bw -s 8 -n 40000000"},
	{name: "null read-lat 8", unit: microseconds, ours: "read-lat", theirs: "ib_read_lat -s 8 -n 1000000"},
	{name: "null send-lat 8", unit: microseconds, ours: "send-lat", theirs: "ib_send_lat -s 8 -n 1000000"},
}

// Both tools have the same settings here: this shows whether the figures are true.
var inLab = []comparison{
	agreeing("lab write-bw 64K", megabits, "write-bw -s 64K -t 128 -n 400 -l 1 -Q 1 -I 0", "ib_write_bw -s 65536 -t 128 -n 400 -Q 1 -I 0"),
	agreeing("lab read-bw 64K", megabits, "read-bw -s 64K -t 128 -n 400 -l 1 -Q 1", "ib_read_bw -s 65536 -t 128 -n 400 -Q 1"),
	agreeing("lab send-bw 64K", megabits, "send-bw -s 64K -t 128 -n 400 -l 1 -Q 1 -I 0", "ib_send_bw -s 65536 -t 128 -n 400 -Q 1 -I 0"),
	agreeing("lab atomic-bw", kiloMessages, "atomic-bw -t 128 -n 8000 -l 1 -Q 100", "ib_atomic_bw -t 128 -n 8000 -Q 100"),
	agreeing("lab write-lat 8", microseconds, "write-lat -s 8 -n 1000 -I 0", "ib_write_lat -s 8 -n 1000 -I 0"),
	agreeing("lab read-lat 8", microseconds, "read-lat -s 8 -n 1000", "ib_read_lat -s 8 -n 1000"),
	agreeing("lab send-lat 8", microseconds, "send-lat -s 8 -n 1000 -I 0", "ib_send_lat -s 8 -n 1000 -I 0"),
	agreeing("lab atomic-lat", microseconds, "atomic-lat -n 1000", "ib_atomic_lat -n 1000"),
	{name: "20 Mbit/s write-bw", unit: megabits, ours: "write-bw", theirs: "ib_write_bw -n 128", shaping: "tbf rate 20mbit burst 32k limit 4m", low: 0.95, high: 1.05},
	{name: "5 ms send-lat", unit: microseconds, ours: "send-lat -D 1s", theirs: "ib_send_lat -n 100", shaping: "netem delay 5ms", low: 0.85, high: 1.15},
	{name: "5 ms read-lat", unit: microseconds, ours: "read-lat -D 1s", theirs: "ib_read_lat -n 100", shaping: "netem delay 5ms", low: 0.85, high: 1.15},
}

func agreeing(name string, in unit, ours, theirs string) comparison {
	return comparison{name: name, unit: in, ours: ours + " --warmup 0", theirs: theirs, low: 0.85, high: 1.15}
}

const rowFormat = "%-19s %-8s %-26s %-26s %6s  %s\n"

func (c comparison) row(ours, theirs []float64) string {
	ratio, target := median(ours)/median(theirs), ""
	if c.low > 0 {
		if target = fmt.Sprintf("%.2f to %.2f", c.low, c.high); math.IsInf(c.high, 1) {
			target = fmt.Sprintf("%.2f or more", c.low)
		}
		target += map[bool]string{true: ": met", false: ": MISSED"}[c.low <= ratio && ratio <= c.high]
	}
	return fmt.Sprintf(rowFormat, c.name, c.unit, spread(ours), spread(theirs), fmt.Sprintf("%.2f", ratio), target)
}

func spread(figures []float64) string {
	return fmt.Sprintf("%.5g [%.3g, %.3g]", median(figures), slices.Min(figures), slices.Max(figures))
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
