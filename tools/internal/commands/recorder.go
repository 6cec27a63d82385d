package commands

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/history"
	"github.com/panewire/panewire/tools/internal/phrase"
)

const (
	writeInterval = 400 * time.Millisecond
	// settleTime passes before output is written: it may turn out to be a prompt, or to hold a secret.
	settleTime = 200 * time.Millisecond
	// reportLimit and flushLimit bound the waits for a shell's report and for the disk.
	reportLimit, flushLimit = 10 * time.Second, 15 * time.Second
	// openLimit is how long the first answer waits to learn that the record cannot be written.
	openLimit   = 100 * time.Millisecond
	longestText = 64 << 10
)

// recorder is the goroutine that writes the record. Its lock is the last to be taken.
type recorder struct {
	writer  history.Writer
	vault   *secret.Vault
	log     zerolog.Logger
	wake    chan struct{}
	flushes chan chan struct{}
	stop    context.CancelFunc
	closed  chan struct{}
	opened  chan struct{} // the first write has been tried
	await   sync.Once

	mu      sync.Mutex
	pending []*Command
	read    []string // ids
	trouble error
	told    map[uint64]bool // the clients that know of it
}

// unsaved is what is needed to record a command.
type unsaved struct {
	tape      *transcript.Tape
	recording history.Recording
	sourced   bool // the credentials in the files that it sources have been learnt
	atEnd     bool // its output is written only at its end, or once the tape is full
	// For a job that has been taken over: its output waits until its credentials are known, and is then resumed.
	canMask func() bool
	resume  func()
}

// Open has the agents' commands recorded from now on, unless the record is off. It touches no file.
func (s *Store) Open(record history.Record, vault *secret.Vault, log zerolog.Logger) {
	if s.record = record; record.Dir != "" {
		ctx, stop := context.WithCancel(context.Background())
		s.recorder = &recorder{
			writer: history.Writer{Record: record}, vault: vault, log: log, wake: make(chan struct{}, 1),
			flushes: make(chan chan struct{}), stop: stop, closed: make(chan struct{}),
			opened: make(chan struct{}), told: map[uint64]bool{},
		}
		go s.recorder.run(ctx)
	}
}

// Close writes what is left.
func (s *Store) Close() {
	if r := s.recorder; r != nil {
		r.stop()
		select {
		case <-r.closed:
		case <-time.After(flushLimit):
		}
	}
}

// Flush waits until all that has happened so far is in the record, or cannot be.
func (s *Store) Flush(ctx context.Context) {
	if s.recorder == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, flushLimit)
	defer cancel()
	done := make(chan struct{})
	select {
	case s.recorder.flushes <- done:
		select {
		case <-done:
		case <-ctx.Done():
		}
	case <-s.recorder.closed:
	case <-ctx.Done():
	}
}

// Trouble says, once to each client, why commands are not being recorded.
func (s *Store) Trouble(client uint64) string {
	r := s.recorder
	if r == nil {
		return ""
	}
	r.await.Do(func() {
		select {
		case <-r.opened:
		case <-time.After(openLimit):
		}
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.trouble == nil || r.told[client] {
		return ""
	}
	r.told[client] = true
	return "Commands run, but the record of them cannot be written, so tell the person: " + r.trouble.Error() + "."
}

// SocketOf names a server in the record.
func SocketOf(server *live.Server) string { return server.Host().Qualify(server.SocketPath()) }

// Record has a command recorded once it is added, with the output from here on.
func (s *Store) Record(c *Command, v stream.View) {
	text := c.Whole
	if c.Whole = ""; s.recorder == nil || text == "" {
		return
	}
	if len(text) > longestText {
		// A secret that is cut off is only recognised at the very end.
		text = v.Text.Secrets().RedactLines("", []string{cut.First(text, longestText)}, "")[0] + "…"
	}
	server := live.ServerOf(c.Stream)
	e := history.Entry{
		ID: c.ID, Name: c.Name, Job: c.Process, Command: text, Description: c.Description, Client: c.ClientName,
		Project: c.Project, Directory: c.Dir, Host: cmp.Or(c.Host, server.Host().Name()), Started: c.Began.Round(0),
		Outcome: history.Running, Decision: c.Decision, Rule: c.Rule, Answer: c.Answer, Subshell: c.Subshell,
		Socket: SocketOf(server), Pane: c.Stream.PaneID(), StatusFile: host.Own(server.Host(), c.StatusFile),
	}
	e.Width, e.Height = v.Text.Dimensions()
	c.recorder = s.recorder
	c.unsaved.Store(&unsaved{tape: v.Text.NewTape(), recording: history.Recording{Entry: e}})
}

// Resume is Record for a job that has been taken over. Earlier is what the record has of it, or nil.
// None of its output is written unless canMask says that its credentials are known.
func (s *Store) Resume(c, earlier *Command, v stream.View, canMask func() bool) {
	s.Record(c, v)
	u := c.unsaved.Load()
	if u == nil {
		return
	}
	if earlier != nil {
		e := &u.recording.Entry
		*e = *earlier.Entry
		e.Outcome, e.ExitStatus, e.Ended, e.Note = history.Running, nil, time.Time{}, ""
		c.read.Store(e.Read)
		u.recording.Continue()
	}
	screen, partial := history.ScreenOf(v.Text), v.Status.Partial
	u.canMask, u.resume = canMask, func() { u.recording.Resume(s.record, screen, partial) }
}

// enqueue takes a command to record, or the id of a job whose end has been read.
func (r *recorder) enqueue(c *Command, read string) {
	r.mu.Lock()
	if c != nil {
		r.pending = append(r.pending, c)
	} else {
		r.read = append(r.read, read)
	}
	idle := len(r.pending)+len(r.read) == 1
	if r.mu.Unlock(); idle {
		select {
		case r.wake <- struct{}{}:
		default:
		}
	}
}

func (r *recorder) run(ctx context.Context) {
	defer close(r.closed)
	defer r.writer.Close()
	open := sync.OnceFunc(func() {
		r.report(r.writer.Write(nil, nil))
		close(r.opened)
	})
	var due <-chan time.Time
	for {
		select {
		case <-r.wake:
			if open(); due == nil {
				due = time.After(writeInterval)
			}
		case <-due:
			if due = nil; r.write(time.Now().Add(-settleTime)) {
				due = time.After(writeInterval)
			}
		case done := <-r.flushes:
			r.write(time.Now())
			close(done)
		case <-ctx.Done():
			r.write(time.Now())
			return
		}
	}
}

// write records the output that came before a time, and all of the commands that have ended.
// It reports whether any are left.
func (r *recorder) write(before time.Time) (more bool) {
	r.mu.Lock()
	pending, read := slices.Clone(r.pending), slices.Clone(r.read)
	r.mu.Unlock()

	pieces, streams := make([][]transcript.Piece, len(pending)), map[*stream.Stream]bool{}
	for i, c := range pending {
		if u := c.unsaved.Load(); !u.sourced {
			r.vault.LearnCredentials(sourcedVariables(u.recording.Entry))
			u.sourced, u.atEnd = true, c.Hosted && c.Reported != nil && computesCredential(u.recording.Entry.Command)
		}
		if pieces[i] = c.take(before); len(pieces[i]) > 0 {
			streams[c.Stream] = true
		}
	}
	for s := range streams {
		s.SyncSecrets(context.Background()) // It has a limit of its own.
	}
	var changed []*history.Recording
	for i, c := range pending {
		recording := &c.unsaved.Load().recording
		var secrets transcript.Secrets
		c.Stream.View(func(v stream.View) { secrets = v.Text.Secrets() })
		if recording.Add(pieces[i], secrets); recording.Changed() {
			changed = append(changed, recording)
		}
	}
	if len(changed)+len(read) > 0 {
		r.report(r.writer.Write(changed, read))
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.read, r.pending = r.read[len(read):], slices.DeleteFunc(r.pending, func(c *Command) bool {
		saved := !c.unsaved.Load().recording.Entry.Ended.IsZero()
		if saved {
			c.unsaved.Store(nil)
		}
		return saved
	})
	return len(r.pending)+len(r.read) > 0
}

// take returns the command's new output, and brings its entry up to date.
func (c *Command) take(before time.Time) (pieces []transcript.Piece) {
	u := c.unsaved.Load()
	if u.resume != nil && u.canMask() {
		u.resume()
		u.resume = nil
	}
	withheld := u.resume != nil
	if u.atEnd {
		before = time.Time{}
		u.recording.Entry.Note = "Its output is recorded only at its end, since it may get a credential."
	}
	var end *End
	c.Stream.View(func(v stream.View) {
		if end = c.End(); !withheld && (end != nil || c.Begun(v.Text)) {
			pieces = u.tape.Take(c.from.Pos, before)
		}
	})
	if end == nil {
		return pieces
	}
	if c.Reported != nil {
		select {
		case <-c.Reported:
		case <-time.After(time.Until(end.Time.Add(reportLimit))):
		}
	}
	e := &u.recording.Entry
	e.Ended, e.Outcome, e.ExitStatus, e.Read = end.Time, string(end.Outcome), end.Status, c.read.Load()
	if e.Note = phrase.Sentences(c.Why, end.Note); withheld {
		e.Note = phrase.Sentences(e.Note, "Its last output is not recorded: "+
			"the panewire that took it over did not know its credentials, and so could not mask them.")
		return []transcript.Piece{{Time: end.Time}}
	}
	return pieces
}

func (r *recorder) report(err error) {
	r.mu.Lock()
	isNew := err != nil && r.trouble == nil
	if r.trouble = err; err == nil {
		clear(r.told)
	}
	if r.mu.Unlock(); isNew {
		r.log.Warn().Err(err).Msg("commands run, but their record cannot be written")
	}
}
