package main

import (
	_ "embed"
	"fmt"
)

//go:embed skill.md
var skill string

type skillCommand struct{}

func (skillCommand) Help() string {
	return `Example:

  mkdir -p ~/.claude/skills/panewire && panewire skill >~/.claude/skills/panewire/SKILL.md`
}

// Run prints the skill.
func (skillCommand) Run() error {
	_, err := fmt.Print(skill)
	return err
}
