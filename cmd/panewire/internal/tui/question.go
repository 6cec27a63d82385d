package tui

import (
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
	"github.com/panewire/panewire/tools"
)

// failureTime is how long the failure of an act is shown.
const failureTime = 5 * time.Second

// questionScreen shows one question. It never opens or moves on by itself, so that a key answers only what the person
// has read.
type questionScreen struct {
	*pager
	view     *serverView
	question tools.Question
	readAll  bool
}

// nextQuestion is the oldest, or the one after that which is shown.
func (w *serverView) nextQuestion() *questionScreen {
	at := 0
	if shown, ok := w.current.(*questionScreen); ok {
		at = (slices.Index(w.questions, shown.question) + 1) % len(w.questions)
	}
	s := &questionScreen{view: w, question: w.questions[at]}
	s.pager = &pager{title: "From " + s.question.Client, write: s.write, leave: func() { w.show(w.overview) }}
	return s
}

func (s *questionScreen) waits() bool {
	return !s.view.ended() && slices.Contains(s.view.questions, s.question)
}

func (s *questionScreen) write(width int) (rows []line) {
	if !s.waits() {
		rows = []line{text(warning, "This no longer waits for you."), nil}
	}
	for row := range strings.SplitSeq(s.question.Text, "\n") {
		if strings.HasPrefix(row, " ") {
			rows = append(rows, wrap(strong, row, width)...)
		} else {
			rows = append(rows, paragraph(plain, row, width)...)
		}
	}
	if s.question.Rule != "" {
		rows = append(append(rows, nil), paragraph(plain, "C allows "+s.question.Rule+
			" until this agent ends, and S saves that to your rules.", width)...)
	}
	return rows
}

func (s *questionScreen) arrange(width, height int) {
	s.pager.arrange(width, height)
	s.readAll = s.readAll || s.top+s.height >= len(s.rows)
}

func (s *questionScreen) hints() []hint {
	switch {
	case !s.question.Approval || !s.waits():
		return s.pager.hints()
	case !s.readAll:
		return []hint{{"↓", "read to the end to allow"}, {"n", "no"}, {"esc", "back"}}
	}
	hints := []hint{{"y", "allow once"}, {"A", "always"}, {"n", "no"}, {"esc", "back"}}
	if s.question.Rule != "" {
		hints = slices.Insert(hints, 3, hint{"C", "rule"}, hint{"S", "save"})
	}
	return hints
}

func (s *questionScreen) press(key string) bool {
	answer := map[string]tools.Answer{"y": tools.AllowOnce, "A": tools.AllowAlways, "n": tools.Refuse}[key]
	if answer == "" && s.question.Rule != "" {
		answer = map[string]tools.Answer{"C": tools.AllowRule, "S": tools.SaveRule}[key]
	}
	if answer == "" || !s.question.Approval || !s.waits() || !s.readAll && answer != tools.Refuse {
		return s.pager.press(key)
	}
	s.view.act(debugsock.Act{Question: s.question.ID, Answer: answer})
	s.leave()
	return true
}

// pressPause takes the keys that pause and resume the selected pane, or in capitals all of its tmux.
func (w *serverView) pressPause(key string) bool {
	row := w.overview.tree.selectedRow()
	if row == nil || !slices.Contains([]string{"p", "P", "r", "R"}, key) {
		return false
	}
	ref := row.ref()
	if key == "P" || key == "R" {
		ref.ID = ""
	}
	if strings.EqualFold(key, "p") {
		w.act(debugsock.Act{Pause: ref})
	} else {
		w.act(debugsock.Act{Resume: ref})
	}
	return true
}

func (w *serverView) act(act debugsock.Act) {
	if !w.feed.Act(act) {
		w.fail("the server is not listening, so nothing was done")
	}
}

func (w *serverView) fail(why string) { w.failure, w.failedAt = why, w.now() }

func (w *serverView) personsNotice() line {
	if w.now().Sub(w.failedAt) < failureTime {
		return text(bad, "✗ "+w.failure)
	}
	if len(w.questions) == 0 {
		return nil
	}
	first, _, _ := strings.Cut(w.questions[0].Text, "\n")
	return join(textf(badge, " %d for you: press a ", len(w.questions)), text(warning, " "+first))
}
