package tui

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
)

// pager scrolls through a page that lies over the current screen.
type pager struct {
	viewport
	title string
	write func(width int) []line
	leave func()
	rows  []line
}

func (m *model) newPager(title string, write func(width int) []line) *pager {
	return &pager{title: title, write: write, leave: func() { m.pager = nil }}
}

func (p *pager) arrange(width, height int) {
	p.rows, p.height = p.write(width-panelColumns), height-panelRows
	p.top = clamp(p.top, 0, len(p.rows)-p.height)
}

func (p *pager) draw(width, height int) []line {
	return panel{title: p.title, focused: true, rows: p.rows[p.top:], foot: p.position(len(p.rows))}.draw(width, height)
}

func (p *pager) hints() []hint { return []hint{{"↑↓", "scroll"}, {"esc", "back"}} }

func (p *pager) press(key string) bool {
	if key == "enter" || key == "left" || key == "h" {
		p.leave()
		return true
	}
	p.top += motion(key, p.height)
	return motion(key, p.height) != 0
}

func (p *pager) click(int, int)       {}
func (p *pager) wheel(_, _, rows int) { p.top += rows }

// callPager shows a call, and its result when that comes.
func (w *serverView) callPager(call debugsock.Call) *pager {
	return w.newPager(fmt.Sprintf("Call %d", call.ID), func(width int) []line {
		if at := slices.IndexFunc(w.calls, func(c debugsock.Call) bool { return c.ID == call.ID }); at >= 0 {
			call = w.calls[at]
		}
		return w.describeCall(call, width)
	})
}

func (w *serverView) describeCall(call debugsock.Call, width int) []line {
	mark, verdict := w.verdict(call)
	about := dotted(text(muted, call.Client), text(muted, "started "+w.timeOfDay(call.Started, time.TimeOnly+".000")))
	if call.Batch != 0 {
		about = dotted(about, textf(muted, "in the batch of call %d", call.Batch))
	}
	rows := []line{
		dotted(join(mark, text(strong, " "+call.Tool)), verdict, text(plain, duration(w.elapsed(call)))),
		join(spaces(2), about),
	}
	if call.Secret {
		rows = append(rows, text(warning, "  This call holds a secret, so its text and result are withheld."))
	}
	if len(call.Patterns) > 0 {
		rows = section(rows, "Patterns", debugsock.Excerpt{Text: strings.Join(call.Patterns, "\n")}, width)
	}
	arguments := call.Arguments
	if indented := new(bytes.Buffer); json.Indent(indented, []byte(arguments.Text), "", "  ") == nil {
		arguments.Text = indented.String()
	}
	rows = section(rows, "Arguments", arguments, width)
	if inFlight(call) {
		return rows
	}
	return section(rows, "Result", call.Result, width)
}

func section(rows []line, title string, body debugsock.Excerpt, width int) []line {
	rows = append(rows, nil, text(heading, title))
	for s := range strings.SplitSeq(strings.TrimRight(body.Text, "\n"), "\n") {
		rows = append(rows, wrap(plain, s, width)...)
	}
	if body.Cut > 0 {
		rows = append(rows, text(muted, "… "+size(float64(body.Cut))+" more, not kept"))
	}
	return rows
}
