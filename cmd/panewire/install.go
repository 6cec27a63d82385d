package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/panewire/panewire/cmd/panewire/internal/install"
)

// privateSocket names the tmux that install --private gives to agents alone.
const privateSocket = "agents"

type installCommand struct {
	Host    string `arg:"" help:"claude, claude-desktop, codex, cursor, gemini, opencode or vscode."`
	Print   bool   `xor:"print" help:"Print a new entry, and change nothing."`
	Remove  bool   `xor:"print,private" help:"Remove the entry, as panewire uninstall does."`
	Private bool   `xor:"private" help:"Give agents a tmux of their own, on the socket named agents."`
}

func (*installCommand) Help() string {
	return `It registers this binary for your user, with --profile agent, the longest wait that the host allows and
any other flag that you give here. Flags that the entry already has are kept, as is every other setting and comment.
The host's approvals stay as they are. Claude Code also gets a hook that wakes its model when a job ends, unless you
give --no-wake.

Examples:

  panewire install claude
  panewire install codex --private
  panewire install cursor --safety readonly --ssh build1`
}

// Run prints, writes or removes the host's entry.
func (c *installCommand) Run(ctx context.Context, o *options, command *kong.Context) error {
	host, err := install.Find(c.Host)
	if host.Directory != "" && strings.Contains(o.Directory, "${") && len(o.SSH) == 0 {
		o.Directory = "" // The host expands it.
	}
	if err = errors.Join(err, o.check()); err != nil {
		return usageError{err}
	}
	if c.Remove {
		return unregister(ctx, host, true)
	}
	self, err := lastingPath()
	if err != nil {
		return err
	}
	passed, err := serverFlags(command.Args, true)
	if err != nil {
		return err
	}
	if c.Private && passed.has("socket") {
		return usageErrorf("--private chooses the socket; leave out --socket-name and --socket-path")
	} else if c.Private {
		passed = append(passed, writtenFlag{"socket", []string{"--socket-name", privateSocket}})
	}
	if !c.Print {
		return register(ctx, host, self, passed)
	}
	flags, _ := entryFlags(host, install.Settings{}, passed) // Only an entry's own flags can be wrong.
	snippet, err := host.Snippet(flags.after(self))
	if fmt.Print(snippet); host.CanWake() && flags.hookFor(self) != "" {
		fmt.Fprint(os.Stderr, "--wake also needs this in the host's settings.json:\n", install.HookSnippet(self))
	}
	return err
}

func register(ctx context.Context, host install.Host, self string, passed writtenFlags) error {
	files, err := host.Read()
	if err != nil {
		return err
	}
	for _, settings := range files {
		flags, err := entryFlags(host, settings, passed)
		if err != nil {
			return err
		}
		hook, err := host.Hook(flags.hookFor(self))
		if err != nil {
			return fmt.Errorf("%w; --no-wake installs without the hook", err)
		} else if err := hook.Write(); err != nil {
			return fmt.Errorf("%s was not changed: %w; --no-wake installs without the hook", hook.Path, err)
		} else if hook.Changes && flags.hookFor(self) != "" {
			fmt.Printf("Added to %s a hook that wakes the agent when its job ends.\n", hook.Path)
		} else if hook.Changes {
			fmt.Printf("Removed panewire's hook from %s.\n", hook.Path)
		}
		line := strings.Join(flags.after(self), " ")
		switch changed, err := settings.Register(ctx, flags.after(self)); {
		case err != nil:
			return err
		case changed:
			where := slices.DeleteFunc(slices.Clone(flags), func(flag writtenFlag) bool {
				return flag.setting != "ssh" && flag.setting != "socket"
			})
			fmt.Printf("Registered in %s:\n  %s\nRestart %s to use it. `%s attach` shows what its agents do.\n",
				settings.Path, line, host.Title, strings.Join(where.after("panewire"), " "))
		default:
			fmt.Printf("Already registered in %s:\n  %s\n", settings.Path, line)
		}
		if host.Name == "vscode" && strings.Contains(line, host.Directory) {
			fmt.Printf("VS Code starts that only in a window with one folder. "+
				"For other windows, run `panewire install %s --directory=`.\n", host.Name)
		}
	}
	return nil
}

// entryFlags returns the flags that the host is to give. One that is passed now replaces one that the entry has, which
// replaces a default: installing again must not drop a person's --safety readonly.
func entryFlags(host install.Host, settings install.Settings, passed writtenFlags) (writtenFlags, error) {
	argv := settings.CommandLine()
	kept, err := serverFlags(argv[min(1, len(argv)):], false)
	if err != nil {
		return nil, fmt.Errorf("%s was not changed: the entry there has arguments that are not panewire's (%w). "+
			"Take it out with --remove, and install again", settings.Path, err)
	}
	if passed.has("ssh") && !kept.has("ssh") {
		kept = slices.DeleteFunc(kept, func(flag writtenFlag) bool { // paths on this machine
			return flag.setting == "tmux-bin" || flag.setting == "directory"
		})
	}
	flags := writtenFlags{
		{"profile", []string{"--profile", "agent"}}, {"max-wait", []string{"--max-wait", host.MaxWait}},
	}
	if host.CanWake() {
		flags = append(flags, writtenFlag{"wake", []string{"--wake"}})
	}
	flags = flags.with(kept).with(passed)
	// A flag would win over a variable that the person has put in the entry.
	isOpen := func(setting string) bool { return !flags.has(setting) && !settings.SetsByVariable(setting) }
	if tmux, err := exec.LookPath("tmux"); err == nil && host.Desktop && isOpen("ssh") && isOpen("tmux-bin") {
		flags = append(flags, writtenFlag{"tmux-bin", []string{"--tmux-bin", tmux}})
	}
	if host.Directory != "" && isOpen("ssh") && isOpen("directory") {
		flags = append(flags, writtenFlag{"directory", []string{"--directory", host.Directory}})
	}
	return flags, nil
}

var temporaryBuild = regexp.MustCompile(`/go-build\d*/|/_npx/`)

// lastingPath returns the absolute path by which this binary was started. A package manager's link
// outlives an upgrade, and the file behind it does not.
func lastingPath() (string, error) {
	path, err := exec.LookPath(os.Args[0])
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil && temporaryBuild.MatchString(path) {
		return "", fmt.Errorf("%s is a temporary copy, made by go run or npx; install panewire, and run that", path)
	}
	return path, err
}

// writtenFlag is a flag as it stands on a command line. Flags of one setting replace each other.
type writtenFlag struct {
	setting string
	words   []string
}

type writtenFlags []writtenFlag

func (f writtenFlags) has(setting string) bool {
	return slices.ContainsFunc(f, func(flag writtenFlag) bool { return flag.setting == setting })
}

// after returns the command line of a program with these flags.
func (f writtenFlags) after(program string) []string {
	argv := []string{program}
	for _, flag := range f {
		argv = append(argv, flag.words...)
	}
	return argv
}

// hookFor returns the program if these flags want its hook, and otherwise nothing.
func (f writtenFlags) hookFor(program string) string {
	line := new(commandLine)
	if _, err := newParser(line).Parse(f.after(program)[1:]); err != nil || !line.Wake {
		return ""
	}
	return program
}

// with replaces each setting where it stands, so that installing twice gives the same line.
func (f writtenFlags) with(newer writtenFlags) (merged writtenFlags) {
	for _, flag := range slices.Concat(f, newer) {
		if !newer.has(flag.setting) {
			merged = append(merged, flag)
		} else if !merged.has(flag.setting) {
			merged = append(merged, slices.DeleteFunc(slices.Clone(newer), func(n writtenFlag) bool {
				return n.setting != flag.setting
			})...)
		}
	}
	return merged
}

// serverFlags returns the flags among arguments, except install's own. Paths that were typed here are
// made absolute, since a host starts its servers elsewhere.
func serverFlags(arguments []string, typedHere bool) (flags writtenFlags, err error) {
	trace, err := kong.Trace(newParser(&commandLine{}), arguments)
	if err = errors.Join(err, trace.Error); err != nil {
		return nil, err
	}
	start := 0
	for _, step := range trace.Path {
		end := max(start, len(arguments)-len(step.Remainder()))
		flag, words := step.Flag, arguments[start:end]
		if start = end; flag == nil || typedHere && !slices.Contains(trace.Model.Flags, flag) {
			continue
		}
		if path := fmt.Sprint(trace.Value(step)); typedHere && isRelativePath(flag, path) {
			if path, err = filepath.Abs(path); err != nil {
				return nil, err
			}
			words = []string{"--" + flag.Name, path}
		}
		setting := flag.Name
		if strings.HasPrefix(setting, "socket-") {
			setting = "socket"
		}
		flags = append(flags, writtenFlag{setting, words})
	}
	return flags, nil
}

func isRelativePath(flag *kong.Flag, value string) bool {
	isPath := flag.PlaceHolder == "FILE" || flag.PlaceHolder == "PATH"
	isOnPATH := flag.Name == "tmux-bin" && !strings.Contains(value, "/")
	return isPath && !flag.IsSlice() && !isOnPATH && value != "" && !strings.ContainsAny(value[:1], "/~")
}
