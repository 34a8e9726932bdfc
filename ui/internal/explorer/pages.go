package explorer

import (
	"math"
	"slices"
	"strings"

	"fabscope/engine"
	"fabscope/ui/internal/report"
)

// drawPage shows the part of a long text that it has been scrolled to.
func (m *model) drawPage(lines []string, width, height int) []string {
	room := height - 1
	from := max(min(m.cursors[m.screen], len(lines)-room), 0)
	to := min(from+room, len(lines))
	m.cursors[m.screen] = from
	return append(fill(lines[from:to], room), m.theme.spread("", m.theme.faint.Render(moreHint(from > 0, to < len(lines))), width))
}

// helpLines start with the keys of the screen that help was asked from.
func (m *model) helpLines(width int) []string {
	type section struct {
		title string
		of    screen
	}
	sections := []section{{"Choosing", forms}, {"Running", runScreen}, {"Anywhere", 0}, {"Typing", editing}, {"Reading a page", pages}}
	if m.under == runScreen {
		sections[0], sections[1] = sections[1], sections[0]
	}
	var lines []string
	for _, s := range sections {
		lines = append(lines, m.theme.heading(s.title, "", width))
		for _, b := range bindings {
			if anywhere := b.on&forms != 0 && b.on&runScreen != 0; anywhere && s.of == 0 || !anywhere && b.on&s.of != 0 {
				lines = append(lines, "  "+m.theme.accent.Render(m.theme.pad(m.theme.keyLabel(b), 11))+b.long)
			}
		}
	}
	return lines
}

// detailLines hold, uncut, all that the screen beneath may have abridged.
func (m *model) detailLines(width int) []string {
	t := m.theme
	var lines []string
	section := func(title string, body []string) {
		if len(body) > 0 {
			lines = slices.Concat(lines, []string{t.heading(title, "", width)}, body, []string{""})
		}
	}
	if m.under == runScreen {
		result := m.trial.result()
		section("Findings", t.findings(result.Findings, width))
		var method []string
		for _, line := range slices.Concat(report.Heading(result), report.NewTable(result, m.unit, width).Legend(result.Points)) {
			method = append(method, wrap(line, width)...)
		}
		section("Method", method)
		section("Command", m.commandLines(m.trial.plan, width, math.MaxInt))
		return lines
	}
	section("Before running", m.problems(width))
	section("Ports", m.portLines(width, math.MaxInt))
	section("Findings on this node", t.findings(m.local.findings, width))
	section("Command", m.commandLines(m.plan(), width, math.MaxInt))
	var troubles []engine.Finding
	for _, p := range m.roster.peers {
		if p.trouble.ID != "" {
			troubles = append(troubles, p.trouble)
		}
	}
	section("Peers that do not answer", t.findings(troubles, width))
	return lines
}

// findings are wrapped in full, the gravest first.
func (t theme) findings(findings []engine.Finding, width int) []string {
	var lines []string
	for _, severity := range []engine.Severity{engine.Fail, engine.Warn, engine.Info} {
		for _, finding := range findings {
			if finding.Severity == severity {
				lead, text, _ := strings.Cut(report.Finding(finding), ": ")
				lines = append(lines, paragraph(t.severity(severity), lead+":", text, width)...)
			}
		}
	}
	return lines
}
