// Package commands is the store of commands, whoever started them and however. Memory holds those that run and the
// latest that have ended, and the record on disk holds all of the agents'.
package commands

import (
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/history"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/screen"
)

// Command is one command, from its typing until its result is dropped. Its exported fields do not change.
// Only its pane's owner calls the methods that take a transcript, one at a time.
type Command struct {
	Origin
	ID          string
	Stream      *stream.Stream // nil if it comes from the record
	Entry       *history.Entry // nil unless it does
	Client      uint64         // who started it; 0 if its shell's marks told of it
	Text        string         // its start, if it is long
	Whole       string         // all of its text, unmasked, until [Store.Record] takes it
	StatusFile  string         // of a job
	Mark        string         // the id in a job's marks
	Dir         string         // where it began; empty if that is not known
	Host        string         // user@host, if it was given to a shell that another command had opened
	ByPerson    bool
	Began       time.Time // zero if that is not known
	Process     bool      // it is its pane's own process, and not a line typed into a shell
	Hosted      bool      // it was handed to a shell that panewire started
	Adopted     bool      // it is a job that another process started
	Subshell    bool
	OpensShell  bool   // by its text, it leaves the terminal to another shell
	FarExit     bool   // it holds an exit, and was given to a far shell
	Name        string // of a job that start_process started
	Description string // for the person
	Note        string // on what happened before it was typed
	Why         string // it runs in a subshell
	Within      cut.Budget
	Reported    <-chan struct{} // if not nil, it is closed once the credentials that it has exported are known
	Ended       chan struct{}   // of an agent's command: it is closed at the end

	from    transcript.Cursor
	started atomic.Bool
	head    []string // its first lines, kept in case the transcript evicts them
	end     atomic.Pointer[End]
	read    atomic.Bool

	recorder *recorder               // nil unless the record has it, or will
	unsaved  atomic.Pointer[unsaved] // nil once its end has been written
}

// Cutoff is where a command's output stops.
type Cutoff struct {
	At   transcript.Cursor
	to   transcript.Pos          // its settled lines are stamped up to here
	rest []transcript.ScreenLine // the others, as they were then
}

// End is how a command ended.
type End struct {
	panestate.Event
	Cutoff
	Note   string
	Time   time.Time
	Text   string // the command, if its shell has given it only now
	Output Output
}

// StoppedNote keeps the agent from taking the end for a crash, and starting the command again.
const StoppedNote = "The person stopped it, with panewire stop."

// StoppedByPerson goes by the note, which the record keeps too.
func (e *End) StoppedByPerson() bool { return strings.Contains(e.Note, StoppedNote) }

// Output is a command's lines, cut in the middle if they are too many.
type Output struct {
	Lines     []string
	HeadLines int
	Omitted   cut.Omitted
	Missed    bool
}

// Typed records where the command was sent.
func (c *Command) Typed(at transcript.Cursor) { c.from = at }

// Start records where its output begins.
func (c *Command) Start(at transcript.Cursor) {
	c.from = at
	c.started.Store(true)
}

// Started reports that its start was seen.
func (c *Command) Started() bool { return c.started.Load() }

// Begun reports that it has started, or may have in a gap.
func (c *Command) Begun(text *transcript.Transcript) bool {
	return c.Started() || text.GapSince(c.from.Pos)
}

// End is nil until the command has ended.
func (c *Command) End() *End { return c.end.Load() }

// MarkRead records that a client has been told how the command ended. Before its end it does nothing.
func (c *Command) MarkRead() {
	if c.End() != nil && !c.read.Swap(true) && c.Process && c.recorder != nil {
		c.recorder.enqueue(nil, c.ID)
	}
}

// Unread reports that an agent's command has ended, and that no client has been told how.
func (c *Command) Unread() bool { return c.Client != 0 && c.End() != nil && !c.read.Load() }

// Running reports that an agent's command has not ended.
func (c *Command) Running() bool { return c.Client != 0 && c.End() == nil }

// Open reports that an agent's command runs, or that no client has been told how it ended.
func (c *Command) Open() bool { return c.Running() || c.Unread() }

// Succeeded reports that it has ended with status 0.
func (c *Command) Succeeded() bool {
	end := c.End()
	return end != nil && end.Status != nil && *end.Status == 0
}

// Recorded reports that the record has the command, or will.
func (c *Command) Recorded() bool { return c.recorder != nil }

// PaneID is empty for a command from the record, since its pane's id may name another pane by now.
func (c *Command) PaneID() string {
	if c.Stream == nil {
		return ""
	}
	return c.Stream.PaneID()
}

// Shorten gives the start of a text, as a Command keeps it.
func Shorten(text string) string {
	const longest = 500
	if len(text) > longest {
		return cut.First(text, longest) + "…"
	}
	return strings.Clone(text)
}

// CutoffAt ends the output at a place. Unsettled is the rows that a prompt may yet change there;
// they are left out if the prompt has come already.
func (c *Command) CutoffAt(at transcript.Cursor, unsettled []transcript.ScreenLine, atPrompt bool) Cutoff {
	cutoff := Cutoff{At: at, to: at.Pos}
	for _, row := range unsettled {
		if row.Changed > c.from.Pos {
			cutoff.to = min(cutoff.to, row.Changed-1)
			if !atPrompt {
				cutoff.rest = append(cutoff.rest, row)
			}
		}
	}
	return cutoff
}

// Recalled is the cutoff of a command whose lines are not from the transcript, which ends at now.
func Recalled(now transcript.Cursor, lines []string) Cutoff {
	cutoff := Cutoff{At: now, to: now.Pos}
	for _, line := range lines {
		cutoff.rest = append(cutoff.rest, transcript.ScreenLine{Text: line, Changed: now.Pos + 1})
	}
	return cutoff
}

// EndingAt leaves out the lines after a position, where a prompt has begun.
func (c Cutoff) EndingAt(pos transcript.Pos) Cutoff {
	c.to = min(c.to, pos)
	return c
}

// Finish fixes the result.
func (c *Command) Finish(text *transcript.Transcript, end End) {
	if end.Outcome != panestate.Exited && !c.Begun(text) && !end.Unstarted {
		c.from = end.At // Nothing is its output.
	}
	if u := c.unsaved.Load(); u != nil && end.rest == nil {
		u.tape.Stop(end.to, end.to < end.At.Pos)
	} else if u != nil {
		u.tape.Stop(end.At.Pos, false)
	}
	missed := end.Output.Missed
	end.Output, c.head = c.collect(text, c.Span(text, transcript.Cursor{}, &end.Cutoff)), nil
	end.Output.Missed = end.Output.Missed || missed
	if c.end.Store(&end); c.Ended != nil {
		close(c.Ended)
	}
}

// Span is the command's output after a cursor, up to a cutoff. Without one it goes to the command's end, or to now.
func (c *Command) Span(text *transcript.Transcript, from transcript.Cursor, cutoff *Cutoff) screen.Span {
	if from.Pos < c.from.Pos {
		from = c.from
	}
	if end := c.End(); cutoff == nil && end != nil {
		cutoff = &end.Cutoff
	}
	now := text.Now()
	switch {
	case cutoff != nil:
		span := screen.Span{From: from, To: cutoff.to, Rest: screen.Since(cutoff.rest, from.Pos), End: cutoff.At}
		if span.To == 0 { // That would mean now, so the span ends after the first byte, and starts there too.
			span.From, span.To = text.CursorAt(max(from.Pos, 1)), 1
		}
		return span
	case !c.Started() && !c.Process:
		from = now // So far there is only its echo.
	}
	return screen.Span{From: from, To: now.Pos, End: now}
}

// Output reads what it has printed.
func (c *Command) Output(text *transcript.Transcript) Output {
	if end := c.End(); end != nil {
		return end.Output
	}
	return c.collect(text, c.Span(text, transcript.Cursor{}, nil))
}

// KeepHead saves the first lines once there are more than a result holds.
func (c *Command) KeepHead(text *transcript.Transcript) {
	if c.head == nil && c.Started() && text.Now().Pos-c.from.Pos > transcript.Pos(c.Within.Bytes) {
		c.head = c.readHead(text, 0)
	}
}

func (c *Command) collect(text *transcript.Transcript, span screen.Span) Output {
	page := span.Read(text, c.Within, false)
	out := Output{Lines: page.Lines, Missed: page.Missed}
	out.Omitted = cut.Omitted{Lines: page.OmittedLines + page.MissedLines, Bytes: page.OmittedBytes + page.MissedBytes}
	if out.Omitted.Lines == 0 {
		return out
	}
	head := c.head
	if page.MissedLines == 0 {
		head = c.readHead(text, span.To)
	}
	head = head[:min(len(head), out.Omitted.Lines+len(page.Lines)-1)]
	total := out.Omitted.Plus(cut.Omitted{Lines: len(page.Lines), Bytes: cut.Size(page.Lines)})
	tail, _ := cut.Budget{
		Lines: min(c.Within.Lines, total.Lines) - len(head), Bytes: c.Within.Bytes - cut.Size(head),
	}.Tail(page.Lines)
	out.Lines, out.HeadLines = slices.Concat(head, tail), len(head)
	out.Omitted = cut.Omitted{Lines: total.Lines - len(out.Lines), Bytes: max(total.Bytes-cut.Size(out.Lines), 0)}
	return out
}

func (c *Command) readHead(text *transcript.Transcript, to transcript.Pos) []string {
	if c.Within.Lines < 2 {
		return nil
	}
	return text.Read(transcript.Query{
		From: c.from, To: to, Head: true, MaxLines: c.Within.Lines / 2, MaxBytes: c.Within.Bytes / 2,
		LongestLine: c.Within.LongestLine,
	}).Lines
}
