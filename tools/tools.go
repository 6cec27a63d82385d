// Package tools holds panewire's tools and the one path that every call to them takes: the safety
// gate, decoding, ordering, the handler, rendering and the observers. It knows nothing of MCP's wire.
//
// A Service is shared by all clients, and owns the panes and their commands. Each Client has its own
// position in every pane and its own order of calls.
package tools

import (
	"context"

	"github.com/panewire/panewire/tools/internal/catalog"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/policy"
	"github.com/panewire/panewire/tools/internal/prompt"
	"github.com/panewire/panewire/tools/internal/shell"
	"github.com/panewire/panewire/tools/internal/wait"
)

// NewService returns a Service with every tool. It does not touch tmux.
func NewService(config Config) (*Service, error) { return dispatch.NewService(config, catalog.Tools) }

// Stream runs a command to its end and hands its output to listener as it comes. When its time is up,
// ctx ends or listener fails, the command is stopped. A listener that blocks delays neither that nor the
// removal of the command's session. The gate and the observers see a run_command, or without a pane a start_process.
//
// An error means that the command did not start.
func Stream(ctx context.Context, client *Client, command StreamRequest, listener Listener) (wait.Ending, error) {
	return catalog.Stream(ctx, client, command, listener)
}

// StarterPolicy returns the text of a policy file to begin with.
func StarterPolicy() string { return policy.Starter }

// NewResources returns the resources of a Service's tmux servers.
func NewResources(service *Service) *Resources { return catalog.NewResources(service) }

// ShellInit returns the script with which bash, zsh or fish marks its commands, for a person's rc file.
func ShellInit(name string) (string, error) { return shell.Hooks(name) }

// Prompts describes the recipes for agents. The result must not be changed.
func Prompts() []prompt.Prompt { return prompt.All }

// RenderPrompt fills in the prompt of that name.
func RenderPrompt(name string, arguments map[string]string) (description, text string, err error) {
	return prompt.Render(name, arguments)
}
