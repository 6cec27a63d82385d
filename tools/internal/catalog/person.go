package catalog

import (
	"context"
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/policy"
)

type askPersonInput struct {
	Message string  `json:"message" required:"true" min:"1" max:"1000" private:"true"`
	Timeout float64 `json:"timeout" default:"50" min:"0"`
	Secret  bool    `json:"secret" doc:"mask answer"`
	ownPaneArgs
}

type askPersonResult struct {
	Outcome        panestate.Outcome `json:"outcome"`
	PaneID         string            `json:"pane_id"`
	CommandID      string            `json:"command_id,omitempty"`
	ExitStatus     *int              `json:"exit_status,omitempty"`
	AttachCommand  string            `json:"attach_command,omitempty"`
	TruncatedLines int               `json:"truncated_lines,omitempty"`
	Hint           string            `json:"hint,omitempty"`
	Note           string            `json:"note,omitempty"`
	Lines          []string          `json:"lines,omitempty"`
	Screen         []string          `json:"screen,omitempty"`
}

func askPerson(ctx context.Context, c *call, in askPersonInput) (askPersonResult, error) {
	target, err := in.pane(c.Call)
	if err != nil {
		return askPersonResult{}, err
	}
	limit := c.Config().Limit(in.Timeout)
	var p *pane.Pane
	var listed tmux.Pane
	if err := c.within(ctx, limit, func(ctx context.Context) (err error) {
		if p, err = c.pane(ctx, target); err == nil {
			listed, err = p.Server().Tmux.FindPane(ctx, tmux.Target{PaneID: p.ID()})
		}
		return err
	}); err != nil {
		return askPersonResult{}, err
	}
	c.Release()
	c.Waiting(limit, nil)
	attach, message := attachCommand(p), strings.ReplaceAll(policy.Spell(in.Message), "\n", " ")
	needs := fmt.Sprintf("Pane %s in %s:%d needs you",
		c.name(p.Server(), p.ID()), policy.Spell(listed.SessionName), listed.WindowIndex)
	seen, remove := c.Post(fmt.Sprintf("%s. Go there with: %s\n\n    %s", needs, attach, message))
	defer remove()
	r, err := c.Panes().AwaitPerson(ctx, p, c.Started().Add(limit), in.Secret, func() (bool, error) {
		// The way there comes first, since a narrow terminal cuts the line.
		told, err := p.Server().TellBoth(ctx,
			fmt.Sprintf("%s; answer only there (:switchc -t %s): %s", needs, p.ID(), message),
			fmt.Sprintf("%s; answer only there (run %s): %s", needs, shortAttachCommand(p), message))
		return told || seen, err
	})
	out := askPersonResult{
		Outcome: r.Outcome, PaneID: p.ID(), CommandID: r.CommandID,
		ExitStatus: r.Status, TruncatedLines: r.Omitted.Lines,
		Hint: hintFor(r.Outcome, "ask_person"), Note: r.Note, Lines: r.Lines, Screen: r.Screen,
	}
	switch {
	case r.Outcome == panestate.Nobody:
		out.AttachCommand = attach
		out.Hint = "Nobody could be told. Give the person your message and attach_command, then call ask_person again."
	case r.Outcome == panestate.TimedOut:
		out.AttachCommand = attach
	case r.Outcome == panestate.Answered && r.CommandID != "":
		out.Hint = "It is still running; wait_for_command waits for its end."
	}
	return out, err
}

// attachCommand takes a person from any terminal to the pane.
func attachCommand(p *pane.Pane) string {
	words := []string{"tmux", "-S", p.Server().SocketPath(), "attach", "-t", p.ID()}
	return shellLine(p.Server().Host().AtTerminal(words, shellLine))
}

// shortAttachCommand takes a person to the pane from a shell in another tmux of the same machine.
func shortAttachCommand(p *pane.Pane) string {
	if p.Server().IsAgents() {
		return "tmux -L " + socket.Agents + " a -t " + p.ID()
	}
	return shellLine([]string{"tmux", "-S", p.Server().SocketPath(), "a", "-t", p.ID()})
}

// shellLine quotes only the words that need it, since a person reads them.
func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz0123456789%/._@-") != "" {
			quoted[i] = controlmode.ShellWord(word)
		}
	}
	return strings.Join(quoted, " ")
}
