// Package report writes results as plain text for people. Whatever text it
// takes from a result is made safe for a terminal.
package report

import (
	"io"
	"strings"

	"fabscope/engine"
	"fabscope/peers"
)

// Text writes a whole result: heading, table and findings.
func Text(w io.Writer, result engine.Result, unit Unit, width int) error {
	lines := Heading(result)
	if len(result.Points) > 0 {
		table := NewTable(result, unit, width)
		lines = append(lines, "", table.Header())
		for _, point := range result.Points {
			lines = append(lines, table.Row(point))
		}
		lines = append(lines, table.Legend(result.Points)...)
	}
	lines = append(lines, Footer(result, unit, width)...)
	if len(result.Findings) > 0 {
		lines = append(lines, "")
	}
	for _, finding := range result.Findings {
		lines = append(lines, Finding(finding))
	}
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

// Finding gives a finding in one line: "warn no-device (node1): message; remedy".
func Finding(f engine.Finding) string {
	subject := string(f.Severity) + " " + f.ID
	if place := strings.TrimSpace(f.Node + " " + f.Device); place != "" {
		subject += " (" + place + ")"
	}
	return peers.Printable(subject) + ": " + sentence(peers.Printable(f.Message), peers.Printable(f.Remedy))
}
