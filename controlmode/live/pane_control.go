package live

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
)

// paneState is what Clear, Pipe and the modes check first.
type paneState struct {
	id                             string
	dead, piped, inMode, takenOver bool
	history, height                int
}

var paneStateColumns = table[paneState]{
	text("pane_id", func(p *paneState) *string { return &p.id }),
	flag(noProgram, func(p *paneState) *bool { return &p.dead }),
	flag("pane_pipe", func(p *paneState) *bool { return &p.piped }),
	flag("?pane_in_mode,1,0", func(p *paneState) *bool { return &p.inMode }),
	flag(takenOver, func(p *paneState) *bool { return &p.takenOver }),
	number("history_size", func(p *paneState) *int { return &p.history }),
	number("pane_height", func(p *paneState) *int { return &p.height }),
}

// stateToChange reads a pane's state, and fails if a person has taken the pane over.
func (s *Server) stateToChange(ctx context.Context, paneID string) (paneState, error) {
	state, err := describePane(ctx, s, paneStateColumns, paneID)
	if err == nil && (state.takenOver || s.pool.AllTakenOver()) {
		err = takenError("pane " + paneID)
	}
	return state, err
}

// Clear resets a pane's terminal and empties its screen and history. Its program is sent nothing.
func (s *Server) Clear(ctx context.Context, paneID string) error {
	if err := checkID("pane_id", paneID, '%'); err != nil {
		return err
	}
	if err := s.CheckTakenOver(ctx, paneID); err != nil {
		return err
	}
	cmds := []controlmode.Command{controlmode.Cmd("send-keys", "-R", "-t", paneID), controlmode.Cmd("clear-history", "-t", paneID)}
	if stream := s.Followed(paneID); stream != nil {
		if err := stream.Sync(ctx); err != nil {
			return err
		}
		if c := stream.connected(); c != nil {
			// clear-history ends a mode, which tmux announces to all clients.
			return aboutPane(paneID, s.exclusively(ctx, func(ctx context.Context) error { return stream.reset(ctx, c, cmds) }))
		}
	}
	_, err := s.Change(ctx, cmds...)
	return aboutPane(paneID, err)
}

// reset runs cmds and resets the transcript's screen at the same place in the stream, as tmux announces nothing.
func (s *Stream) reset(ctx context.Context, c *connection, cmds []controlmode.Command) error {
	const cancelAndReset = "\x18\x1bc"
	_, err := c.conn.Send(controlmode.Request{Commands: cmds, OnReply: func(_ controlmode.Reply, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err == nil && s.connection == c && !s.holding {
			s.text.Write([]byte(cancelAndReset), time.Now())
			s.account()
		}
	}}).Wait(ctx)
	return s.server.changeError(err)
}

// Pipe copies a pane's output to a file from now on. It returns the file's
// absolute path, and whether it took the place of another pipe.
func (s *Server) Pipe(ctx context.Context, paneID, path string, appending bool) (file string, replaced bool, err error) {
	state, err := s.stateToChange(ctx, paneID)
	if err != nil {
		return "", false, err
	}
	if state.dead {
		return "", false, invalid("pane %s is dead, so it has no output to pipe; respawn_pane starts it again", paneID)
	}
	if file, err = s.machine.CheckWritable(ctx, path); err != nil {
		return "", false, err
	}
	redirect := ">"
	if appending {
		redirect = ">>"
	}
	// The line passes through strftime, then format expansion, then sh.
	line := "exec cat " + redirect + controlmode.ShellWord(file)
	line = strings.ReplaceAll(controlmode.EscapeFormat(line), "%", "#{a:37}")
	_, err = s.Change(ctx, controlmode.Cmd("pipe-pane", "-t", paneID, line))
	return file, state.piped, aboutPane(paneID, err)
}

// StopPipe closes a pane's pipe, and reports whether it had one.
func (s *Server) StopPipe(ctx context.Context, paneID string) (bool, error) {
	state, err := s.stateToChange(ctx, paneID)
	if err != nil || !state.piped {
		return false, err
	}
	_, err = s.Change(ctx, controlmode.Cmd("pipe-pane", "-t", paneID))
	return true, aboutPane(paneID, err)
}

// EnterCopyMode puts a pane in copy mode, if it is not yet, and scrolls up by rows.
func (s *Server) EnterCopyMode(ctx context.Context, paneID string, rows int) error {
	state, err := s.stateToChange(ctx, paneID)
	if err != nil {
		return err
	}
	cmds := []controlmode.Command{controlmode.Cmd("copy-mode", "-t", paneID)}
	// tmux serves nobody while it repeats a command, even one that has nothing left to do.
	if rows = min(rows, state.history+state.height); rows > 0 {
		cmds = append(cmds, controlmode.Cmd("send-keys", "-t", paneID, "-X", "-N", strconv.Itoa(rows), "scroll-up"))
	}
	_, err = s.Change(ctx, cmds...)
	return aboutPane(paneID, err)
}

// ExitMode takes a pane out of copy mode or any other mode, and fails if it is in none.
func (s *Server) ExitMode(ctx context.Context, paneID string) error {
	state, err := s.stateToChange(ctx, paneID)
	if err != nil {
		return err
	}
	if !state.inMode {
		return invalid("pane %s is not in copy mode or any other mode, so there is nothing to exit", paneID)
	}
	_, err = s.Change(ctx, controlmode.Cmd("copy-mode", "-q", "-t", paneID))
	return aboutPane(paneID, err)
}
