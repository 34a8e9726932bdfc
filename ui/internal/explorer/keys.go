package explorer

import (
	"math"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"fabscope/ui/internal/plot"
	"fabscope/ui/internal/report"
)

// A binding is one row of the key table, which drives dispatch, the footer and the help.
type binding struct {
	keys []string
	// label stands for the keys. The footer shows those with a short word, and the help the long one.
	label, short, long string
	on                 screen
	when               func(*model) bool
	act                func(m *model, key string)
	// command is for the keys that only the terminal program can act on.
	command tea.Cmd
}

const pageStep = 10

// strides say how far each moving key goes.
var strides = map[string]int{
	"up": -1, "k": -1, "shift+tab": -1, "down": 1, "j": 1, "tab": 1,
	"left": -1, "h": -1, "right": 1, "l": 1, "space": 1,
	"pgup": -pageStep, "pgdown": pageStep, "home": -math.MaxInt32, "end": math.MaxInt32,
}

func keys(list string) []string { return strings.Fields(list) }

func does(act func(*model)) func(*model, string) { return func(m *model, _ string) { act(m) } }

func shows(s screen) func(*model, string) { return func(m *model, _ string) { m.show(s) } }

var bindings = []binding{
	{keys: keys("enter"), label: "enter", short: "run", long: "run with the settings shown", on: forms, act: does((*model).start)},
	{
		keys: keys("up down k j tab shift+tab"), label: "↑↓", short: "move", long: "go to another setting (also tab, k, j)", on: forms,
		act: (*model).moveField,
	},
	{
		keys: keys("left right h l space"), label: "←→", short: "change", long: "step through its usual values (also h, l, space)", on: forms,
		act: func(m *model, key string) { m.focused().step(strides[key]) },
	},
	{
		keys: keys("pgup pgdown home end"), label: "pgup pgdn", long: "jump through the list (also home, end)", on: forms,
		act: func(m *model, key string) {
			if m.screen == optionsScreen {
				m.cursors[optionsScreen] += strides[key]
			} else {
				m.focused().step(strides[key])
			}
		},
	},
	{keys: keys("0 1 2 3 4 5 6 7 8 9"), label: "0-9", long: "type a new value", on: forms, act: (*model).editField},
	{keys: keys("o"), label: "o", short: "options", long: "open all the options", on: setupScreen, act: shows(optionsScreen)},
	{keys: keys("esc o"), label: "esc", short: "back", long: "close the options", on: optionsScreen, act: shows(setupScreen)},
	{keys: keys("a"), label: "a", short: "add peer", long: "add a peer, or a host list", on: setupScreen, act: does(func(m *model) { m.addPeer("") })},
	{
		keys: keys("r"), label: "r", short: "result", long: "return to the last result", on: setupScreen,
		when: func(m *model) bool { return m.trial != nil }, act: shows(runScreen),
	},
	{
		keys: keys("e"), label: "e", short: "edit", long: "edit the value, or type one that starts with a letter", on: forms,
		when: func(m *model) bool { f := m.focused(); return f.option != nil && !f.option.IsSwitch() },
		act:  does(func(m *model) { m.editField(m.focused().value) }),
	},
	{
		keys: keys("backspace delete"), label: "del", long: "go back to its default", on: forms,
		when: func(m *model) bool { return m.focused().option != nil },
		act:  does(func(m *model) { _ = m.focused().set("") }), // clearing cannot fail
	},
	{keys: keys("/"), label: "/", short: "find", long: "find a peer in the list", on: setupScreen, act: does((*model).findPeer)},

	{keys: keys("enter"), label: "enter", short: "accept", long: "accept what was typed", on: editing, act: does(func(m *model) { m.commit() })},
	{
		keys: keys("up down tab shift+tab"), label: "↑↓", long: "accept it, and go to another setting", on: editing,
		act: func(m *model, key string) {
			if m.commit() {
				m.moveField(key)
			}
		},
	},
	{keys: keys("esc"), label: "esc", short: "cancel", long: "stop typing", on: editing, act: does(func(m *model) { m.editor = nil })},

	{keys: keys("s"), label: "s", short: "stop", long: "stop, and keep the points so far", on: runScreen, when: (*model).running, act: does((*model).stop)},
	{
		keys: keys("enter"), label: "enter", short: "run again", long: "run again", on: runScreen,
		when: func(m *model) bool { return !m.running() || m.trial.stopping }, act: does((*model).start),
	},
	{
		keys: keys("esc"), label: "esc", short: "settings", long: "stop, and go back to the settings", on: runScreen,
		act: does(func(m *model) { m.stop(); m.show(setupScreen) }),
	},
	{
		keys: keys("space"), label: "space", short: "freeze", long: "freeze the display; the measurement goes on", on: runScreen,
		when: func(m *model) bool { return m.running() || m.trial.frozen },
		act:  does(func(m *model) { m.trial.frozen = !m.trial.frozen }),
	},
	{
		keys: keys("t"), label: "t", short: "table", long: "give the table the whole screen, or bring the plots back", on: runScreen,
		act: does(func(m *model) { m.trial.tableOnly = !m.trial.tableOnly }),
	},
	{
		keys: keys("u"), label: "u", short: "unit", long: "switch between Gb/s and MiB/s", on: runScreen,
		when: func(m *model) bool { return !report.TimesMessages(m.trial.result()) },
		act:  does(func(m *model) { m.unit = report.Gbps + report.MiBps - m.unit }),
	},
	{
		keys: keys("up down k j pgup pgdown home end"), label: "↑↓", short: "scroll", long: "scroll the table (also pgup, pgdn, home, end)", on: runScreen,
		act: func(m *model, key string) { m.trial.back -= strides[key] },
	},

	{keys: keys("esc enter d ?"), label: "esc", short: "back", long: "close the page", on: pages, act: does(func(m *model) { m.screen = m.under })},
	{
		keys: keys("up down k j pgup pgdown home end"), label: "↑↓", short: "scroll", long: "scroll the page", on: pages,
		act: func(m *model, key string) { m.cursors[m.screen] += strides[key] },
	},

	{keys: keys("d"), label: "d", short: "details", long: "findings, ports and the command, in full", on: forms | runScreen, act: shows(detailsScreen)},
	{keys: keys("?"), label: "?", short: "keys", long: "this list", on: forms | runScreen, act: shows(helpScreen)},
	{keys: keys("ctrl+l"), label: "ctrl+l", long: "draw the screen afresh", on: everywhere | editing, command: tea.ClearScreen},
	{keys: keys("q"), label: "q", short: "quit", long: "quit, leaving the table and its command on screen", on: everywhere, command: tea.Quit},
	{keys: keys("ctrl+c"), label: "ctrl+c", long: "the same, even while typing", on: everywhere | editing, command: tea.Quit},
}

// active lists the bindings that would act now.
func (m *model) active() []binding {
	mode := m.screen
	if m.editor != nil {
		mode = editing
	}
	return slices.DeleteFunc(slices.Clone(bindings), func(b binding) bool { return b.on&mode == 0 || b.when != nil && !b.when(m) })
}

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.String()
	// No key here takes alt. A terminal sends it for esc with another key close behind.
	if msg.Mod == tea.ModAlt && m.editor == nil {
		m.press(tea.KeyPressMsg{Code: tea.KeyEscape})
		key = strings.TrimPrefix(key, "alt+")
	}
	for _, b := range m.active() {
		if slices.Contains(b.keys, key) {
			if b.act != nil {
				b.act(m, key)
			}
			return b.command
		}
	}
	if m.editor != nil {
		m.editor.take(msg)
	}
	return nil
}

func (m *model) moveField(key string) {
	count := len(m.fields())
	m.cursors[m.screen] = (m.cursors[m.screen] + strides[key] + count) % count
}

func (m *model) show(s screen) {
	if s&pages != 0 {
		m.under, m.cursors[s] = m.screen, 0
	}
	m.screen = s
}

func (t theme) keyLabel(b binding) string {
	if t.Glyphs == plot.ASCII {
		return strings.NewReplacer("↑↓", "up/dn", "←→", "lt/rt").Replace(b.label)
	}
	return b.label
}

// footer drops hints from the end until they fit, but keeps the ways to get help and to leave.
func (m *model) footer(width int) string {
	const kept = 2
	var hints []string
	for _, b := range m.active() {
		if b.short != "" {
			hints = append(hints, m.theme.accent.Render(m.theme.keyLabel(b))+" "+b.short)
		}
	}
	for len(hints) > kept && lipgloss.Width(strings.Join(hints, "  ")) > width {
		hints = slices.Delete(hints, len(hints)-kept-1, len(hints)-kept)
	}
	return strings.Join(hints, "  ")
}
