package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/tools"
)

type wakeCommand struct{}

func (wakeCommand) Help() string {
	return `It is the hook that panewire install claude sets up. It waits for a notice for the agent whose host has
started it, prints that and exits with 0. It exits with 1 when none can come, or when the host starts it again.`
}

// Run waits in every process at once, since a host may have several entries.
func (wakeCommand) Run(ctx context.Context, o *options) error {
	// With nobody in front of it, Claude Code would hold up its own exit for the hook.
	if os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0" {
		return exitStatus(1)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	processes, _ := o.processes(ctx) // One that cannot be reached has nothing to tell.
	order, lines := tools.Order{Wake: new(host.Caller).Launcher()}, make([]string, len(processes))
	var waiting sync.WaitGroup
	for i, ask := range processes {
		waiting.Go(func() {
			if found, _ := ask(ctx, order); len(found.Notices) > 0 {
				lines[i] = "panewire: " + strings.Join(found.Notices, "\npanewire: ") + "\n"
				cancel()
			}
		})
	}
	waiting.Wait()
	if text := strings.Join(lines, ""); text != "" {
		_, err := fmt.Println(text + "wait_for_command with its command_id gives the output.")
		return err
	}
	return exitStatus(1)
}

// canWake is false in the sessions of Claude Code that a program drives, which end with the model's turn.
func (o *options) canWake() bool {
	var caller *host.Caller
	if o.client != nil {
		caller = &o.client.Caller
	}
	return o.Wake && !strings.HasPrefix(caller.Getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk")
}
