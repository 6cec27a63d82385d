package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var byRecipe = &layout{
	"recipes", "What a model gets",
	row{"Recipe", "Calls", "Bytes", "Calls with the profile", "Bytes with the profile"},
}

// step is one call. In its arguments, SHELL targets the agent's shell, and PANE, ID and IDS stand for ids from
// earlier results.
type step struct{ tool, arguments, want string }

var recipes = []struct {
	name  string
	steps []step
}{
	{"`echo hello`", []step{{"run_command", `SHELL "command": "echo hello"`, "hello"}}},
	{"A failing test", []step{
		{"run_command", `SHELL "command": "python3 -c 'assert 1 + 2 == 4, \"got 3\"'"`, "AssertionError"},
	}},
	{"A web server's port", []step{
		{"start_process", `"command": "python3 -m http.server 0 --bind 127.0.0.1", "patterns": ["port \\d+"], "regex": true`,
			"Serving"},
	}},
	{"A line of Python", []step{
		{"send_and_wait", `SHELL "text": "python3 -q", "patterns": [">>> "]`, "matched"},
		{"send_and_wait", `SHELL "text": "6 * 7"`, "42"},
	}},
	{"A password prompt", []step{
		{"run_command", `SHELL "command": "read -sp 'Password: ' p"`, "password_prompt"},
		{"send_and_wait", `SHELL "text": "hunter2", "secret": true`, "exit_status"},
	}},
	{"A file in vim", []step{
		{"run_command", `SHELL "command": "vim -u DEFAULTS -n +startinsert file.txt"`, "full_screen"},
		{"send_and_wait", `SHELL "text": "if x:\n\treturn 1", "keys": ["Escape"], "enter": false`, "return 1"},
		{"send_and_wait", `SHELL "text": ":wq"`, "exit_status"},
	}},
	{"A menu", []step{
		{"run_command", `SHELL "command": "dialog --stdout --menu Fruit 12 30 4 a Apple b Banana"`, "Apple"},
		{"send_and_wait", `SHELL "keys": ["Down"], "enter": false`, "Banana"},
		{"click", `"pane_id": "PANE", "text": "OK"`, "exit_status"},
	}},
	{"A terminal program, without its picture", []step{
		{"start_process", `"command": "exec htop -p $$", "patterns": ["Command"]`, "Command"},
		{"click", `"pane_id": "PANE", "text": "PID"`, "PID"},
		{"snapshot_pane", `"pane_id": "PANE", "colors": true`, "cyan"},
	}},
	{"One ERROR in 50,000 lines", []step{
		{"run_command", `SHELL "command": "seq -f 'request %g' 50000 | sed '31337s/.*/ERROR/'"`, "request 50000"},
		{"capture_since", `"command_id": "ID", "grep": "ERROR", "context": 1`, "request 31336"},
	}},
	{"Eight builds", append(
		slices.Repeat([]step{
			{"start_process", `"command": "echo building; sleep 1; exit 2", "patterns": ["building"]`, "command_id"},
		}, 8),
		step{"wait_for_command", `"command_ids": IDS, "all": true`, "exited"},
	)},
}

func measureRecipes(l *lab) (rows []row) {
	profiles := [][]string{nil, {"--profile", "agent"}}
	listing := row{"The list of tools"}
	for _, flags := range profiles {
		s := l.newTmux().serve(flags...)
		listing = append(listing, "", strconv.Itoa(s.listedBytes()))
		s.stop()
	}
	for _, recipe := range recipes {
		r := row{recipe.name}
		for _, flags := range profiles {
			s := l.newTmux().serve(flags...)
			calls, bytes := s.follows(recipe.steps, flags != nil)
			r = append(r, strconv.Itoa(calls), strconv.Itoa(bytes))
			s.stop()
		}
		rows = append(rows, r)
	}
	return append(rows, listing)
}

// listedBytes counts what hosts pass on of the tools: names, descriptions and the schemas of their arguments.
func (s *server) listedBytes() int {
	encoded, err := json.Marshal(s.reply(s.request("tools/list", "{}")).Result.Tools)
	s.lab.check(err)
	return len(encoded)
}

var idInResult = regexp.MustCompile(`\b(?:active_)?(pane_id|command_id)(?:=|":")([%\w]+)`)

// follows makes the calls of a recipe. Without a pane of its own, an agent first makes a session, so as not to type
// into a person's.
func (s *server) follows(steps []step, ownPane bool) (calls, bytes int) {
	if !ownPane && strings.Contains(steps[0].arguments, "SHELL") {
		steps = append([]step{{"create_session", "", "active_pane_id"}}, steps...)
	}
	var pane, id, target string
	var ids []string
	for _, step := range steps {
		if !ownPane {
			target = `"pane_id": "` + pane + `",`
		}
		arguments := strings.NewReplacer("SHELL", target, "PANE", pane,
			"IDS", `["`+strings.Join(ids, `","`)+`"]`, `"ID"`, `"`+id+`"`).Replace(step.arguments)
		params := fmt.Sprintf(`{"name":%q,"arguments":{%s}}`, step.tool, arguments)
		shown := s.reply(s.request("tools/call", params)).shown()
		s.lab.expect(strings.Contains(shown, step.want), "%s {%s} gave %.500s", step.tool, arguments, shown)
		for _, found := range idInResult.FindAllStringSubmatch(shown, -1) {
			if found[1] == "pane_id" {
				pane = found[2]
			} else {
				id, ids = found[2], append(ids, found[2])
			}
		}
		bytes += len(shown)
	}
	return len(steps), bytes
}

// shown is what Claude Code and Codex give a model: the structured result if there is one, and else the text.
func (r response) shown() string {
	var raw struct {
		Result struct{ StructuredContent json.RawMessage }
	}
	if json.Unmarshal(r.frame, &raw) != nil || raw.Result.StructuredContent != nil || len(r.Result.Content) == 0 {
		return string(raw.Result.StructuredContent)
	}
	return r.Result.Content[0].Text
}
