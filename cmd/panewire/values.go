package main

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

// seconds is a duration written as a bare number of seconds, or with a unit.
type seconds time.Duration

// UnmarshalText reads "50", "0.5", "50s", "30m" or "7d".
func (s *seconds) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	if _, notBare := strconv.ParseFloat(string(text), 64); notBare == nil {
		d, err = time.ParseDuration(string(text) + "s")
	}
	if days, ok := strings.CutSuffix(string(text), "d"); ok {
		const mostDays = 100_000
		d, err = time.ParseDuration(days + "h")
		d = 24 * min(d, mostDays*time.Hour)
	}
	if err != nil || d < 0 {
		return fmt.Errorf("%q is not a duration such as 50, 50s or 30m", text)
	}
	*s = seconds(d)
	return nil
}

// byteSize is a number of bytes, written bare or with a binary unit.
type byteSize int

// UnmarshalText reads "65536", "64KiB", "8MiB", "8 MB" or "1G".
func (b *byteSize) UnmarshalText(text []byte) error {
	digits := strings.TrimRight(string(text), "KMGkmgiBb")
	shift, known := map[string]int{
		"": 0, "b": 0, "k": 10, "kib": 10, "m": 20, "mib": 20, "g": 30, "gib": 30, "kb": 10, "mb": 20, "gb": 30,
	}[strings.ToLower(string(text[len(digits):]))]
	n, err := strconv.Atoi(strings.TrimSpace(digits))
	if err != nil || !known || n < 0 || n > math.MaxInt>>shift {
		return fmt.Errorf("%q is not a size such as 65536, 64KiB or 8MiB", text)
	}
	*b = byteSize(n << shift)
	return nil
}

// decodeWord is kong's mapper for strings. A flag with choices takes them in any case.
func decodeWord(ctx *kong.DecodeContext, target reflect.Value) error {
	err := ctx.Scan.PopValueInto("string", target.Addr().Interface())
	if word := strings.ToLower(target.String()); ctx.Value.Enum != "" && ctx.Value.EnumMap()[word] {
		target.SetString(word)
	}
	return err
}

// expandHome does for ~/ what no shell has done in a host's configuration. With --ssh, a PATH is on the other machine.
func (o *options) expandHome(command *kong.Context) {
	for _, flag := range command.Flags() {
		path, ok := flag.Target.Addr().Interface().(*string)
		local := flag.PlaceHolder == "FILE" || flag.PlaceHolder == "DIR" ||
			flag.PlaceHolder == "PATH" && len(o.SSH) == 0
		if !ok || !local || !strings.HasPrefix(*path+"/", "~/") {
			continue
		}
		if home, err := os.UserHomeDir(); err == nil {
			*path = home + (*path)[1:]
		}
	}
}

// dropEmptySettings makes an empty variable count as unset, which is what a host's form means by it.
// An empty tier is more likely a mistake, and must not hand out a shell.
func dropEmptySettings() {
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if value == "" && (name == "PANEWIRE_SAFETY" || name == "LIBTMUX_SAFETY") {
			_ = os.Setenv(name, "readonly")
		} else if value == "" && isSetting(name) {
			_ = os.Unsetenv(name)
		}
	}
}

// isSetting reports whether a variable is one of those that flags are read from.
func isSetting(name string) bool {
	return strings.HasPrefix(name, "PANEWIRE_") || strings.HasPrefix(name, "LIBTMUX_")
}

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
