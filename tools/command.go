package tools

import (
	"bytes"
	"context"
	"regexp"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

const (
	// endSilence passes before a command without its end mark is suspected of having ended.
	endSilence = 25 * time.Millisecond
	// endPatience is how long after the last output that suspicion is checked, and how often under constant output.
	endPatience = 2 * time.Second
)

// command is one run_command, from its typing until its result is dropped.
// Its mutable fields are guarded by the stream's lock, under which its marks arrive.
type command struct {
	id       string
	stream   *live.Stream
	shell    occupant
	within   budget
	subshell bool
	reads    bool   // it uses the shell's own read, which can look like a prompt
	prompt   string // at which it was typed
	note     string // on what happened before it was typed
	done     chan struct{}

	typedAt   time.Time
	typed     transcript.Cursor
	start     *transcript.Cursor // nil until the start mark
	head      []string           // its first lines, kept in case the transcript evicts them
	doubted   time.Time          // when its shell was first found at the prompt without having begun it
	signalled bool               // interrupt sent one of its jobs SIGTERM
	reported  time.Time          // the pane's last activity when a stall was last reported

	// Set once, before done is closed.
	outcome   outcome
	status    *int
	suspended bool // its job lives on, stopped; if it exited, one may
	end       anchor
	linesEnd  transcript.Pos // its whole lines are stamped up to here
	lastLine  string         // unfinished, so the prompt will be appended to it
	output    output
	endedAt   time.Time
}

// output is a command's lines, cut in the middle if they are too many.
type output struct {
	lines       []string
	headLines   int
	omitted     omitted
	linesMissed bool
}

func (cmd *command) finished() bool {
	select {
	case <-cmd.done:
		return true
	default:
		return false
	}
}

func (cmd *command) onMark(v live.View, payload string) {
	id, status, end, ok := shell.ParseMark(payload)
	switch {
	case !ok || id != cmd.id || cmd.finished():
	case !end:
		cmd.start = new(v.Text.Now())
	case cmd.wasSuspended(v, status):
		cmd.suspended = true
		cmd.finish(v, interrupted, nil, true)
	case cmd.signalled, status == 130 && cmd.sawCtrlC(v):
		cmd.finish(v, interrupted, &status, true)
	default:
		// The other shells tell of a stopped job only at their next prompt.
		tellsAtOnce := cmd.shell.dialect == shell.Bash || cmd.shell.dialect == shell.Zsh
		cmd.suspended = !tellsAtOnce && cmd.sawCtrlZ(v)
		cmd.finish(v, exited, &status, true)
	}
}

func (cmd *command) from() transcript.Cursor {
	if cmd.start != nil {
		return *cmd.start
	}
	return cmd.typed
}

// sawCtrlC looks for the terminal's echo of Ctrl-C near the end of the output.
func (cmd *command) sawCtrlC(v live.View) bool {
	return bytes.Contains(cmd.recent(v, 64<<10), []byte("^C"))
}

var (
	suspension = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\^Z|\^Z$`) })
	// jobNotice is how a shell starts to tell of a stopped job, in any language.
	jobNotice = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\^Z.*(\[\d+\][ +-]|zsh: )`) })
)

// wasSuspended tells a Ctrl-Z from output that only holds "^Z", by the status of a stopped job or the shell's notice of it.
func (cmd *command) wasSuspended(v live.View, status int) bool {
	const firstStop, lastStop = 145, 150
	return cmd.sawCtrlZ(v) && (status >= firstStop && status <= lastStop || jobNotice().Match(cmd.recent(v, 2<<10)))
}

// sawCtrlZ looks for the echo of Ctrl-Z, after which a shell goes on as if the job had ended.
func (cmd *command) sawCtrlZ(v live.View) bool {
	recent := cmd.recent(v, 2<<10)
	return bytes.Contains(recent, []byte("^Z")) && suspension().Match(recent)
}

func (cmd *command) recent(v live.View, size transcript.Pos) []byte {
	now := v.Text.Now().Pos
	text, _ := v.Text.Journal(nil, max(cmd.from().Pos, now-min(now, size)), int(size))
	return text
}

// finish fixes the result. The unfinished line at the cursor is the command's own only if ownLine is set; otherwise it is a prompt.
func (cmd *command) finish(v live.View, with outcome, status *int, ownLine bool) {
	if cmd.finished() {
		return
	}
	cmd.outcome, cmd.status, cmd.endedAt = with, status, time.Now()
	cmd.end = anchor{v.Text.Now(), v.Screen()}
	cmd.linesEnd = cmd.end.at.Pos
	if before, after := v.Text.CursorLine(); before+after != "" && !v.Text.Alternate() {
		for _, row := range v.Text.Screen() {
			if row.Changed == cmd.linesEnd && row.Changed > cmd.from().Pos && row.Text != "" && bytes.HasPrefix([]byte(before+after), []byte(row.Text)) {
				cmd.linesEnd--
				if ownLine {
					cmd.lastLine = row.Text
				}
			}
		}
	}
	if with != exited && cmd.start == nil && !v.Text.GapSince(cmd.typed.Pos) {
		cmd.start = &cmd.end.at // It never began, so nothing is its output.
	}
	close(cmd.done)
	cmd.output, cmd.head = cmd.collect(v), nil
}

// bound narrows a reading to the command's output.
func (cmd *command) bound(r *reading) {
	if r.query.From.Pos < cmd.from().Pos {
		r.query.From = cmd.from()
	}
	r.query.To = r.end.Pos
	if !cmd.finished() {
		if cmd.start == nil {
			r.query.From = r.end
		}
		return
	}
	r.query.To, r.end = max(cmd.linesEnd, 1), cmd.end.at
	if cmd.lastLine != "" && r.query.From.Pos < r.end.Pos {
		r.after = []string{cmd.lastLine}
	}
}

// collect reads the output so far, and keeps its head and tail if it does not fit.
func (cmd *command) collect(v live.View) output {
	r := reading{end: v.Text.Now(), query: transcript.Query{MaxLines: cmd.within.lines, MaxBytes: cmd.within.bytes}}
	cmd.bound(&r)
	page := r.read(v)
	out := output{lines: page.Lines, omitted: omitted{page.OmittedLines + page.MissedLines, page.OmittedBytes + page.MissedBytes}}
	out.linesMissed = page.Missed
	if out.omitted.lines == 0 {
		return out
	}
	head := cmd.head
	if page.MissedLines == 0 {
		head = cmd.readHead(v, r.query.To)
	}
	head = head[:min(len(head), out.omitted.lines+len(page.Lines)-1)]
	total := out.omitted.plus(omitted{len(page.Lines), sizeOf(page.Lines)})
	tail, _ := budget{min(cmd.within.lines, total.lines) - len(head), cmd.within.bytes - sizeOf(head)}.tail(page.Lines)
	out.lines, out.headLines = append(head[:len(head):len(head)], tail...), len(head)
	out.omitted = omitted{total.lines - len(out.lines), max(total.bytes-sizeOf(out.lines), 0)}
	return out
}

func (cmd *command) readHead(v live.View, to transcript.Pos) []string {
	if cmd.within.lines < 2 {
		return nil
	}
	return v.Text.Read(transcript.Query{From: cmd.from(), To: to, Head: true, MaxLines: cmd.within.lines / 2, MaxBytes: cmd.within.bytes / 2}).Lines
}

// track follows the command to its end, whether or not a call is waiting for it.
func (cmd *command) track(ctx context.Context) {
	var lookedAt time.Time
	var settled bool
	w := waiter{streams: []*live.Stream{cmd.stream}, deadline: time.Now().AddDate(1, 0, 0), brief: true}
	w.check = func(bool) (bool, time.Duration) {
		var outputAt time.Time
		cmd.stream.View(func(v live.View) { outputAt = cmd.observe(v) })
		silence, sinceLook := time.Since(outputAt), min(time.Since(lookedAt), time.Since(cmd.typedAt))
		switch {
		case cmd.finished():
			return true, 0
		case silence < endSilence && sinceLook < endPatience/4:
			return false, endSilence - silence
		case settled && silence > endPatience && lookedAt.After(outputAt.Add(endPatience)):
			return false, 0
		}
		lookedAt = time.Now()
		if settled = cmd.checkEnded(ctx, silence); !settled {
			return cmd.finished(), endPatience / 4
		}
		return cmd.finished(), max(silence, endSilence)
	}
	if _, err := w.wait(ctx); err != nil {
		cmd.stream.View(func(v live.View) { cmd.finish(v, unknown, nil, true) })
	}
}

// observe acts on what the stream alone shows, and returns the time of the last output.
func (cmd *command) observe(v live.View) time.Time {
	switch {
	case cmd.finished():
	case v.Status.Dead || v.Status.RespawnedAt > cmd.typed.Pos:
		cmd.finish(v, paneDied, nil, true)
	case cmd.head == nil && cmd.start != nil && v.Text.Now().Pos-cmd.start.Pos > transcript.Pos(cmd.within.bytes):
		cmd.head = cmd.readHead(v, 0)
	}
	if v.Status.OutputAt.Before(cmd.typedAt) || v.Text.GapSince(cmd.typed.Pos) && time.Since(v.Status.SeededAt) < endPatience {
		return maxTime(cmd.typedAt, v.Status.SeededAt)
	}
	return v.Status.OutputAt
}

func maxTime(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// mayBeReading reports that a line editor in the command's shell may be that of a read, perhaps one inside a function.
func (cmd *command) mayBeReading(s sight) bool {
	return cmd.reads || s.before != cmd.prompt && !bareLine(s)
}

// checkEnded finds the ends that leave no mark: Ctrl-C, a nested shell's death, and a mark lost in a gap.
// It reports false if it must look again even though the pane prints nothing more.
func (cmd *command) checkEnded(ctx context.Context, silence time.Duration) (settled bool) {
	s := look(cmd.stream)
	if s.before == "" && !s.paste && silence < endPatience {
		return true // No prompt is showing.
	}
	state, err := inspect(ctx, cmd.stream)
	o := occupantOf(state, s)
	if err != nil {
		o = occupant{kind: hidden, process: cmd.shell.process}
	}
	same := sameProcess(o.process, cmd.shell.process)
	outer := o.process.PID == cmd.shell.process.Parent || o.process.PID == state.Root.PID
	atPrompt := (o.kind == prompted && (same || outer)) ||
		(o.kind == hidden && same && cmd.shell.kind == hidden && !s.alternate && bareLine(s))
	if !atPrompt {
		return true
	}
	// The end mark may still be on its way.
	if cmd.stream.Sync(ctx) != nil {
		return false
	}
	settled = true
	cmd.stream.View(func(v live.View) {
		if cmd.observe(v); !v.Status.SeededAt.Equal(s.status.SeededAt) {
			settled = false // What was seen is from before a gap.
			return
		}
		if !v.Status.OutputAt.Equal(s.status.OutputAt) && o.kind == hidden {
			return
		}
		switch certain := o.kind == prompted && !cmd.mayBeReading(s) && (s.paste || state.Modes.Canonical); {
		case !same:
			cmd.finish(v, paneDied, nil, false)
		case cmd.sawCtrlC(v), cmd.sawCtrlZ(v):
			cmd.suspended = cmd.sawCtrlZ(v)
			cmd.finish(v, interrupted, nil, false)
		case v.Text.GapSince(cmd.typed.Pos) && (!cmd.reads || (silence >= endPatience && bareLine(s))):
			cmd.finish(v, unknown, nil, false)
		case cmd.start == nil && silence >= endPatience && o.kind == prompted:
			// A tmux that was stopped has only now handed the keys over, so one look proves nothing.
			if cmd.doubted.IsZero() {
				cmd.doubted = time.Now()
			}
			if settled = time.Since(cmd.doubted) >= endPatience/4; settled {
				cmd.finish(v, unknown, nil, false)
			}
		case cmd.start != nil && certain && v.Status.OutputAt.Equal(s.status.OutputAt):
			cmd.finish(v, interrupted, nil, false)
		}
	})
	return settled
}
