package tui

import (
	"slices"
	"strconv"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
)

// picker lists the running servers, and after them tmux itself.
type picker struct {
	*model
	viewport
	servers []debugsock.Found
	cursor  int
	opening bool
	failure error
}

func (p *picker) pathAt(row int) string {
	if row < len(p.servers) {
		return p.servers[row].Path
	}
	return ""
}

func (p *picker) replace(servers []debugsock.Found) {
	chosen := p.pathAt(p.cursor)
	p.servers = servers
	if at := slices.IndexFunc(servers, func(f debugsock.Found) bool { return f.Path == chosen }); at >= 0 {
		p.cursor = at
	}
}

func (p *picker) others(path string) int {
	return len(slices.DeleteFunc(slices.Clone(p.servers), func(f debugsock.Found) bool { return f.Path == path }))
}

func (p *picker) arrange(_, height int) {
	p.height, p.cursor = height-panelRows-3, clamp(p.cursor, 0, len(p.servers))
	p.reveal(p.cursor, len(p.servers)+1)
}

func (p *picker) draw(width, height int) []line {
	room := width - panelColumns
	columns := func(pointer string, client, pid, rest, up line) line {
		return spread(join(text(accent, pointer), client.fit(room/4), pid.alignRight(8), spaces(2), rest), up, room)
	}
	rows := []line{
		columns("  ", text(muted, "CLIENT"), text(muted, "PID"), text(muted, "DIRECTORY"), text(muted, "UP")),
	}
	for i := p.top; i < p.end(len(p.servers)+1); i++ {
		pointer := "  "
		if i == p.cursor {
			pointer = "▸ "
		}
		row := columns(pointer, text(plain, "tmux itself"), nil, text(muted, "look at tmux without a server"), nil)
		if i < len(p.servers) {
			server := p.servers[i]
			pid := text(plain, strconv.Itoa(server.Info.PID))
			if server.Err != nil {
				row = columns(pointer, text(muted, "unknown"), pid, text(bad, server.Err.Error()), nil)
			} else {
				row = columns(pointer, text(strong, clientsOf(server.Info)), pid,
					text(plain, underHome(server.Info.Dir, p.home)),
					text(muted, server.Info.Transport+"  "+age(p.now().Sub(server.Info.Started))))
			}
		}
		if i == p.cursor {
			row = row.highlight(true)
		}
		rows = append(rows, row)
	}
	if p.opening {
		rows = append(rows, nil, text(muted, "Attaching…"))
	} else if p.failure != nil {
		rows = append(rows, paragraph(bad, "Cannot attach: "+p.failure.Error(), room)...)
	}
	status := textf(muted, "%d running", len(p.servers))
	return panel{title: "Servers", status: status, focused: true, rows: rows}.draw(width, height)
}

func (p *picker) hints() []hint {
	if p.serverView != nil {
		return []hint{{"↑↓", "select"}, {"enter", "attach"}, {"esc", "back"}}
	}
	return []hint{{"↑↓", "select"}, {"enter", "attach"}}
}

func (p *picker) press(key string) bool {
	if key == "enter" {
		p.choose()
		return true
	}
	p.cursor += motion(key, p.height)
	return motion(key, p.height) != 0
}

func (p *picker) choose() {
	switch path := p.pathAt(p.cursor); {
	case p.serverView != nil && p.serverView.path == path && !p.serverView.ended():
		p.show(p.serverView.overview)
	case !p.opening:
		p.command = p.attach(path)
	}
}

func (p *picker) click(_, y int) {
	if row := p.rowAt(y-1, len(p.servers)+1); row == p.cursor {
		p.choose()
	} else if row >= 0 {
		p.cursor = row
	}
}

func (p *picker) wheel(_, _, rows int) { p.cursor += clamp(rows, -1, 1) }
