package pane

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/panestate"
	"github.com/panewire/panewire/tools/internal/policy"
	"github.com/panewire/panewire/tools/internal/shell"
)

// typing is what is remembered of the input that policies have judged.
type typing struct {
	line   policy.Line
	prompt string               // what stood before the cursor when line began
	ahead  panestate.Foreground // the job that had the terminal when line was typed
	reader panestate.Foreground // the last process that was seen to wait for input
	shell  bool                 // a shell has been seen at its prompt
}

// Intent is what input would do in a pane.
type Intent struct {
	Actions []policy.Action
	Process string // set if a program gets the input, and is then the first action
	Secret  bool
	Unique  bool   // the line is not known
	Far     bool   // it passes through ssh or the like
	Commit  func() // to call before the input is sent
}

// Interrupts reports input that is only Ctrl-C, and perhaps Enter after it.
func Interrupts(input stream.Input) bool {
	keys := input.Keys
	if n := len(keys); n > 1 && strings.EqualFold(keys[n-1], "Enter") {
		keys = keys[:n-1]
	}
	return strings.Trim(input.Text, "\x03") == "" &&
		!slices.ContainsFunc(keys, func(key string) bool { return !isCtrlC(key) })
}

// Intent finds out who would get input, and what a shell would then run.
func (p *Pane) Intent(ctx context.Context, input stream.Input, paste Paste) (Intent, error) {
	p.mu.Lock()
	known := p.typing
	p.mu.Unlock()
	var s panestate.Sampled
	// A program that was just started or answered is about to read, or to leave the terminal to its shell.
	_, err := p.poll(ctx, p.promptLimit(), func(bool) bool {
		s = p.sample(ctx, sampleOptions{sync: true, name: true})
		return s.SyncErr != nil || s.Fresh && known.settled(s)
	})
	if err != nil || s.SyncErr != nil || s.Kind == panestate.Dead {
		return Intent{}, errors.Join(err, s.SyncErr) // Sending says that it is dead.
	}
	intent := Intent{Secret: input.Secret, Far: s.Kind == panestate.Relay}
	if known.toShell(s) {
		keys := policy.Keys{
			Typed: input.Text, Named: input.Keys, Secret: input.Secret,
			Bourne: slices.Contains(bourne, s.Foreground.Dialect),
		}
		if s.Screen.Paste && s.Kind == panestate.Prompt && p.pastes(ctx, input.Text, paste) {
			keys.Pasted, keys.Typed = input.Text, ""
		}
		before := known.lineIn(s)
		if before == (policy.Line{}) && s.Empty {
			known.prompt = s.Screen.Before
		}
		before.Text = p.stream.Secrets().Redact(before.Text)
		if known.line, intent.Actions = before.Type(keys); len(known.line.Text) > panestate.LongestLine {
			known.line = policy.Line{Lost: true}
		}
		intent.Secret, intent.Unique = input.Secret || before.Secret, policy.Guesses(intent.Actions)
		known.ahead, known.shell = s.Foreground, true
	} else {
		intent.Actions, intent.Process = p.toProgram(s, input)
		known.line, known.reader = policy.Line{}, s.Foreground
	}
	intent.Commit = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.typing = known
	}
	return intent, nil
}

var bourne = []shell.Dialect{shell.Bash, shell.Zsh, shell.Dash}

func atShell(s panestate.Sampled) bool {
	return s.Kind == panestate.Prompt || s.Kind == panestate.Relay && s.Occupied == "" ||
		s.Kind == panestate.Asking && shell.Foreign(s.Foreground.Name, s.Foreground.Args) != ""
}

// settled reports that waiting would not make it clearer who gets input, or what the line holds.
func (t typing) settled(s panestate.Sampled) bool {
	switch {
	case atShell(s):
		return s.Unechoed.IsZero() && s.Stands() && !t.lineIn(s).Lost || t.line.Text != "" && t.shows(s) ||
			s.Empty && s.Unechoed.IsZero() && t.line == policy.Line{}
	case s.Kind == panestate.Running:
		return s.Reading || s.Now.Sub(s.ActiveAt) >= panestate.PromptGrace
	}
	return s.Kind != panestate.Starting
}

// toShell reports that a shell reads the input, now or when the job that ignores it has ended.
func (t typing) toShell(s panestate.Sampled) bool {
	switch s.Kind {
	case panestate.Starting:
		return true
	case panestate.Relay:
		return !s.Screen.AsksPassword()
	case panestate.Running:
		_, isShell, interactive := shell.Detect(s.Processes.Root.Name, s.Processes.Root.Args)
		reads := !s.Foreground.Shell && (s.Reading || t.reader.Is(s.Foreground) && s.Unseen == nil)
		return !reads && (t.shell || isShell && interactive || s.Foreground.Shell || s.Unseen != nil)
	}
	return atShell(s)
}

// shows reports that the text that was typed, and no more, stands between the prompt and the cursor.
func (t typing) shows(s panestate.Sampled) bool {
	at := strings.LastIndexByte(t.line.Text, '\n')
	last := panestate.Squeezed(t.line.Text[at+1:])
	prompt, ends := strings.CutSuffix(panestate.Squeezed(s.Screen.Before), last)
	return !s.Empty && ends && (at >= 0 || prompt == panestate.Squeezed(t.prompt) ||
		panestate.Squeezed(panestate.AfterPrompt(s.Screen.Before)) == last)
}

// lineIn checks what was typed against the pane, where a person or another process may have changed it.
func (t typing) lineIn(s panestate.Sampled) policy.Line {
	typed := t.line != policy.Line{}
	switch {
	case !atShell(s):
		t.line.Lost = t.line.Lost || typed && !t.ahead.Is(s.Foreground)
		return t.line
	case s.Empty && (!typed || s.Unechoed.IsZero()), s.Kind == panestate.Asking && !typed && !s.Screen.TextAfterSign():
		return policy.Line{}
	case s.Empty:
		t.line.Lost = true
		return t.line
	case t.line.Text != "" && !t.line.Lost && (t.line.Secret || t.shows(s)):
		return t.line
	}
	return policy.Line{Text: s.Screen.AfterSign(), Lost: true, Secret: t.line.Secret}
}

// toProgram returns the program that gets input, and what of the input may get past it to a shell.
func (p *Pane) toProgram(s panestate.Sampled, input stream.Input) (actions []policy.Action, process string) {
	front := s.Foreground
	argv := p.stream.Secrets().RedactEach(slices.Clone(front.Args))
	switch {
	case front.Shell:
		argv = []string{"read"}
	case len(argv) == 0:
		argv = []string{front.Name}
	case len(argv) > 1 && strings.HasPrefix(path.Base(argv[1]), front.Name) &&
		!strings.HasPrefix(path.Base(argv[0]), front.Name):
		argv = argv[1:] // The system has put a script's interpreter first.
	}
	actions = []policy.Action{policy.Program(argv...)}
	_, later, _ := strings.Cut(strings.ReplaceAll(input.Text, "\r", "\n"), "\n")
	if front.Shell || s.Relayed || s.Kind == panestate.Running && !s.Reading {
		actions = append(actions, policy.Perhaps(input.Text))
	} else if later != "" && s.Kind != panestate.FullScreen {
		actions = append(actions, policy.Perhaps(later))
	}
	return actions, fmt.Sprint(p.stream.Serial(), front.PID, front.Started, front.Name)
}
