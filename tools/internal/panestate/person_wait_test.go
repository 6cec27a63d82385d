package panestate

import (
	"testing"
	"time"
)

func TestAHandoverEndsWhenThePersonIsDone(t *testing.T) {
	type step struct {
		second, lines int
		state         State
	}
	var (
		password = State{Kind: Asking, Password: true, Blocked: true}
		question = State{Kind: Asking, Blocked: true}
		prompt   = State{Kind: Prompt, Blocked: true}
		editor   = State{Kind: FullScreen, Blocked: true}
		running  = State{Kind: Running}
		remote   = func(line string) State { return State{Kind: Relay, Screen: Screen{Before: line}} }
	)
	// Only the last step of each ends it.
	for name, steps := range map[string][]step{
		"a wrong password first":      {{0, 0, password}, {5, 1, running}, {7, 2, password}, {20, 3, running}, {22, 3, running}, {23, 3, running}},
		"noise above the prompt":      {{0, 0, password}, {9, 4, password}, {10, 5, prompt}},
		"another question follows":    {{0, 0, password}, {1, 1, question}},
		"a password follows":          {{0, 0, question}, {1, 1, password}, {9, 1, password}, {10, 2, prompt}},
		"half an answer":              {{0, 0, question}, {9, 0, question}, {10, 1, question}},
		"the question comes late":     {{0, 0, running}, {9, 3, running}, {10, 3, question}, {20, 3, question}, {21, 4, prompt}},
		"a login in a browser":        {{0, 0, running}, {30, 1, running}, {31, 2, prompt}},
		"a shell that still starts":   {{0, 0, State{Kind: Starting}}, {1, 0, prompt}, {9, 0, prompt}, {10, 1, prompt}},
		"an editor":                   {{0, 0, editor}, {9, 7, editor}, {10, 7, prompt}},
		"a password behind ssh":       {{0, 0, remote("Password: ")}, {1, 1, remote("")}, {3, 2, remote("Password: ")}, {9, 3, remote("$ ")}, {12, 3, remote("$ ")}},
		"the pane's process has died": {{0, 0, password}, {1, 0, State{Kind: Dead}}},
	} {
		var h PersonWait
		for i, s := range steps {
			if done, _ := h.Step(s.state, s.lines, time.Unix(int64(s.second), 0)); done != (i == len(steps)-1) {
				t.Errorf("%s: after step %d, done is %v", name, i, done)
			}
		}
	}
}
