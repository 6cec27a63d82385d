package panestate

import (
	"fmt"
	"time"

	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/shell"
)

// askingGrace lets input that was just sent end a program that was waiting for it.
const askingGrace = 150 * time.Millisecond

// PromptAction is what a [PromptWait] has its owner do next.
type PromptAction string

// The first three go on with the method that they name, the next with another Step, and the rest end the wait.
const (
	CheckOrigin PromptAction = "check origin" // find out who made the pane and who left its line, for Origin
	ProbeLine   PromptAction = "probe line"   // run a [Probe] on Line, for Probed
	ClearLine   PromptAction = "clear line"   // press Ctrl-C, for Cleared

	SampleAgain PromptAction = "sample again"

	TypeCommand PromptAction = "type"
	HandOver    PromptAction = "hand over" // the shell is hosted, and says itself whether something is typed
	RefuseBusy  PromptAction = "refuse busy"
	RefuseTyped PromptAction = "refuse typed"
)

// PromptWait decides when a command can safely be typed into a pane, or that it cannot.
type PromptWait struct {
	Began     time.Time
	Force     bool // a shell is at its prompt behind the relay
	Discard   bool // text that is half typed may be discarded
	Opened    bool // panewire has just started the shell
	RoundTrip time.Duration
	Forced    Foreground // the relay behind which the client has said that there is a shell; Force updates it

	// These are its findings.
	Line        Line   // for ProbeLine and RefuseTyped
	Note        string // for the command's result
	Unanswered  bool   // the shell has not answered our Ctrl-C
	EmptyPrompt bool   // the cursor's line has turned out to be an [EmptyPrompt]

	last      PromptObservation
	starting  time.Duration // how long the shell was starting, or had no Ctrl-C; it gets the usual grace from there
	synced    bool          // tmux has answered since the wait began, and so has passed earlier input on
	doubted   bool          // over ssh: a sample has found a line that may not be empty
	mayClear  bool          // the line may go unless it is proved to be typed
	probes    int           // how many have left their doubt
	again     bool          // Ctrl-C has been pressed a second time
	cleared   *Screen       // as it was before our Ctrl-C
	clearedAt time.Time
}

// PromptObservation is what a [PromptWait] is told at each step.
type PromptObservation struct {
	Sampled
	Waited    time.Duration // when the sample began: only one that began after the patience ran out may refuse
	Final     bool          // the deadline has come
	OwnLine   bool          // the line holds only what the client has sent
	LineEnded bool          // a new line has begun since our Ctrl-C
}

// GoesByName reports that tmux's name for the program must do, if the processes cannot be seen.
// It does not at first, since a process that is just starting or ending cannot be seen either.
func (w *PromptWait) GoesByName(waited time.Duration) bool { return waited >= BusyGrace || w.Force }

// Step takes an observation.
func (w *PromptWait) Step(o PromptObservation) PromptAction {
	first := !w.synced
	switch w.synced = true; {
	case first && o.Lag == 0 && (o.TakesHandover() && o.Hosted.Touched || !o.Unechoed.IsZero()):
		return SampleAgain // The shell may only have seemed idle because that input was still with tmux.
	case o.Fresh && o.TakesHandover() && !o.echoDue(DrawTime):
		return HandOver
	case !o.Fresh, o.Unseen != nil && !w.GoesByName(o.Waited):
		return SampleAgain
	}
	if o.Kind == Prompt && w.last.Kind == Running {
		w.starting = o.Waited // However long that took, the prompt gets its time to be drawn.
	}
	switch w.last = o; {
	case o.Kind == Starting, o.Far.PromptDue, w.startsUnseen():
		w.starting = o.Waited
	case w.echoPending(), o.TakesHandover():
	case o.Kind == Relay && o.Occupied == "":
		return w.atRelay()
	case o.Kind == Prompt:
		return w.atPrompt()
	}
	return w.notYet()
}

// startsUnseen reports that a shell of panewire's is on its way to a prompt, where its processes cannot tell that.
func (w *PromptWait) startsUnseen() bool {
	s := w.last
	return s.Unseen != nil && s.Command == "" && s.Waited < slowPrompt &&
		(w.Opened && !s.Empty || s.Hosted.Ready || s.Hosted.PID != 0 && s.Screen.Before == "")
}

// notYet waits on for as long as the pane's state deserves.
func (w *PromptWait) notYet() PromptAction {
	if w.last.Final || w.last.Waited-w.starting >= w.patience() {
		return RefuseBusy
	}
	return SampleAgain
}

func (w *PromptWait) patience() time.Duration {
	switch s := w.last; {
	case s.Kind == Running && s.Foreground.Shell && !s.Processes.Modes.Canonical && s.Command == "":
		return slowPrompt // Its line editor is working through input, such as the rest of a broken transfer.
	case s.Starved: // It may only need its turn to end.
		return StarvedLimit
	case w.cleared != nil:
		return PromptGrace + 4*w.RoundTrip
	case s.Kind == Prompt, s.Kind == Relay && w.echoPending():
		return PromptGrace
	case s.Kind == Running, s.Kind == Relay && (s.Occupied != "" || w.Force || w.Forced.Is(s.Foreground)):
		return BusyGrace
	}
	return askingGrace
}

func (w *PromptWait) echoPending() bool {
	if w.last.Kind == Relay {
		return w.last.echoDue(PromptGrace) // The echo comes from the other end of a link whose delay is not known.
	}
	return w.last.echoDue(DrawTime)
}

// atRelay lets force settle the doubt, now or in an earlier command to the same relay.
func (w *PromptWait) atRelay() PromptAction {
	s := w.last
	if w.Force {
		w.Forced = s.Foreground
	}
	switch known := s.Far.Shell.Key != "" || w.Forced.Is(s.Foreground) && len(s.Far.Levels) == 0; {
	case !w.Force && (!known || !s.Empty && !s.Screen.Paste && s.Line() != LineTyped):
		return w.notYet()
	case !s.Empty && !w.Discard && !s.OwnLine:
		if w.Line = s.Line(); w.Line == LineClear && s.Screen.NothingAfter() {
			w.Line = LineUnfamiliar
			return ProbeLine
		}
		return RefuseTyped
	case !s.Empty && (s.Screen.textAfterSign() || !s.Screen.NothingAfter()):
		typed, _ := s.Screen.discarded("")
		w.Note = DiscardedNote(cut.First(typed, longestQuote))
	}
	return TypeCommand
}

// atPrompt makes sure that the command is not appended to something half typed. Only Ctrl-C
// discards that in every shell and editing mode, and a continued command with it.
func (w *PromptWait) atPrompt() PromptAction {
	s := w.last
	if s.Lag > 0 && !w.doubted && (!s.Empty || !s.Unechoed.IsZero()) {
		w.doubted = true // The line may lag behind the processes, which the next sample rules out.
		if !s.Final {
			return SampleAgain // however long this one took
		}
		return RefuseBusy
	}
	ignored := w.cleared != nil && !s.Empty && !s.LineEnded && s.Screen.Before == w.cleared.Before
	switch {
	case !s.Empty && !s.stands() && s.Now.Sub(latest(w.Began, w.clearedAt)) < BusyGrace/2:
		return w.notYet() // But not for long: a background job may never let the line stand.
	case w.cleared != nil && s.echoDue(BusyGrace):
		return w.notYet()
	case ignored && !w.again:
		w.again = true // fish misses a Ctrl-C that comes while it is at work.
		return ClearLine
	case ignored && (s.Continued || !s.Screen.NothingAfter()): // The keys before the command would not erase that.
		w.Line, w.Unanswered = LineTyped, true
		return RefuseTyped
	case w.cleared != nil:
		w.compareCleared()
		return TypeCommand
	case s.Empty:
		return TypeCommand
	case w.Discard || s.OwnLine:
		return ClearLine
	}
	return CheckOrigin
}

// Origin takes whether panewire made the pane, and whether an earlier client of this directory left its line.
func (w *PromptWait) Origin(made, inherited bool) PromptAction {
	// In a pane of panewire's, what hides a prompt is an agent's background job.
	if w.Line, w.mayClear = w.last.Line(), made; inherited || made && w.Line == LineHidden {
		return ClearLine
	}
	return ProbeLine
}

// Probed takes what a [Probe] has made of the line.
func (w *PromptWait) Probed(line Line) PromptAction {
	switch w.Line = line; {
	case line == LineClear:
		return TypeCommand
	case w.last.Kind == Prompt && w.mayClear && line != LineTyped:
		return ClearLine
	case line != LineTyped && (w.probes == 0 || w.probes < 3 && w.starting > 0) && !w.last.Final:
		w.probes++ // Each piece of a slow prompt that is drawn meanwhile spoils a probe.
		return SampleAgain
	}
	return RefuseTyped
}

// Cleared takes when Ctrl-C was pressed.
func (w *PromptWait) Cleared(at time.Time) PromptAction {
	w.cleared, w.clearedAt, w.doubted = new(w.last.Screen), at, false
	w.starting = at.Sub(w.Began)
	return w.notYet()
}

// compareCleared tells from the prompt that Ctrl-C has led to what it has discarded.
func (w *PromptWait) compareCleared() {
	s, was := w.last, *w.cleared
	switch text, typed := was.discarded(s.Screen.Before); {
	case was.Before == "" && was.NothingAfter(), !s.stands() && !s.Empty:
		w.Note = "Output hid the prompt, so Ctrl-C was pressed to discard anything half typed."
	case typed:
		w.Note = DiscardedNote(cut.First(text, longestQuote))
	case s.Screen.textAfterSign() && !s.LineEnded:
		w.Note = "The shell has not answered Ctrl-C yet; anything half typed is discarded, not run."
		w.Unanswered = true
	}
	w.EmptyPrompt = s.stands() && !w.Unanswered
}

const longestQuote = 500

// DiscardedNote tells of a half typed line, which is empty for a command of several.
func DiscardedNote(line string) string {
	if line == "" {
		return "An unfinished command of several lines was discarded, not run."
	}
	return fmt.Sprintf("Half-typed input was discarded, not run: %q.", line)
}

// BusyError explains RefuseBusy. Job is the foreground's command line, without secrets.
func (s State) BusyError(paneID, job string) error {
	doing, command := "a running command", ""
	if s.Command != "" {
		command = fmt.Sprintf(" It is still running command_id %q, which wait_for_command waits for.", s.Command)
	}
	switch foreign := shell.Foreign(s.Foreground.Name, s.Foreground.Args); {
	case foreign != "":
		return fmt.Errorf("not run: pane %s is in %s, a shell that run_command cannot drive.%s "+
			"Give it commands with send_and_wait, or use another pane", paneID, foreign, command)
	case s.Kind == Starting:
		return fmt.Errorf("not run: pane %s has not shown a shell prompt yet and is in `%s`. "+
			"If its shell is still starting, try again; otherwise use send_keys or send_and_wait", paneID, job)
	case s.Kind == Prompt:
		return fmt.Errorf("not run: the prompt in pane %s keeps changing, so someone may be typing there; "+
			"use another pane, or send_keys", paneID)
	case s.Kind == Relay && s.Occupied == "":
		return fmt.Errorf("not run: pane %s is inside `%s`, "+
			"where panewire cannot see whether a shell is at its prompt.%s "+
			"If one is (capture_pane shows it), pass force: true; for anything else use send_keys or send_and_wait",
			paneID, job, command)
	case s.Kind == Relay:
		doing = s.Occupied
	case s.Kind == FullScreen:
		doing = "a full-screen program"
	case s.Password:
		doing = "a password prompt"
	case s.Kind == Asking:
		doing = "which is waiting for input"
	}
	return fmt.Errorf("not run: pane %s is not at a shell prompt but in `%s`, %s.%s "+
		"Answer it with send_and_wait or send_keys, stop it with interrupt, or use another pane, as start_process does",
		paneID, job, doing, command)
}
