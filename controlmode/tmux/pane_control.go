package tmux

import (
	"context"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/takeover"
	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/parse"
)

// paneState is what Clear, Pipe and the modes check first.
type paneState struct {
	id                             string
	dead, piped, inMode, takenOver bool
	history, height                int
}

var paneStateColumns = parse.Table[paneState]{
	parse.Text("pane_id", func(p *paneState) *string { return &p.id }),
	parse.Flag(parse.NoProgram, func(p *paneState) *bool { return &p.dead }),
	parse.Flag("pane_pipe", func(p *paneState) *bool { return &p.piped }),
	parse.Flag("?pane_in_mode,1,0", func(p *paneState) *bool { return &p.inMode }),
	parse.Flag(takeover.Format, func(p *paneState) *bool { return &p.takenOver }),
	parse.Number("history_size", func(p *paneState) *int { return &p.history }),
	parse.Number("pane_height", func(p *paneState) *int { return &p.height }),
}

// stateToChange reads a pane's state, and fails if a person has taken the pane over.
func (s *Commands) stateToChange(ctx context.Context, paneID string) (paneState, error) {
	state, err := describePane(ctx, s, paneStateColumns, paneID)
	if err == nil && (state.takenOver || s.pauseFile.Exists()) {
		err = takeover.Error("pane " + paneID)
	}
	return state, err
}

// Clear resets a pane's terminal and empties its screen and history. Its program is sent nothing.
func (s *Commands) Clear(ctx context.Context, paneID string) error {
	if err := parse.CheckID("pane_id", paneID, '%'); err != nil {
		return err
	}
	if err := s.CheckTakenOver(ctx, paneID); err != nil {
		return err
	}
	return s.streams.Reset(ctx, paneID,
		controlmode.Cmd("send-keys", "-R", "-t", paneID), controlmode.Cmd("clear-history", "-t", paneID))
}

// Pipe copies a pane's output to a file from now on. It returns the file's
// absolute path, and whether it took the place of another pipe.
func (s *Commands) Pipe(
	ctx context.Context, paneID, path string, appending bool,
) (file string, replaced bool, err error) {
	state, err := s.stateToChange(ctx, paneID)
	if err != nil {
		return "", false, err
	}
	if state.dead {
		return "", false, fault.Invalid("pane %s is dead, so it has no output to pipe; "+
			"respawn_pane starts it again", paneID)
	}
	if file, err = s.socket.Machine.CheckWritable(ctx, path); err != nil {
		return "", false, err
	}
	redirect := ">"
	if appending {
		redirect = ">>"
	}
	// The line passes through strftime, then format expansion, then sh.
	line := "exec cat " + redirect + controlmode.ShellWord(file)
	line = strings.ReplaceAll(controlmode.EscapeFormat(line), "%", "#{a:37}")
	_, err = s.link.Change(ctx, controlmode.Cmd("pipe-pane", "-t", paneID, line))
	return file, state.piped, fault.AboutPane(paneID, err)
}

// StopPipe closes a pane's pipe, and reports whether it had one.
func (s *Commands) StopPipe(ctx context.Context, paneID string) (bool, error) {
	state, err := s.stateToChange(ctx, paneID)
	if err != nil || !state.piped {
		return false, err
	}
	_, err = s.link.Change(ctx, controlmode.Cmd("pipe-pane", "-t", paneID))
	return true, fault.AboutPane(paneID, err)
}

// EnterCopyMode puts a pane in copy mode, if it is not yet, and scrolls up by rows.
func (s *Commands) EnterCopyMode(ctx context.Context, paneID string, rows int) error {
	state, err := s.stateToChange(ctx, paneID)
	if err != nil {
		return err
	}
	cmds := []controlmode.Command{controlmode.Cmd("copy-mode", "-t", paneID)}
	// tmux serves nobody while it repeats a command, even one that has nothing left to do.
	if rows = min(rows, state.history+state.height); rows > 0 {
		cmds = append(cmds, controlmode.Cmd("send-keys", "-t", paneID, "-X", "-N", strconv.Itoa(rows), "scroll-up"))
	}
	_, err = s.link.Change(ctx, cmds...)
	return fault.AboutPane(paneID, err)
}

// ExitMode takes a pane out of copy mode or any other mode, and fails if it is in none.
func (s *Commands) ExitMode(ctx context.Context, paneID string) error {
	state, err := s.stateToChange(ctx, paneID)
	if err != nil {
		return err
	}
	if !state.inMode {
		return fault.Invalid("pane %s is not in copy mode or any other mode, so there is nothing to exit", paneID)
	}
	_, err = s.link.Change(ctx, controlmode.Cmd("copy-mode", "-q", "-t", paneID))
	return fault.AboutPane(paneID, err)
}

// Respawn runs respawn-pane on a pane, with args after the target.
func (s *Commands) Respawn(ctx context.Context, paneID string, args ...string) error {
	if err := parse.CheckID("pane_id", paneID, '%'); err != nil {
		return err
	}
	if err := s.CheckTakenOver(ctx, paneID); err != nil {
		return err
	}
	return s.streams.Respawn(ctx, paneID, args)
}

var quotedWord = lazy.Regexp(`(?s)"(?:[^"\\]|\\.)*"|'[^']*'|(?:[^ \\]|\\.)+`)

// StartCommand is what Respawn runs if it is given nothing: one shell line, an argv, or no word for the default shell.
func (s *Commands) StartCommand(ctx context.Context, paneID string) ([]string, error) {
	quoted, err := s.Expand(ctx, paneID, "#{pane_start_command}")
	words := quotedWord().FindAllString(quoted, -1)
	for i, word := range words {
		words[i] = parse.Unquote(word)
	}
	return words, err
}
