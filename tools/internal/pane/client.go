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

// Client is one client's use of the panes: where it is in each, and which it made.
type Client struct {
	*Panes
	ID uint64
	// OnlyNews, if it is set before first use, keeps from results what the client has been shown.
	OnlyNews bool
	// Name writes one of a server's ids as the client knows it.
	Name func(server *live.Server, id string) string

	key         string
	maker       *maker
	keepResults time.Duration // that nobody has read
	mu          *sync.Mutex   // shared, as places is, with the clients that resume it
	places      byStream[place]
}

// Origin is where a client comes from.
type Origin struct {
	PID         int
	Dir         string
	KeepResults time.Duration
	Key         string // for ResumeClient: which earlier client it goes on from
}

// place is where a client is in one pane.
type place struct {
	anchor      *anchor
	read        *transcript.Cursor // lines up to here have been shown to it
	given       given
	line        sentLine
	toldOf      time.Time            // the pane's last activity when it was last told of a need for input
	vouched     panestate.Foreground // the relay behind which it said that there is a shell
	asker       *commands.Command    // the command whose need for input that was
	handover    *handover            // a wait for a person that has timed out
	environment []string             // tmux's -e flags, if its start_process made the pane
}

// anchor is where a client's next wait looks from.
type anchor struct {
	at     transcript.Cursor
	screen []string
}

// NewClient returns a client that has touched no pane.
func (ps *Panes) NewClient(from Origin) *Client {
	id := ps.lastClient.Add(1)
	return &Client{
		Panes: ps, ID: id, key: from.Key, maker: &maker{client: id, pid: from.PID, dir: from.Dir}, keepResults: from.KeepResults,
		Name: func(_ *live.Server, id string) string { return id },
		mu:   new(sync.Mutex), places: byStream[place]{},
	}
}

// ResumeClient returns a client that is where the last one so made with its key was, in every pane.
func (ps *Panes) ResumeClient(from Origin) *Client {
	const maxDirectories = 256
	c := ps.NewClient(from)
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if at := slices.IndexFunc(ps.resumable, func(earlier *Client) bool { return earlier.key == from.Key }); at >= 0 {
		earlier := ps.resumable[at]
		c.ID, c.maker.client, c.mu, c.places = earlier.ID, earlier.ID, earlier.mu, earlier.places
		ps.resumable = slices.Delete(ps.resumable, at, at+1)
	}
	ps.resumable = append(ps.resumable[max(0, len(ps.resumable)-maxDirectories+1):], c)
	return c
}

func (c *Client) placeIn(p *Pane) (now place) {
	c.move(p, func(at *place) { now = *at })
	return now
}

func (c *Client) move(p *Pane, change func(*place)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(c.places.of(c.Pool, p.stream))
}

// advance moves the client's anchor, but never back: its calls may end in any order.
func (c *Client) advance(p *Pane, to anchor) {
	c.move(p, func(at *place) {
		if at.anchor == nil || at.anchor.at.Pos <= to.at.Pos {
			at.anchor = &to
		}
		if at.read == nil {
			at.read = &to.at
		}
	})
}

// shown records that the client has been given a pane's lines up to a cursor.
func (c *Client) shown(p *Pane, upTo transcript.Cursor) {
	c.move(p, func(at *place) {
		if at.read == nil || at.read.Pos < upTo.Pos {
			at.read = &upTo
		}
	})
}

// Activity says whether a pane is at work, and how many of its lines the client has not read.
// Unread is 0 for a pane that no tool has followed. It never asks tmux.
func (c *Client) Activity(server *live.Server, listed tmux.Pane) (busy bool, unread int) {
	_, isShell, _ := shell.Detect(listed.Command, nil)
	p := c.Followed(server, listed.ID)
	if p == nil || p.Status().PID != listed.PID {
		return !listed.Dead && !isShell, 0
	}
	if busy = !listed.Dead && !isShell; !p.stream.Behind() {
		busy = !listed.Dead && p.busy(isShell)
	}
	if read := c.placeIn(p).read; read != nil {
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

// Program names what runs in a pane. tmux names a hosted shell itself, whatever command it has been handed.
func (c *Client) Program(server *live.Server, listed tmux.Pane) string {
	p := c.Followed(server, listed.ID)
	if p == nil || p.Status().PID != listed.PID {
		return listed.Command
	}
	if s := p.State(); s.Hosted.PID != 0 && s.Command != "" {
		if front := p.Current().Foreground; front.PID != 0 && front.Group == 0 {
			return front.Name
		}
	}
	return listed.Command
}
