package view

import (
	"fabscope/engine"
	"fabscope/ui/internal/plot"
)

// drawPresenter is for the back of a room: one big figure, and one big plot.
func (f frame) drawPresenter(on plot.Canvas) {
	switch f.kind {
	case engine.KindMatrix:
		f.drawMap(on)
		return
	case engine.KindCheck:
		f.drawSteps(on)
		return
	}
	title := plot.Strong.Text(f.result.Benchmark)
	if nodes := f.result.Nodes; len(nodes) == 2 && f.kind == engine.KindPair {
		title = title.Add(plot.Plain, " "+nodes[0].Name+f.arrow()+nodes[1].Name)
	}
	inside := f.drawAlerts(on, 0).Panel(title)
	h := f.headline()
	const textWidth = 26
	digits := on.Glyphs.Large(h.number(), inside.Width-textWidth-3, max(inside.Height/3, min(inside.Height-8, 5)))
	margin := min(inside.Height/16, 2)
	top, rest := inside.Top(len(digits) + margin + 1)
	width := on.Measure(plot.Plain.Text(digits[0]))
	figure, text := top.Part((top.Width-width-textWidth-3)/2, margin, top.Width, len(digits)).Left(width + 3)
	for y, row := range digits {
		figure.Write(0, y, plot.Accent.Text(row))
	}
	lines := []plot.Line{f.caption(), f.label()}
	if f.result.Benchmark == engine.Congestion {
		lines = append(lines, f.loadState())
	} else if f.finished() || f.Run.Phase == engine.Reconnecting {
		lines = append(lines, f.state())
	}
	lines = append(lines, h.more[:min(len(h.more), 1)]...)
	apart := min(max(text.Height/5, 1), 2)
	for i, line := range lines {
		text.Write(0, max(text.Height-1-apart*(len(lines)-1), 0)+apart*i, line)
	}
	chart, _ := f.timeChart(rest.Width)
	if f.presentsSweep() {
		chart, _ = f.sweepChart()
	}
	chart.Draw(rest)
	on.Part(0, 0, on.Width, inside.Height+2).Caption(h.setting, chart.Legend(on.Glyphs))
}

func (f frame) presentsSweep() bool {
	return f.sweepAxis().Swept() && !f.result.Settings.Continuous && f.result.Benchmark != engine.Congestion
}

func (f frame) arrow() string {
	switch plan := f.result.Settings; {
	case plan.Bidir:
		return " ↔ "
	case plan.Reverse:
		return " ← "
	}
	return " → "
}

// moveInPresenter has a cursor only where it shows a map or steps.
func (f frame) moveInPresenter(on plot.Canvas, right, down int) Cursor {
	switch f.kind {
	case engine.KindMatrix:
		return f.moveInMap(on, right, down)
	case engine.KindCheck:
		return f.moveInSteps(on, right, down)
	}
	return Cursor{}
}
