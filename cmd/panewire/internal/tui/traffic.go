package tui

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
)

const (
	keptTraffic  = 10000
	longestEntry = 200 // of a filter or a search
)

// trafficScreen shows what passes between the server and tmux.
type trafficScreen struct {
	*serverView
	viewport
	log      []*trafficLine // only ever appended to or replaced, so frozen can share it
	frozen   []*trafficLine
	paused   bool
	arrived  int            // since the pause
	shown    []*trafficLine // what the filter lets through
	cursor   int
	filter   string
	search   string
	editing  *string // filter or search, while it is typed
	notFound bool
}

type trafficLine struct {
	debugsock.Traffic
	missed int // it stands for this many lost lines
	blanks int // or for this many blank lines of a reply
	shown  string
	folded string // shown, in lower case
}

func (t *trafficScreen) receive(missed int, lines []debugsock.Traffic) {
	if missed > 0 {
		t.log = append(t.log, &trafficLine{missed: missed})
	}
	for _, l := range lines {
		t.add(l)
	}
	if len(t.log) > keptTraffic*5/4 {
		t.log = slices.Clone(t.log[len(t.log)-keptTraffic:])
	}
	t.arrived += missed + len(lines)
}

func (t *trafficScreen) add(l debugsock.Traffic) {
	added := &trafficLine{Traffic: l, shown: l.Text}
	if l.Direction == debugsock.Reply {
		added.shown = strings.ReplaceAll(l.Text, "\t", " │ ")
		if strings.Trim(l.Text, " ") == "" { // a captured screen is mostly these
			if n := len(t.log); n > 0 && t.log[n-1].blanks > 0 && t.log[n-1].Session == l.Session &&
				t.log[n-1].Socket == l.Socket {
				t.log[n-1].blanks++
				return
			}
			added.blanks, added.shown = 1, ""
		}
	}
	added.shown = visible(added.shown)
	added.folded = strings.ToLower(added.shown)
	t.log = append(t.log, added)
}

// passes lets a gap through any filter: it may have held a match.
func (l *trafficLine) passes(words []string) bool {
	for _, word := range words {
		word, hide := strings.CutPrefix(word, "!")
		has := strings.Contains(l.folded, word) || word == string(l.Direction)
		if word != "" && has == hide && l.missed == 0 {
			return false
		}
	}
	return true
}

func (t *trafficScreen) arrange(_, height int) {
	var at *trafficLine
	if t.cursor >= 0 && t.cursor < len(t.shown) {
		at = t.shown[t.cursor]
	}
	if t.shown = t.log; t.paused {
		t.shown = t.frozen
	}
	if words := strings.Fields(strings.ToLower(t.filter)); len(words) > 0 {
		t.shown = slices.DeleteFunc(slices.Clone(t.shown), func(l *trafficLine) bool { return !l.passes(words) })
	}
	if t.cursor = slices.Index(t.shown, at); t.cursor < 0 || !t.paused {
		t.cursor = len(t.shown) - 1
	}
	t.height = height - panelRows
	t.reveal(t.cursor, len(t.shown))
}

func (t *trafficScreen) pause() {
	if !t.paused {
		t.paused, t.frozen, t.arrived = true, t.log, 0
	}
}

func (t *trafficScreen) resume() { t.paused, t.frozen = false, nil }

// move pauses, except that a jump to the end resumes.
func (t *trafficScreen) move(rows int) {
	if rows == farthest || rows > 0 && !t.paused {
		t.resume()
		return
	}
	t.pause()
	t.cursor = clamp(t.cursor+rows, 0, len(t.shown)-1)
}

// seek goes to the next match in a direction, round the end if need be.
func (t *trafficScreen) seek(from, step int) {
	if t.search == "" {
		return
	}
	t.pause()
	needle, n := strings.ToLower(t.search), len(t.shown)
	for i := range n {
		if at := ((from+i*step)%n + n) % n; strings.Contains(t.shown[at].folded, needle) {
			t.cursor = at
			return
		}
	}
	t.notFound = true
}

func (t *trafficScreen) press(key string) bool {
	t.notFound = false
	if t.editing != nil {
		t.edit(key)
		return true
	}
	switch rows := motion(key, t.height); {
	case rows != 0:
		t.move(rows)
	case (key == "space" || key == "p") && t.paused:
		t.resume()
	case key == "space" || key == "p":
		t.pause()
	case key == "f":
		t.editing = &t.filter
	case key == "/":
		t.editing, t.search = &t.search, ""
	case key == "n":
		t.seek(t.cursor-1, -1)
	case key == "N":
		t.seek(t.cursor+1, 1)
	case key == "enter":
		t.open()
	case key == "esc" && t.filter+t.search != "":
		t.filter, t.search = "", ""
	default:
		return false
	}
	return true
}

func (t *trafficScreen) insert(typed string) {
	if len(*t.editing)+len(typed) <= longestEntry {
		*t.editing += visible(typed)
	}
}

func (t *trafficScreen) edit(key string) {
	switch key {
	case "backspace", "ctrl+h":
		_, last := utf8.DecodeLastRuneInString(*t.editing)
		*t.editing = (*t.editing)[:len(*t.editing)-last]
	case "ctrl+u":
		*t.editing = ""
	case "esc":
		*t.editing, t.editing = "", nil
	case "enter":
		if t.editing == &t.search {
			t.seek(t.cursor, -1)
		}
		t.editing = nil
	}
}

func (t *trafficScreen) prompt(room int) line {
	label, typed := " filter: ", []rune(*t.editing)
	if t.editing == &t.search {
		label = " search: "
	}
	return join(text(accent, label), text(plain, string(typed[max(0, len(typed)-room+len(label)+2):])),
		text(selected, " "))
}

func (t *trafficScreen) open() {
	if t.cursor < 0 || t.shown[t.cursor].missed > 0 {
		return
	}
	t.pause()
	l := t.shown[t.cursor]
	t.pager = t.newPager("Traffic", func(width int) []line {
		about := dotted(text(plain, t.timeOfDay(l.Time, time.TimeOnly+".000000")), text(muted, "socket "+l.Socket),
			text(muted, "session "+l.Session))
		return section([]line{about}, string(l.Direction), l.Excerpt, width)
	})
}

func (t *trafficScreen) click(_, y int) {
	if row := t.rowAt(y, len(t.shown)); row == t.cursor && t.paused {
		t.open()
	} else if row >= 0 {
		t.pause()
		t.cursor = row
	}
}

func (t *trafficScreen) wheel(_, _, rows int) { t.move(rows) }

func (t *trafficScreen) hints() []hint {
	switch {
	case t.editing != nil:
		return []hint{{"enter", "done"}, {"esc", "clear"}}
	case t.paused && t.search != "":
		return []hint{{"space", "resume"}, {"n/N", "older/newer"}, {"enter", "whole line"}, {"esc", "clear"}}
	case t.paused:
		return []hint{{"space", "resume"}, {"f", "filter"}, {"/", "search"}, {"enter", "whole line"}}
	}
	return []hint{{"space", "pause"}, {"f", "filter"}, {"/", "search"}, {"↑↓", "scroll"}}
}

func (t *trafficScreen) draw(width, height int) []line {
	p := panel{title: "Traffic", focused: true, status: text(good, "live"), foot: t.position(len(t.shown))}
	if t.paused {
		p.status = dotted(text(warning, "paused"), textf(muted, "%d new", t.arrived))
	} else if t.ended() {
		p.status = nil
	}
	if t.filter != "" {
		p.detail = join(text(muted, "filter "), text(plain, t.filter))
	}
	if t.search != "" {
		p.detail = dotted(p.detail, join(text(muted, "search "), text(plain, t.search)))
	}
	if t.notFound {
		p.detail = dotted(p.detail, text(bad, "not found"))
	}
	if len(t.log) == 0 {
		p.rows = []line{text(muted, "Nothing has passed since the TUI attached.")}
	}
	for i := t.top; i < t.end(len(t.shown)); i++ {
		row := t.drawLine(t.shown[i]).fit(width - panelColumns)
		if t.paused && i == t.cursor {
			row = row.highlight(true)
		}
		p.rows = append(p.rows, row)
	}
	return p.draw(width, height)
}

var directions = map[debugsock.Direction]struct {
	sign       string
	mark, body tone
}{
	debugsock.Command:      {"→", accent, accent},
	debugsock.Reply:        {"←", muted, plain},
	debugsock.Notification: {"•", warning, warning},
	debugsock.Output:       {"»", good, muted},
	debugsock.Connection:   {"◆", strong, strong},
}

func (t *trafficScreen) drawLine(l *trafficLine) line {
	if l.missed > 0 {
		return text(bad, "── gap: "+count(l.missed, "line")+" missed, as this viewer fell behind ──")
	}
	style := directions[l.Direction]
	row := text(muted, t.timeOfDay(l.Time, time.TimeOnly+".000")+" ")
	if len(t.sockets) > 1 {
		row = join(row, text(muted, l.Socket).fit(10), spaces(1))
	}
	row = join(row, textf(muted, "%-3s", l.Session), text(style.mark, style.sign+" "),
		marking(style.body, l, strings.ToLower(t.search)))
	if l.blanks > 0 {
		row = join(row, text(muted, "("+count(l.blanks, "blank line")+")"))
	}
	if l.Cut > 0 {
		row = join(row, text(muted, "… +"+size(float64(l.Cut))))
	}
	return row
}

func marking(body tone, l *trafficLine, needle string) (row line) {
	rest, folded := l.shown, l.folded
	for needle != "" && len(rest) == len(folded) { // folding can move offsets
		at := strings.Index(folded, needle)
		if at < 0 {
			break
		}
		end := at + len(needle)
		row, rest, folded = append(row, join(text(body, rest[:at]), text(match, rest[at:end]))...), rest[end:],
			folded[end:]
	}
	return join(row, text(body, rest))
}
