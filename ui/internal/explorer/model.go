package explorer

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"fabscope/engine"
	"fabscope/peers"
	"fabscope/ui/internal/report"
)

// The least terminal that every control fits in.
const minWidth, minHeight = 60, 18

// demoSizes show the climb from message rate to bandwidth within a few seconds.
const demoSizes = "64:4M"

// A screen is one bit, so that a key can belong to several.
type screen int

const (
	setupScreen screen = 1 << iota
	optionsScreen
	runScreen
	helpScreen
	detailsScreen
	// editing is the mode of a form while text is being typed into it.
	editing

	forms      = setupScreen | optionsScreen
	pages      = helpScreen | detailsScreen
	everywhere = forms | runScreen | pages
)

type model struct {
	ctx   context.Context
	node  *engine.Node
	self  peers.Node
	theme theme
	unit  report.Unit
	pace  pace

	// wanted keeps all that was set, even what the chosen benchmark has no use for.
	wanted    engine.Plan
	benchmark engine.Benchmark
	roster    roster
	local     localPorts
	// visitor is a job that another node is running here.
	visitor peers.Job
	// notice stays until the operator starts a run.
	notice string

	// under is the screen that a page returns to.
	screen, under screen
	cursors       map[screen]int
	editor        *editor
	trial         *trial
	last          *engine.Result

	width, height int
	// frame is drawn again only when it is stale.
	frame string
	stale bool
}

func newModel(ctx context.Context, config Config) *model {
	m := &model{
		ctx: ctx, node: config.Node, self: config.Node.Agent().Self(), theme: newTheme(config.Style), unit: config.Unit,
		pace: newPace(), wanted: config.Plan,
		screen: setupScreen, cursors: map[screen]int{setupScreen: 1},
	}
	m.local.ports = engine.PortsOf(m.self)
	m.roster = roster{agent: m.node.Agent(), self: m.self}
	m.roster.name(config.Peers...)
	if m.wanted.Peer == "" && len(config.Peers) > 0 {
		m.wanted.Peer = config.Peers[0]
	}
	m.roster.refresh(m.wanted.Peer)

	var err error
	if m.benchmark, err = engine.Lookup(m.wanted.Benchmark); err != nil {
		m.benchmark = engine.Catalogue()[0]
	}
	if config.Demo {
		m.startDemo()
	}
	m.notice = peers.Printable(config.Notice)
	return m
}

func (m *model) startDemo() {
	if m.wanted.Peer == "" && len(m.roster.peers) > 1 {
		m.wanted.Peer = m.roster.peers[1].address
	}
	if m.wanted.Sizes == nil {
		_ = optionNamed("size").Set(&m.wanted, demoSizes) // a valid constant
	}
	m.start()
}

// plan is what Enter would run.
func (m *model) plan() engine.Plan { return m.wanted.For(m.benchmark) }

func (m *model) Init() tea.Cmd {
	return tea.Batch(m.pace.tick(true), m.roster.callNamed(m.ctx), readLocalPorts(0))
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tickMsg:
		return m, m.poll()
	case metMsg:
		m.roster.met(msg)
		return m, m.roster.callNamed(m.ctx)
	case localPorts:
		m.stale = m.local.replace(msg) || m.stale
		return m, readLocalPorts(portsInterval)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		m.paste(msg)
	default:
		return m, nil
	}
	m.stale = true
	return m, cmd
}

// poll pulls whatever may have changed since the last tick.
func (m *model) poll() tea.Cmd {
	if m.follow() && m.screen&(runScreen|detailsScreen|setupScreen) != 0 {
		m.stale = true
	}
	job, held := m.node.Agent().Job()
	if !held || m.running() && job.Holder == m.self.Name {
		job = peers.Job{}
	}
	if job != m.visitor {
		m.visitor, m.stale = job, true
	}
	if m.roster.due() && m.roster.refresh(m.wanted.Peer) {
		m.stale = true
	}
	return tea.Batch(m.pace.tick(m.running()), m.roster.callNamed(m.ctx))
}

func (m *model) View() tea.View {
	if m.stale {
		began := time.Now()
		m.frame, m.stale = strings.Join(m.draw(), "\n"), false
		m.pace.drew(time.Since(began))
	}
	view := tea.NewView(m.frame)
	view.AltScreen = true
	return view
}

func (m *model) draw() []string {
	if m.width < minWidth || m.height < minHeight {
		note := fmt.Sprintf("This terminal is %dx%d, and fabscope needs %dx%d. Enlarge it, or press q to quit.",
			m.width, m.height, minWidth, minHeight)
		return fill(wrap(note, max(m.width, 1)), m.height)
	}
	// One column is kept clear on each side.
	width := m.width - 2
	top := []string{m.header(width)}
	if banner := m.banner(width); banner != "" || m.screen != runScreen || m.height > roomyHeight {
		top = append(top, banner)
	}
	height := m.height - len(top) - 1
	var body []string
	switch m.screen {
	case setupScreen:
		body = m.drawSetup(width, height)
	case optionsScreen:
		body = m.drawOptions(width, height)
	case runScreen:
		body = m.drawRun(width, height)
	case helpScreen:
		body = m.drawPage(m.helpLines(width), width, height)
	default:
		body = m.drawPage(m.detailLines(width), width, height)
	}
	lines := append(append(top, fill(body, height)...), m.footer(width))
	for i, line := range lines {
		lines[i] = " " + m.theme.clip(line, width)
	}
	return lines
}

func (m *model) header(width int) string {
	t := m.theme
	brand := t.brand.Render(" fabscope ") + " "
	left, right := t.strong.Render(m.self.Name), "answering on "+m.node.Agent().Listening()
	if m.screen == runScreen {
		left, right = m.trial.title(t), ""
		if lines := report.Heading(m.trial.shown.Result); len(lines) > 1 && lipgloss.Width(brand+left+lines[1])+4 <= width {
			right = lines[1]
		}
		if m.trial.frozen {
			return t.spread(brand+left, t.alert.Render(" FROZEN: space resumes "), width)
		}
	}
	return t.spread(brand+left, t.faint.Render(right), width)
}

// banner tells who is measuring this node, or else gives the opening notice.
func (m *model) banner(width int) string {
	t := m.theme
	if job := m.visitor; job.ID != "" {
		text := fmt.Sprintf(" %s is measuring this node: %s, since %s",
			cmp.Or(job.Holder, "a peer"), job.Title, job.Since.Format(time.TimeOnly))
		return t.alert.Render(t.pad(text, width))
	}
	if m.screen == runScreen && m.notice != "" {
		return t.faint.Render(m.notice)
	}
	return ""
}
