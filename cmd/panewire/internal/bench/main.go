// Command bench measures a tmux MCP server over stdio, beside two references from the same run: a
// bare `tmux -C` client (the floor) and one tmux process for each operation (spawn).
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"mvdan.cc/sh/v3/shell"
)

const sectionLimit = 10 * time.Minute

// section is one set of measurements, on tmux servers of its own.
type section struct {
	name    string
	table   *layout
	measure func(*lab) []row
}

var sections = []section{
	{"wake", headline, measureWake},
	{"calls", headline, measureCalls},
	{"list", headline, measureList},
	{"flood", headline, measureFlood},
	{"start", headline, measureStart},
	{"idle", footprint, measureIdle},
	{"shell", besideBash, measureOwnShell},
	{"recipes", byRecipe, measureRecipes},
	{"agents", byAgents, measureAgents},
	{"panes", byPanes, measurePanes},
	{"sessions", bySessions, measureSessions},
	{"waits", byWaits, measureWaits},
	{"line", byLength, measureLongLine},
	{"yes", besideYes, measureBesideYes},
	{"untouched", untouched, measureUntouched},
}

type options struct {
	Sections []string      `arg:"" optional:"" enum:"${sections}" help:"What to measure, of ${sections}. The default is all."`
	Server   string        `placeholder:"COMMAND" help:"Measure this server instead of a fresh build of panewire. It must use tmux's default socket."`
	Time     time.Duration `default:"1s" help:"How long to sample each figure. Slow ones take longer, to get enough samples."`
	Markdown bool          `help:"Print the tables as Markdown."`
	Update   string        `placeholder:"FILE" type:"existingfile" help:"Also replace the measured tables in this Markdown file."`
}

func main() {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	var o options
	command := kong.Parse(&o, kong.Name("just bench"), kong.Vars{"sections": strings.Join(names, ",")},
		kong.Description("Measure a tmux MCP server beside a bare control-mode client "+
			"and a tmux process per operation."))
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := o.run(ctx)
	stop()
	command.FatalIfErrorf(err)
}

func (o options) run(ctx context.Context) error {
	// The usual temporary directory of macOS is too long for a socket's path.
	dir, err := os.MkdirTemp("/tmp", "pwbench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	server, err := o.serverCommand(ctx, dir)
	if err != nil {
		return err
	}
	results := report{setting: describeMachine(ctx)}
	var failures error
	for _, s := range sections {
		if ctx.Err() != nil || len(o.Sections) > 0 && !slices.Contains(o.Sections, s.name) {
			continue
		}
		fmt.Fprintln(os.Stderr, "measuring", s.name)
		rows, err := s.run(ctx, settings{dir: dir, server: server, budget: o.Time})
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", s.name, err))
			continue
		}
		results.add(s.table, rows)
	}
	fmt.Print(results.render(o.Markdown))
	if o.Update == "" || failures != nil {
		return failures
	}
	return results.update(o.Update)
}

func (o options) serverCommand(ctx context.Context, dir string) ([]string, error) {
	if o.Server == "" {
		binary := filepath.Join(dir, "panewire")
		build := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/panewire/panewire/cmd/panewire")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr // as a release is built
		if err := build.Run(); err != nil {
			return nil, fmt.Errorf("building panewire: %w", err)
		}
		return []string{binary}, nil
	}
	argv, err := shell.Fields(o.Server, nil)
	if err != nil || len(argv) == 0 {
		return nil, fmt.Errorf("--server %q is not one command with its arguments", o.Server)
	}
	return argv, nil
}

func (s section) run(ctx context.Context, with settings) ([]row, error) {
	ctx, cancel := context.WithTimeout(ctx, sectionLimit)
	defer cancel()
	l := newLab(ctx, with)
	defer l.close()
	rows := s.measure(l)
	return rows, context.Cause(l.ctx)
}
