package pane

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

const (
	// killLine discards whatever was typed in the instant before the command.
	// The space spares an empty line readline's bell, and the A takes an editor out of vi's command mode.
	killLine = " A\x15"
	// toLineEnd goes before killLine only where text follows the cursor, since people bind this key to other things.
	toLineEnd = "\x05"

	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
)

// commandLine is how a command is given to a shell.
type commandLine struct {
	fact   panestate.Submitted
	inputs []stream.Input
	file   string // that holds its text until the shell has read it
}

// submitTyped types a command into a shell that takes no handover.
func (a *Agent) submitTyped(ctx context.Context, p *Pane, r Request, ready promptWait) (*commands.Command, error) {
	cmd := a.newRecord(p, r, ready.Note)
	line, err := p.lineFor(ctx, r, ready, cmd)
	if err != nil {
		return nil, err
	}
	err = a.start(ctx, p, cmd, line.fact, line.inputs...)
	if err != nil && line.file != "" && !errors.Is(err, fault.ErrOutcomeUnknown) {
		// The failure to send is what matters.
		_, _ = p.Server().Host().Run(context.WithoutCancel(ctx), nil, "rm", "-f", line.file)
	}
	return cmd, err
}

// lineFor gives the command as itself where the shell's hooks will mark it, and in a wrapper elsewhere. It goes
// as a paste wherever a line editor takes one, since typed text passes through the person's key bindings.
func (p *Pane) lineFor(
	ctx context.Context, r Request, ready promptWait, cmd *commands.Command,
) (line commandLine, err error) {
	s := ready.last
	dialect, editing := s.Foreground.Dialect, s.Kind == panestate.Relay || !s.Processes.Modes.Canonical
	line.fact, cmd.Host = r.fact(cmd.ID), s.Far.Host
	if cmd.Host == "" && s.Relayed {
		cmd.Host = panestate.UnknownHost
	}
	text := strings.TrimSpace(r.Text)
	hooksMark := s.Hooked && editing && !s.Screen.Alternate && !ready.Unanswered && (s.Screen.Paste || ready.recalled)
	if s.Far.Shell.Key != "" {
		if text, err = farLine(r, s.State, cmd, &line.fact); err != nil {
			return line, err
		}
	} else if hooksMark && r.Dir == "" && shell.IsPlain(dialect, text, s.Limits) {
		line.fact.Plain = true
	} else {
		line.fact.Mark = commands.NewMark()
		command := shell.WrapRequest{
			Text: r.Text, Dir: r.Dir, ID: line.fact.Mark, LeaveFullScreen: s.Screen.Alternate,
			Verify: editing && !s.Screen.Paste, Limits: s.Limits,
		}
		// Under su, a shell could not read our file. bash is quick enough without.
		if s.Kind == panestate.Prompt && editing &&
			(dialect != shell.Bash || s.Foreground.PID == s.Processes.Root.PID) {
			command.Store = func(text string) string {
				line.file = p.store(ctx, text)
				return line.file
			}
		}
		wrapped, err := shell.Wrap(dialect, command)
		if err != nil {
			return line, err
		}
		if text, cmd.Subshell = wrapped.Text, wrapped.Subshell != ""; cmd.Subshell {
			cmd.Why = inChildShell(wrapped.Subshell)
			if s.Foreground.PID != s.Processes.Root.PID && shell.OnlyExits(r.Text) {
				cmd.Why = fmt.Sprintf("You are still inside `%s`, which run_command never ends. "+
					"To leave it, send the text exit with send_and_wait.", p.job(s.Foreground))
			}
		}
	}
	keys, enter := killLine, []string{"Enter"}
	if s.Kind == panestate.Relay && !s.Screen.NothingAfter() {
		keys = toLineEnd + keys
	}
	if line.fact.Plain {
		keys += shell.ClaimKey
	}
	if r.SuppressHistory && line.fact.In == "" {
		keys += " "
	}
	if line.fact.Plain && dialect == shell.Fish {
		text += " " // Enter would expand an abbreviation at the cursor.
	}
	switch {
	case s.Screen.Paste:
		line.inputs = []stream.Input{{Text: keys + pasteStart + text + pasteEnd, Keys: enter}}
	case editing && s.Kind == panestate.Prompt:
		// It may have asked for pastes before we followed the pane, which only tmux knows.
		line.inputs = []stream.Input{{Text: keys}, {Text: text, Bracketed: true, Keys: enter}}
	default:
		line.inputs = []stream.Input{{Text: keys + text, Keys: enter}}
	}
	return line, nil
}

func inChildShell(why string) string {
	return "It ran in a child shell, since " + why + "; its cd and variables do not persist."
}

// store puts text into a private file on tmux's machine. If it cannot, the text is typed after all.
func (p *Pane) store(ctx context.Context, text string) string {
	const script = `f=$(mktemp "${TMPDIR:-/tmp}/panewire.XXXXXX") && cat >"$f" && echo "$f"`
	out, err := p.Server().Host().Run(ctx, []byte(text), "/bin/sh", "-c", script)
	if err != nil || out.Status != 0 {
		return ""
	}
	return strings.TrimSpace(out.Stdout)
}
