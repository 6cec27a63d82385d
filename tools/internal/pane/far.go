package pane

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Introduce sends the introduction, if an agent's command has just opened a shell that shows its prompt.
// The answer ends that command.
func (p *Pane) Introduce(ctx context.Context) {
	var input stream.Input
	p.View(func(v stream.View) {
		s := p.result.State
		if !s.Far.Stranger {
			return
		}
		key := fmt.Sprintf("%06x", rand.N(1<<24))
		text := shell.Introduction(key, ansi.StringWidth(s.Screen.Before)%max(s.Screen.Width, 1), s.Screen.Width)
		if s.Screen.Paste {
			text = pasteStart + text + pasteEnd
		}
		input = stream.Input{Text: killLine + text, Keys: []string{"Enter"}}
		p.introducedAt = stream.Mark{At: v.Text.Now(), Unsettled: v.Text.Unsettled()}
		p.step(&v, time.Now(), panestate.Introduced{Key: key})
	})
	if input.Text == "" {
		return
	}
	if _, err := p.send(context.WithoutCancel(ctx), input); err != nil {
		p.tell(panestate.Introduced{}) // The next wait tries again.
	}
}

// AwaitLogin introduces a shell that an agent's command is just opening, and waits for its answer.
func (p *Pane) AwaitLogin(ctx context.Context, deadline time.Time) {
	if s := p.State(); s.Far.Host != panestate.UnknownHost || s.Command == "" {
		return
	}
	_, _ = p.poll(ctx, time.Until(deadline), func(bool) bool { // The caller's next step reports an ended context.
		s := p.sample(ctx, sampleOptions{})
		p.Introduce(ctx)
		return s.Far.Host != panestate.UnknownHost || s.Fresh && !s.Far.PromptDue && s.Now.Sub(s.Unechoed) > takeLimit
	})
}

// farLine gives a command to a far shell.
func farLine(r Request, s panestate.State, cmd *commands.Command, fact *panestate.Submitted) (string, error) {
	fact.Mark, fact.In, fact.Leaves = commands.NewMark(), s.Far.Shell.Key, shell.OnlyExits(r.Text)
	cmd.FarExit = shell.HasExit(r.Text)
	wrapped, err := shell.WrapFar(s.Far.Shell, shell.WrapRequest{
		Text: r.Text, Dir: r.Dir, ID: fact.Mark, LeaveFullScreen: s.Screen.Alternate,
	})
	if cmd.Subshell = wrapped.Subshell != ""; cmd.Subshell {
		cmd.Why = inChildShell(wrapped.Subshell)
	}
	return wrapped.Text, err
}

// foretell says what raw input may do to where the shell is, before its effect can be seen.
func (p *Pane) foretell(v *stream.View, input stream.Input) {
	const longest = 1000
	eof := slices.ContainsFunc(input.Keys, func(key string) bool { return strings.EqualFold(key, "C-d") })
	if p.result.State.Far.Host != "" && (input.Text != "" || eof) {
		p.step(v, time.Now(), panestate.Typing{
			Leaves: eof || shell.OnlyExits(input.Text),
			Opens:  len(input.Text) < longest && shell.OpensShell(input.Text),
		})
	}
}

// CheckLoss refuses a command that arrived at a time, if the client could think that the pane's shell is still in
// a far one. It does so once, and for all that were sent before that answer. The first client to ask may be a
// restarted one, so it is always told.
func (a *Agent) CheckLoss(p *Pane, arrived time.Time) error {
	far := p.State().Far
	if far.Loss.At.IsZero() {
		return nil
	}
	opener, _ := a.Commands.Find(far.Loss.Opener) // The client that has read its end knows.
	var refused, first bool
	p.View(func(stream.View) { first, p.lossCheckedAt = p.lossCheckedAt.Before(far.Loss.At), far.Loss.At })
	if first {
		p.saveFar()
	}
	a.update(p, func(at *position) {
		switch {
		case !at.lossToldAt.Before(far.Loss.At):
		case (at.wentFar || first) && (opener == nil || opener.Unread()):
			at.lossToldAt, at.wentFar, refused = time.Now(), true, true
		default:
			at.lossToldAt = far.Loss.At
		}
		refused = refused || at.wentFar && arrived.Before(at.lossToldAt)
	})
	if !refused {
		return nil
	}
	what := "the shell on " + Where(p.Server(), far.Loss.Host) + " has ended, or its link has dropped"
	if opener != nil {
		what = fmt.Sprintf("%.60q has ended, or has failed to open its shell", opener.Text)
	}
	return fmt.Errorf("not run: %s. Commands in pane %s now run on %s: send this one again if it is meant for there, "+
		"and otherwise connect again first", what, p.ID(), Where(p.Server(), far.Host))
}

// Where names a far host in a sentence, or for none the server's machine.
func Where(server *live.Server, host string) string {
	switch {
	case host == panestate.UnknownHost:
		return "an unknown host"
	case host != "":
		return host
	}
	return server.Host().Noun
}

// farNote says where an end has left the shell, if it has moved or might have been expected to.
func (p *Pane) farNote(cmd *commands.Command, e panestate.Event) string {
	now := "The shell is now on " + Where(p.Server(), p.result.State.Far.Host)
	switch {
	case e.Outcome == panestate.ShellReady:
		return now + ", and commands run there until exit."
	case e.Outcome == panestate.Lost:
		return "Its shell has ended or the link has dropped, so it may have run in part, or still run. " + now + "."
	case e.Left:
		return now + "."
	case e.Strayed:
		return "It was not run: another shell than the one that panewire knows has the pane. " +
			"Leave that one with send_and_wait, or pass force: true to run it there."
	case e.Outcome == panestate.Exited && cmd.FarExit && p.result.State.Far.Shell.Key != "":
		return "The shell is still on " + p.result.State.Far.Host + ": only exit as a whole command leaves it."
	}
	return ""
}
