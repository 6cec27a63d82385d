package main

import (
	"fmt"

	"github.com/panewire/panewire/tools"
)

type shellInitCommand struct {
	Shell string `arg:"" help:"bash, zsh or fish."`
}

func (*shellInitCommand) Help() string {
	return `With these hooks in a pane of your own, an agent's commands appear there as themselves, and list_commands
knows yours. Put one line at the end of your rc file:

  eval "$(panewire shell-init bash)"
  eval "$(panewire shell-init zsh)"
  panewire shell-init fish | source`
}

// Run prints the hooks.
func (c *shellInitCommand) Run() error {
	script, err := tools.ShellInit(c.Shell)
	if err != nil {
		return usageError{err}
	}
	_, err = fmt.Print(script)
	return err
}
