package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

type helpCommand struct {
	Command []string `arg:"" optional:"" help:"The subcommand."`
}

// Run prints what --help does.
func (c *helpCommand) Run() error {
	_, _, err := parse(append(c.Command, "--help"), "")
	return err
}

type versionCommand struct{}

// Run prints what --version does.
func (versionCommand) Run(command *kong.Context) error {
	_, err := fmt.Println(command.Model.Vars()["version"])
	return err
}

type completionCommand struct {
	Shell string `arg:"" optional:"" help:"bash, zsh or fish; by default the one in $SHELL."`
}

func (*completionCommand) Help() string {
	return `Examples:

  eval "$(panewire completion bash)"     in ~/.bashrc, and likewise for zsh
  panewire completion fish | source      in ~/.config/fish/config.fish`
}

// Run prints the shell's code.
func (c *completionCommand) Run(command *kong.Context) error {
	if c.Shell != "" {
		_ = os.Setenv("SHELL", c.Shell) // where kongplete looks
	}
	return usageErrorf("%w; give bash, zsh or fish", new(kongplete.InstallCompletions).BeforeApply(command)) // It exits on success.
}

// completeIfAsked answers a shell that runs panewire to complete a word, and then exits.
func completeIfAsked() {
	if os.Getenv("COMP_LINE") != "" {
		kongplete.Complete(newParser(new(commandLine)))
	}
}

// withSuggestion names the subcommand that a stray word resembles. kong does that only if none is the default.
func withSuggestion(err error, args []string) error {
	parser := newParser(new(commandLine))
	parser.Model.DefaultCmd = nil
	if trace, _ := kong.Trace(parser, args); trace != nil && trace.Error != nil && strings.HasPrefix(trace.Error.Error(), err.Error()) {
		return trace.Error
	}
	return err
}
