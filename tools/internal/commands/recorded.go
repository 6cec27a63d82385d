package commands

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/history"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// earlierClient is the Client of a command from the record.
const earlierClient = math.MaxUint64

func (s *Store) fromEntry(e history.Entry) *Command {
	c := &Command{
		Origin: Origin{Project: e.Project, ClientName: e.Client, Decision: e.Decision, Rule: e.Rule, Answer: e.Answer},
		ID:     e.ID, Client: earlierClient, Text: Shorten(e.Command), Dir: e.Directory, Began: e.Started,
		Process: e.Job, Subshell: e.Subshell, Name: e.Name, Description: e.Description, Within: cut.Default,
		recorder: s.recorder,
	}
	if !strings.HasPrefix(e.Socket, e.Host+":") { // That is only tmux's machine.
		c.Host = e.Host
	}
	c.started.Store(true)
	c.read.Store(e.Read || !e.Job || e.Ended.IsZero() && e.Abandoned)
	c.update(e)
	return c
}

func (c *Command) update(e history.Entry) {
	if c.Entry = &e; e.Outcome != history.Running {
		event := panestate.Event{Outcome: panestate.Outcome(e.Outcome), Status: e.ExitStatus}
		c.end.Store(&End{Event: event, Note: e.Note, Time: e.Ended})
	}
}

// FromRecord returns what the record has of a command, or nil. An error says why it may have more.
func (s *Store) FromRecord(ctx context.Context, id string) (*Command, error) {
	s.Flush(ctx)
	e, found, err := s.record.Find(id)
	if !found {
		return nil, err
	}
	return s.fromEntry(e), nil
}

// Lookup returns the command with an id, or else the newest job of that name in the first of some projects that has
// one. The empty project is any.
func (s *Store) Lookup(ctx context.Context, id string, projects ...string) (*Command, error) {
	c, unknown := s.Find(id)
	if unknown == nil || id == "" {
		return c, unknown
	}
	c, err := s.FromRecord(ctx, id)
	for i := 0; c == nil && i < len(projects); i++ {
		jobs := s.List(func(c *Command) bool { return c.Name == id && (projects[i] == "" || c.Project == projects[i]) })
		entries, _ := s.record.First(history.Query{Name: id, Project: projects[i], Local: true}, 1) // err has told.
		if jobs = s.merge(jobs, entries); len(jobs) > 0 {
			c = jobs[0]
		}
	}
	// Another process may have given out the id, and not yet made its next write.
	for tries := 0; c == nil && err == nil && s.recorder != nil && isForeign(id) && tries < 4; tries++ {
		select {
		case <-time.After(writeInterval / 2):
			c, err = s.FromRecord(ctx, id)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	switch {
	case c != nil:
		return c, nil
	case err != nil:
		return nil, fmt.Errorf("command_id %.40q is not known here, and the record cannot be read: %w", id, err)
	}
	return nil, unknown
}

// merge adds to some commands the entries of others, and puts the newest first.
func (s *Store) merge(commands []*Command, entries []history.Entry) []*Command {
	have := map[string]bool{}
	for _, c := range commands {
		have[c.ID] = true
	}
	for _, e := range entries {
		if !have[e.ID] {
			commands, have[e.ID] = append(commands, s.fromEntry(e)), true
		}
	}
	slices.SortStableFunc(commands, func(a, b *Command) int { return b.Began.Compare(a.Began) })
	return commands
}

// WithRecorded adds to commands from memory the newest n of a query, and those that run. Total counts them all.
func (s *Store) WithRecorded(
	ctx context.Context, inMemory []*Command, q history.Query, n int,
) (_ []*Command, total int, err error) {
	s.Flush(ctx)
	entries, _ := s.record.First(q, n) // Counting meets the same errors.
	total, err = s.record.Count(q)
	for _, c := range inMemory {
		// The process that still follows an adopted job records it.
		if !c.Recorded() && !c.Adopted || q.Jobs && !c.Process {
			total++
		}
	}
	if q.Running == nil || *q.Running {
		q.Running, q.Jobs = new(true), false
		running, _ := s.record.First(q, keptForClient)
		entries = append(entries, running...)
	}
	all := s.merge(inMemory, entries)
	return all, max(total, len(all)), err
}

// TakeUnread returns the jobs that earlier processes of this machine have left in a project, and whose end no client
// has been told of. Their ends have their output, and they count as read from now on.
func (s *Store) TakeUnread(ctx context.Context, project func() string) (jobs []*Command) {
	q := history.Query{Unread: true, Local: true}
	// To learn the project may take a request to the host. What cannot be read is told by Trouble.
	if some, _ := s.record.First(q, 1); len(some) == 0 || project() == "" {
		return nil
	}
	q.Project = project()
	entries, _ := s.record.First(q, keptForClient)
	for _, e := range entries {
		if _, notInMemory := s.Find(e.ID); notInMemory != nil && !e.Ended.IsZero() {
			c := s.fromEntry(e)
			c.End().Output, _ = s.RecordedOutput(c)
			c.MarkRead()
			jobs = append(jobs, c)
		}
	}
	if jobs != nil {
		s.Flush(ctx)
	}
	slices.Reverse(jobs)
	return jobs
}

// Refresh reads again a command from the record that another process still follows.
func (s *Store) Refresh(c *Command) {
	if c.End() != nil {
		return
	}
	if e, found, err := s.record.Find(c.ID); found {
		c.update(e)
	} else if err == nil {
		e = *c.Entry
		e.Outcome, e.Abandoned, e.Note = string(panestate.Unknown), true, "It has been removed from the record."
		c.update(e)
	}
}

// Replay reads the output of a command from the record. The note says what is missing.
func (s *Store) Replay(c *Command) (replay history.Replay, missed bool, note string) {
	e, found, err := s.record.Find(c.ID)
	if found {
		replay, err = s.record.Replay(e, 0)
	} else {
		replay.Text, err = transcript.New(transcript.Options{}), errors.Join(err, errors.New("its entry is gone"))
	}
	switch {
	case err != nil:
		note = "The record of its output cannot be read whole: " + err.Error() + "."
	case replay.Missing > 0:
		note = fmt.Sprintf("The record lacks %d bytes of its output; a line marks the place.", replay.Missing)
	}
	return replay, err != nil || len(replay.Gaps) > 0 || e.Abandoned, note
}

// RecordedOutput is [Command.Output] for a command from the record.
func (s *Store) RecordedOutput(c *Command) (out Output, note string) {
	replay, missed, note := s.Replay(c)
	now := replay.Text.Now()
	out = c.collect(replay.Text, c.Span(replay.Text, transcript.Cursor{}, &Cutoff{At: now, to: now.Pos}))
	out.Missed = missed
	return out, note
}
