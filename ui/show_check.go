package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"fabscope/engine"
	"fabscope/peers"
	"fabscope/ui/internal/report"
	"fabscope/verbs"
)

const (
	checkWidth = 80
	// fewPeers is the most peers whose every step is worth reading.
	fewPeers = 3
	// briefLength leaves a drain reason whole in `sinfo -R -o %200E`.
	briefLength = 200
)

func showCheck(w io.Writer, result engine.Result, look look, width int) error {
	text := &checkText{w: w, unit: look.unit, width: width}
	text.finish(result)
	return text.err
}

// A checkText prints a check for people: the steps under their places, then the verdict.
type checkText struct {
	w     io.Writer
	unit  report.Unit
	width int

	shown   int
	heading string
	err     error
}

// catchUp prints the steps that have ended since it was last called.
func (t *checkText) catchUp(r engine.Result) {
	for ; t.shown < len(r.Steps); t.shown++ {
		step := r.Steps[t.shown]
		if len(r.Settings.Peers) > fewPeers && (step.Verdict == engine.Passed || step.Verdict == engine.Unchecked) {
			continue
		}
		if heading := headingOf(step, r.Label()); heading != t.heading {
			t.heading = heading
			t.print("", heading)
		}
		t.print(fmt.Sprintf("  %-9s %-14s ", step.Verdict, step.Name), t.detail(step))
	}
}

func headingOf(step engine.Step, label string) string {
	end := func(node, device string) string {
		if device == "" || device == verbs.TCPDevice {
			return node
		}
		return node + " (" + device + ")"
	}
	switch {
	case step.Peer == "":
		return end(step.Node, step.Device)
	case step.Device == "" || label == "":
		return step.Node + " <-> " + step.Peer
	}
	return fmt.Sprintf("%s <-> %s [%s]", end(step.Node, step.Device), end(step.Peer, step.PeerDevice), label)
}

func (t *checkText) detail(step engine.Step) string {
	if _, rest, found := strings.Cut(step.Detail, " Gb/s"); found && step.Gbps > 0 {
		return fmt.Sprintf("%s %s%s", report.Number(t.unit.Of(step.Gbps)), t.unit, rest)
	}
	return step.Detail
}

func (t *checkText) finish(r engine.Result) {
	if t.catchUp(r); t.heading != "" {
		t.print("", "")
	}
	t.print("", "verdict: "+verdictWord(r)+"; "+tallySteps(r.Steps))
	for _, f := range r.Findings {
		t.print("", "")
		t.print("", report.Subject(f))
		if t.print("  ", f.Message); f.Remedy != "" {
			t.print("  remedy: ", f.Remedy)
		}
	}
}

func verdictWord(r engine.Result) string {
	if r.Verdict == "" || r.Verdict == engine.Unchecked {
		return "none, since the check did not reach its end"
	}
	return string(r.Verdict)
}

// tallySteps names what was not checked, so that a pass claims no more than was seen.
func tallySteps(steps []engine.Step) string {
	var unchecked []string
	counts := map[engine.Verdict]int{}
	for _, step := range steps {
		if counts[step.Verdict]++; step.Verdict == engine.Unchecked && !slices.Contains(unchecked, step.Name) {
			unchecked = append(unchecked, step.Name)
		}
	}
	text := fmt.Sprintf("%d of %d steps passed", counts[engine.Passed], len(steps)-counts[engine.Unchecked])
	if unchecked != nil {
		text += "; not checked: " + strings.Join(unchecked, ", ")
	}
	return text
}

// print writes text after a lead, and folds it at spaces to hang under its start.
func (t *checkText) print(lead, text string) {
	lines, begun := []string{peers.Printable(lead)}, false
	for word := range strings.FieldsSeq(peers.Printable(text)) {
		last := &lines[len(lines)-1]
		switch {
		case !begun:
			*last, begun = *last+word, true
		case len(*last)+1+len(word) < min(t.width, checkWidth):
			*last += " " + word
		default:
			lines = append(lines, strings.Repeat(" ", max(len(lead), 2))+word)
		}
	}
	if t.err == nil {
		_, t.err = fmt.Fprintln(t.w, strings.TrimRight(strings.Join(lines, "\n"), " "))
	}
}

// briefVerdict is the verdict and its root cause in one short line.
func briefVerdict(r engine.Result) string {
	faults := report.Faults(r.Findings)
	if len(faults) == 0 {
		return verdictWord(r) + ": " + tallySteps(r.Steps)
	}
	var more string
	if len(faults) > 1 {
		more = fmt.Sprintf(" (+%d more)", len(faults)-1)
	}
	line := []rune(peers.Printable(fmt.Sprintf("%s %s: %s", r.Verdict, faults[0].ID, faults[0].Message)))
	if room := briefLength - len(more); len(line) > room {
		line = append(line[:room-3], '.', '.', '.')
	}
	return string(line) + more
}
