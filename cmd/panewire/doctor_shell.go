package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools"
)

// checkShell runs a command as an agent would, in the person's shell with their rc files, on the throwaway server.
func (e *examination) checkShell(ctx context.Context) (string, error) {
	aside, err := e.aside.Pool().Server(ctx, e.server.Host().Name(), "")
	if err != nil {
		return "", err
	}
	global := tmux.OptionTable{Scope: tmux.ScopeSession}
	var program string
	for _, name := range []string{"default-shell", "default-command"} {
		option, err := aside.Tmux.Option(ctx, global, name, false)
		if e.sessions > 0 {
			if option, err = e.server.Tmux.Option(ctx, global, name, false); err == nil {
				err = aside.Tmux.SetOption(ctx, global, name, option.Value)
			}
		}
		if program = cmp.Or(option.Value, program); err != nil {
			return "", err
		}
	}
	client := e.aside.NewClient("doctor")
	defer client.Close()
	var result struct {
		PaneID     string   `json:"active_pane_id"`
		Output     []string `json:"output"`
		Outcome    string   `json:"outcome"`
		ExitStatus *int     `json:"exit_status"`
		Note       string   `json:"note"`
	}
	call := func(tool, arguments string) error {
		answer := client.Begin(tools.Request{Tool: tool, Arguments: json.RawMessage(arguments)}).Run(ctx)
		if answer.Failed() {
			return errors.New(answer.Text)
		}
		return json.Unmarshal(answer.Structured, &result)
	}
	run := func(command string) error {
		return call("run_command", fmt.Sprintf(`{"pane_id":%q,"timeout":20,"command":%q}`, result.PaneID, command))
	}
	began := time.Now()
	if err = call("create_window", `{"suppress_persistent_history":true}`); err == nil {
		// A shell that default-command starts in a way of its own takes its HISTFILE from the rc files.
		err = run("unset HISTFILE")
	}
	if err == nil {
		err = run(`sh -c 'echo dijkstra "(é)"; exit 7'`)
	}
	if err == nil && (!slices.Equal(result.Output, []string{"dijkstra (é)"}) || result.ExitStatus == nil ||
		*result.ExitStatus != 7) {
		err = fmt.Errorf("a test command came out as %s with the output %q. %s", result.Outcome, result.Output,
			result.Note)
	}
	if err != nil {
		// The first error is the one to report.
		screen, _ := aside.Tmux.Capture(ctx, result.PaneID, tmux.CaptureOptions{})
		return "", fmt.Errorf("run_command does not work in %s: %w\n%18sIts screen ends in %q. "+
			"Look for the cause in its rc files, or set tmux's default-shell to bash, zsh or fish",
			program, err, "", screen[max(0, len(screen)-3):])
	}
	return fmt.Sprintf("%s started with your rc files and ran a command in %s", program,
		time.Since(began).Round(time.Millisecond)), nil
}

// asideConfig lets the examination run a command on the throwaway server, whatever the flags allow elsewhere.
func (e *examination) asideConfig(socket string) tools.Config {
	config := e.toolsConfig().Live
	config.SocketPath, config.Hosts, config.PauseFile = socket, nil, ""
	if destination := e.server.Host().Name(); destination != "" {
		config.Hosts = []string{destination}
	}
	return tools.Config{Safety: tools.Mutating, SuppressHistory: true, Live: config}
}
