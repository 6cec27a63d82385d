package tui

import "github.com/panewire/panewire/cmd/panewire/internal/debugsock"

// textPanel shows the end of the selected pane. Scrolling up freezes it, and fetches more.
type textPanel struct {
	*serverView
	want          debugsock.Want
	text          *debugsock.Text
	rows          []line // text, wrapped to width
	width, height int
	back          int // rows below the panel
}

func (p *textPanel) receive(t debugsock.Text) {
	if t.Want == p.want {
		p.text = &t
		p.layOut()
	}
}

func (p *textPanel) layOut() {
	p.rows = nil
	if p.text == nil {
		return
	}
	if p.text.Want.History && p.text.Earlier > 0 {
		p.rows = []line{text(muted, "… "+count(p.text.Earlier, "earlier line")+" not shown")}
	}
	for _, s := range p.text.Lines {
		if p.text.Kind == debugsock.Alternate { // wrapping would garble a full-screen program
			p.rows = append(p.rows, text(plain, expandTabs(s)))
		} else {
			p.rows = append(p.rows, wrap(plain, s, p.width)...)
		}
	}
	if p.text.Error != "" {
		p.rows = append(p.rows, paragraph(bad, p.text.Error, p.width)...)
	}
}

func (p *textPanel) scroll(rows int) { p.back = clamp(p.back-rows, 0, farthest) }

func (p *textPanel) arrange(pane debugsock.PaneRef, width, height int) {
	if pane == p.ownPane {
		pane = debugsock.PaneRef{}
	}
	if pane != p.want.Pane {
		p.text, p.rows, p.back = nil, nil, 0
	}
	if p.height = height; width != p.width {
		p.width = width
		p.layOut()
	}
	if p.text == nil || p.text.Want.History || p.ended() { // no more is on its way
		p.back = clamp(p.back, 0, len(p.rows)-height)
	}
	if want := (debugsock.Want{Pane: pane, History: p.back > 0}); want != p.want {
		p.want = want
		p.feed.Want(want)
	}
}

func (p *textPanel) panel(row *treeRow, focused bool) panel {
	if row == nil {
		return panel{title: "Pane", focused: focused, rows: p.explainEmptyTree()}
	}
	pane := row.pane
	out := panel{title: pane.ID, focused: focused, detail: dotted(text(plain, pane.Command), text(muted, pane.Size))}
	if pane.Dead {
		out.detail = dotted(out.detail, fate(pane))
	}
	switch {
	case row.ref() == p.ownPane:
		out.rows = paragraph(muted, "This is the pane that you are looking at.", p.width)
	case p.text == nil && p.ended():
		out.rows = paragraph(muted, "The server ended before this pane was read.", p.width)
	case p.text == nil:
		out.rows = []line{text(muted, "Reading…")}
	default:
		end := len(p.rows) - clamp(p.back, 0, len(p.rows)-p.height)
		out.rows = p.rows[max(0, end-p.height):end]
		out.status, out.foot = p.status(), p.caveat(len(p.rows)-end)
	}
	return out
}

func (p *textPanel) status() line {
	state := text(good, "live")
	if p.ended() {
		state = nil
	} else if p.want.History {
		state = text(warning, "paused")
	}
	return dotted(text(muted, string(p.text.Kind)), state)
}

func (p *textPanel) caveat(below int) (note line) {
	if p.text.Lost {
		note = text(muted, "some earlier output was lost")
	} else if p.text.Kind == debugsock.Screen && p.path != "" {
		note = text(muted, "not followed by any tool")
	}
	if below > 0 {
		return dotted(textf(warning, "↓ %d more", below), note)
	}
	return note
}

func (p *textPanel) explainEmptyTree() (rows []line) {
	for i, socket := range p.sockets {
		about := string(socket.State)
		switch socket.State {
		case debugsock.NoServer:
			about = "no tmux server is running. It will show here when one starts."
		case debugsock.Failed:
			about = socket.Error
		case debugsock.Connected:
			about = "no pane is selected."
		}
		rows = append(rows, paragraph(stateTone(socket.State), socketName(&p.sockets[i])+": "+about, p.width)...)
	}
	return rows
}
