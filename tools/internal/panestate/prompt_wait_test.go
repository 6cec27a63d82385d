package panestate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	. "github.com/panewire/panewire/tools/internal/panestate"
)

var (
	inBash = Foreground{Process: bash, Shell: true}
	inSSH  = Foreground{Process: host.Process{PID: 3, Name: "ssh"}}
)

func ms(n int) time.Duration { return time.Duration(n) * time.Millisecond }

// sampled is a fresh sample of a pane that has been still for a long time.
func sampled(kind Kind, front Foreground, line string) Sampled {
	s := Sampled{State: State{Kind: kind, Foreground: front, Empty: line == "$ "}, Now: epoch, Fresh: true}
	s.Screen.Before, s.Processes.Modes.Signals = line, true
	return s
}

func with(s Sampled, change func(*Sampled)) Sampled { change(&s); return s }

// A promptTurn tells a PromptWait one thing, and names the action that must follow.
type promptTurn struct {
	tell func(*PromptWait) PromptAction
	want PromptAction
}

func sees(at int, s Sampled, want PromptAction) promptTurn {
	return observes(at, PromptObservation{Sampled: s}, want)
}

func observes(at int, o PromptObservation, want PromptAction) promptTurn {
	o.Waited, o.SampledAt, o.Now = ms(at), epoch.Add(ms(at)), epoch.Add(ms(at))
	return promptTurn{func(w *PromptWait) PromptAction { return w.Step(o) }, want}
}

func origin(made, inherited bool, want PromptAction) promptTurn {
	return promptTurn{func(w *PromptWait) PromptAction { return w.Origin(made, inherited) }, want}
}

func probed(line Line, want PromptAction) promptTurn {
	return promptTurn{func(w *PromptWait) PromptAction { return w.Probed(line) }, want}
}

func TestPromptWaitScenarios(t *testing.T) {
	empty, half := sampled(Prompt, inBash, "$ "), sampled(Prompt, inBash, "$ rm -r bui")
	hidden, odd := sampled(Prompt, inBash, ""), sampled(Prompt, inBash, "~/src ")
	running, asking := sampled(Running, Foreground{}, ""), sampled(Asking, Foreground{}, "name: ")
	starting, relay := sampled(Starting, inBash, ""), sampled(Relay, inSSH, "$ ")
	hosted := with(half, func(s *Sampled) { s.Hooked, s.Hosted.PID = true, bash.PID })
	continued := with(sampled(Prompt, inBash, "> "), func(s *Sampled) { s.Continued = true })
	lagging := with(half, func(s *Sampled) { s.Lag = ms(20) })
	unechoed := func(s *Sampled) { s.Unechoed = epoch }
	unseen := func(s *Sampled) { s.Unseen = host.ErrUnknown }
	cleared := promptTurn{func(w *PromptWait) PromptAction { return w.Cleared(epoch) }, SampleAgain}
	for name, c := range map[string]struct {
		wait  PromptWait
		turns []promptTurn
		note  string
	}{
		"an empty prompt": {turns: []promptTurn{sees(0, empty, TypeCommand)}},
		"a stale sample decides nothing": {turns: []promptTurn{
			sees(5000, with(empty, func(s *Sampled) { s.Fresh = false }), SampleAgain),
		}},
		"input that is not echoed yet": {turns: []promptTurn{
			sees(0, with(empty, unechoed), SampleAgain),
			sees(39, with(empty, unechoed), SampleAgain), sees(40, with(empty, unechoed), TypeCommand),
		}},
		"a hosted shell judges its own line": {turns: []promptTurn{
			sees(0, with(hosted, unechoed), SampleAgain), sees(1, hosted, HandOver),
		}},
		"keys that a slow tmux has held back start another shell": {turns: []promptTurn{
			sees(900, with(hosted, func(s *Sampled) { s.Hosted.Touched = true }), SampleAgain),
			sees(901, sampled(Prompt, Foreground{Process: host.Process{PID: 9}, Shell: true}, "$ "), TypeCommand),
		}},
		"a starved shell gets longer, and then time to draw its prompt": {turns: []promptTurn{
			sees(4000, with(running, func(s *Sampled) { s.Starved = true }), SampleAgain),
			sees(4100, with(half, func(s *Sampled) { s.Unechoed = epoch.Add(ms(4090)) }), SampleAgain),
			sees(4200, empty, TypeCommand),
		}},
		"a line editor works through much input": {turns: []promptTurn{
			sees(9999, sampled(Running, inBash, "$ QUJD"), SampleAgain), sees(9999, empty, TypeCommand),
		}},
		"a loop of builtins": {turns: []promptTurn{
			sees(500, with(sampled(Running, inBash, ""), func(s *Sampled) { s.Processes.Modes.Canonical = true }), RefuseBusy),
		}},
		"a command goes on": {turns: []promptTurn{sees(499, running, SampleAgain), sees(500, running, RefuseBusy)}},
		"a program asks":    {turns: []promptTurn{sees(149, asking, SampleAgain), sees(150, asking, RefuseBusy)}},
		"the grace begins once the shell has started": {turns: []promptTurn{
			sees(9000, starting, SampleAgain), sees(9499, running, SampleAgain), sees(9500, running, RefuseBusy),
		}},
		"the deadline ends a start": {turns: []promptTurn{
			observes(9000, PromptObservation{Sampled: starting, Final: true}, RefuseBusy),
		}},
		"unseen processes get time": {turns: []promptTurn{
			sees(499, with(relay, unseen), SampleAgain), sees(500, with(relay, unseen), RefuseBusy),
		}},
		"an own shell that is slow to start, in another process table": {wait: PromptWait{Opened: true}, turns: []promptTurn{
			sees(9000, with(sampled(Relay, inBash, ""), unseen), SampleAgain),
			sees(9900, with(sampled(Relay, inBash, "$ "), func(s *Sampled) { unseen(s); s.Hosted.Ready = true }), HandOver),
		}},
		"a person's text stays, in our pane too": {turns: []promptTurn{
			sees(0, half, CheckOrigin), origin(true, false, ProbeLine), probed(LineTyped, RefuseTyped),
		}},
		"an odd prompt that is empty": {turns: []promptTurn{
			sees(0, odd, CheckOrigin), origin(false, false, ProbeLine), probed(LineClear, TypeCommand),
		}},
		"doubt refuses in a person's pane": {turns: []promptTurn{
			sees(0, hidden, CheckOrigin), origin(false, false, ProbeLine), probed(LineHidden, SampleAgain),
			sees(5, hidden, CheckOrigin), origin(false, false, ProbeLine), probed(LineHidden, RefuseTyped),
		}},
		"a slow prompt is drawn during the probe": {turns: []promptTurn{
			sees(0, hidden, CheckOrigin), origin(false, false, ProbeLine), probed(LineHidden, SampleAgain),
			sees(5, empty, TypeCommand),
		}},
		"a prompt that was due spoils two": {turns: []promptTurn{
			sees(5, starting, SampleAgain),
			sees(6, hidden, CheckOrigin), origin(false, false, ProbeLine), probed(LineHidden, SampleAgain),
			sees(7, hidden, CheckOrigin), origin(false, false, ProbeLine), probed(LineHidden, SampleAgain),
			sees(8, empty, TypeCommand),
		}},
		"a continued command that Ctrl-C leaves is not joined": {wait: PromptWait{Discard: true}, turns: []promptTurn{
			sees(0, continued, ClearLine), cleared, sees(5, continued, ClearLine), cleared, sees(9, continued, RefuseTyped),
		}},
		"doubt clears in ours": {turns: []promptTurn{
			sees(0, odd, CheckOrigin), origin(true, false, ProbeLine), probed(LineUnfamiliar, ClearLine),
		}},
		"output hides our prompt": {note: "Output hid the prompt", turns: []promptTurn{
			sees(0, hidden, CheckOrigin), origin(true, false, ClearLine), cleared, sees(5, empty, TypeCommand),
		}},
		"an inherited line": {turns: []promptTurn{sees(0, half, CheckOrigin), origin(false, true, ClearLine)}},
		"our own line":      {turns: []promptTurn{observes(0, PromptObservation{Sampled: half, OwnLine: true}, ClearLine)}},
		"discarding quotes the text": {wait: PromptWait{Discard: true}, note: `not run: "rm -r bui"`, turns: []promptTurn{
			sees(0, half, ClearLine), cleared, sees(499, with(half, unechoed), SampleAgain), sees(499, empty, TypeCommand),
		}},
		"Ctrl-C is not answered": {wait: PromptWait{Discard: true}, note: "has not answered", turns: []promptTurn{
			sees(0, half, ClearLine), cleared, sees(500, with(half, unechoed), ClearLine),
			cleared, sees(500, with(half, unechoed), TypeCommand),
		}},
		"a line that never stands": {turns: []promptTurn{
			sees(249, with(half, func(s *Sampled) { s.ActiveAt = epoch.Add(ms(249)) }), SampleAgain),
			sees(250, with(half, func(s *Sampled) { s.ActiveAt = epoch.Add(ms(250)) }), CheckOrigin),
		}},
		"a remote line is sampled twice": {turns: []promptTurn{
			sees(0, lagging, SampleAgain), sees(1, lagging, CheckOrigin),
		}},
		"slow samples of a remote line are no change": {wait: PromptWait{Discard: true}, note: "not run", turns: []promptTurn{
			sees(1500, lagging, SampleAgain), sees(3000, lagging, ClearLine),
			{func(w *PromptWait) PromptAction { return w.Cleared(epoch.Add(ms(4500))) }, SampleAgain},
			sees(4500, lagging, SampleAgain), sees(6000, empty, TypeCommand),
		}},
		"a relay needs force": {turns: []promptTurn{sees(0, relay, SampleAgain), sees(150, relay, RefuseBusy)}},
		"force":               {wait: PromptWait{Force: true}, turns: []promptTurn{sees(0, relay, TypeCommand)}},
		"earlier force":       {wait: PromptWait{Forced: inSSH}, turns: []promptTurn{sees(0, relay, TypeCommand)}},
		"force spares typed text": {wait: PromptWait{Force: true}, turns: []promptTurn{
			sees(0, sampled(Relay, inSSH, "$ rm -r bui"), RefuseTyped),
			sees(0, sampled(Relay, inSSH, "~/src "), ProbeLine), probed(LineUnfamiliar, SampleAgain),
			sees(5, sampled(Relay, inSSH, "~/src "), ProbeLine), probed(LineUnfamiliar, RefuseTyped),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			c.wait.Began = epoch
			for i, turn := range c.turns {
				if got := turn.tell(&c.wait); got != turn.want {
					t.Fatalf("turn %d leads to %q, want %q", i, got, turn.want)
				}
			}
			if got := c.wait.Note; !strings.Contains(got, c.note) || (got == "") != (c.note == "") {
				t.Errorf("the note is %q, want %q", got, c.note)
			}
		})
	}
}
