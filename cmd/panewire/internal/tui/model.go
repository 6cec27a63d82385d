package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
)

const (
	tickInterval = 200 * time.Millisecond
	findInterval = 2 * time.Second
)

// screen is what fills the space between the header and the footer.
type screen interface {
	draw(width, height int) []line
	hints() []hint
	// press reports whether the screen took the key.
	press(key string) bool
	// click and wheel count cells from the screen's own corner.
	click(x, y int)
	wheel(x, y, rows int)
	// arrange brings selections and scrolling into range, after any change.
	arrange(width, height int)
}

type model struct {
	world
	theme          theme
	columns, lines int
	first          tea.Cmd

	picker     *picker
	log        *logScreen
	serverView *serverView // nil until a server is chosen
	current    screen
	pager      *pager // lies over current
	command    tea.Cmd
}

type (
	tickMsg   struct{}
	findMsg   struct{}
	foundMsg  []debugsock.Found
	openedMsg struct {
		feed feed
		path string
		info debugsock.Info
		err  error
	}
	frameMsg struct {
		feed  feed
		frame debugsock.Frame
		err   error
	}
)

func newModel(w world, servers []debugsock.Found) *model {
	m := &model{world: w, theme: anyBackground}
	if w.noColor {
		m.theme = monochrome
	}
	m.picker = &picker{model: m, servers: servers}
	m.current, m.log = m.picker, &logScreen{model: m}
	return m
}

func (m *model) Init() tea.Cmd {
	if m.noColor {
		return tea.Batch(m.first, tick(), findLater())
	}
	return tea.Batch(m.first, tick(), findLater(), tea.RequestBackgroundColor)
}

func tick() tea.Cmd { return tea.Tick(tickInterval, func(time.Time) tea.Msg { return tickMsg{} }) }

func findLater() tea.Cmd {
	return tea.Tick(findInterval, func(time.Time) tea.Msg { return findMsg{} })
}

// findNow looks for servers, unless the person is content with one.
func (m *model) findNow() tea.Cmd {
	if m.current != m.picker && m.serverView.path != "" && !m.serverView.ended() {
		return nil
	}
	return func() tea.Msg { return foundMsg(m.find()) }
}

func (m *model) attach(path string) tea.Cmd {
	m.picker.opening, m.picker.failure = true, nil
	return func() tea.Msg {
		feed, info, err := m.open(path)
		return openedMsg{feed, path, info, err}
	}
}

// nextFrame reads one frame at a time, so a busy screen leaves the rest with the server, which counts what it drops.
func nextFrame(from feed) tea.Cmd {
	return func() tea.Msg {
		frame, err := from.Next()
		return frameMsg{from, frame, err}
	}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.command = nil
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.columns, m.lines = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.adapt(msg.IsDark())
	case tea.KeyPressMsg:
		m.pressKey(msg)
	case tea.PasteMsg:
		if m.typing() {
			m.serverView.traffic.insert(msg.Content)
		}
	case tea.MouseClickMsg:
		m.clickAt(tea.Mouse(msg))
	case tea.MouseWheelMsg:
		m.turnWheel(tea.Mouse(msg))
	case tickMsg:
		m.command = tick()
	case foundMsg:
		m.picker.replace(msg)
	case findMsg:
		m.command = tea.Batch(m.findNow(), findLater())
	case openedMsg:
		m.opened(msg)
	case frameMsg:
		m.received(msg)
	case logMsg:
		m.log.receive(msg)
	}
	if m.current == m.log {
		m.command = tea.Batch(m.command, m.log.load())
	}
	if m.serverView != nil {
		m.serverView.overview.arrange(m.body())
	}
	m.front().arrange(m.body())
	return m, m.command
}

func (m *model) adapt(dark bool) {
	switch {
	case m.noColor:
	case dark:
		m.theme = darkBackground
	default:
		m.theme = lightBackground
	}
}

func (m *model) opened(msg openedMsg) {
	if m.picker.opening, m.picker.failure = false, msg.err; msg.err != nil {
		return
	}
	m.serverView = newServerView(m, msg)
	m.show(m.serverView.overview)
	m.command = nextFrame(msg.feed)
}

func (m *model) received(msg frameMsg) {
	switch {
	case m.serverView == nil || m.serverView.feed != msg.feed:
	case msg.err != nil:
		m.serverView.endedAt = m.now()
		m.command = m.findNow()
	default:
		m.serverView.apply(msg.frame)
		m.command = nextFrame(msg.feed)
	}
}

func (m *model) show(s screen) { m.current, m.pager = s, nil }

func (m *model) front() screen {
	if m.pager != nil {
		return m.pager
	}
	return m.current
}

func (m *model) typing() bool {
	return m.serverView != nil && m.front() == m.serverView.traffic && m.serverView.traffic.editing != nil
}

func (m *model) pressKey(msg tea.KeyPressMsg) {
	key := msg.String()
	switch {
	case key == "ctrl+c":
		m.command = tea.Quit
	case m.typing() && msg.Text != "":
		m.serverView.traffic.insert(msg.Text)
	case m.front().press(key):
	case key == "q":
		m.command = tea.Quit
	case key == "ctrl+z":
		m.command = tea.Suspend
	case key == "ctrl+l":
		m.command = tea.ClearScreen
	case key == "?":
		m.toggleHelp()
	case key == "a" && m.serverView != nil && len(m.serverView.questions) > 0:
		m.show(m.serverView.nextQuestion())
	case key == "s":
		m.show(m.picker)
		m.command = m.findNow()
	case key == "esc" && m.pager != nil:
		m.pager = nil
	case key == "esc" && m.serverView != nil:
		m.show(m.serverView.overview)
	default:
		for _, t := range m.tabs() {
			if key == t.key || key == t.letter {
				m.show(t.screen)
			}
		}
	}
}

func (m *model) clickAt(mouse tea.Mouse) {
	_, height := m.body()
	switch y := mouse.Y - m.bodyTop(); {
	case mouse.Button != tea.MouseLeft || m.typing():
	case mouse.Y == 0:
		m.clickTab(mouse.X)
	case y >= 0 && y < height:
		m.front().click(mouse.X, y)
	}
}

func (m *model) turnWheel(mouse tea.Mouse) {
	const rows = 3
	switch y := mouse.Y - m.bodyTop(); mouse.Button {
	case tea.MouseWheelUp:
		m.front().wheel(mouse.X, y, -rows)
	case tea.MouseWheelDown:
		m.front().wheel(mouse.X, y, rows)
	}
}
