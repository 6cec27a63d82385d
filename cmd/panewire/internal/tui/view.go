package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
)

const (
	leastWidth, leastHeight = 50, 14
	// silenceLimit is how long a server, which sends a sample each second, may say nothing.
	silenceLimit = 4 * time.Second
)

// hint is a key and what it does.
type hint struct{ key, does string }

type tab struct {
	key, letter, name string
	screen            screen
}

func (m *model) View() tea.View {
	var out strings.Builder
	for i, row := range m.draw() {
		if i > 0 {
			out.WriteByte('\n')
		}
		row.cut(m.columns).render(&m.theme, &out)
	}
	view := tea.NewView(out.String())
	view.AltScreen, view.MouseMode = true, tea.MouseModeCellMotion
	return view
}

func (m *model) draw() []line {
	if m.columns < leastWidth || m.lines < leastHeight {
		rows := paragraph(warning, "This terminal is too small: panewire needs 50x14. q quits.", m.columns)
		return rows[:min(len(rows), m.lines)]
	}
	rows := []line{m.header()}
	if notice := m.notice(); notice != nil {
		rows = append(rows, join(spaces(1), notice).fit(m.columns))
	}
	return append(append(rows, m.front().draw(m.body())...), m.footer())
}

func (m *model) bodyTop() int {
	if m.notice() != nil {
		return 2
	}
	return 1
}

func (m *model) body() (width, height int) {
	return max(m.columns, leastWidth), max(m.lines, leastHeight) - m.bodyTop() - 1
}

func (m *model) tabs() []tab {
	if m.serverView == nil {
		return nil
	}
	return []tab{
		{"1", "o", "Overview", m.serverView.overview}, {"2", "t", "Traffic", m.serverView.traffic},
		{"3", "m", "Metrics", m.serverView.stats}, {"4", "c", "Log", m.log},
	}
}

func (t tab) draw(current screen) line {
	if t.screen == current {
		return text(heading, "["+t.key+" "+t.name+"]")
	}
	return join(text(muted, " "+t.key+" "), text(plain, t.name+" "))
}

func (m *model) clickTab(x int) {
	edge := m.columns
	for _, t := range slices.Backward(m.tabs()) {
		if edge -= t.draw(nil).width(); x >= edge {
			m.show(t.screen)
			return
		}
	}
}

func (m *model) header() line {
	var tabs line
	for _, t := range m.tabs() {
		tabs = join(tabs, t.draw(m.current))
	}
	left := join(text(badge, " panewire "), spaces(1))
	var about line
	for _, part := range m.identity() {
		if longer := dotted(about, part); about == nil || left.width()+longer.width()+tabs.width() < m.columns {
			about = longer
		}
	}
	return spread(join(left, about), tabs, m.columns)
}

// identity describes the server, with what matters most first.
func (m *model) identity() []line {
	switch w := m.serverView; {
	case w == nil:
		return nil
	case w.path == "":
		return []line{text(strong, "tmux itself")}
	default:
		return []line{
			text(strong, clientsOf(w.info)), textf(muted, "pid %d", w.info.PID),
			text(muted, underHome(w.info.Dir, m.home)),
			text(muted, w.info.Transport), text(muted, w.info.Safety),
		}
	}
}

func clientsOf(info debugsock.Info) string {
	return cmp.Or(strings.Join(info.Clients, ", "), "no client yet")
}

// notice says that the screen is not the live state of a server, or that the person is needed.
func (m *model) notice() line {
	w := m.serverView
	if w == nil {
		return nil
	}
	var others line
	if n := m.picker.others(w.path); n > 0 {
		others = text(accent, fmt.Sprintf(" %d running: press s.", n))
	}
	switch {
	case w.ended():
		return join(text(bad, "✗ The server ended at "+w.timeOfDay(w.endedAt, time.TimeOnly)+
			"; showing its last state."), others)
	case m.now().Sub(w.lastFrameAt) > silenceLimit:
		return text(warning,
			"! The server has said nothing for "+age(m.now().Sub(w.lastFrameAt))+"; it may have been stopped.")
	case w.personsNotice() != nil:
		return w.personsNotice()
	case w.path == "" && others != nil:
		return join(text(warning, "! Connected to tmux itself, not to a panewire server."), others)
	case w.path == "":
		return text(warning, "! No panewire server is running: connected to tmux itself.")
	}
	for i, socket := range w.sockets {
		if socket.Error != "" {
			return text(bad, "✗ "+socketName(&w.sockets[i])+": "+socket.Error)
		}
	}
	return nil
}

func (m *model) footer() line {
	always := drawHints([]hint{{"?", "help"}, {"q", "quit"}})
	if m.typing() {
		return spread(m.serverView.traffic.prompt(m.columns/2), drawHints(m.front().hints()), m.columns)
	}
	hints := m.front().hints()
	for len(hints) > 0 && drawHints(hints).width()+always.width() >= m.columns {
		hints = hints[:len(hints)-1]
	}
	return spread(drawHints(hints), always, m.columns)
}

func drawHints(hints []hint) (row line) {
	for _, h := range hints {
		row = join(row, spaces(1), text(accent, h.key), text(muted, " "+h.does+" "))
	}
	return row
}
