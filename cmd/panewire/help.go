package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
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

type completionCommand struct {
	Shell string `arg:"" optional:"" help:"bash, zsh or fish; by default the one in $SHELL."`
}

func (*completionCommand) Help() string {
	return `Examples:

  eval "$(panewire completion bash)"     in ~/.bashrc, and likewise for zsh
  panewire completion fish | source      in ~/.config/fish/config.fish`
}

// completions have the shell run panewire with the line in COMP_LINE. kongplete's own are only for the login shell.
var completions = map[string]string{
	"bash": "complete -C panewire panewire",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -C panewire panewire",
	"fish": `complete -f -c panewire -a '(COMP_LINE=(commandline -cp) panewire)'`,
}

// Run prints the shell's code.
func (c *completionCommand) Run() error {
	name := cmp.Or(c.Shell, filepath.Base(os.Getenv("SHELL")))
	code, ok := completions[name]
	if !ok {
		return usageErrorf("there is no completion for %q; give bash, zsh or fish", name)
	}
	_, err := fmt.Println(code)
	return err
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
	if trace, _ := kong.Trace(parser, args); trace != nil && trace.Error != nil &&
		strings.HasPrefix(trace.Error.Error(), err.Error()) {
		return trace.Error
	}
	return err
}
