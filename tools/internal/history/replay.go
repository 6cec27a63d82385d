package history

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/transcript"
)

// PollInterval is how often a command that another process records is read again.
const PollInterval = 200 * time.Millisecond

// unbounded leaves a transcript to the bound on one command's output.
const unbounded = math.MaxInt / 2

// Find returns the entry with an id. An error may come with it, and is then about another machine's index.
func (r Record) Find(id string) (_ Entry, found bool, err error) {
	if id == "" {
		return Entry{}, false, nil
	}
	entries, err := r.First(Query{ID: id}, 1)
	if len(entries) == 0 {
		return Entry{}, false, err
	}
	return entries[0], true, err
}

func (e Entry) terminal(maxBytes int) *transcript.Transcript {
	return transcript.New(transcript.Options{Width: e.Width, Height: e.Height, MaxBytes: maxBytes})
}

func (e event) gap() string {
	if e.missing == 0 {
		return "some output may be missing here"
	}
	return fmt.Sprintf("%d bytes of output are missing here", e.missing)
}

// shown is the event's data, or a line that tells of its gap.
func (e event) shown() []byte {
	if len(e.data) > 0 {
		return e.data
	}
	return []byte("\x1b[0m\r\n[… " + e.gap() + " …]\r\n")
}

// Replay is a command's output, as its pane's transcript had it. A line stands for each gap.
type Replay struct {
	Text    *transcript.Transcript
	Gaps    []transcript.Pos
	Missing int64 // bytes, as far as that is known
}

// Replay reads the output of an entry from Find. With a positive maxBytes, it keeps only so much of the end.
// With an error, it has what could be read.
func (r Record) Replay(e Entry, maxBytes int) (Replay, error) {
	out := Replay{Text: e.terminal(cmp.Or(maxBytes, unbounded))}
	err := r.events(e, new(int64), func(event event) error {
		if len(event.data) == 0 {
			out.Gaps, out.Missing = append(out.Gaps, out.Text.Now().Pos), out.Missing+event.missing
		}
		out.Text.Write(event.shown(), e.Started.Add(event.time))
		return nil
	})
	return out, err
}

// Print writes the lines of an entry from Find, and tells gap where some are missing. With follow, it goes on for as
// long as the command runs. It returns the entry as it last was.
func (r Record) Print(ctx context.Context, e Entry, follow bool, out io.Writer, gap func(string)) (Entry, error) {
	const step = 1 << 20
	text, from, offset := e.terminal(unbounded), transcript.Cursor{}, int64(0)
	printTo := func(to transcript.Pos) (err error) {
		if to > from.Pos {
			page := text.Read(transcript.Query{From: from, To: to})
			from = page.Next
			text.SetMaxBytes(4 * (step + int(text.Now().Pos-from.Pos))) // It drops what has been printed.
			text.SetMaxBytes(unbounded)
			if len(page.Lines) > 0 {
				_, err = io.WriteString(out, strings.Join(page.Lines, "\n")+"\n")
			}
		}
		return cmp.Or(err, ctx.Err())
	}
	for {
		began := time.Now()
		err := r.events(e, &offset, func(event event) error {
			if len(event.data) == 0 {
				err := printTo(text.Now().Pos)
				text, from = e.terminal(unbounded), transcript.Cursor{}
				gap(event.gap())
				return err
			}
			if text.Write(event.data, e.Started.Add(event.time)); text.Now().Pos-from.Pos > step {
				return printTo(beforeRows(text, text.Screen(), from.Pos))
			}
			return nil
		})
		if err != nil || !follow || e.Outcome != Running {
			return e, cmp.Or(printTo(text.Now().Pos), err)
		}
		if err := printTo(beforeRows(text, text.Unsettled(), from.Pos)); err != nil {
			return e, err
		}
		select {
		case <-time.After(max(PollInterval, 4*time.Since(began))):
		case <-ctx.Done():
			return e, ctx.Err()
		}
		later, found, err := r.Find(e.ID)
		if !found {
			return e, cmp.Or(err, fmt.Errorf("command %s has been removed from the record", e.ID))
		}
		e = later
	}
}

// beforeRows is where the lines end that come before some rows, which may yet change.
func beforeRows(text *transcript.Transcript, rows []transcript.ScreenLine, from transcript.Pos) transcript.Pos {
	to := text.Now().Pos
	for _, row := range rows {
		if row.Changed > from {
			to = min(to, row.Changed-1)
		}
	}
	return to
}

// Cast writes an entry from Find as an asciicast. That is of version 2, which old players and new ones play.
func (r Record) Cast(e Entry, out io.Writer) error {
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	err := lines.Encode(struct {
		Version   int    `json:"version"`
		Width     int    `json:"width"`
		Height    int    `json:"height"`
		Timestamp int64  `json:"timestamp"`
		Command   string `json:"command"`
		Title     string `json:"title,omitempty"`
	}{2, e.Width, e.Height, e.Started.Unix(), e.Command, cmp.Or(e.Description, e.Name)})
	if err != nil {
		return err
	}
	var last time.Duration
	return r.events(e, new(int64), func(event event) error {
		last = max(last, event.time)
		return lines.Encode([]any{last.Seconds(), "o", string(event.shown())})
	})
}
