package explorer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"fabscope/engine"
	"fabscope/peers"
)

const (
	formWidth      = 31
	formNameWidth  = 10
	leastFormRows  = 8
	leastPortsRows = 4
)

// drawSetup is the opening screen: the form, the choices for its focused field,
// both ends' ports, whatever stands in the way, and the command.
func (m *model) drawSetup(width, height int) []string {
	t, fields := m.theme, m.fields()
	focus := fields[m.cursors[setupScreen]]
	guide, command := m.guide(focus, width), m.commandLines(m.plan(), width, 2)
	spare := height - leastFormRows - len(guide) - len(command)
	problems := t.abridge(m.problems(width), width, max(spare-leastPortsRows, 1))
	spare -= len(problems)

	// The catalogue's rows come first; ports get what is left, or two each.
	each := max((spare-(len(engine.Catalogue())+1-leastFormRows)-3)/2, min((spare-2)/2, 2), 1)
	ports := m.portsPanel(width, each)
	if len(ports) > spare {
		ports = nil
	}
	rows := leastFormRows + spare - len(ports)
	rows = min(rows, max(len(m.roster.peers), len(engine.Catalogue()))+2)

	left := formWidth + max(width-100, 0)/4
	form := []string{t.heading("Measure", "", left)}
	for i, f := range fields {
		form = append(form, m.fieldRow(f, i == m.cursors[setupScreen], formNameWidth, left))
	}
	form = append(form, m.otherOptions(left, rows-len(form))...)
	body := t.beside(fill(form, rows), left+2, t.choiceList(focus, width-left-2, rows))
	body = append(body, guide...)
	if len(body)+len(ports)+len(problems)+len(command) < height {
		body = append(body, "")
	}
	return append(fill(slices.Concat(body, ports, problems), height-len(command)), command...)
}

func (m *model) portsPanel(width, each int) []string {
	t, note := m.theme, ""
	if count := len(m.local.findings); count > 0 {
		note = "d shows " + plural(count, "finding")
	}
	panel := append([]string{t.heading("Ports", note, width)}, m.portLines(width, each)...)
	if text := m.transportNote(); text != "" {
		panel = append(panel, t.warn.Render(text))
	}
	return panel
}

func (m *model) fieldRow(f field, focused bool, nameWidth, width int) string {
	t, room := m.theme, width-nameWidth-2
	if !focused {
		value := t.strong.Render(f.text)
		if f.isDefault {
			value = f.text
		}
		return "  " + t.pad(f.name, nameWidth) + t.pad("  "+value, room)
	}
	value := t.accent.Render(t.before) + t.focus.Render(" "+t.clip(f.text, room-4)+" ") + t.accent.Render(t.after)
	if m.editor != nil && m.editor.prompt == "" {
		value = t.accent.Render("[") + " " + t.pad(m.editor.view(room-3), room-3) + t.accent.Render("]")
	}
	return t.accent.Render(t.pointer+" "+t.pad(f.name, nameWidth)) + t.pad(value, room)
}

// otherOptions names what is set behind the opening screen.
func (m *model) otherOptions(width, height int) []string {
	var set []string
	for _, option := range engine.Options() {
		switch value := option.Get(m.plan()); {
		case value == "" || slices.Contains(headlineOptions, option.Name):
		case option.IsSwitch():
			set = append(set, option.Name)
		default:
			set = append(set, option.Name+" "+value)
		}
	}
	t := m.theme
	values := wrap(cmp.Or(strings.Join(set, ", "), "o to set more"), width-formNameWidth-4)
	if len(values) > height {
		values = []string{fmt.Sprintf("%d set", len(set))}
	}
	style := t.strong
	if len(set) == 0 {
		style = t.faint
	}
	for i, value := range values {
		values[i] = style.Render(value)
	}
	return t.beside([]string{t.faint.Render("  options")}, formNameWidth+4, values)
}

func (t theme) choiceList(f field, width, height int) []string {
	chosen := f.chosen()
	from, to := around(chosen, len(f.choices), height-1)
	title := f.title
	if f.option != nil {
		title = "Step through these, or type a value"
	}
	textWidth := 0
	for _, c := range f.choices[from:to] {
		textWidth = min(max(textWidth, lipgloss.Width(c.text)), width/2)
	}
	lines := []string{t.heading(title, position(from, to, len(f.choices)), width)}
	for i := from; i < to; i++ {
		c := f.choices[i]
		line := "  " + t.pad(c.text, textWidth)
		if i == chosen {
			line = t.accent.Render(t.chosen + line[1:])
		}
		if c.note != nil {
			line += "  " + c.note(width-textWidth-4)
		}
		lines = append(lines, line)
	}
	return lines
}

// guide explains the focused field, or takes the text being typed and says what is wrong with it.
func (m *model) guide(f field, width int) []string {
	t, e := m.theme, m.editor
	if e == nil {
		return []string{t.faint.Render(f.help)}
	}
	var lines []string
	if e.prompt != "" {
		lines = []string{t.accent.Render(e.prompt) + " " + e.view(width-len(e.prompt)-1)}
	}
	if e.err == nil {
		return append(lines, t.faint.Render(e.help))
	}
	// The remedy comes last, so an error that quotes a long text loses its middle.
	wrong := paragraph(t.bad, "Not accepted:", peers.Printable(e.err.Error()), width)
	if len(wrong) > 3 {
		wrong = slices.Delete(wrong, 1, len(wrong)-2)
	}
	return append(lines, wrong...)
}

// problems are the reasons why a run would not start.
func (m *model) problems(width int) []string {
	t := m.theme
	var lines []string
	if err := m.plan().Check(); err != nil {
		lines = paragraph(t.bad, "Cannot run:", peers.Printable(err.Error()), width)
	}
	for _, e := range m.ends() {
		if e.trouble.ID != "" {
			lines = append(lines, paragraph(t.warn, "Retrying:", e.trouble.Error(), width)...)
		}
		if e.job.Holder != "" {
			lines = append(lines, paragraph(t.warn, "Busy:", fmt.Sprintf("%s holds %s for %s", e.job.Holder, e.name, e.job.Title), width)...)
		}
	}
	if m.notice != "" {
		lines = append(lines, paragraph(t.strong, "Note:", m.notice, width)...)
	}
	return lines
}

var flagAndValue = regexp.MustCompile(`( --\S+) ([^-])`)

// commandLines keep each flag on one line with its value.
func (m *model) commandLines(plan engine.Plan, width, height int) []string {
	const tie = "\ue000" // stands in for a space while the lines are broken
	lines := paragraph(m.theme.faint, "$", flagAndValue.ReplaceAllString(peers.Printable(plan.Command()), "$1"+tie+"$2"), width)
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(line, tie, " ")
	}
	return m.theme.abridge(lines, width, height)
}
