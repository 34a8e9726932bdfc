package plot

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fabscope/engine"
	"fabscope/ui/internal/report"
)

// A setting is one of the things that a run can sweep.
type setting struct {
	name   string
	of     func(engine.Point) int
	format func(int) string
	values []int
}

// Sweep plots the points against the swept setting, or returns "" if there are
// none, or if the box is smaller than MinWidth by MinHeight.
func Sweep(result engine.Result, unit report.Unit, width, height int, style Style) string {
	if len(result.Points) == 0 {
		return ""
	}
	x, others := sweptSettings(result)
	c := newChart(result, unit, style)
	c.against, c.dotted = "against "+x.name, true
	place := func(value int) float64 {
		if len(x.values) == 1 {
			return 0.5
		}
		i, _ := slices.BinarySearch(x.values, value)
		return float64(i) / float64(len(x.values)-1)
	}
	for _, value := range x.values {
		c.ticks = append(c.ticks, tick{place(value), x.format(value)})
	}

	var shown []string
	if len(others) > 0 {
		shown = c.nameCombinations(others, result.Points)
	}
	for _, point := range result.Points {
		at := place(x.of(point))
		switch {
		case len(others) > 0:
			if i := slices.Index(shown, combination(others, point)); i >= 0 {
				c.series[i].add(at, at, c.headline(point, unit))
			}
		case c.latency && point.Latency != nil:
			c.series[0].add(at, at, point.Latency.P50)
			c.series[1].add(at, at, point.Latency.P99)
		case !c.latency && len(point.Directions) == len(c.series):
			for i, direction := range point.Directions {
				c.series[i].add(at, at, unit.Of(direction.Gbps))
			}
		case len(c.series) == 1:
			c.series[0].add(at, at, c.headline(point, unit))
		}
	}
	return c.draw(width, height, style)
}

// headline is negative for a point that has no figure yet.
func (c chart) headline(point engine.Point, unit report.Unit) float64 {
	switch {
	case !c.latency:
		return unit.Of(point.Gbps)
	case point.Latency == nil:
		return -1
	}
	return point.Latency.P50
}

// sweptSettings returns the setting for the x axis, and any others that vary.
// Values still to be measured count too, so the axis holds still during a run.
func sweptSettings(result engine.Result) (x setting, others []setting) {
	plan := result.Settings
	all := []setting{
		{"size", func(p engine.Point) int { return p.Size }, engine.FormatSize, plan.Sizes},
		{"window", func(p engine.Point) int { return p.Window }, strconv.Itoa, plan.Windows},
		{"threads", func(p engine.Point) int { return p.Threads }, strconv.Itoa, plan.Threads},
	}
	var swept []setting
	for i := range all {
		s := &all[i]
		s.values = slices.Clone(s.values)
		for _, point := range result.Points {
			s.values = append(s.values, s.of(point))
		}
		slices.Sort(s.values)
		if s.values = slices.Compact(s.values); len(s.values) > 1 {
			swept = append(swept, *s)
		}
	}
	if len(swept) == 0 {
		return all[0], nil
	}
	return swept[0], swept[1:]
}

func combination(settings []setting, point engine.Point) string {
	values := make([]string, len(settings))
	for i, s := range settings {
		values[i] = s.format(s.of(point))
	}
	return strings.Join(values, "/")
}

// nameCombinations gives the chart a series for each combination of the
// settings or, of too many, an even spread from the first to the last.
func (c *chart) nameCombinations(settings []setting, points []engine.Point) []string {
	var all, names []string
	seen := map[string]bool{}
	for _, point := range points {
		if name := combination(settings, point); !seen[name] {
			seen[name] = true
			all = append(all, name)
		}
	}
	shown := all
	if len(all) > maxSeries {
		shown = make([]string, maxSeries)
		for i := range shown {
			shown[i] = all[i*(len(all)-1)/(maxSeries-1)]
		}
		c.against += fmt.Sprintf(", %d of %d", maxSeries, len(all))
	}
	c.series = nil
	for _, name := range shown {
		c.series = append(c.series, series{name: name})
	}
	for _, s := range settings {
		names = append(names, s.name)
	}
	c.keyTitle = strings.Join(names, "/")
	if c.latency {
		c.unit = "p50 " + c.unit
	}
	return shown
}
