package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/panewire/panewire/tools"
)

type policyCommand struct {
	Init  policyInitCommand  `cmd:"" help:"Write a policy file to begin with."`
	Check policyCheckCommand `cmd:"" help:"Explain the decision on a command. The status is 0 for allow, 1 for deny and 3 for ask."`
}

// policyFile goes by HOME alone, since some hosts pass on no XDG variable and the rules must hold in all.
func (o *options) policyFile() string {
	if home := os.Getenv("HOME"); o.Policy == "" && home != "" {
		return filepath.Join(home, ".config", "panewire", "policy.toml")
	}
	return o.Policy
}

// loadPolicy returns nil if there is no policy.
func (o *options) loadPolicy() (*tools.Policy, error) {
	file := o.policyFile()
	if _, err := os.Lstat(file); err != nil && o.Policy == "" && !errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, usageErrorf("the policy cannot be read: %w", err)
	}
	policy, err := tools.ParsePolicy(text)
	if err != nil {
		return nil, usageErrorf("%s, %w", file, err)
	}
	return policy, nil
}

type policyInitCommand struct{}

// Run writes the starter, unless the file exists.
func (*policyInitCommand) Run(o *options) error {
	name := o.policyFile()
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
		_, err = fmt.Printf("Wrote %s. Edit it, then restart your agents.\n", name)
	}
	return err
}

type policyCheckCommand struct {
	Command []string `arg:"" help:"After --: one shell line, or a program and its arguments."`
}

// Run prints the decision and what led to it. Nothing is run.
func (c *policyCheckCommand) Run(o *options) error {
	policy, err := o.loadPolicy()
	if err != nil {
		return err
	}
	if policy == nil {
		_, err := fmt.Printf("allow\nThere is no %s, so everything is allowed. panewire policy init writes one.\n", o.policyFile())
		return err
	}
	decision, explanation := policy.Check(shellCommand(c.Command))
	if _, err := fmt.Println(strings.Join(append([]string{decision}, explanation...), "\n  ")); err != nil || decision == "allow" {
		return err
	}
	return map[string]exitStatus{"deny": 1, "ask": 3}[decision]
}
