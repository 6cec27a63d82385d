package main

import (
	"os"
	"slices"

	"github.com/alecthomas/kong"
)

// profileDefault is a kong resolver. It gives a flag that neither the command line nor a variable has set
// the value of its tag that is named after the profile.
func profileDefault(command *kong.Context, _ *kong.Path, flag *kong.Flag) (value any, err error) {
	flags := command.Flags()
	profile := flags[slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == "profile" })]
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	if command.FlagValue(profile) == "agent" && flag.Tag.Has("agent") && !slices.ContainsFunc(flag.Envs, isSet) {
		value = flag.Tag.Get("agent")
	}
	return value, nil
}
