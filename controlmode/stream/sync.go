package stream

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/secret"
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
	secrets, dir             string
	exitStatus               *int
}

var factColumns = parse.Table[facts]{
	parse.Text("pane_id", func(f *facts) *string { return &f.id }),
	parse.Text("session_id", func(f *facts) *string { return &f.session }),
	parse.Text("window_id", func(f *facts) *string { return &f.window }),
	parse.Text("pane_tty", func(f *facts) *string { return &f.tty }),
	parse.Number("pane_pid", func(f *facts) *int { return &f.pid }),
	parse.Number("pane_width", func(f *facts) *int { return &f.width }),
	parse.Number("pane_height", func(f *facts) *int { return &f.height }),
	parse.Flag(parse.NoProgram, func(f *facts) *bool { return &f.dead }),
	parse.Flag("!=:#{remain-on-exit},off", func(f *facts) *bool { return &f.remains }),
	parse.Optional("pane_dead_status", func(f *facts) **int { return &f.exitStatus }),
	parse.Flag("!=:#{session_attached}#{window_linked_sessions},11", func(f *facts) *bool { return &f.shared }),
	parse.FreeText("pane_current_path", func(f *facts) *string { return &f.dir }),
	parse.Text(secret.Option, func(f *facts) *string { return &f.secrets }),
}

var factFormat = factColumns.Format(true)

// Sync brings the stream up to date in one round trip: all output printed
// before it is then in the transcript, and the status is current. After a gap
// it follows the pane again. That the pane has closed is no error.
func (s *Stream) Sync(ctx context.Context) error {
	defer s.set.link.Hold()()
	if s.Status().Gone {
		// Connecting tells whether the stream is outdated.
		if _, err := s.set.link.Connect(ctx, ""); !fault.NothingRuns(err) {
			return err
		}
	}
	return s.sync(ctx)
}

func (s *Stream) sync(ctx context.Context) (err error) {
	for range 2 * conn.Attempts {
		if s.Status().Gone {
			return nil
		}
		if c := s.connected(); c != nil {
			err = s.refresh(ctx, c)
		} else {
			err = s.set.link.Share(ctx, strconv.FormatUint(s.serial, 10), s.reattach)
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
	only := "#{==:#{pane_id}," + paneID + "}"
	return controlmode.Cmd("list-panes", "-t", sessionID+":."+paneID, "-f", only, "-F", factFormat)
}

func readFacts(block controlmode.Block, paneID, sessionID string) (facts, bool) {
	found, ok := factColumns.First(block.Lines)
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
	_, err := c.Send(controlmode.Request{
		Commands: []controlmode.Command{askFacts(s.id, c.SessionID())},
		OnReply: func(reply controlmode.Reply, err error) {
			s.set.link.TimeReply(asked)
			if err != nil || len(reply.Blocks) == 0 || !s.confirm(c, reply.Blocks[0]) {
				s.beginGap(c, true)
			} else {
				s.View(func(View) { s.secretsKnownTo = max(s.secretsKnownTo, upTo) })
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
		c.AwaitEnd(ctx)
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
	found, ok := readFacts(block, s.id, c.SessionID())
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
	s.status.SessionID, s.status.WindowID, s.status.Dir = found.session, found.window, found.dir
	s.process.dead, s.process.remains = found.dead, found.remains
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
func (s *Set) sessionOf(ctx context.Context, paneID string) (string, error) {
	cmds := []controlmode.Command{conn.Display(paneID, factFormat)}
	if c := s.link.Connected(""); c != nil {
		cmds = append(cmds, askFacts(paneID, c.SessionID()))
	}
	reply, err := s.link.QueryAttached(ctx, cmds...)
	if err != nil && !errors.Is(err, fault.ErrNotFound) {
		return "", err
	}
	for _, block := range slices.Backward(reply.Blocks) {
		if found, ok := factColumns.First(block.Lines); ok && found.id == paneID && found.session != "" {
			return found.session, s.checkFollowable(found)
		}
	}
	return "", fault.PaneNotFound(paneID)
}

// reattach finds the pane, attaches to its session and seeds the transcript.
func (s *Stream) reattach(ctx context.Context) error {
	if s.connected() != nil {
		return nil
	}
	session, err := s.set.sessionOf(ctx, s.id)
	if fault.NothingRuns(err) || errors.Is(err, fault.ErrNotFound) || s.Outdated() {
		s.retire(errors.Is(err, fault.ErrNoServer) || s.Outdated())
		return nil
	}
	if err != nil {
		return err
	}
	attached, err := s.set.link.Connect(ctx, session)
	if fault.NothingRuns(err) || errors.Is(err, fault.ErrNotFound) || s.Outdated() {
		return errAgain
	}
	if err != nil {
		return err
	}
	c := connectionOf(attached)
	if err = s.seed(ctx, c, false); errors.Is(err, controlmode.ErrReplyLost) {
		err = s.seed(ctx, c, true)
	}
	s.set.hub.trim()
	return err
}
