package explorer

import (
	"cmp"
	"slices"

	"fabscope/engine"
	"fabscope/verbs"
)

// headlineOptions stand on the opening screen, below the peer and the benchmark.
var headlineOptions = []string{"size", "window", "threads", "duration"}

// A field is one row of a form.
type field struct {
	name, help string
	// title heads the list of choices; in the options, the field's group.
	title string
	// value is "" for the default, and text is what shows.
	value, text string
	isDefault   bool
	choices     []choice
	set         func(value string) error
	// option is nil for the peer and the benchmark, which cannot be typed in place.
	option *engine.Option
}

type choice struct {
	value, text string
	// note is worked out only for the choices on screen.
	note func(width int) string
}

func (f field) chosen() int {
	return slices.IndexFunc(f.choices, func(c choice) bool { return c.value == f.value })
}

// step wraps round for single steps, and stops at the ends for longer ones.
func (f field) step(by int) {
	count := len(f.choices)
	to := min(max(f.chosen()+by, 0), count-1)
	if by == 1 || by == -1 {
		to = (f.chosen() + by + count) % count
	}
	_ = f.set(f.choices[to].value) // every choice is valid
}

func optionNamed(name string) engine.Option {
	options := engine.Options()
	return options[slices.IndexFunc(options, func(o engine.Option) bool { return o.Name == name })]
}

// fields are the rows of the form on screen.
func (m *model) fields() []field {
	var fields []field
	if m.screen == setupScreen {
		fields = []field{m.peerField(), m.benchmarkField()}
	}
	for _, option := range engine.Options() {
		if option.Applies(m.benchmark) && (m.screen == optionsScreen || slices.Contains(headlineOptions, option.Name)) {
			fields = append(fields, m.optionField(option))
		}
	}
	m.cursors[m.screen] = min(max(m.cursors[m.screen], 0), len(fields)-1)
	return fields
}

func (m *model) focused() field {
	fields := m.fields()
	return fields[m.cursors[m.screen]]
}

func (m *model) peerField() field {
	f := field{
		name: "peer", title: "Peers", value: m.wanted.Peer, text: m.roster.at(m.wanted.Peer).name,
		help: "the far end: any node that runs fabscope, or this one against itself",
		set:  func(address string) error { m.wanted.Peer = address; return nil },
	}
	if f.value == "" {
		f.text = "this node"
	}
	for _, p := range m.roster.peers {
		f.choices = append(f.choices, choice{p.address, p.name, func(int) string { return m.peerNote(p) }})
	}
	return f
}

func (m *model) peerNote(p peer) string {
	t := m.theme
	switch {
	case p.address == "":
		return t.faint.Render("this node, against itself")
	case p.trouble.ID != "":
		return t.warn.Render(p.trouble.ID) + t.faint.Render(", retrying")
	case !p.reached:
		return t.faint.Render("calling" + t.ellipsis)
	case p.job.Holder != "":
		return t.warn.Render("busy: held by " + p.job.Holder)
	}
	note := portSummary(p.ports())
	if address := engine.ShortAddress(p.address); address != p.name {
		note += t.dot + address
	}
	return t.faint.Render(note)
}

func (m *model) benchmarkField() field {
	t := m.theme
	f := field{
		name: "benchmark", title: "Benchmarks", value: m.benchmark.Name, text: m.benchmark.Name, help: m.benchmark.Summary,
		set: func(name string) (err error) { m.benchmark, err = engine.Lookup(name); return err },
	}
	for _, b := range engine.Catalogue() {
		f.choices = append(f.choices, choice{b.Name, b.Name, func(width int) string { return t.faint.Render(t.brief(b.Summary, width)) }})
	}
	return f
}

func (m *model) optionField(option engine.Option) field {
	cleared := m.plan()
	_ = option.Set(&cleared, "") // clearing cannot fail
	fallback := option.Get(cleared.WithDefaults())
	f := field{
		name: option.Name, help: option.Help, title: option.Group, value: option.Get(m.plan()), option: &option,
		set: func(text string) error { return option.Set(&m.wanted, text) },
	}
	if option.IsSwitch() {
		f.choices = []choice{{text: "off"}, {value: "true", text: "on"}}
	} else {
		f.choices = m.choicesFor(option, fallback, f.value)
	}
	f.text, f.isDefault = f.choices[f.chosen()].text, f.value == ""
	return f
}

// choicesFor lists the usual values, with the default and whatever was typed among them.
func (m *model) choicesFor(option engine.Option, fallback, current string) []choice {
	byDefault := choice{text: cmp.Or(fallback, "-"), note: func(int) string { return m.theme.faint.Render("default") }}
	var choices []choice
	has := func(value string) bool {
		return slices.ContainsFunc(choices, func(c choice) bool { return c.value == value })
	}
	for _, text := range m.usualValues(option) {
		var scratch engine.Plan
		if option.Set(&scratch, text) != nil {
			continue
		}
		if value := option.Get(scratch); value == fallback && value != current {
			choices = append(choices, byDefault)
		} else if !has(value) {
			choices = append(choices, choice{value: value, text: value})
		}
	}
	if !has("") {
		choices = slices.Insert(choices, 0, byDefault)
	}
	if !has(current) {
		choices = append(choices, choice{value: current, text: current})
	}
	return choices
}

// usualValues adds what only the explorer knows: the ports and peers at hand.
func (m *model) usualValues(option engine.Option) []string {
	values := slices.Clone(option.Choices)
	switch option.Value {
	case "PORT":
		for _, e := range m.ends() {
			for _, port := range e.ports {
				values = append(values, port.Name())
			}
		}
		values = append(values, verbs.TCPDevice)
	case "PEER":
		for _, p := range m.roster.peers[1:] {
			values = append(values, p.address)
		}
	}
	return values
}
