package history

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/transcript"
)

// contextBytes is how much earlier output is kept to recognise a secret that began in it.
const contextBytes = 64 << 10

// Recording is a command on its way into the record. Nothing of it is written unmasked.
type Recording struct {
	// Entry is its owner's to fill in, but for what describes the output.
	Entry Entry

	secrets   transcript.Secrets
	text      *transcript.Transcript // finds secrets as a pane's does; nil until there are any
	undecided []printed              // they end in what may become a secret
	unmasked  []event                // from Resume
	inMask    bool                   // the last output ended in a mask
	ready     []event

	written Entry
	files   files
	stale   bool // secrets have been learnt since some of its output was written
	resumed bool // another writer began it
}

// printed is an event, and what it did to the transcript.
type printed struct {
	event
	from, to  transcript.Pos
	switching string // to or from the alternate screen
}

// Add takes more output, and what to mask in all of the command. Once the entry has ended, nothing is held back.
func (r *Recording) Add(pieces []transcript.Piece, secrets transcript.Secrets) {
	r.stale = r.stale || r.files.offset > 0 && !slices.Equal(secrets, r.secrets)
	r.secrets = secrets
	for _, piece := range pieces {
		r.unmasked = append(r.unmasked, event{time: max(piece.Time.Sub(r.Entry.Started), 0), data: piece.Data})
	}
	r.mask(r.unmasked)
	r.unmasked = nil
}

func (r *Recording) mask(events []event) {
	if r.text == nil && (len(r.secrets) == 0 || len(events) == 0) {
		r.ready = append(r.ready, events...)
		return
	} else if r.text == nil {
		r.text = r.Entry.terminal(unbounded)
	}
	r.text.SetMaxBytes(unbounded)
	r.text.Withhold(r.secrets)
	for i, e := range events {
		// Only an unfinished line is ever held back.
		if at := bytes.LastIndexByte(e.data, '\n') + 1; i == len(events)-1 && at > 0 && at < len(e.data) {
			r.print(event{time: e.time, data: e.data[:at]})
			e.data = e.data[at:]
		}
		r.print(e)
	}
	for len(r.undecided) > 0 && (!r.Entry.Ended.IsZero() || !r.text.Undecided(r.undecided[0].to)) {
		if e := r.masked(r.undecided[0]); len(e.data) > 0 || len(r.undecided[0].data) == 0 {
			r.ready = append(r.ready, e)
		}
		r.undecided = r.undecided[1:]
	}
	held := 0
	if r.undecided = slices.Clone(r.undecided); len(r.undecided) > 0 {
		held = int(r.text.Now().Pos - r.undecided[0].from)
	}
	r.text.SetMaxBytes(contextBytes + 4*held)
}

func (r *Recording) print(e event) {
	p, alternate := printed{event: e, from: r.text.Now().Pos}, r.text.Alternate()
	r.text.Write(e.data, r.Entry.Started.Add(e.time))
	if p.to = r.text.Now().Pos; r.text.Alternate() != alternate {
		p.switching = map[bool]string{false: "\x1b[?1049h", true: "\x1b[?1049l"}[alternate]
	}
	r.undecided = append(r.undecided, p)
}

// masked gives output that prints a secret as plain text, since escape sequences can take a secret apart.
func (r *Recording) masked(p printed) event {
	marks := r.text.Marks(p.from, p.to)
	if !marks.Any() {
		r.inMask = r.inMask && p.from == p.to
		return p.event
	}
	data, size := r.text.Printed(p.from, p.to), int(p.to-p.from)
	if r.inMask && marks.Slice(0, 1).Any() {
		_, data, _ = bytes.Cut(data, []byte("]"))
	}
	r.inMask = marks.Slice(size-1, size).Any()
	if strings.HasSuffix(p.switching, "l") { // In doubt, text goes to the main screen, whose lines are read.
		return event{time: p.time, data: append([]byte(p.switching), data...)}
	}
	return event{time: p.time, data: append(data, p.switching...)}
}

// maskedEntry is the entry as it is written.
func (r *Recording) maskedEntry() Entry {
	e := r.Entry
	for _, text := range []*string{&e.Name, &e.Directory, &e.Client, &e.Host, &e.Rule, &e.Note} {
		*text = r.secrets.Redact(*text)
	}
	for _, text := range []*string{&e.Command, &e.Description} { // They may have been cut.
		*text = r.secrets.RedactLines("", []string{*text}, "")[0]
	}
	return e
}

// Continue keeps the output that an earlier writer has left. Its files may end in half a write, so they are written
// afresh.
func (r *Recording) Continue() { r.resumed = true }

// Resume adds what a job has printed since its writer ended. Screen is the lines that tmux still has of it, and partial
// says that tmux had more. Call it before Add gets any output.
func (r *Recording) Resume(record Record, screen string, partial bool) {
	var recorded string
	if e, found, _ := record.Find(r.Entry.ID); found && e.Local() {
		tail, _ := record.Replay(e, 4*len(screen)+contextBytes) // What cannot be read does not join up.
		recorded = ScreenOf(tail.Text)
	}
	now := time.Since(r.Entry.Started)
	rest, joined := continuation(recorded[:strings.LastIndexByte(recorded, '\n')+1], screen, partial)
	if !joined {
		r.unmasked = []event{{time: now}}
	}
	r.unmasked = append(r.unmasked, event{time: now, data: []byte("\r\x1b[K" + strings.ReplaceAll(rest, "\n", "\r\n"))})
}

// ScreenOf is all the lines of a transcript, for Resume.
func ScreenOf(text *transcript.Transcript) string {
	lines := strings.Join(text.Read(transcript.Query{}).Lines, "\n")
	if unfinished, _ := text.CursorLine(); unfinished == "" && lines != "" {
		return lines + "\n"
	}
	return lines
}

// continuation returns what follows the recorded lines on the screen. If that is in doubt, it is all of the screen.
func continuation(recorded, screen string, partial bool) (rest string, joined bool) {
	if !partial {
		return strings.CutPrefix(screen, recorded)
	}
	matches := 0
	for tail := recorded; tail != ""; _, tail, _ = strings.Cut(tail, "\n") {
		if after, ok := strings.CutPrefix(screen, tail); ok {
			rest, matches = after, matches+1
		}
	}
	if matches != 1 {
		return screen, false
	}
	return rest, true
}
