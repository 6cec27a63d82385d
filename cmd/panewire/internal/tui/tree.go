package tui

import (
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
)

// activeFor is how long a pane counts as printing. Its time comes in whole seconds.
const activeFor = 2500 * time.Millisecond

// treePanel lists sockets, sessions, windows and panes. Only panes can be selected.
type treePanel struct {
	*serverView
	viewport
	rows   []treeRow
	cursor int  // -1 if there is no pane
	pinned bool // the person chose the pane, so it no longer follows the calls
}

type treeRow struct {
	lead   line // all of a row that is neither a socket nor a pane
	socket *debugsock.Socket
	pane   *debugsock.Pane
}

func (r treeRow) ref() debugsock.PaneRef {
	if r.pane == nil {
		return debugsock.PaneRef{}
	}
	return debugsock.PaneRef{Socket: r.socket.Key, ID: r.pane.ID}
}

func (t *treePanel) selectedRow() *treeRow {
	if t.cursor < 0 || t.cursor >= len(t.rows) {
		return nil
	}
	return &t.rows[t.cursor]
}

func (t *treePanel) rebuild() {
	before := t.selectedRow()
	t.rows, t.cursor = nil, -1
	for i := range t.sockets {
		t.addSocket(&t.sockets[i])
	}
	if before != nil {
		t.cursor = t.rowOf(before.ref(), before.pane.SessionID)
	}
	if t.pinned = t.pinned && t.cursor >= 0; t.pinned {
		return
	}
	if used := t.lastUsed(); used >= 0 {
		t.cursor = used
	} else if t.cursor < 0 {
		t.cursor = t.latest(func(r treeRow) time.Time { return r.pane.OutputAt.Add(time.Second) })
	}
}

func (t *treePanel) addSocket(socket *debugsock.Socket) {
	t.rows = append(t.rows, treeRow{socket: socket})
	stem := ""
	for i := range socket.Panes {
		pane, above := &socket.Panes[i], debugsock.Pane{}
		if i > 0 {
			above = socket.Panes[i-1]
		}
		if pane.Closed {
			if stem = "  "; !above.Closed {
				t.rows = append(t.rows, treeRow{lead: text(muted, "closed")})
			}
		} else if pane.SessionID != above.SessionID {
			t.rows = append(t.rows, treeRow{
				lead: join(text(strong, pane.SessionName), text(muted, " "+pane.SessionID)),
			})
		}
		if !pane.Closed && (pane.SessionID != above.SessionID || pane.WindowIndex != above.WindowIndex) {
			fork := "└ "
			stem = "  "
			if hasLaterWindow(socket.Panes[i:]) {
				fork, stem = "├ ", "│ "
			}
			t.rows = append(t.rows, treeRow{
				lead: join(text(border, fork), text(muted, pane.WindowIndex+" "), text(plain, pane.WindowName)),
			})
		}
		t.rows = append(t.rows, treeRow{lead: text(border, stem), socket: socket, pane: pane})
	}
}

func hasLaterWindow(panes []debugsock.Pane) bool {
	next := slices.IndexFunc(panes, func(p debugsock.Pane) bool {
		return p.SessionID != panes[0].SessionID || p.WindowIndex != panes[0].WindowIndex
	})
	return next >= 0 && panes[next].SessionID == panes[0].SessionID
}

// rowOf prefers the pane's row in one session, since a shared window has several.
func (t *treePanel) rowOf(ref debugsock.PaneRef, session string) int {
	if at := slices.IndexFunc(t.rows, func(r treeRow) bool {
		return r.ref() == ref && r.pane.SessionID == session
	}); at >= 0 {
		return at
	}
	return slices.IndexFunc(t.rows, func(r treeRow) bool { return r.ref() == ref })
}

func (t *treePanel) lastUsed() int {
	used := map[debugsock.PaneRef]time.Time{}
	for _, call := range t.calls {
		if ref := (debugsock.PaneRef{Socket: t.socketOf(call), ID: call.PaneID}); call.Started.After(used[ref]) {
			used[ref] = call.Started
		}
	}
	return t.latest(func(r treeRow) time.Time {
		if at := used[r.ref()]; at.After(r.pane.InputAt) {
			return at
		}
		return r.pane.InputAt
	})
}

// latest returns the first pane with the latest time that is not zero, or -1.
func (t *treePanel) latest(when func(treeRow) time.Time) int {
	best, bestAt := -1, time.Time{}
	for i, row := range t.rows {
		if row.pane != nil && row.ref() != t.ownPane && when(row).After(bestAt) {
			best, bestAt = i, when(row)
		}
	}
	return best
}

func (t *treePanel) arrange(height int) {
	t.height = height
	if !slices.ContainsFunc(t.rows[min(t.cursor+1, len(t.rows)):], func(r treeRow) bool { return r.pane != nil }) {
		t.reveal(len(t.rows)-1, len(t.rows)) // sockets without panes, which no selection reaches
	}
	t.reveal(t.cursor-3, len(t.rows)) // its window, session and socket, where there is room
	t.reveal(t.cursor, len(t.rows))
}

func (t *treePanel) move(panes int) {
	step := clamp(panes, -1, 1)
	for at := t.cursor + step; panes != 0 && at >= 0 && at < len(t.rows); at += step {
		if t.rows[at].pane != nil {
			t.cursor, t.pinned, panes = at, true, panes-step
		}
	}
}

// click on a socket, session or window selects its first pane.
func (t *treePanel) click(y int) {
	if row := t.rowAt(y, len(t.rows)); row >= 0 {
		if below := slices.IndexFunc(t.rows[row:], func(r treeRow) bool { return r.pane != nil }); below >= 0 {
			t.cursor, t.pinned = row+below, true
		}
	}
}

func (t *treePanel) panel(width int, focused bool) panel {
	p := panel{title: "Panes", focused: focused, foot: t.position(len(t.rows))}
	if t.pinned {
		p.status = text(muted, "pinned")
	}
	for i := t.top; i < t.end(len(t.rows)); i++ {
		switch row := t.rows[i]; {
		case row.pane != nil:
			drawn := t.drawPane(row, i == t.cursor, width-row.lead.width())
			if i == t.cursor {
				drawn = drawn.highlight(focused)
			}
			p.rows = append(p.rows, join(row.lead, drawn))
		case row.socket != nil:
			p.rows = append(p.rows, drawSocket(row.socket, width))
		default:
			p.rows = append(p.rows, row.lead)
		}
	}
	return p
}

func socketName(s *debugsock.Socket) string {
	if s.Host != "" {
		return s.Host + ":" + s.Name
	}
	return s.Name
}

func stateTone(state debugsock.State) tone {
	switch state {
	case debugsock.Connected:
		return good
	case debugsock.Failed, debugsock.Stalled:
		return bad
	}
	return warning
}

func drawSocket(s *debugsock.Socket, width int) line {
	name, state := text(heading, socketName(s)), text(stateTone(s.State), string(s.State))
	if longer := join(name, text(muted, " tmux "+s.Version)); s.Version != "" && longer.width()+state.width() < width {
		name = longer
	}
	return spread(name, state, width)
}

func (t *treePanel) drawPane(row treeRow, chosen bool, width int) line {
	pane, pointer := row.pane, " "
	if chosen {
		pointer = "▸"
	}
	mark, state := text(muted, "○"), line(nil)
	if pane.Followed {
		mark = text(accent, "●")
	}
	quiet := t.clock().Sub(pane.OutputAt)
	switch {
	case pane.Dead:
		mark, state = text(muted, "✗"), fate(pane)
	case row.ref() == t.ownPane:
		state = text(muted, "here")
	case pane.OutputAt.IsZero():
	case quiet < activeFor:
		state = text(good, "active")
	default:
		state = text(muted, age(quiet))
	}
	name := join(text(accent, pointer), mark, text(plain, " "+pane.ID+" "), text(muted, pane.Command))
	if pane.Doing != "" && !pane.Dead && row.ref() != t.ownPane {
		doing := drawDoing(pane.Doing)
		if both := join(doing, spaces(1), state); state != nil && name.width()+both.width() < width {
			state = both
		} else if quiet >= activeFor {
			state = doing
		}
	}
	if pane.TakenOver {
		state = text(warning, "paused")
	}
	return spread(name, state, width)
}

// drawDoing makes a question stand out, since it waits for somebody.
func drawDoing(doing string) line {
	if doing == "asking" {
		return text(warning, doing)
	}
	return text(plain, strings.ReplaceAll(doing, "_", " "))
}

func fate(pane *debugsock.Pane) line {
	switch {
	case pane.ExitStatus != nil:
		return drawExit(*pane.ExitStatus)
	case pane.Closed:
		return text(muted, "closed")
	}
	return text(warning, "dead")
}

func drawExit(status int) line {
	if status == 0 {
		return text(good, "exit 0")
	}
	return textf(bad, "exit %d", status)
}
