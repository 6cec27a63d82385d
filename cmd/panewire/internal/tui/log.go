package tui

import (
	"errors"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools"
)

const (
	logEntries, logLines = 1000, 2000
	logInterval          = time.Second
)

// logScreen lists the record of commands, newest last, with the selected one's output beside it.
type logScreen struct {
	*model
	viewport
	logMsg
	chosen     string // empty stays on the newest
	failedOnly bool
	onOutput   bool // that has the focus
	back       int  // rows below the output's panel
	rows       []line
	width      int // of rows
	loading    bool
	dueAt      time.Time
}

// logMsg is one reading of the record.
type logMsg struct {
	entries []tools.HistoryEntry
	shown   tools.HistoryEntry // whose output this is
	output  []string
	cut     bool
	err     error
	took    time.Duration
}

// load reads the record, if that is due. It reads the output again only if that may have changed.
func (s *logScreen) load() tea.Cmd {
	if s.loading || s.now().Before(s.dueAt) {
		return nil
	}
	s.loading = true
	record, query, chosen, msg := s.record, tools.HistoryQuery{Failed: s.failedOnly}, s.chosen, s.logMsg
	return func() tea.Msg {
		began := time.Now()
		msg.entries, msg.err = record.First(query, logEntries)
		slices.Reverse(msg.entries)
		if at := indexOf(msg.entries, chosen); at < 0 {
			msg.shown, msg.output = tools.HistoryEntry{}, nil
		} else if id := msg.entries[at].ID; id != msg.shown.ID || msg.shown.Open() {
			msg.shown, _, _ = record.Find(id) // The listing has told of the index.
			replay, err := record.Replay(msg.shown, 1<<20)
			page := replay.Text.Read(transcript.Query{MaxLines: logLines})
			msg.output, msg.cut, msg.err = page.Lines, page.Missed || page.OmittedLines > 0, errors.Join(msg.err, err)
		}
		msg.took = time.Since(began)
		return msg
	}
}

// indexOf falls back on the newest, and is -1 if there is none.
func indexOf(entries []tools.HistoryEntry, id string) int {
	if at := slices.IndexFunc(entries, func(e tools.HistoryEntry) bool { return e.ID == id }); at >= 0 {
		return at
	}
	return len(entries) - 1
}

func (s *logScreen) receive(msg logMsg) {
	s.logMsg, s.loading, s.width = msg, false, 0
	if at := s.cursor(); at < 0 || s.entries[at].ID == s.shown.ID {
		s.dueAt = s.now().Add(max(logInterval, 4*msg.took))
	}
}

func (s *logScreen) cursor() int { return indexOf(s.entries, s.chosen) }

func listWidth(width int) int { return width * 11 / 20 }

func (s *logScreen) arrange(width, height int) {
	s.height = height - panelRows
	s.reveal(s.cursor(), len(s.entries))
	if width -= listWidth(width) + panelColumns; width != s.width {
		s.width, s.rows = width, nil
		if s.cut {
			s.rows = paragraph(muted, "… panewire log "+s.shown.ID+" prints the earlier lines", width)
		}
		for _, l := range s.output {
			s.rows = append(s.rows, wrap(plain, l, width)...)
		}
		if s.shown.Note != "" {
			s.rows = append(s.rows, paragraph(warning, s.shown.Note, width)...)
		}
		if s.err != nil {
			s.rows = append(s.rows, paragraph(bad, s.err.Error(), width)...)
		}
	}
	s.back = clamp(s.back, 0, len(s.rows)-s.height)
}

func (s *logScreen) move(rows int) {
	if s.onOutput {
		s.back -= rows
		return
	}
	at := clamp(s.cursor()+rows, 0, len(s.entries)-1)
	if s.chosen, s.back, s.dueAt = "", 0, (time.Time{}); at < len(s.entries)-1 {
		s.chosen = s.entries[at].ID
	}
}

func (s *logScreen) hints() []hint {
	return []hint{{"↑↓", "move"}, {"tab", "list or output"}, {"f", "failures only"}}
}

func (s *logScreen) press(key string) bool {
	switch rows := motion(key, s.height); {
	case rows != 0:
		s.move(rows)
	case slices.Contains([]string{"tab", "enter", "left", "right", "h", "l"}, key):
		s.onOutput = !s.onOutput
	case key == "f":
		s.failedOnly, s.dueAt = !s.failedOnly, time.Time{}
	default:
		return false
	}
	return true
}

func (s *logScreen) click(x, y int) {
	width, _ := s.body()
	if s.onOutput = x >= listWidth(width); !s.onOutput && s.rowAt(y, len(s.entries)) >= 0 {
		s.move(s.rowAt(y, len(s.entries)) - s.cursor())
	}
}

func (s *logScreen) wheel(x, _, rows int) {
	width, _ := s.body()
	s.onOutput = x >= listWidth(width)
	s.move(rows)
}

func (s *logScreen) draw(width, height int) []line {
	list := panel{title: "Commands", focused: !s.onOutput, foot: s.position(len(s.entries))}
	if s.failedOnly {
		list.status = text(warning, "failures only")
	}
	if s.record.Dir == "" {
		list.rows = []line{text(muted, "The record is off.")}
	} else if len(s.entries) == 0 {
		list.rows = []line{text(muted, "None is recorded.")}
	}
	cursor := s.cursor()
	for at := s.top; at < s.end(len(s.entries)); at++ {
		row := s.drawEntry(s.entries[at], listWidth(width)-panelColumns)
		if at == cursor {
			row = row.highlight(!s.onOutput)
		}
		list.rows = append(list.rows, row)
	}
	output := panel{title: "Output", focused: s.onOutput, detail: text(muted, s.shown.ID)}
	if end := len(s.rows) - s.back; cursor < 0 || s.entries[cursor].ID == s.shown.ID {
		output.rows = s.rows[max(0, end-s.height):end]
		output.foot = dotted(text(muted, s.shown.Host), text(muted, underHome(s.shown.Directory, s.home)))
	}
	return beside(list.draw(listWidth(width), height), output.draw(width-listWidth(width), height))
}

func (s *logScreen) drawEntry(e tools.HistoryEntry, width int) line {
	sign, t := "◐", accent
	if e.Failed() {
		sign, t = "✗", bad
	} else if !e.Open() || e.Abandoned {
		sign, t = "✓", good
	}
	left, layout := text(t, sign+" "), time.TimeOnly
	if s.now().Sub(e.Started) > 12*time.Hour {
		layout = "Jan 02  "
	}
	if width >= 40 {
		left = join(left, text(muted, e.Started.In(s.now().Location()).Format(layout)+" "))
	}
	command := text(plain, e.Command[:min(len(e.Command), 8*width)])
	return spread(join(left, dotted(text(accent, e.Name), command)), text(t, e.State()), width)
}
