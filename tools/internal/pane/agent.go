package pane

import (
	"slices"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Agent is one client's use of the panes: where it is in each, and which it made.
type Agent struct {
	*Panes
	ID uint64
	// OnlyNew, if it is set before first use, keeps from results what the client has been shown.
	OnlyNew bool
	// Name writes one of a server's ids as the client knows it.
	Name func(server *live.Server, id string) string

	key       string
	maker     *maker
	mu        *sync.Mutex // shared, as positions is, with the clients that resume it
	positions byStream[position]
}

// Origin is where a client comes from.
type Origin struct {
	PID int
	Dir string
	Key string // for ResumeAgent: which earlier client it goes on from
}

// position is where a client is in one pane.
type position struct {
	anchor      *Anchor
	read        *transcript.Cursor // lines up to here have been shown to it
	delivered   delivered
	line        panestate.SentLine
	filtered    int                  // the process id of the shell that it has told what to keep out of its history
	stoppedAt   time.Time            // when it last sent Ctrl-C or a signal
	needToldAt  time.Time            // the pane's last activity when it was last told of a need for input
	forced      panestate.Foreground // the relay behind which it said that there is a shell
	wentFar     bool                 // it has opened a far shell there, or used one
	lossToldAt  time.Time            // when it was told that the pane had left one
	asking      *commands.Command    // the command whose need for input that was
	personWait  *personWait          // a wait for a person that has timed out
	environment []string             // tmux's -e flags, if its start_process made the pane
}

// Anchor is where a client's next wait starts from.
type Anchor struct {
	At     transcript.Cursor
	Screen []string // as it was there
}

// NewAgent returns a client that has touched no pane.
func (ps *Panes) NewAgent(from Origin) *Agent {
	id := ps.lastClient.Add(1)
	return &Agent{
		Panes: ps, ID: id, key: from.Key,
		maker: &maker{client: id, pid: from.PID, dir: from.Dir},
		Name:  func(_ *live.Server, id string) string { return id },
		mu:    new(sync.Mutex), positions: byStream[position]{},
	}
}

// ResumeAgent returns a client that is where the last one so made with its key was, in every pane.
func (ps *Panes) ResumeAgent(from Origin) *Agent {
	const maxDirectories = 256
	a := ps.NewAgent(from)
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if at := slices.IndexFunc(ps.resumable, func(earlier *Agent) bool { return earlier.key == from.Key }); at >= 0 {
		earlier := ps.resumable[at]
		a.ID, a.maker.client, a.mu, a.positions = earlier.ID, earlier.ID, earlier.mu, earlier.positions
		ps.resumable = slices.Delete(ps.resumable, at, at+1)
	}
	ps.resumable = append(ps.resumable[max(0, len(ps.resumable)-maxDirectories+1):], a)
	return a
}

func (a *Agent) positionIn(p *Pane) (now position) {
	a.update(p, func(at *position) { now = *at })
	return now
}

func (a *Agent) update(p *Pane, change func(*position)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(a.positions.of(a.Pool, p.stream, nil))
}

// Anchor is nil until the client has sent input to the pane, or waited for it.
func (a *Agent) Anchor(p *Pane) *Anchor { return a.positionIn(p).anchor }

// Advance moves the client's anchor, but never back: its calls may end in any order.
func (a *Agent) Advance(p *Pane, to Anchor) {
	a.update(p, func(at *position) {
		if at.anchor == nil || at.anchor.At.Pos <= to.At.Pos {
			at.anchor = &to
		}
		if at.read == nil {
			at.read = &to.At
		}
	})
}

// MarkRead records that the client has been given a pane's lines up to a cursor.
func (a *Agent) MarkRead(p *Pane, upTo transcript.Cursor) {
	a.update(p, func(at *position) {
		if at.read == nil || at.read.Pos < upTo.Pos {
			at.read = &upTo
		}
	})
}

// Activity says whether a pane is at work, and how many of its lines the client has not read.
// Unread is 0 for a pane that no tool has followed. It never asks tmux.
func (a *Agent) Activity(server *live.Server, listed tmux.Pane) (busy bool, unread int) {
	_, isShell, _ := shell.Detect(listed.Command, nil)
	p := a.Followed(server, listed.ID)
	if p == nil || p.Status().PID != listed.PID {
		return !listed.Dead && !isShell, 0
	}
	if busy = !listed.Dead && !isShell; !p.stream.Behind() {
		busy = !listed.Dead && p.busy(isShell)
	}
	if read := a.positionIn(p).read; read != nil {
		p.text(func(text *transcript.Transcript) {
			page := text.Read(transcript.Query{From: *read, MaxLines: 1, MaxBytes: 64})
			unread = len(page.Lines) + page.OmittedLines + page.MissedLines
			if prompt, _ := text.CursorLine(); prompt != "" && !busy && unread > 0 {
				unread--
			}
		})
	}
	return busy, unread
}

// HasEnded also knows of a job whose pane still lingers. It never asks tmux.
func (a *Agent) HasEnded(server *live.Server, listed tmux.Pane) bool {
	p := a.Followed(server, listed.ID)
	return listed.Dead || p != nil && p.Status().PID == listed.PID && p.Status().Dead
}

// FarHost is where a pane's shell is, if a command has taken it somewhere. It never asks tmux.
func (ps *Panes) FarHost(server *live.Server, paneID string) string {
	if p := ps.Followed(server, paneID); p != nil {
		return p.State().Far.Host
	}
	return ""
}

// Program names what runs in a pane. tmux names a hosted shell itself, whatever command it has been handed.
func (a *Agent) Program(server *live.Server, listed tmux.Pane) string {
	p := a.Followed(server, listed.ID)
	if p == nil || p.Status().PID != listed.PID {
		return listed.Command
	}
	if s := p.State(); s.Hosted.PID != 0 && (s.Command != "" || s.Far.Host != "") {
		if front := p.Current().Foreground; front.PID != 0 && front.Group == 0 {
			return front.Name
		}
	}
	return listed.Command
}
