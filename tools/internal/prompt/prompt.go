// Package prompt holds the recipes that are offered as MCP prompts.
package prompt

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/tools/internal/rawjson"
)

// Prompt is a recipe for an agent.
type Prompt struct {
	Name        string     `json:"name"`
	Description string     `json:"description"`
	Arguments   []Argument `json:"arguments"`

	text string // each {argument} in it is replaced by the value as JSON
}

// Argument is one of a prompt's.
type Argument struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Required    bool   `json:"required"`

	fallback string
	seconds  bool
}

var paneArgument = Argument{Name: "pane_id", Description: "The pane, such as %3", Required: true}

// All is every prompt.
var All = []Prompt{{
	Name:        "run_and_wait",
	Description: "Run a shell command in a pane and report how it ended.",
	Arguments: []Argument{
		{Name: "command", Description: "The shell command", Required: true},
		paneArgument,
		{Name: "timeout", Description: "Seconds to wait at first (default 60)", fallback: "60", seconds: true},
	},
	text: `Call run_command(pane_id={pane_id}, command={command}, timeout={timeout}) and read outcome:
- exited: report exit_status and what matters in output.
- timeout: the command is still running. Resume with wait_for_command(command_id); do not run it again.
- password_prompt: have the person type it, with ask_person.
- awaiting_input or full_screen: it needs input. Answer with send_and_wait, then resume.
- interrupted or pane_died: say so, with the output so far.
If lines were left out, find the ones you need with capture_since(command_id, grep).`,
}, {
	Name:        "diagnose_failing_pane",
	Description: "Find out what went wrong in a pane, without changing anything.",
	Arguments:   []Argument{paneArgument},
	text: `Find out what went wrong in a pane. Only read: send it no input.
1. Call snapshot_pane(pane_id={pane_id}) for the screen, the running program and whether the pane is dead.
2. If the cause has scrolled away, call capture_pane(pane_id={pane_id}, start=-500).
3. If it is still printing, follow it with capture_since(pane_id={pane_id}) and the cursor that it returns.
Report the last command, the first error (later ones often follow from it), the likely cause, ` +
		`and the smallest check that would confirm it.`,
}, {
	Name:        "build_dev_workspace",
	Description: "Make a session with an editor, a shell and a log pane.",
	Arguments: []Argument{
		{Name: "session_name", Description: "The new session's name", Required: true},
		{
			Name: "log_command", Description: "What the log pane runs (default: watch -n 1 date)",
			fallback: "watch -n 1 date",
		},
	},
	text: `Build a workspace with an editor on top, and a shell and a log below it.
1. Call create_session(session_name={session_name}). Its active_pane_id is the editor pane.
2. Call split_window(pane_id=<editor pane>, direction="below") for the shell pane.
3. Call split_window(pane_id=<shell pane>, direction="right") for the log pane.
4. Call send_keys(pane_id=<editor pane>, keys="vim") ` +
		`and send_keys(pane_id=<log pane>, keys={log_command}, literal=true).
Report the session's name and the three pane ids.`,
}, {
	Name:        "interrupt_gracefully",
	Description: "Stop a pane's foreground job and confirm that the shell is usable.",
	Arguments:   []Argument{paneArgument},
	text: `Stop the job that is running in a pane, and keep its shell.
1. Call interrupt(pane_id={pane_id}). It tries Ctrl-C, then SIGTERM, then SIGKILL, ` +
		`and stops at the first that works. Raise grace_seconds for a job that needs time to save its work.
2. Call capture_pane(pane_id={pane_id}) to see its last words and the prompt.
Report which step stopped it. A person's full-screen program gets only Ctrl-C; if it lives on, leave it. ` +
		`Do not kill or respawn the pane.`,
}}

// Render fills in the prompt of that name.
func Render(name string, arguments map[string]string) (description, text string, err error) {
	var names []string
	for _, p := range All {
		if p.Name != name {
			names = append(names, p.Name)
			continue
		}
		if text, err = p.render(arguments); err != nil {
			err = fmt.Errorf("prompt %s: %w", name, err)
		}
		return p.Description, text, err
	}
	return "", "", fmt.Errorf("prompt %.100q not found; the prompts are %s", name, strings.Join(names, ", "))
}

func (p Prompt) render(given map[string]string) (string, error) {
	var names, replacements []string
	for _, a := range p.Arguments {
		names = append(names, a.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			return "", fmt.Errorf("argument %.100q is unknown; the arguments are %s", name, strings.Join(names, ", "))
		}
	}
	for _, a := range p.Arguments {
		literal, err := a.literal(cmp.Or(given[a.Name], a.fallback))
		if err != nil {
			return "", err
		}
		replacements = append(replacements, "{"+a.Name+"}", literal)
	}
	return strings.NewReplacer(replacements...).Replace(p.text), nil
}

func (a Argument) literal(value string) (string, error) {
	if value == "" {
		return "", fmt.Errorf("argument %q is required", a.Name)
	}
	if !a.seconds {
		return string(rawjson.AppendString(nil, value)), nil
	}
	seconds, err := strconv.ParseFloat(value, 64)
	if err != nil || !(seconds > 0) || math.IsInf(seconds, 0) {
		return "", fmt.Errorf("argument %q must be a positive number of seconds", a.Name)
	}
	return strconv.FormatFloat(seconds, 'f', -1, 64), nil
}
