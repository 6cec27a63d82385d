// Command panewire is an MCP server that gives AI agents a terminal they can trust, over one
// persistent control-mode connection to each tmux server.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon"
)

// commandLine is the whole grammar. A subcommand is a field here with a Run method, which may take
// a context.Context, ended by a signal, and the *options.
type commandLine struct {
	options

	Version kong.VersionFlag `help:"Print the version and exit."`

	Serve  serveCommand  `cmd:"" default:"withargs" help:"Serve MCP on standard input and output, or with --http over HTTP. This is the default; its --help lists the HTTP flags."`
	TUI    tuiCommand    `cmd:"" name:"tui" help:"Watch a running server: its panes, its calls and its traffic with tmux."`
	Run    runCommand    `cmd:"" help:"Run a command in tmux, stream its output and exit with its status."`
	Call   callCommand   `cmd:"" help:"Call one tool and print its result: as JSON, or as text with --results text."`
	Status statusCommand `cmd:"" help:"Show the agents, what they run and what waits for you."`
	Stop   stopCommand   `cmd:"" help:"Stop a job, or all that agents run."`
	Jobs   jobsCommand   `cmd:"" help:"List the agents' jobs, running and finished."`
	Wait   waitCommand   `cmd:"" help:"Wait for a job, print its last lines and exit with its status."`
	Log    logCommand    `cmd:"" help:"List what agents have run, or print one command's output."`
	Tools  toolsCommand  `cmd:"" help:"List the tools."`
	Events eventsCommand `cmd:"" help:"Stream what happens in tmux as JSON Lines."`
	Daemon daemonCommand `cmd:"" help:"Look at or stop the daemon that agents and calls share."`
	Pause  pauseCommand  `cmd:"" help:"Take over: stop all input from agents to a pane, or to all."`
	Resume resumeCommand `cmd:"" help:"Hand back what pause took over."`
	Rules  policyCommand `cmd:"" name:"policy" help:"Write or try the rules on what agents may run."`
	Doctor doctorCommand `cmd:"" help:"Check that panewire can work here, and say how to mend what is wrong."`

	Install   installCommand   `cmd:"" help:"Register panewire with an MCP host."`
	Uninstall uninstallCommand `cmd:"" help:"Undo install, and say what data remains."`
	WakeHook  wakeCommand      `cmd:"" name:"wake" help:"Wait for a job of the agent whose host runs this as a hook."`
	Skill     skillCommand     `cmd:"" help:"Print an Agent Skill for using panewire through the command line."`
	Attach    attachCommand    `cmd:"" help:"Show the agents' session in this terminal."`

	ShellInit  shellInitCommand  `cmd:"" help:"Print hooks for your own shell, so that agents can tell what your commands did."`
	Screenshot screenshotCommand `cmd:"" help:"Save a picture of a pane or a window as a PNG file."`

	Completion  completionCommand `cmd:"" help:"Print the code that makes a shell complete panewire's words."`
	ShowVersion versionCommand    `cmd:"" name:"version" help:"Print the version."`
	ShowHelp    helpCommand       `cmd:"" name:"help" help:"Show this text, or a subcommand's."`
}

const description = `An MCP server that gives AI agents a terminal they can trust, over one live tmux connection.

Examples:

  panewire                           serve MCP on stdio, with your own tmux
  panewire install claude            register it with an MCP host
  panewire --socket-name agents      give agents a tmux of their own
  panewire --safety readonly         let them look but not type
  panewire --ssh build1              use tmux on another machine
  panewire --http 8080               serve several agents on loopback
  panewire tui                       see what the agent sees
  panewire run -- 'make test'        run a command and exit with its status
  panewire log --failed              see what went wrong
  panewire call list_panes           call one tool from a script
  panewire doctor                    find out why it does not work`

// exitStatus is an error that ends the process with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is a mistake on the command line or in the environment. It ends the process with status 2.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	tuneRuntime()
	completeIfAsked()
	err := execute(os.Args[1:])
	if err == nil {
		return
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Path == os.Stdout.Name() &&
		errors.Is(failed, syscall.EPIPE) {
		// as any program does when its reader, such as head, has had enough
		os.Exit(statusSignal + int(syscall.SIGPIPE))
	}
	fmt.Fprintln(os.Stderr, "panewire:", err)
	if _, ok := errors.AsType[usageError](err); ok {
		os.Exit(2)
	}
	os.Exit(1)
}

func newParser(line *commandLine) *kong.Kong {
	return kong.Must(line,
		kong.Name("panewire"),
		kong.Description(description),
		kong.KindMapper(reflect.String, kong.MapperFunc(decodeWord)),
		kong.Resolvers(kong.ResolverFunc(profileDefault)),
		kong.Vars{"version": "panewire " + buildVersion()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
	)
}

// parse reads a command line and the settings in the environment. Relative names of files are in dir, if that is given.
func parse(args []string, dir string) (*commandLine, *kong.Context, error) {
	dropEmptySettings()
	line := new(commandLine)
	command, err := newParser(line).Parse(args)
	if err != nil {
		return nil, nil, usageErrorf("%w (see panewire --help)", withSuggestion(err, args))
	}
	if err := line.reconcile(command); err != nil {
		return nil, nil, usageError{err}
	}
	line.agent = line.Call.Agent
	line.expandHome(command)
	line.resolveFiles(command, dir)
	return line, command, nil
}

func execute(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	// With a handler, a closed standard output is an error to handle, not the end of the process.
	// Ignoring the signal instead would be inherited by tmux and every shell in it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if last := len(args) - 1; last > 0 && slices.Equal(args[:last], daemonArgs) {
		return daemon.Run(ctx, args[last], buildVersion(), serveClient)
	}
	line, command, err := parse(args, "")
	if err != nil {
		return err
	}
	line.Serve.environmentToken = takeHTTPToken() // whichever subcommand runs
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run(&line.options)
}

// tuneRuntime runs on one processor: a call is a chain of short steps, each of which would otherwise wake a thread
// that finds no work, and take a core from tmux. It keeps the heap near what is live, most of which is transcripts:
// bytes without pointers, which cost the collector little. That rests during start-up, which it would lengthen by a
// fifth.
func tuneRuntime() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	const startUp = 20 * time.Millisecond
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(-1)
		time.AfterFunc(startUp, func() { debug.SetGCPercent(50) })
	}
}
