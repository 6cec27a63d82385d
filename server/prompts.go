package server

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

// prompt is a recipe for an agent. Each {argument} in its text is replaced by the value as JSON.
type prompt struct {
	name, description string
	arguments         []promptArgument
	text              string
}

type promptArgument struct {
	name, description string
	fallback          string // empty if the argument is required
	seconds           bool
}

var paneArgument = promptArgument{name: "pane_id", description: "The pane, such as %3"}

var prompts = []prompt{{
	name:        "run_and_wait",
	description: "Run a shell command in a pane and report how it ended.",
	arguments: []promptArgument{
		{name: "command", description: "The shell command"},
		paneArgument,
		{name: "timeout", description: "Seconds to wait at first (default 60)", fallback: "60", seconds: true},
	},
	text: `Call run_command(pane_id={pane_id}, command={command}, timeout={timeout}) and read outcome:
- exited: report exit_status and what matters in output.
- timeout: the command is still running. Resume with wait_for_command(command_id); do not run it again.
- password_prompt, awaiting_input or full_screen: it needs input. Answer with send_and_wait, then resume.
- interrupted or pane_died: say so, with the output so far.
If lines were left out, find the ones you need with capture_since(command_id, grep).`,
}, {
	name:        "diagnose_failing_pane",
	description: "Find out what went wrong in a pane, without changing anything.",
	arguments:   []promptArgument{paneArgument},
	text: `Find out what went wrong in a pane. Only read: send it no input.
1. Call snapshot_pane(pane_id={pane_id}) for the screen, the running program and whether the pane is dead.
2. If the cause has scrolled away, call capture_pane(pane_id={pane_id}, start=-500).
3. If it is still printing, follow it with capture_since(pane_id={pane_id}) and the cursor that it returns.
Report the last command, the first error (later ones often follow from it), the likely cause, and the smallest check that would confirm it.`,
}, {
	name:        "build_dev_workspace",
	description: "Make a session with an editor, a shell and a log pane.",
	arguments: []promptArgument{
		{name: "session_name", description: "The new session's name"},
		{name: "log_command", description: "What the log pane runs (default: watch -n 1 date)", fallback: "watch -n 1 date"},
	},
	text: `Build a workspace with an editor on top, and a shell and a log below it.
1. Call create_session(session_name={session_name}). Its active_pane_id is the editor pane.
2. Call split_window(pane_id=<editor pane>, direction="below") for the shell pane.
3. Call split_window(pane_id=<shell pane>, direction="right") for the log pane.
4. Call send_keys(pane_id=<editor pane>, keys="vim") and send_keys(pane_id=<log pane>, keys={log_command}, literal=true).
Report the session's name and the three pane ids.`,
}, {
	name:        "interrupt_gracefully",
	description: "Stop a pane's foreground job and confirm that the shell is usable.",
	arguments:   []promptArgument{paneArgument},
	text: `Stop the job that is running in a pane, and keep its shell.
1. Call interrupt(pane_id={pane_id}). It tries Ctrl-C, then SIGTERM, then SIGKILL, and stops at the first that works. Raise grace_seconds for a job that needs time to save its work.
2. Call capture_pane(pane_id={pane_id}) to see its last words and the prompt.
Report which step stopped it. Do not kill or respawn the pane.`,
}}

// addPrompts sends every prompts/get to one handler, so that an unknown name is told the right ones.
func (s *Server) addPrompts(hooks *mcpserver.Hooks) {
	for _, p := range prompts {
		declared := mcp.Prompt{Name: p.name, Description: p.description}
		for _, a := range p.arguments {
			declared.Arguments = append(declared.Arguments,
				mcp.PromptArgument{Name: a.name, Description: a.description, Required: a.fallback == ""})
		}
		s.mcp.AddPrompt(declared, getPrompt)
	}
	hooks.AddBeforeGetPrompt(func(_ context.Context, _ any, request *mcp.GetPromptRequest) {
		request.Params.Name = prompts[0].name
	})
}

func getPrompt(ctx context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	name := requestOf(ctx).Params.Name
	var names []string
	for _, p := range prompts {
		if p.name != name {
			names = append(names, p.name)
			continue
		}
		text, err := p.render(request.Params.Arguments)
		if err != nil {
			return nil, rpcErrorf(mcp.INVALID_PARAMS, "prompt %s: %v", p.name, err).forHandler()
		}
		return mcp.NewGetPromptResult(p.description, []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))}), nil
	}
	return nil, rpcErrorf(mcp.INVALID_PARAMS, "prompt %.100q not found; the prompts are %s", name, strings.Join(names, ", ")).forHandler()
}

func (p prompt) render(given map[string]string) (string, error) {
	var names, replacements []string
	for _, a := range p.arguments {
		names = append(names, a.name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			return "", fmt.Errorf("argument %.100q is unknown; the arguments are %s", name, strings.Join(names, ", "))
		}
	}
	for _, a := range p.arguments {
		literal, err := a.literal(cmp.Or(given[a.name], a.fallback))
		if err != nil {
			return "", err
		}
		replacements = append(replacements, "{"+a.name+"}", literal)
	}
	return strings.NewReplacer(replacements...).Replace(p.text), nil
}

func (a promptArgument) literal(value string) (string, error) {
	if value == "" {
		return "", fmt.Errorf("argument %q is required", a.name)
	}
	if !a.seconds {
		return strings.TrimSpace(string(encodeFrame(value))), nil
	}
	seconds, err := strconv.ParseFloat(value, 64)
	if err != nil || !(seconds > 0) || math.IsInf(seconds, 0) {
		return "", fmt.Errorf("argument %q must be a positive number of seconds", a.name)
	}
	return strconv.FormatFloat(seconds, 'f', -1, 64), nil
}
