package live

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/transcript"
)

// errAgain means that the pane moved or its connection ended while it was being synchronised.
var errAgain = errors.New("the pane keeps moving or its connection keeps ending; try again")

// facts are what tmux does not announce about a pane.
type facts struct {
	id, session, window, tty string
	pid, width, height       int
	dead, remains            bool
	shared                   bool // another client may be sending it input
	secrets                  string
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
	flag("!=:#{session_attached}#{window_linked_sessions},11", func(f *facts) *bool { return &f.shared }),
	text(SecretsOption, func(f *facts) *string { return &f.secrets }),
}

var factFormat = factColumns.format(true)

// Sync brings the stream up to date in one round trip: all output printed
// before it is then in the transcript, and the status is current. After a gap
// it follows the pane again. That the pane has closed is no error.
func (s *Stream) Sync(ctx context.Context) error {
	s.server.enter()
	defer s.server.leave()
	if s.Status().Gone {
		// Connecting tells whether the stream is outdated.
		if _, err := s.server.connection(ctx, ""); !nothingRuns(err) {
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
		if c := s.connected(); c != nil {
			err = s.refresh(ctx, c)
		} else {
			err = s.server.share(ctx, strconv.FormatUint(s.serial, 10), s.reattach)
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

// askFacts fails unless the pane is in the session, which display-message would not.
func askFacts(paneID, sessionID string) controlmode.Command {
	return controlmode.Cmd("list-panes", "-t", sessionID+":."+paneID, "-f", "#{==:#{pane_id},"+paneID+"}", "-F", factFormat)
}

func readFacts(block controlmode.Block, paneID, sessionID string) (facts, bool) {
	found, ok := factColumns.first(block.Lines)
	return found, ok && found.id == paneID && found.session == sessionID
}

// needSeed reports whether the screen may hold what the stream did not: a respawn
// resets it unannounced, and a death drops output that it may still show.
func (f facts) needSeed(knownPID int, known processState) bool {
	return f.pid != knownPID || (f.dead && !known.dead && !known.reported)
}

func (s *Stream) refresh(ctx context.Context, c *connection) error {
	asked, upTo := time.Now(), transcript.Pos(0)
	s.View(func(v View) { upTo = v.Text.Now().Pos })
	_, err := c.conn.Send(controlmode.Request{
		Commands: []controlmode.Command{askFacts(s.id, c.sessionID())},
		OnReply: func(reply controlmode.Reply, err error) {
			s.server.timeReply(asked)
			if err != nil || len(reply.Blocks) == 0 || !s.confirm(c, reply.Blocks[0]) {
				s.beginGap(c, true)
			} else {
				s.View(func(View) { s.vetted = max(s.vetted, upTo) })
			}
		},
	}).Wait(ctx)
	return s.checkConnected(ctx, c, err)
}

// checkConnected turns the end of a request on c into errAgain if the stream is not left connected.
func (s *Stream) checkConnected(ctx context.Context, c *connection, err error) error {
	var refused *controlmode.CommandError
	switch {
	case errors.Is(err, controlmode.ErrClosed):
		c.awaitEnd(ctx)
		s.beginGap(c, false)
	case err != nil && !errors.As(err, &refused):
		return err
	case s.connected() == c:
		return nil
	}
	return errAgain
}

// confirm applies fresh facts, and reports false if the stream must be seeded again.
func (s *Stream) confirm(c *connection, block controlmode.Block) bool {
	found, ok := readFacts(block, s.id, c.sessionID())
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connection != c || s.holding {
		return true
	}
	if !ok || found.needSeed(s.status.PID, s.process) {
		return false
	}
	s.apply(found)
	return !c.deathCrashes.Load() || !found.mayDieInPlace()
}

// apply records facts. The caller holds mu.
func (s *Stream) apply(found facts) {
	before := s.status
	s.readSecrets(found.secrets)
	s.shared.Store(found.shared)
	if found.pid != before.PID {
		if before.PID != 0 {
			s.status.RespawnedAt = s.text.Now().Pos
		}
		s.status.PID, s.status.TTY, s.status.Dead, s.status.ExitStatus = found.pid, found.tty, false, nil
		s.status.Wrapped, s.inputs = false, nil
		s.trackProcess(found.pid)
	}
	s.status.SessionID, s.status.WindowID = found.session, found.window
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
	if c := s.findConnection(""); c != nil {
		cmds = append(cmds, askFacts(paneID, c.sessionID()))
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
	if s.connected() != nil {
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
	c, err := s.server.connection(ctx, session)
	if nothingRuns(err) || errors.Is(err, ErrNotFound) || s.Outdated() {
		return errAgain
	}
	if err != nil {
		return err
	}
	if err = s.seed(ctx, c, false); errors.Is(err, controlmode.ErrReplyLost) {
		err = s.seed(ctx, c, true)
	}
	s.server.pool.streams.trim()
	return err
}
