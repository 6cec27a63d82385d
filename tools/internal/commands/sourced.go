package commands

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/tools/internal/history"
	"github.com/panewire/panewire/tools/internal/shell"
)

// sourcedVariables returns, as NAME=value, what the files that a command sources on this machine plainly set.
// Its shell reports them only at its end, and a job's never does.
func sourcedVariables(e history.Entry) (variables []string) {
	if e.Host != "" {
		return nil
	}
	for _, name := range shell.Sourced(e.Command, e.Directory) {
		if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
			name = filepath.Join(os.Getenv("HOME"), rest) // A daemon serves only the clients of its own home.
		}
		// A pipe, as password managers offer, is the command's to read.
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Size() <= longestText &&
			filepath.IsAbs(name) {
			text, _ := os.ReadFile(name) // The command cannot read it either.
			variables = append(variables, shell.Assignments(string(text))...)
		}
	}
	return variables
}

// computesCredential reports a command that may print a credential which only its shell's report will tell.
func computesCredential(command string) bool {
	return slices.ContainsFunc(shell.Computed(command), func(name string) bool {
		return name == "" || secret.NamedLikeCredential(name)
	})
}
