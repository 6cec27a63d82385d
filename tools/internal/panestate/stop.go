package panestate

import (
	"syscall"
	"time"

	"github.com/panewire/panewire/tools/internal/shell"
)

// killTime is the least that a job gets to end after SIGKILL.
const killTime = 2 * time.Second

// StopAction is what a [Stop] has its owner do next, before another Step.
type StopAction string

// The actions. All but the last take at most the step's Limit.
const (
	// PressBlind presses Ctrl-C and waits for silence.
	PressBlind StopAction = "press blind"
	// PressInShell presses Ctrl-C and waits for a prompt.
	PressInShell StopAction = "press in shell"
	// FindJob lists the job's processes, and finds out whether an agent started it.
	FindJob StopAction = "find job"
	// SignalJob sends Signal, or presses Ctrl-C if that is 0, and waits for the job to end or to resume.
	SignalJob StopAction = "signal job"
	// AwaitShell waits for a prompt.
	AwaitShell StopAction = "await shell"
	// ResetTerminal undoes what a killed full-screen program has left behind.
	ResetTerminal StopAction = "reset terminal"
	// StopDone ends it.
	StopDone StopAction = "done"
)

// StopStep is an action with its details.
type StopStep struct {
	Action    StopAction
	Limit     time.Duration
	Name      string // of SignalJob, as results give it
	Signal    syscall.Signal
	NoEditing bool // for ResetTerminal: no key erases what the job has left unread
}

// StopObservation is what an action has led to.
type StopObservation struct {
	Sampled      // the last that it took
	ByAgent bool // after FindJob
	Alive   bool // after SignalJob: some of the job's processes are
	Resumed bool // after SignalJob: see [State.HasResumed]
}

// Stop decides how to end a pane's foreground job and its children, by the mildest step that works.
// It never has a shell signalled.
type Stop struct {
	Before      Sampled       // as it was before anything was sent
	Grace       time.Duration // between two steps
	RoundTrip   time.Duration
	SignalsOnly bool // for a pane of our own, where the echo of Ctrl-C would be taken for output
	// Describe gives a process's command line without secrets.
	Describe func(Foreground) string

	// These say what has become of the job so far.
	Outcome       Outcome // idle, stopped, still_running or unknown
	By, Job, Note string

	last    StopStep
	byAgent bool
}

// MayBeAtPrompt reports a shell that may only be slow to draw its prompt, and then has no job to stop.
func (s State) MayBeAtPrompt() bool {
	return s.Foreground.Shell && s.Command == "" && (s.Kind == Starting || s.Kind == Running && s.Screen.Before != "")
}

// NeedsSignal reports that Ctrl-C would reach the wrong processes, since a hosted shell's command is no job.
func (s Sampled) NeedsSignal() bool {
	p := s.Processes
	handed := s.Hosted.PID != 0 && s.Command != "" && (p.Leader.Group == 0 || p.Leader.PID == s.Hosted.PID)
	return s.Fresh && handed && p.Modes.Signals && (s.Hosted.Jobs || p.Leader.Group == 0 && len(p.Background) > 0)
}

// Step takes what the last action has led to, which at first is nothing.
func (s *Stop) Step(o StopObservation) StopStep {
	next := StopStep{Action: StopDone}
	switch s.last.Action {
	case "":
		next = s.begin()
	case PressInShell:
		if s.Outcome, s.By = Stopped, "ctrl_c"; !o.IsBack() && s.Before.Relayed {
			s.survives("Only Ctrl-C was sent, since no signal reaches it there, and it has not ended yet.")
		} else if !o.IsBack() {
			s.survives("The shell itself is busy and ignored Ctrl-C. It was not signalled; respawn_pane replaces it.")
		}
	case FindJob:
		next = StopStep{Action: SignalJob, Name: "ctrl_c", Limit: s.Grace}
		if s.byAgent = o.ByAgent || s.SignalsOnly; s.SignalsOnly {
			next.Name, next.Signal = "sigterm", syscall.SIGTERM
		}
	case SignalJob:
		next = s.afterSignal(o)
	case AwaitShell:
		next = s.afterJob(o.Sampled)
	}
	s.last = next
	return next
}

// IsBack reports that a wait for the prompt is over, as it also is once the pane's program has ended.
func (s Sampled) IsBack() bool {
	return s.Kind == Dead || s.Fresh && (s.Kind == Prompt || s.IsAtFarPrompt())
}

func (s *Stop) begin() StopStep {
	before, front := s.Before, s.Before.Foreground
	switch s.Outcome = Idle; {
	case before.Kind == Dead:
		s.Note = "The pane's program has already ended; nothing was sent."
		return StopStep{Action: StopDone}
	case before.Unseen != nil:
		return s.pressBlind("panewire cannot see this pane's processes")
	case (before.Kind == Prompt || before.IsAtFarPrompt()) && !s.SignalsOnly:
		s.Note = "The shell is at its prompt; nothing was sent."
		return StopStep{Action: StopDone}
	}
	foreign := shell.Foreign(front.Name, front.Args)
	switch s.Job = s.Describe(front); {
	case s.SignalsOnly:
	case !before.Fresh:
		return s.pressBlind("the pane kept changing while panewire looked at it")
	case before.Relayed && before.Far.Shell.Key != "" && before.Command != "":
		s.Job = ""
		return StopStep{Action: PressInShell, Limit: max(s.Grace, BusyGrace) + 4*s.RoundTrip}
	case before.Relayed:
		return s.pressBlind("the job is inside " + front.Name + ", which a signal would end instead")
	case foreign != "":
		return s.pressBlind(foreign + " is a shell whose prompt panewire cannot recognise, and a signal would end it")
	case front.Shell: // The job runs in the shell's own process.
		return StopStep{Action: PressInShell, Limit: max(s.Grace, BusyGrace) + 4*s.RoundTrip}
	}
	return StopStep{Action: FindJob}
}

func (s *Stop) pressBlind(why string) StopStep {
	s.Outcome, s.Note = Unknown, "Only Ctrl-C was sent: "+why+". The tail shows whether it worked."
	return StopStep{Action: PressBlind, Limit: max(s.Grace, DefaultQuiet)}
}

func (s *Stop) survives(note string) { s.Outcome, s.By, s.Note = StillRunning, "", note }

func (s *Stop) afterSignal(o StopObservation) StopStep {
	switch s.Outcome, s.By = Stopped, s.last.Name; {
	case o.Resumed && s.spares(o.Sampled):
		s.Note = "It gave up what it was doing and is back at its own prompt."
	case o.Resumed:
		s.Note = "It gave up what it was doing and is back at its own prompt; interrupt again ends it."
	case !o.Alive:
		return StopStep{Action: AwaitShell, Limit: BusyGrace}
	case s.last.Signal == syscall.SIGKILL:
		s.survives("It survived SIGKILL: it may be stuck in the kernel, or belong to another user.")
	case s.last.Signal == syscall.SIGTERM:
		return StopStep{Action: SignalJob, Name: "sigkill", Signal: syscall.SIGKILL, Limit: max(s.Grace, killTime)}
	case s.spares(o.Sampled):
		s.survives("It is still running. Only Ctrl-C was sent: no agent is known to have started this full-screen " +
			"program, and a signal could lose a person's unsaved work. Leave it to them, or quit it with its own keys.")
	default:
		return StopStep{Action: SignalJob, Name: "sigterm", Signal: syscall.SIGTERM, Limit: s.Grace}
	}
	return StopStep{Action: StopDone}
}

// spares reports a person's full-screen program, which would lose its unsaved text to a signal. An editor may stay on
// the main screen, where it still takes Ctrl-C as a key, or come back only now from a command that it ran.
func (s *Stop) spares(now Sampled) bool {
	draws := func(at Sampled) bool { return at.Screen.Alternate || at.Unseen == nil && !at.Processes.Modes.Signals }
	return !s.byAgent && (draws(s.Before) || draws(now))
}

// afterJob mends a terminal that the job had no time to restore, and says what the shell went on to do.
func (s *Stop) afterJob(now Sampled) StopStep {
	was, is := s.Before.Processes.Modes, now.Processes.Modes
	back, signalled := now.IsBack(), s.By != "ctrl_c"
	rawAsLeft := !was.Canonical && (!is.Signals || signalled && is == was && !now.Screen.Paste)
	switch front := now.Foreground; {
	case now.SyncErr != nil || now.Unseen != nil || now.Kind == Dead: // Whatever the pane does, the job has stopped.
	case front.Shell && front.PID != now.Hosted.PID && (back || now.Reading) && (now.Screen.Alternate || rawAsLeft):
		s.Note = "It left the terminal in its own mode, which was reset."
		return StopStep{
			Action: ResetTerminal, Limit: BusyGrace, NoEditing: front.Dialect == shell.Dash && !is.Canonical,
		}
	case !back && !front.Shell:
		s.Note = "The pane went on to `" + s.Describe(front) + "`; call interrupt again to stop that too."
	case back && signalled:
		s.Note = "Unlike after Ctrl-C, the shell may have run whatever followed the job on its command line."
	}
	return StopStep{Action: StopDone}
}
