package panestate

import (
	"path"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/policy"
	"github.com/panewire/panewire/tools/internal/shell"
)

// Intent is what input would do in a pane.
type Intent struct {
	Actions   []policy.Action
	ToProgram bool // the foreground program gets the input, and is the first action
	Secret    bool
	Unique    bool // the line is not known
	Far       bool // it passes through ssh or the like
}

// JudgedInput is what is remembered of the input that policies have judged in one pane.
type JudgedInput struct {
	line   policy.Line
	prompt string     // what stood before the cursor when line began
	ahead  Foreground // the job that had the terminal when line was typed
	reader Foreground // the last process that was seen to wait for input
	shell  bool       // a shell has been seen at its prompt
}

// Step finds out who would get more input, and what a shell would then run. Paste says that its text goes as one.
func (t *JudgedInput) Step(s Sampled, keys policy.Keys, paste bool, secrets transcript.Secrets) Intent {
	intent := Intent{Secret: keys.Secret, Far: s.Kind == Relay}
	if !t.toShell(s) {
		intent.Actions, intent.ToProgram = toProgram(s, keys.Typed, secrets), true
		t.line, t.reader = policy.Line{}, s.Foreground
		return intent
	}
	keys.Bourne = slices.Contains(bourne, s.Foreground.Dialect)
	if paste && s.Screen.Paste && s.Kind == Prompt {
		keys.Pasted, keys.Typed = keys.Typed, ""
	}
	before := t.lineIn(s)
	if before == (policy.Line{}) && s.Empty {
		t.prompt = s.Screen.Before
	}
	before.Text = secrets.Redact(before.Text)
	if t.line, intent.Actions = before.Type(keys); len(t.line.Text) > longestLine {
		t.line = policy.Line{Lost: true}
	}
	intent.Secret, intent.Unique = keys.Secret || before.Secret, policy.Guesses(intent.Actions)
	t.ahead, t.shell = s.Foreground, true
	return intent
}

var bourne = []shell.Dialect{shell.Bash, shell.Zsh, shell.Dash}

func atShell(s Sampled) bool {
	return s.Kind == Prompt || s.Kind == Relay && s.Occupied == "" ||
		s.Kind == Asking && shell.Foreign(s.Foreground.Name, s.Foreground.Args) != ""
}

// Settled reports that waiting would not make it clearer who gets input, or what the line holds.
func (t *JudgedInput) Settled(s Sampled) bool {
	switch {
	case !s.Fresh:
		return false
	case atShell(s):
		return s.Unechoed.IsZero() && s.stands() && !t.lineIn(s).Lost || t.line.Text != "" && t.shows(s) ||
			s.Empty && s.Unechoed.IsZero() && t.line == policy.Line{}
	case s.Kind == Running:
		return s.Reading || s.Now.Sub(s.ActiveAt) >= PromptGrace
	}
	return s.Kind != Starting
}

// toShell reports that a shell reads the input, now or when the job that ignores it has ended.
func (t *JudgedInput) toShell(s Sampled) bool {
	switch s.Kind {
	case Starting:
		return true
	case Relay:
		return !s.Screen.asksPassword()
	case Running:
		_, isShell, interactive := shell.Detect(s.Processes.Root.Name, s.Processes.Root.Args)
		reads := !s.Foreground.Shell && (s.Reading || t.reader.Is(s.Foreground) && s.Unseen == nil)
		return !reads && (t.shell || isShell && interactive || s.Foreground.Shell || s.Unseen != nil)
	}
	return atShell(s)
}

// shows reports that the text that was typed, and no more, stands between the prompt and the cursor.
func (t *JudgedInput) shows(s Sampled) bool {
	at := strings.LastIndexByte(t.line.Text, '\n')
	last := Squeezed(t.line.Text[at+1:])
	prompt, ends := strings.CutSuffix(Squeezed(s.Screen.Before), last)
	return !s.Empty && ends && (at >= 0 || prompt == Squeezed(t.prompt) ||
		Squeezed(afterPrompt(s.Screen.Before)) == last)
}

// lineIn checks what was typed against the pane, where a person or another process may have changed it.
func (t *JudgedInput) lineIn(s Sampled) policy.Line {
	line, typed := t.line, t.line != policy.Line{}
	switch {
	case !atShell(s):
		line.Lost = line.Lost || typed && !t.ahead.Is(s.Foreground)
	case s.Empty && (!typed || s.Unechoed.IsZero()), s.Kind == Asking && !typed && !s.Screen.textAfterSign():
		line = policy.Line{}
	case s.Empty:
		line.Lost = true
	case line.Text == "" || line.Lost || !line.Secret && !t.shows(s):
		line = policy.Line{Text: s.Screen.AfterSign(), Lost: true, Secret: line.Secret}
	}
	return line
}

// toProgram returns the program that gets input, and what of its text may get past it to a shell.
func toProgram(s Sampled, text string, secrets transcript.Secrets) []policy.Action {
	front := s.Foreground
	argv := secrets.RedactEach(slices.Clone(front.Args))
	switch {
	case front.Shell:
		argv = []string{"read"}
	case len(argv) == 0:
		argv = []string{front.Name}
	case len(argv) > 1 && strings.HasPrefix(path.Base(argv[1]), front.Name) &&
		!strings.HasPrefix(path.Base(argv[0]), front.Name):
		argv = argv[1:] // The system has put a script's interpreter first.
	}
	actions := []policy.Action{policy.Program(argv...)}
	_, later, _ := strings.Cut(strings.ReplaceAll(text, "\r", "\n"), "\n")
	if front.Shell || s.Relayed || s.Kind == Running && !s.Reading {
		actions = append(actions, policy.Perhaps(text))
	} else if later != "" && s.Kind != FullScreen {
		actions = append(actions, policy.Perhaps(later))
	}
	return actions
}
