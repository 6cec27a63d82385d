package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
	"github.com/panewire/panewire/tools"
)

type policyCommand struct {
	Init  policyInitCommand  `cmd:"" help:"Write a policy file to begin with."`
	Check policyCheckCommand `cmd:"" help:"Explain the decision on a command. The status is 0 for allow, 1 for deny and 3 for ask."`
}

// policyFile goes by HOME alone, since some hosts pass on no XDG variable and the rules must hold in all.
func (o *options) policyFile() *tools.PolicyFile {
	if home := os.Getenv("HOME"); o.Policy == "" && home != "" {
		return &tools.PolicyFile{Path: filepath.Join(home, ".config", "panewire", "policy.toml"), Optional: true}
	}
	path, _ := filepath.Abs(o.Policy) // With no directory it is empty, and cannot be read.
	if o.Policy == "" {
		return &tools.PolicyFile{Optional: true}
	}
	return &tools.PolicyFile{Path: path}
}

type policyInitCommand struct{}

// Run writes the starter, unless the file exists.
func (*policyInitCommand) Run(o *options) error {
	name := o.policyFile().Path
	if name == "" {
		return usageErrorf("HOME is not set, so name the file with --policy")
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and was left as it is; edit it, or name another file with --policy", name)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(tools.StarterPolicy())
	if err = errors.Join(err, file.Close()); err == nil {
		_, err = fmt.Printf("Wrote %s. It holds from each agent's next call, and so will your edits.\n", name)
	}
	return err
}

type policyCheckCommand struct {
	Command []string `arg:"" help:"After --: one shell line, or a program and its arguments."`
}

// Run prints the decision and what led to it. Nothing is run.
func (c *policyCheckCommand) Run(o *options) error {
	file := o.policyFile()
	warnOfOtherPolicies(file.Path)
	policy, err := file.Rules()
	if err != nil {
		return usageError{err}
	}
	if policy == nil {
		_, err := fmt.Printf("allow\nThere is no %s, so everything is allowed. panewire policy init writes one.\n",
			file.Path)
		return err
	}
	dir, err := filepath.Abs(o.Directory)
	if err != nil {
		return err
	}
	decision, explanation := file.At(policy, os.Getenv("HOME"), dir).Check(shellCommand(c.Command))
	report := strings.Join(append([]string{decision}, explanation...), "\n  ")
	if _, err := fmt.Printf("%s\nThe rules are those of %s.\n", report, file.Path); err != nil || decision == "allow" {
		return err
	}
	return map[string]exitStatus{"deny": 1, "ask": 3}[decision]
}

// warnOfOtherPolicies names the running agents for which the answer does not hold.
func warnOfOtherPolicies(path string) {
	for _, server := range debugsock.Find() {
		for _, used := range server.Info.Policies {
			if used.Path != path && !sameFile(used.Path, path) {
				fmt.Fprintf(os.Stderr, "panewire: warning: the running agent with pid %d uses another file, %s; "+
					"check that with --policy\n",
					used.PID, used.Path)
			}
		}
	}
}
