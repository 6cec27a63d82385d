package tools

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/shell"
)

const (
	// pruneEvery is after how many new panes a table drops those that no longer matter.
	pruneEvery = 64
	// keptCommands is how many finished commands a client can still ask about.
	keptCommands = 256
)

// terminalState is what one client has under way in the panes.
type terminalState struct {
	ctx       context.Context // ends with the client
	cancel    context.CancelFunc
	trackers  sync.WaitGroup
	processes atomic.Int64

	mu       sync.Mutex
	owned    map[paneKey]bool
	places   byStream[place]
	commands []*command // oldest first
}

// paneKey names a pane for good: ids repeat when tmux restarts.
type paneKey struct {
	server    *live.Server
	epoch, id string
}

// place is where a client is in one pane.
type place struct {
	anchor      *anchor
	read        *transcript.Cursor // lines up to here have been shown to it
	environment []string           // tmux's -e flags, if its start_process made the pane
	vouched     host.Process       // the relay behind which it said that there is a shell
}

// anchor is where a client's next wait looks from.
type anchor struct {
	at     transcript.Cursor
	screen []string
}

// byStream keeps a value for each followed pane, for as long as the pool keeps the pane.
type byStream[T any] map[*live.Stream]*T

func (m byStream[T]) of(stream *live.Stream) *T {
	if m[stream] == nil {
		if len(m)%pruneEvery == pruneEvery-1 {
			maps.DeleteFunc(m, func(s *live.Stream, _ *T) bool { return s.Server().Followed(s.PaneID()) != s })
		}
		m[stream] = new(T)
	}
	return m[stream]
}

func newTerminalState() *terminalState {
	t := &terminalState{owned: map[paneKey]bool{}, places: byStream[place]{}}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

func (t *terminalState) close() {
	t.cancel()
	t.trackers.Wait()
}

// own records that this client created a pane, so that close_pane may close it.
// Call it once the pane has been described, when the server's epoch is known.
func (t *terminalState) own(server *live.Server, paneID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.owned)%pruneEvery == pruneEvery-1 {
		maps.DeleteFunc(t.owned, func(key paneKey, _ bool) bool { return key.epoch != key.server.Epoch() })
	}
	t.owned[paneKey{server, server.Epoch(), paneID}] = true
}

func (t *terminalState) owns(server *live.Server, paneID string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.owned[paneKey{server, server.Epoch(), paneID}]
}

func (t *terminalState) placeIn(stream *live.Stream) place {
	t.mu.Lock()
	defer t.mu.Unlock()
	return *t.places.of(stream)
}

// sent moves the client's anchor to where its input went.
func (t *terminalState) sent(stream *live.Stream, typed live.Typed) {
	t.advance(stream, anchor{typed.At, typed.Screen})
}

// advance moves the client's anchor, but never back: its calls may end in any order.
func (t *terminalState) advance(stream *live.Stream, to anchor) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.places.of(stream)
	if p.anchor == nil || p.anchor.at.Pos <= to.at.Pos {
		p.anchor = &to
	}
	if p.read == nil {
		p.read = &to.at
	}
}

// shown records that the client has been given a pane's lines up to a cursor.
func (t *terminalState) shown(stream *live.Stream, upTo transcript.Cursor) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.places.of(stream); p.read == nil || p.read.Pos < upTo.Pos {
		p.read = &upTo
	}
}

func (t *terminalState) vouch(stream *live.Stream, relay host.Process) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.places.of(stream).vouched = relay
}

func (t *terminalState) startedWith(stream *live.Stream, environment []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.places.of(stream).environment = environment
}

func (t *terminalState) remember(cmd *command) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.commands = append(t.commands, cmd)
	if len(t.commands) > keptCommands {
		if at := slices.IndexFunc(t.commands, (*command).finished); at >= 0 {
			t.commands = slices.Delete(t.commands, at, at+1)
		}
	}
}

func (t *terminalState) command(id string) *command {
	return t.lastCommand(func(cmd *command) bool { return cmd.id == id })
}

func (t *terminalState) runningIn(stream *live.Stream) *command {
	return t.lastCommand(func(cmd *command) bool { return cmd.stream == stream && !cmd.finished() })
}

func (t *terminalState) lastCommand(wanted func(*command) bool) *command {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, cmd := range slices.Backward(t.commands) {
		if wanted(cmd) {
			return cmd
		}
	}
	return nil
}

// activity says whether a pane is at work, and how many of its lines this client has not read.
// Unread is 0 for a pane that no tool has followed. It never asks tmux.
func (t *terminalState) activity(server *live.Server, pane live.Pane) (busy bool, unread int) {
	_, isShell, _ := shell.Detect(pane.Command, nil)
	busy = !pane.Dead && !isShell
	stream := server.Followed(pane.ID)
	if stream == nil {
		return busy, 0
	}
	running, read := t.runningIn(stream) != nil, t.placeIn(stream).read

	stream.View(func(v live.View) {
		busy = !v.Status.Dead && (busy || running || v.Status.Wrapped)
		if read == nil {
			return
		}
		page := v.Text.Read(transcript.Query{From: *read, MaxLines: 1, MaxBytes: 64})
		unread = len(page.Lines) + page.OmittedLines + page.MissedLines
		if prompt, _ := v.Text.CursorLine(); prompt != "" && !busy && unread > 0 {
			unread--
		}
	})
	return busy, unread
}
