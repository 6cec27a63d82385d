package panestate_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/host"
	. "github.com/panewire/panewire/tools/internal/panestate"
)

func TestStopScenarios(t *testing.T) {
	in := func(name string) Foreground { return Foreground{Process: host.Process{PID: 5, Name: name}} }
	prompt, job := sampled(Prompt, inBash, "$ "), sampled(Running, in("make"), "")
	job.Processes.Modes.Canonical = true
	builtin := sampled(Running, inBash, "")
	onAlternate := func(s *Sampled) { s.Screen.Alternate = true }
	editor := with(sampled(FullScreen, in("vim"), ""), onAlternate)
	var ended, persons StopObservation
	agents, back := StopObservation{ByAgent: true}, StopObservation{Sampled: prompt}
	alive, editing := StopObservation{Sampled: job, Alive: true}, StopObservation{Sampled: editor, Alive: true}
	type seen = []StopObservation
	for name, c := range map[string]struct {
		before      Sampled
		signalsOnly bool
		after       seen // each action
		actions     string
		result      string // the outcome, by what, and the start of the note
	}{
		"a prompt":    {before: prompt, result: "idle  The shell is at its prompt"},
		"a dead pane": {before: sampled(Dead, Foreground{}, ""), result: "idle  The pane's program has already"},
		"a relay gets no signal": {
			before: with(job, func(s *Sampled) { s.Relayed = true }), after: seen{{}},
			actions: "press blind", result: "unknown  Only Ctrl-C was sent: the job is inside",
		},
		"nor does what cannot be seen": {
			before: with(job, func(s *Sampled) { s.Unseen = host.ErrUnknown }), after: seen{{}},
			actions: "press blind", result: "unknown  Only Ctrl-C was sent: panewire cannot see",
		},
		"nor what keeps changing": {
			before: with(job, func(s *Sampled) { s.Fresh = false }), after: seen{{}},
			actions: "press blind", result: "unknown  Only Ctrl-C was sent: the pane kept",
		},
		"a builtin": {before: builtin, after: seen{back}, actions: "press in shell", result: "stopped ctrl_c"},
		"a shell gets no signal": {
			before: builtin, after: seen{{Sampled: builtin}},
			actions: "press in shell", result: "still_running  The shell itself is busy",
		},
		"Ctrl-C is enough": {
			before: job, after: seen{persons, ended, back},
			actions: "find job, ctrl_c, await shell", result: "stopped ctrl_c",
		},
		"SIGTERM is needed": {
			before: job, after: seen{persons, alive, ended, back},
			actions: "find job, ctrl_c, sigterm, await shell", result: "stopped sigterm Unlike after Ctrl-C",
		},
		"nothing is enough": {
			before: job, after: seen{persons, alive, alive, alive},
			actions: "find job, ctrl_c, sigterm, sigkill", result: "still_running  It survived SIGKILL",
		},
		"another job follows": {
			before: job, after: seen{persons, ended, {Sampled: sampled(Running, in("sleep"), "")}},
			actions: "find job, ctrl_c, await shell", result: "stopped ctrl_c The pane went on to `sleep`",
		},
		"a REPL resumes": {
			before: job, after: seen{persons, {Sampled: job, Alive: true, Resumed: true}},
			actions: "find job, ctrl_c", result: "stopped ctrl_c It gave up",
		},
		"a person's editor is spared": {
			before: editor, after: seen{persons, editing},
			actions: "find job, ctrl_c", result: "still_running  It is still running. Only Ctrl-C",
		},
		"also if it comes back only now": {
			before: job, after: seen{persons, editing},
			actions: "find job, ctrl_c", result: "still_running  It is still running. Only Ctrl-C",
		},
		"an agent's is not": {
			before: editor, after: seen{agents, editing, ended, {Sampled: with(prompt, onAlternate)}, {}},
			actions: "find job, ctrl_c, sigterm, await shell, reset terminal", result: "stopped sigterm It left the terminal",
		},
		"signals only": {
			before: editor, signalsOnly: true, after: seen{persons, ended, {Sampled: sampled(Dead, Foreground{}, "")}},
			actions: "find job, sigterm, await shell", result: "stopped sigterm",
		},
	} {
		t.Run(name, func(t *testing.T) {
			stop := Stop{Before: c.before, SignalsOnly: c.signalsOnly, Describe: func(f Foreground) string { return f.Name }}
			step, actions := stop.Step(StopObservation{}), []string{}
			for _, o := range c.after {
				actions, step = append(actions, cmp.Or(step.Name, string(step.Action))), stop.Step(o)
			}
			if got := strings.Join(actions, ", "); got != c.actions || step.Action != StopDone {
				t.Errorf("it does %q and then %q, want %q", got, step.Action, c.actions)
			}
			if got := string(stop.Outcome) + " " + stop.By + " " + stop.Note; !strings.HasPrefix(got, c.result) {
				t.Errorf("the result is %q, want %q", got, c.result)
			}
		})
	}
}
