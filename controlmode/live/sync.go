package live

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	firstHistory = 2000  // lines read when a pane is first followed
	gapHistory   = 20000 // lines searched for what was printed in a gap
	maxHeld      = 8 << 20
	maxSeed      = 8 << 20 // reading a reply takes several times its size
)

// errAgain means that the pane moved or its connection ended while it was being synchronised.
var errAgain = errors.New("the pane keeps moving or its connection keeps ending; try again")

// facts are what tmux does not announce about a pane.
type facts struct {
	id, session, window, tty string
	pid, width, height       int
	dead, remains            bool
	exitStatus               *int
}

var factColumns = table[facts]{
	text("pane_id", func(f *facts) *string { return &f.id }),
	text("session_id", func(f *facts) *string { return &f.session }),
	text("window_id", func(f *facts) *string { return &f.window }),
	text("pane_tty", func(f *facts) *string { return &f.tty }),
	number("pane_pid", func(f *facts) *int { return &f.pid }),
	number("pane_width", func(f *facts) *int { return &f.width }),
	number("pane_height", func(f *facts) *int { return &f.height }),
	flag(noProgram, func(f *facts) *bool { return &f.dead }),
	flag("!=:#{remain-on-exit},off", func(f *facts) *bool { return &f.remains }),
	optional("pane_dead_status", func(f *facts) **int { return &f.exitStatus }),
}

// terminal is the state that a seed needs besides the text.
type terminal struct {
	transcript.Snapshot
	history int
	wraps   bool
}

var terminalColumns = table[terminal]{
	number("cursor_x", func(t *terminal) *int { return &t.CursorX }),
	number("cursor_y", func(t *terminal) *int { return &t.CursorY }),
	number("scroll_region_upper", func(t *terminal) *int { return &t.ScrollTop }),
	number("scroll_region_lower", func(t *terminal) *int { return &t.ScrollBottom }),
	flag("alternate_on", func(t *terminal) *bool { return &t.Alternate }),
	number("alternate_saved_x", func(t *terminal) *int { return &t.SavedX }),
	number("alternate_saved_y", func(t *terminal) *int { return &t.SavedY }),
	flag("insert_flag", func(t *terminal) *bool { return &t.Insert }),
	flag("origin_flag", func(t *terminal) *bool { return &t.Origin }),
	flag("wrap_flag", func(t *terminal) *bool { return &t.wraps }),
	number("history_size", func(t *terminal) *int { return &t.history }),
}

var factFormat, terminalFormat = factColumns.format(true), terminalColumns.format(true)

// Sync brings the stream up to date in one round trip: all output printed
// before it is then in the transcript, and the status is current. After a gap
// it follows the pane again. That the pane has closed is no error.
func (s *Stream) Sync(ctx context.Context) error {
	s.server.enter()
	defer s.server.leave()
	if s.Status().Gone {
		// Connecting tells whether the stream is outdated.
		if _, err := s.server.link(ctx, ""); !nothingRuns(err) {
			return err
		}
	}
	return s.sync(ctx)
}

func (s *Stream) sync(ctx context.Context) (err error) {
	for range 2 * attempts {
		if s.Status().Gone {
			return nil
		}
		if l := s.linked(); l != nil {
			err = s.refresh(ctx, l)
		} else {
			err = s.server.flights.do(ctx, s.server.pool, strconv.FormatUint(s.serial, 10), s.reattach)
		}
		if !errors.Is(err, errAgain) {
			break
		}
	}
	if ctx.Err() == nil {
		s.mu.Lock()
		s.status.Trouble = err
		s.mu.Unlock()
	}
	return err
}

// askFacts fails unless the pane is in the link's session, which display-message would not.
func (l *link) askFacts(paneID string) controlmode.Command {
	return controlmode.Cmd("list-panes", "-t", l.sessionID()+":."+paneID, "-f", "#{==:#{pane_id},"+paneID+"}", "-F", factFormat)
}

func (s *Stream) readFacts(l *link, block controlmode.Block) (facts, bool) {
	found, ok := factColumns.first(block.Lines)
	return found, ok && found.id == s.id && found.session == l.sessionID()
}

func (s *Stream) refresh(ctx context.Context, l *link) error {
	asked := time.Now()
	_, err := l.conn.Send(controlmode.Request{
		Commands: []controlmode.Command{l.askFacts(s.id)},
		OnReply: func(reply controlmode.Reply, err error) {
			s.server.timeReply(asked)
			if err != nil || len(reply.Blocks) == 0 || !s.confirm(l, reply.Blocks[0]) {
				s.unlink(l, true)
			}
		},
	}).Wait(ctx)
	return s.settle(ctx, l, err)
}

// settle turns the end of a request on l into errAgain if the stream is not left linked.
func (s *Stream) settle(ctx context.Context, l *link, err error) error {
	var refused *controlmode.CommandError
	switch {
	case errors.Is(err, controlmode.ErrClosed):
		l.awaitEnd(ctx)
		s.unlink(l, false)
	case err != nil && !errors.As(err, &refused):
		return err
	case s.linked() == l:
		return nil
	}
	return errAgain
}

// confirm applies fresh facts, and reports false if the stream must be seeded again.
func (s *Stream) confirm(l *link, block controlmode.Block) bool {
	found, ok := s.readFacts(l, block)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != l || s.holding {
		return true
	}
	// A respawn resets the screen unannounced, and a death drops output that the screen may still show.
	if !ok || found.pid != s.status.PID || (found.dead && !s.process.dead && !s.process.reported) {
		return false
	}
	s.apply(found)
	return !l.fragile.Load() || !found.mayDieInPlace()
}

// apply records facts. The caller holds mu.
func (s *Stream) apply(found facts) {
	before := s.status
	if found.pid != before.PID {
		if before.PID != 0 {
			s.status.RespawnedAt = s.text.Now().Pos
		}
		s.status.PID, s.status.TTY, s.status.Dead, s.status.ExitStatus = found.pid, found.tty, false, nil
		s.status.Wrapped, s.inputs = false, nil
		s.watchProcess(found.pid)
	}
	s.window, s.process.dead, s.process.remains = found.window, found.dead, found.remains
	if found.dead && !s.process.reported {
		s.status.die()
		s.status.ExitStatus = found.exitStatus
	}
	if width, height := s.text.Dimensions(); width != found.width || height != found.height {
		s.text.Resize(found.width, found.height)
	}
	if rows := s.cellRows - found.height; rows == 0 || rows == 1 {
		s.borderRows = rows
	}
	if s.status.PID != before.PID || s.status.Dead != before.Dead {
		s.notify()
	}
}

// sessionOf finds a session that holds the pane, and prefers one that we are attached to.
func (s *Server) sessionOf(ctx context.Context, paneID string) (string, error) {
	cmds := []controlmode.Command{controlmode.Cmd("display-message", "-p", "-t", paneID, factFormat)}
	if l := s.findLink(""); l != nil {
		cmds = append(cmds, l.askFacts(paneID))
	}
	reply, err := s.query(ctx, cmds...)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return "", err
	}
	for _, block := range slices.Backward(reply.Blocks) {
		if found, ok := factColumns.first(block.Lines); ok && found.id == paneID && found.session != "" {
			return found.session, s.checkFollowable(found)
		}
	}
	return "", paneNotFound(paneID)
}

// reattach finds the pane, attaches to its session and seeds the transcript.
func (s *Stream) reattach(ctx context.Context) error {
	if s.linked() != nil {
		return nil
	}
	session, err := s.server.sessionOf(ctx, s.id)
	if nothingRuns(err) || errors.Is(err, ErrNotFound) || s.Outdated() {
		s.retire(errors.Is(err, ErrNoServer) || s.Outdated())
		return nil
	}
	if err != nil {
		return err
	}
	l, err := s.server.link(ctx, session)
	if nothingRuns(err) || errors.Is(err, ErrNotFound) || s.Outdated() {
		return errAgain
	}
	if err != nil {
		return err
	}
	if err = s.seed(ctx, l, false); errors.Is(err, controlmode.ErrReplyLost) {
		err = s.seed(ctx, l, true)
	}
	s.server.pool.streams.trim()
	return err
}

// seed joins the screen to the stream with no gap or duplicate. Output can
// overtake the reply that it follows, so the pane is paused first; whatever
// comes after that reply was printed after the capture that continues it.
//
// A lean seed does without the history and the unfinished escape sequence, either of which can be too large for a reply.
func (s *Stream) seed(ctx context.Context, l *link, lean bool) error {
	history, pending := gapHistory, controlmode.Cmd("capture-pane", "-p", "-t", s.id, "-P")
	if lean {
		history, pending = 0, controlmode.Cmd("display-message", "-p", "")
	} else if s.Status().PID == 0 {
		history = firstHistory
	}
	if _, err := l.conn.Do(ctx, flow(s.id, "pause")); err != nil {
		return s.settle(ctx, l, err)
	}
	s.mu.Lock()
	s.link, s.held, s.holding, s.relink = l, nil, true, false
	l.own(s)
	s.mu.Unlock()

	_, err := l.conn.Send(controlmode.Request{
		Commands: []controlmode.Command{
			l.askFacts(s.id),
			controlmode.Cmd("display-message", "-p", "-t", s.id, terminalFormat),
			controlmode.Cmd("capture-pane", "-p", "-J", "-t", s.id, "-S", strconv.Itoa(-history)),
			controlmode.Cmd("capture-pane", "-p", "-J", "-t", s.id, "-a", "-q"),
			pending,
			flow(s.id, "continue"),
		},
		Secret: s.knownSecrets() != nil,
		Limit:  maxSeed,
		OnReply: func(reply controlmode.Reply, err error) {
			if err != nil || !s.plant(l, reply.Blocks, history) {
				s.unlink(l, true)
			}
		},
	}).Wait(ctx)
	return s.settle(ctx, l, err)
}

// plant applies the replies of seed and then the output that waited for them.
func (s *Stream) plant(l *link, blocks []controlmode.Block, history int) bool {
	if len(blocks) != 6 {
		return false
	}
	found, here := s.readFacts(l, blocks[0])
	state, ok := terminalColumns.first(blocks[1].Lines)
	if !here || !ok {
		return false
	}
	state.Width, state.Height, state.NoWrap = found.width, found.height, !state.wraps
	state.Lines, state.Pending = blocks[2].Lines, strings.Join(blocks[4].Lines, "\n")
	if state.Alternate {
		state.Saved = blocks[3].Lines
	}

	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != l || !s.holding {
		return true
	}
	if s.status.PID == 0 {
		s.status.Partial = state.history > history
	}
	before := s.text.Now().Pos
	s.text.Seed(state.Snapshot, now)
	// The gap itself takes one step of the clock; more is text that was printed in it.
	if s.status.PID != 0 && s.text.Now().Pos > before+1 {
		s.status.OutputAt = now
	}
	s.status.SeededAt = now
	s.apply(found)
	s.account()
	s.publish(&controlmode.Gap{Reason: "the pane's stream was interrupted"})
	if len(s.held) > 0 {
		s.write(s.held, now)
	}
	s.held, s.holding = nil, false
	s.notify()
	return true
}
