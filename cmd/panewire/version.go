package main

import (
	"fmt"
	"runtime/debug"
	"sync"
)

// version is set for a release, with -ldflags "-X main.version=...".
var version string

// buildVersion returns the release, or else what the Go tool recorded: a module version, which for a
// checkout names the commit and says whether it was modified.
var buildVersion = sync.OnceValue(func() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
})

type versionCommand struct{}

// Run prints what --version does.
func (versionCommand) Run() error {
	_, err := fmt.Println("panewire", buildVersion())
	return err
}
