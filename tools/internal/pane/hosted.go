package pane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/commands"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/shell"
)

// This file gives commands to a hosted shell: one that panewire started, and that takes them from a file.

const (
	// takeLimit is how long such a shell has to answer its keys.
	takeLimit   = 5 * time.Second
	takePerByte = 30 * time.Microsecond
	// promptTime is how long its next prompt is waited for before the pane's processes are read instead.
	promptTime = 50 * time.Millisecond
)

// launched is how the pane's process was started.
type launched struct {
	shell.Launch
	pid int
}

// TypedError refuses a command, since something is half typed in its way.
type TypedError struct {
	PaneID string
	Line   string // empty if it is an unfinished command of several lines
}

func (e *TypedError) Error() string {
	what := "an unfinished command"
	if e.Line != "" {
		what = fmt.Sprintf("%q", e.Line)
	}
	return fmt.Sprintf("not run: someone has half typed %s in pane %s, which would be lost. "+
		"Use another pane, or pass discard_typed: true", what, e.PaneID)
}

// Launch tells how panewire started the pane's process. Its Files are empty if it did not.
func (p *Pane) Launch(ctx context.Context) (shell.Launch, error) {
	p.mu.Lock()
	known := p.launched
	p.mu.Unlock()
	if pid := p.stream.Status().PID; known.pid != pid {
		argv, err := p.Server().Tmux.StartCommand(ctx, p.ID())
		if err != nil {
			return shell.Launch{}, err
		}
		known.Launch, _ = shell.ParseLaunch(argv)
		known.pid = pid
		p.mu.Lock()
		defer p.mu.Unlock()
		p.launched = known
	}
	return known.Launch, nil
}

// LetGo starts a shell that was held until its pane was followed.
func (p *Pane) LetGo(ctx context.Context) error {
	_, err := p.stream.Send(ctx, stream.Input{Keys: []string{"C-d"}})
	return err
}

// await waits, without reading the pane's processes, until its state is as wanted.
func (p *Pane) await(
	ctx context.Context, limit time.Duration, wanted func(panestate.State) bool,
) (s panestate.State, err error) {
	if s = p.State(); wanted(s) {
		return s, nil
	}
	w := Waiter{Output: []*Pane{p}, Deadline: time.Now().Add(limit), brief: true}
	w.Check = func(bool) (bool, time.Duration) {
		s = p.State()
		return wanted(s) || s.Kind == panestate.Dead, 0
	}
	_, err = w.Wait(ctx)
	return s, err
}

// AwaitReport waits for the report that an agent's shell writes after a command. A prompt's hooks run first.
func (p *Pane) AwaitReport(ctx context.Context) (panestate.State, error) {
	return p.await(ctx, 2*takeLimit, func(s panestate.State) bool { return !s.Hosted.Saving })
}

// announcedReady goes by a hosted shell's own word, which is quicker than a sample.
func (p *Pane) announcedReady(ctx context.Context) bool {
	s, _ := p.await(ctx, promptTime, func(s panestate.State) bool { // The next wait reports a context that has ended.
		return s.Hosted.PID == 0 || s.Hosted.Ready || s.Hosted.Touched || s.Command != ""
	})
	return s.Hosted.Ready && !s.Hosted.Touched && p.Status().Trouble == nil
}

// submitHosted hands a command over, and once more if a half typed line was in its way and may go.
func (a *Agent) submitHosted(ctx context.Context, p *Pane, r Request) (*commands.Command, error) {
	cmd := a.newRecord(p, r, "")
	err := a.handOver(ctx, p, r, cmd)
	if typed, ok := errors.AsType[*TypedError](err); ok && r.Discard {
		var note string
		if note, err = p.discardTyped(ctx, typed); err == nil {
			cmd = a.newRecord(p, r, note)
			err = a.handOver(ctx, p, r, cmd)
		}
	}
	if err != nil && !errors.Is(err, fault.ErrOutcomeUnknown) {
		return nil, err
	}
	return cmd, err
}

// handOver has the shell run a command. The shell itself says whether something is typed in the way.
func (a *Agent) handOver(ctx context.Context, p *Pane, r Request, cmd *commands.Command) error {
	launch, err := p.Launch(ctx)
	if err != nil {
		return err
	} else if launch.Files == "" {
		return fmt.Errorf("not run: the shell in pane %s claims to be one that panewire started, and is not; "+
			"use another pane", p.ID())
	}
	h := shell.Handover{
		ID: commands.NewMark(), Text: r.Text, Description: r.Description, Within: r.Dir,
		Remember: !r.SuppressHistory, ResetScreen: p.State().Screen.Alternate,
	}
	if r.Setup != nil {
		var note string
		h.Setup, note = r.Setup(ctx)
		cmd.Note, cmd.Dir = phrase.Sentences(cmd.Note, note), cmp.Or(cmd.Dir, h.Dir)
	}
	dialect, _, _ := shell.Detect(launch.Argv[0], nil)
	script, subshell, err := h.Script(dialect)
	if cmd.Hosted, cmd.Subshell = true, subshell != ""; cmd.Subshell {
		cmd.Why = inChildShell(subshell)
	}
	machine, file := p.Server().Host(), launch.Files+shell.HandoverFile
	if err != nil {
		return err
	}
	// From here the command's fate must be learnt, and its file removed, whatever becomes of the call.
	seeThrough := context.WithoutCancel(ctx)
	defer machine.Remove(seeThrough, file)
	if err := machine.WritePrivate(ctx, file, script); err != nil {
		return fmt.Errorf("not run: %w", err)
	}
	fact := r.fact(cmd.ID)
	fact.Mark, fact.Handed = h.ID, true
	if err := a.announce(ctx, p, cmd, fact, stream.Input{Text: shell.HandoverKeys, Drawn: h.ID}); err != nil {
		return a.keepIfUnknown(p, cmd, err)
	}
	// A shell that has begun to read the file runs the command even once that is removed, and it reads slowly.
	limit := takeLimit + 4*p.Server().Link.RoundTrip() + time.Duration(len(script))*takePerByte
	answered := func(panestate.State) bool { return cmd.Started() || cmd.End() != nil }
	if s, _ := p.await(seeThrough, panestate.BusyGrace, answered); !answered(s) && p.hasDroppedKeys(seeThrough, cmd) {
		_, _ = p.send(seeThrough, stream.Input{Text: shell.HandoverKeys}) // If that fails, the command is not taken.
	}
	if s, _ := p.await(seeThrough, limit, answered); !answered(s) {
		machine.Remove(seeThrough, file)
		if p.CaughtUp(seeThrough) {
			s, _ = p.await(seeThrough, panestate.BusyGrace, answered)
			if !answered(s) && !p.shellIsAtWork(seeThrough) && p.withdraw(cmd, h.ID) {
				return fmt.Errorf("not run: the shell in pane %s did not take the command; "+
					"capture_pane shows what it is doing", p.ID())
			}
		}
	}
	if end := cmd.End(); end != nil && end.Declined {
		return &TypedError{p.ID(), p.recordedText(end.Event.Text)}
	}
	a.keep(p, cmd)
	return nil
}

// hasDroppedKeys reports a shell that has read all its input and waits for more, with the command not begun.
// A line editor drops what it has read of a key when an earlier Ctrl-C takes effect.
func (p *Pane) hasDroppedKeys(ctx context.Context, cmd *commands.Command) (dropped bool) {
	if !p.CaughtUp(ctx) { // The keys may still be with tmux.
		return false
	}
	s := p.sample(ctx, sampleOptions{})
	waits := s.Processes.Reading == host.ReadingTerminal && s.Processes.Reader.PID == s.Hosted.PID
	if waits && !s.Processes.Unread && !s.Processes.Leader.Running && p.CaughtUp(ctx) {
		p.View(func(v stream.View) { dropped = !cmd.Begun(v.Text) && cmd.End() == nil })
	}
	return dropped
}

// shellIsAtWork reports that the hosted shell itself is running, and so may be reading a command.
func (p *Pane) shellIsAtWork(ctx context.Context) bool {
	s := p.sample(ctx, sampleOptions{})
	return s.Processes.Leader.PID == s.Hosted.PID && s.Processes.Leader.Running
}

// withdraw ends a command that has not begun, and reports that it had not.
func (p *Pane) withdraw(cmd *commands.Command, mark string) (withdrawn bool) {
	p.View(func(v stream.View) {
		if withdrawn = !cmd.Begun(v.Text); withdrawn {
			v.EndDrawn(mark)
			p.step(&v, time.Now(), panestate.Withdrawn{ID: cmd.ID})
		}
	})
	return withdrawn
}

// discardTyped presses Ctrl-C at a hosted shell's prompt, and returns the note for that.
func (p *Pane) discardTyped(ctx context.Context, typed *TypedError) (note string, err error) {
	s := p.State()
	before := s.Hosted.Prompts
	anew := func(s panestate.State) bool { return s.Hosted.Prompts != before }
	// readline sits on a Ctrl-C that comes while it draws, until the next key.
	for limit := 5*promptTime + 2*p.Server().Link.RoundTrip(); err == nil && !anew(s) && limit < takeLimit; limit *= 2 {
		if _, err = p.send(ctx, stream.Input{Keys: []string{"C-c"}}); err == nil {
			s, err = p.await(ctx, limit, anew)
		}
	}
	return panestate.DiscardedNote(typed.Line), err
}

// SetUp brings a hosted shell into a context if it is at its prompt, ahead of input that is about to follow.
func (p *Pane) SetUp(ctx context.Context, setup func(context.Context) shell.Setup) error {
	defer p.queue(ctx)()
	if !p.announcedReady(ctx) {
		if s, err := p.awaitPrompt(ctx, takeLimit); err != nil || !s.TakesHandover() {
			return err
		}
	}
	launch, err := p.Launch(ctx)
	if err != nil {
		return err
	}
	file := launch.Files + shell.HandoverFile
	defer p.Server().Host().Remove(context.WithoutCancel(ctx), file)
	err = p.Server().Host().WritePrivate(ctx, file, setup(ctx).Script())
	before := p.State().Hosted.Saved
	if err == nil {
		_, err = p.send(ctx, stream.Input{Text: shell.HandoverKeys})
	}
	if err == nil {
		_, err = p.await(ctx, takeLimit, func(s panestate.State) bool { return s.Hosted.Saved != before })
	}
	return err
}

// OnlyAgentsTyped reports that the pane has been followed without a gap, and that no person has run a command in it.
func (p *Pane) OnlyAgentsTyped() (only bool) {
	p.View(func(v stream.View) { only = p.byPerson == nil && !p.gapped })
	return only
}

// ShareSecrets is [stream.Stream.ShareSecrets].
func (p *Pane) ShareSecrets(known secret.Typed) secret.Typed { return p.stream.ShareSecrets(known) }

// PersonRanSince reports that a person has started a command since the shell wrote one of its reports.
func (p *Pane) PersonRanSince(report int) (ran bool) {
	p.View(func(stream.View) {
		ran = p.byPerson != nil && p.byPerson.PID == p.result.State.Hosted.PID && p.byPerson.Saved >= report
	})
	return ran
}

// Sample is the state after a sample, wherever the pane is. It waits for an end mark that is still with tmux.
func (p *Pane) Sample(ctx context.Context) panestate.State {
	return p.sample(ctx, sampleOptions{sync: true}).State
}

// IsIdle reports a shell at an empty prompt, with nothing else on its terminal but the helpers of its prompt.
func (p *Pane) IsIdle(ctx context.Context) bool {
	s, err := p.awaitPrompt(ctx, panestate.BusyGrace)
	if err != nil || !s.IsBack() || !s.Empty {
		return false
	}
	root := s.Processes.Root
	others, err := p.Server().Host().OnTerminal(ctx, root.PID)
	return err == nil && !slices.ContainsFunc(others, func(other host.Process) bool {
		return other.Group == root.Group || other.Name != root.Name && !strings.HasPrefix(other.Name, "gitstatusd")
	})
}

// interruptBySignal does what Ctrl-C would, to the shell and to this command's processes alone.
func (p *Pane) interruptBySignal(ctx context.Context, s panestate.Sampled) error {
	if err := p.Server().Tmux.CheckTakenOver(ctx, p.ID()); errors.Is(err, fault.ErrInvalid) {
		return err
	}
	p.tell(panestate.Signal{Interrupt: true})
	machine := p.Server().Host()
	failures := []error{machine.SignalProcess(ctx, s.Processes.Root, syscall.SIGINT)}
	for _, process := range s.Processes.Group {
		if process.PID != s.Processes.Root.PID {
			failures = append(failures, machine.SignalProcess(ctx, process, syscall.SIGINT))
		}
		if process.Stopped {
			failures = append(failures, machine.SignalProcess(ctx, process, syscall.SIGCONT))
		}
	}
	return errors.Join(failures...)
}

// stuckNote names the cause for a command that is stuck.
func stuckNote(stuck panestate.Stuck) string {
	if stuck.Editor {
		return "The editor " + stuck.Name + " waits for keys, but its output goes to a pipe, so nothing shows."
	}
	return "`" + stuck.Name +
		"` was stopped for using the terminal from the background, as happens under timeout without --foreground."
}
