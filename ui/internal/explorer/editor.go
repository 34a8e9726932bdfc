package explorer

import (
	"errors"
	"fmt"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"fabscope/peers"
)

const maxTyped = 4096

// An editor takes one line of text: in the focused field or, if it has a
// prompt, on a line of its own.
type editor struct {
	input        textinput.Model
	prompt, help string
	accept       func(text string) error
	// eager editors try the text after every key.
	eager bool
	err   error
}

func (m *model) edit(e editor, text string) {
	e.input = textinput.New()
	e.input.Prompt, e.input.CharLimit = "", maxTyped
	e.input.KeyMap.Paste.SetEnabled(false) // it would run a clipboard program; the terminal's own paste works
	e.input.SetStyles(textinput.Styles{Focused: textinput.StyleState{Text: m.theme.strong}})
	e.input.SetValue(text)
	e.input.Focus()
	m.editor = &e
}

func (e *editor) take(msg tea.Msg) {
	e.input, _ = e.input.Update(msg)
	if e.err = nil; e.eager {
		e.err = e.accept(e.input.Value())
	}
}

func (e *editor) view(width int) string {
	e.input.SetWidth(width - 1)
	e.input.SetCursor(e.input.Position())
	return e.input.View()
}

// commit closes the editor, unless its text is wrong.
func (m *model) commit() bool {
	if m.editor.err = m.editor.accept(m.editor.input.Value()); m.editor.err != nil {
		return false
	}
	m.editor = nil
	return true
}

// editField starts typing in the focused field. On the peer, that adds one.
func (m *model) editField(text string) {
	switch f := m.focused(); {
	case f.option != nil && !f.option.IsSwitch():
		m.edit(editor{accept: f.set, help: f.help}, text)
	case m.screen == setupScreen && m.cursors[setupScreen] == 0:
		m.addPeer(text)
	}
}

func (m *model) paste(msg tea.PasteMsg) {
	if m.editor == nil && m.screen&forms != 0 {
		m.editField("")
	}
	if m.editor != nil {
		m.editor.take(msg)
	}
}

func (m *model) addPeer(text string) {
	m.cursors[setupScreen] = 0
	m.edit(editor{
		prompt: "Add a peer:", help: "a host, host:port, an IP address, or a list such as gpu[01-16]",
		accept: func(text string) error {
			if strings.TrimSpace(text) == "" {
				return nil
			}
			addresses, err := peers.Expand([]string{text})
			if err != nil {
				return err
			}
			if len(addresses) == 0 {
				return errors.New("that names no host")
			}
			m.roster.name(addresses...)
			m.wanted.Peer = addresses[0]
			m.roster.refresh(m.wanted.Peer)
			return nil
		},
	}, text)
}

func (m *model) findPeer() {
	m.cursors[setupScreen] = 0
	m.edit(editor{
		prompt: "Find a peer:", help: "any part of its name or address", eager: true,
		accept: func(text string) error {
			found, ok := m.roster.find(text)
			if !ok {
				return fmt.Errorf("no peer in the list matches %q; press esc, then a to add one", text)
			}
			if text != "" {
				m.wanted.Peer = found.address
			}
			return nil
		},
	}, "")
}
