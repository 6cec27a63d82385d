package pane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/screen"
)

// A cursor in the record is r.ID.POSITION.LINE.MISSING.CHECK. Every process can use it.
const recordTag, recordCursorFormat = "r.", recordTag + "%s.%x.%x.%x"

func (a *Agent) reportRecorded(cmd *commands.Command) Report {
	out := Report{Outcome: panestate.TimedOut, Host: cmd.Host, MayStillRun: true}
	cmd.Within = a.Budget()
	out.Output, out.Note = a.Commands.RecordedOutput(cmd)
	out.Lost = out.Missed
	if end := cmd.End(); end != nil {
		out.Outcome, out.Status, out.Note = end.Outcome, end.Status, phrase.Sentences(end.Note, out.Note)
		out.MayStillRun = end.Time.IsZero()
		cmd.MarkRead()
	} else {
		out.Note = phrase.Sentences("Another panewire process runs it, so a need for input is not seen.",
			cmd.Entry.Note, out.Note)
	}
	return out
}

// CommandOfCursor returns the id of the command, if a cursor is one in the record.
func CommandOfCursor(cursor string) (id string, inRecord bool) {
	rest, inRecord := strings.CutPrefix(cursor, recordTag)
	id, _, _ = strings.Cut(rest, ".")
	return id, inRecord
}

// ReadRecorded is Read for a command from the record, after a cursor that it gave or from the start.
func (a *Agent) ReadRecorded(ctx context.Context, q Query, cursor string) (out Page, err error) {
	var from transcript.Cursor
	var missing int64
	format := func() string {
		body := fmt.Sprintf(recordCursorFormat, q.Command.ID, from.Pos, from.Line, missing)
		return body + "." + checksum(body)
	}
	// It is checked next.
	_, _ = fmt.Sscanf(cursor, recordTag+q.Command.ID+".%x.%x.%x", &from.Pos, &from.Line, &missing)
	if cursor != "" && cursor != format() {
		return out, errors.New("the cursor is malformed, or is not of this command's record; " +
			"leave it out to read the command's output from its start")
	}
	replay, missed, note := a.Commands.Replay(q.Command)
	replay.Text.Withhold(a.Pool.Vault.Secrets())
	if gaps := replay.Gaps; len(gaps) > 0 && from.Pos > gaps[0] && missing != replay.Missing {
		from = replay.Text.CursorAt(gaps[0]) // The record has dropped more of the middle, and what follows has moved.
	}
	span := screen.Span{From: from, To: replay.Text.Now().Pos, End: replay.Text.Now()}
	if q.Grep == nil {
		out.Page = span.Read(replay.Text, q.Within, q.Head)
	} else if out.Page, err = q.Grep.Search(ctx, span, func(read func(*transcript.Transcript)) {
		read(replay.Text)
	}); err != nil {
		return Page{}, err
	}
	inPage := func(gap transcript.Pos) bool { return from.Pos <= gap && gap < out.Next.Pos }
	out.Missed = slices.ContainsFunc(replay.Gaps, inPage) || missed && len(replay.Gaps) == 0 && !out.More
	if out.Missed {
		out.Note = note
	}
	if end := q.Command.End(); end != nil {
		if q.Command.Process {
			out.Status.Dead, out.Status.ExitStatus = !end.Time.IsZero(), end.Status
		}
		if q.Command.Entry.Abandoned {
			out.Note = phrase.Sentences(end.Note, out.Note)
		}
	}
	from, missing = out.Next, replay.Missing
	out.Cursor = format()
	return out, nil
}
