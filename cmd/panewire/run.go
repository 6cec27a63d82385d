package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/panewire/panewire/tools"
)

// The statuses that are not the command's own, as timeout(1) and the shells have them.
const (
	statusUsage   = 2
	statusTimeout = 124
	statusFailed  = 125
	statusSignal  = 128 // plus its number
)

type runCommand struct {
	Pane    string   `placeholder:"ID" help:"Run in this pane's shell, such as %3, which must be at its prompt."`
	Force   bool     `help:"With --pane: a shell is at its prompt inside ssh or a container, where panewire cannot see."`
	Timeout seconds  `placeholder:"TIME" help:"Stop the command after this long, such as 90 or 5m. There is no limit by default."`
	JSON    bool     `name:"json" help:"Print events as JSON Lines, the last of which is the result."`
	Command []string `arg:"" passthrough:"partial" help:"One word is a shell command. Several are a program and its arguments, taken as they are."`
}

func (*runCommand) Help() string {
	return `Without --pane the command gets a temporary session, your directory and your environment. Its standard
output and standard error both come out on standard output, a line at a time. Your standard input is passed
on if it is a pipe or a file, except with --pane.

The exit status is the command's, or else 124 after a timeout, 128+n after signal n, 125 if panewire failed and 2 for
bad usage. A timeout or a signal stops the command and all that it started.

Examples:

  panewire run -- 'make test && echo passed'
  panewire run --timeout 5m -- grep -r 'two words' src
  panewire run --pane %3 -- 'cd src && git status'
  panewire run --json -- 'make test' | tail -n 1`
}

// Run runs the command and ends the process with its status.
func (c *runCommand) Run(ctx context.Context, o *options) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	out := &impatientWriter{ctx: ctx, out: os.Stdout}
	var report runReport = &textReport{out: out}
	if c.JSON {
		report = &jsonReport{events: &eventWriter{out: out}}
	}
	began := time.Now()
	result := c.execute(ctx, o, report)
	result.ElapsedSeconds = time.Since(began).Round(time.Millisecond).Seconds()
	if out.err == nil {
		report.finish(result)
	}
	switch {
	case out.err == nil:
		return exitStatus(result.ExitStatus)
	case errors.Is(out.err, errReaderStuck):
		return exitStatus(statusSignal + signalOf(ctx))
	case errors.Is(out.err, syscall.EPIPE):
		return exitStatus(statusSignal + syscall.SIGPIPE)
	}
	fmt.Fprintln(os.Stderr, "panewire:", out.err)
	return exitStatus(statusFailed)
}

func (c *runCommand) execute(ctx context.Context, o *options, listener tools.Listener) runResult {
	text := shellCommand(c.Command)
	switch {
	case strings.TrimSpace(text) == "":
		return failedRun(statusUsage, "the command is empty; try panewire run -- 'echo hello'")
	case c.Force && c.Pane == "":
		return failedRun(statusUsage, "--force goes with --pane")
	}
	service, closeService, err := o.openService()
	if err != nil {
		return failedRun(statusUsage, err.Error())
	}
	defer closeService()
	client := service.NewClient("panewire run")
	defer client.Close()
	command := tools.StreamRequest{Text: text, Timeout: time.Duration(c.Timeout), PaneID: c.Pane, Force: c.Force}
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&os.ModeDevice == 0 {
		command.Input = os.Stdin
	}
	ending, err := tools.Stream(ctx, client, command, listener)
	result := runResult{Outcome: ending.Outcome, Message: ending.Note}
	switch {
	case ending.Outcome == "cancelled" || err != nil && ctx.Err() != nil:
		result.Outcome, result.ExitStatus = "signal", statusSignal+signalOf(ctx)
	case err != nil:
		return failedRun(statusFailed, strings.NewReplacer("force: true", "--force",
			"pass discard_typed: true", "press Ctrl-C there").Replace(err.Error()))
	case ending.Outcome == "timeout":
		result.ExitStatus = statusTimeout
		result.Message = strings.TrimSpace(fmt.Sprintf("The command timed out after %s. %s", time.Duration(c.Timeout),
			ending.Note))
	case ending.ExitStatus != nil:
		// ksh reports a signal as 256 and its number, which an exit status cannot hold.
		if result.ExitStatus = *ending.ExitStatus; result.ExitStatus > 255 {
			result.ExitStatus = statusSignal + result.ExitStatus%statusSignal
		}
	case ending.Outcome == "interrupted":
		result.ExitStatus = statusSignal + int(syscall.SIGINT)
	default:
		result.ExitStatus = statusFailed
	}
	return result
}

func failedRun(status int, message string) runResult {
	return runResult{Outcome: "error", ExitStatus: status, Message: message}
}

// shellCommand takes one word as it is, and quotes several in a way that sh and fish read alike.
func shellCommand(words []string) string {
	if len(words) > 0 && words[0] == "--" {
		words = words[1:]
	}
	if len(words) == 1 {
		return words[0]
	}
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,+@"
	outsideQuotes := strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`)
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + outsideQuotes.Replace(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// signalError is the cause of a context that a signal ended.
type signalError struct{ syscall.Signal }

func (s signalError) Error() string { return s.String() }

// untilSignal returns a context that knows which signal ended it. Further signals are absorbed
// until stop, so that an impatient second Ctrl-C cannot leave the command running.
func untilSignal(parent context.Context) (ctx context.Context, stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	if parent.Err() != nil {
		cancel(nil)
	}
	go func() {
		select {
		case received := <-signals:
			cancel(signalError{received.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		cancel(nil)
		signal.Stop(signals)
	}
}

// signalOf is the number of the signal that ended a context from untilSignal.
func signalOf(ctx context.Context) int {
	if cause, ok := errors.AsType[signalError](context.Cause(ctx)); ok {
		return int(cause.Signal)
	}
	return int(syscall.SIGINT)
}
