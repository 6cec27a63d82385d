// Package notice tells a client what its jobs have done since it last heard.
//
// Nothing runs in the background. Each result asks, and the answer costs only what is new in the jobs' panes.
package notice

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/match"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
)

const (
	// resampleTime is how often a silent job is sampled, at most, to see whether it has begun to read.
	resampleTime = 500 * time.Millisecond
	// killedLimit is how long tmux gets to tell which panes a call has closed.
	killedLimit = 5 * time.Second
)

// Board is the commands that have outlived their calls, for all the clients of a service. The zero value is ready.
// Its lock comes before the store's.
type Board struct {
	mu      sync.Mutex
	watches map[*commands.Command]*watch
	present map[uint64]int // how many readers each client has
}

// watch is what has been told of one command.
type watch struct {
	cmd *commands.Command

	mu        sync.Mutex // held by the reader that examines it
	stops     *match.Set // nil if it has no stop patterns
	scanner   *match.Scanner
	stopLine  string    // the last that was told
	askedAt   time.Time // its pane's last activity when the client last knew what it shows
	sampledAt time.Time
	woke      bool // it has woken the client
}

// Reader is one client's use of a Board.
type Reader struct {
	board    *Board
	agent    *pane.Agent
	recalled atomic.Bool // the record has been asked for what earlier processes left untold
}

// NewReader returns a Reader, which must be closed.
func (b *Board) NewReader(agent *pane.Agent) *Reader {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.present == nil {
		b.watches, b.present = map[*commands.Command]*watch{}, map[uint64]int{}
	}
	b.present[agent.ID]++
	return &Reader{board: b, agent: agent}
}

// Close leaves the client's jobs to the others of its project.
func (r *Reader) Close() {
	b := r.board
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.present[r.agent.ID]--; b.present[r.agent.ID] <= 0 {
		delete(b.present, r.agent.ID)
	}
}

// Watch is called when a call leaves its command running. Outcome is the call's, and patterns may be nil.
func (r *Reader) Watch(cmd *commands.Command, outcome panestate.Outcome, patterns *match.Set) {
	if !cmd.Open() {
		return
	}
	p, w := r.agent.Of(cmd.Stream), &watch{cmd: cmd, stops: patterns.Stops()}
	if w.stops != nil {
		w.scanner = match.NewScanner(w.stops, p.Stream(), r.agent.ReadUpTo(p), nil)
	}
	if s := p.State(); outcome.NeedsInput() || s.Screen.Before != "" && r.agent.HasReadAll(p) {
		w.askedAt = s.ActiveAt
	}
	r.board.mu.Lock()
	defer r.board.mu.Unlock()
	r.board.watches[cmd] = w
}

// watches returns the client's own, and those that a departed client has left in its project, oldest first.
func (r *Reader) watches(project func() string) (mine []*watch) {
	b := r.board
	b.mu.Lock()
	var orphans []*watch
	kept := map[*commands.Command]*watch{}
	for _, cmd := range r.agent.Commands.ListOpen() {
		w := b.watches[cmd]
		if w == nil && !cmd.Adopted {
			continue
		}
		kept[cmd] = cmp.Or(w, &watch{cmd: cmd})
		if r.started(cmd) {
			mine = append(mine, kept[cmd])
		} else if cmd.Process && (cmd.Adopted || b.present[cmd.Client] == 0) {
			orphans = append(orphans, kept[cmd])
		}
	}
	b.watches = kept
	b.mu.Unlock()
	return append(slices.DeleteFunc(orphans, func(w *watch) bool { return w.cmd.Project != project() }), mine...)
}

// started is false for an adopted job, whose Client is only the one that came upon it.
func (r *Reader) started(cmd *commands.Command) bool { return cmd.Client == r.agent.ID && !cmd.Adopted }

// Killed is called after a call that may have closed panes, and began at a time. What it has ended gets no notice.
func (r *Reader) Killed(ctx context.Context, project func() string, began time.Time) {
	ctx, cancel := context.WithTimeout(ctx, killedLimit)
	defer cancel()
	for _, w := range r.watches(project) {
		p := r.agent.Of(w.cmd.Stream)
		if w.cmd.Running() {
			_ = p.Sync(ctx) // Without it, the end gets a notice.
			p.State()       // It ends the command of a pane that has gone.
		}
		if end := w.cmd.End(); end != nil && end.Outcome == panestate.PaneDied && end.Time.After(began) {
			w.cmd.MarkRead()
		}
	}
}

// Saw records that a result has shown the client a pane as it is now.
func (r *Reader) Saw(server *live.Server, paneID string) {
	p := r.agent.Followed(server, paneID)
	if p == nil {
		return
	}
	var shown []*watch
	r.board.mu.Lock()
	for cmd, w := range r.board.watches {
		if cmd.Stream == p.Stream() && (cmd.Client == r.agent.ID || r.board.present[cmd.Client] == 0) {
			shown = append(shown, w)
		}
	}
	r.board.mu.Unlock()
	for _, w := range shown {
		w.mu.Lock()
		w.askedAt = p.State().ActiveAt
		w.mu.Unlock()
	}
}

// Take returns what the client has not been told, and counts it as told.
func (r *Reader) Take(ctx context.Context, project func() string) (notices []Notice) {
	if !r.recalled.Swap(true) {
		for _, job := range r.agent.Commands.TakeUnread(ctx, project) {
			notices = append(notices, Notice{
				Command: job, Outcome: job.End().Outcome, Lines: job.End().Output.Lines,
				Secrets: r.agent.Pool.Vault.Secrets(),
			})
		}
	}
	ctx, cancel := context.WithTimeout(ctx, pane.LastSync)
	defer cancel()
	for _, w := range r.watches(project) {
		if !w.mu.TryLock() { // Another result is about to tell it.
			continue
		}
		if n, ok := r.examine(ctx, w); ok {
			notices = append(notices, n)
		}
		w.mu.Unlock()
	}
	return notices
}

func (r *Reader) examine(ctx context.Context, w *watch) (n Notice, ok bool) {
	p := r.agent.Of(w.cmd.Stream)
	s := p.State()
	n = Notice{Command: w.cmd, Secrets: p.Stream().Secrets()}
	if end := w.cmd.End(); end != nil {
		ok = w.cmd.Unread() && !r.agent.HasStopped(p, end.Time)
		w.cmd.MarkRead()
		n.Outcome, n.Lines = end.Outcome, end.Output.Lines
		return n, ok
	}
	if line := w.newStopLine(p); line != "" {
		n.Outcome, n.Lines = panestate.Stopped, []string{line}
		return n, true
	}
	pause := 100 * p.Server().Link.RoundTrip() // Over ssh, samples must not take much of the client's time.
	if w.sampledAt.After(s.ActiveAt.Add(panestate.Silence)) {
		pause += resampleTime
	}
	if s.ActiveAt.Equal(w.askedAt) || time.Since(s.ActiveAt) < panestate.Silence || time.Since(w.sampledAt) < pause {
		return n, false
	}
	w.sampledAt = time.Now()
	if n.Outcome, n.Lines, s = p.Question(ctx, w.cmd); n.Outcome != "" {
		w.askedAt = s.ActiveAt
	}
	return n, n.Outcome != ""
}

// newStopLine returns the first line since the last call with a stop pattern, unless it repeats the last one told.
func (w *watch) newStopLine(p *pane.Pane) string {
	const mostRepeats = 100
	for i := 0; w.scanner != nil && i < mostRepeats; i++ {
		hit, _ := w.scanner.Scan(false)
		if hit == nil {
			return ""
		}
		from, isNew := hit.End, withoutDigits(hit.Line) != withoutDigits(w.stopLine)
		if isNew || i == mostRepeats-1 {
			from = p.Now()
		}
		if w.scanner = match.NewScanner(w.stops, p.Stream(), from, nil); isNew {
			w.stopLine = hit.Line
			return hit.Line
		}
	}
	return ""
}

// withoutDigits makes lines alike that differ only in a time or a count.
func withoutDigits(line string) string {
	return strings.Join(strings.FieldsFunc(line, func(r rune) bool { return r >= '0' && r <= '9' }), "0")
}
