package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/shell"
	"github.com/panewire/panewire/tools/internal/shells"
)

// programArgs is spawnArgs with a command in place of the shell.
type programArgs struct {
	Shell string `json:"shell" private:"true"`
	spawnArgs
}

func (a programArgs) program(flags []string) shells.Program {
	p := program(flags)
	p.Line = a.Shell
	return p
}

type splitWindowInput struct {
	PaneID    string    `json:"pane_id" target:"true"`
	Direction string    `json:"direction" enum:"above,below,left,right"`
	Size      looseText `json:"size"`
	programArgs
	windowArgs
}

var splitFlags = map[string][]string{"above": {"-b"}, "left": {"-h", "-b"}, "right": {"-h"}}

func splitWindow(ctx context.Context, c *call, d describer, in splitWindowInput) (notedPane, error) {
	size, err := splitSize(string(in.Size))
	if err != nil {
		return notedPane{}, err
	}
	target := in.target()
	target.PaneID = in.PaneID
	id, err := d.server.Tmux.PaneID(ctx, target)
	if err != nil {
		return notedPane{}, err
	}
	in.StartDirectory = cmp.Or(in.StartDirectory, c.ownDirectory(ctx, d.server))
	flags, err := in.arguments(ctx, d.server, id, func(around tmux.Surroundings) string { return around.SessionDir })
	if err != nil {
		return notedPane{}, err
	}
	born, err := c.Shells().Split(ctx, d.server, id,
		slices.Concat(splitFlags[in.Direction], size, flags), in.program(flags))
	if err != nil {
		return notedPane{}, explainRefusal(err)
	}
	out := d.startedPane(ctx, born, in.Shell)
	if cells, err := strconv.Atoi(string(in.Size)); err == nil {
		width, height := &cells, (*int)(nil)
		if !slices.Contains(splitFlags[in.Direction], "-h") {
			width, height = nil, &cells
		}
		out.Note = cmp.Or(out.Note,
			sizeNote(width, height, born.Width, born.Height, "the pane that was split has no more room"))
	}
	return out, nil
}

func splitSize(size string) ([]string, error) {
	if size == "" {
		return nil, nil
	}
	digits, percent := strings.CutSuffix(size, "%")
	if n, err := strconv.ParseUint(digits, 10, 32); err != nil || n < 1 || n > largestWindow || percent && n > 99 {
		return nil, fmt.Errorf(`size %q is neither a number of cells, such as 20, nor a share from "1%%" to "99%%"`,
			size)
	}
	return []string{"-l", size}, nil
}

type respawnPaneInput struct {
	Kill bool `json:"kill" default:"true"`
	programArgs
	onePaneArgs
}

func respawnPane(ctx context.Context, c *call, in respawnPaneInput) (notedPane, error) {
	d, old, err := c.findPane(ctx, in.pane())
	if err != nil {
		return notedPane{}, err
	}
	if err := d.server.Tmux.SpareCaller(ctx, "respawn pane "+old.ID, old); err != nil {
		return notedPane{}, err
	}
	if in.Kill && !old.Dead && c.Config().Safety < dispatch.Destructive && !c.Panes().Made(ctx, d.server, old.ID) {
		return notedPane{}, fmt.Errorf("refusing to respawn pane %s: "+
			"panewire did not make it, and its %s may hold somebody's work. "+
			"That needs the destructive tier, which only the operator can give with --safety destructive; "+
			"use a new pane instead",
			old.ID, oneWord(old.Command))
	}
	args, err := in.arguments(ctx, d.server, old.ID, func(around tmux.Surroundings) string {
		return cmp.Or(around.StartDir, around.CurrentDir, around.SessionDir)
	})
	if err != nil {
		return notedPane{}, err
	}
	followed := c.Panes().Followed(d.server, old.ID)
	if followed != nil && in.Shell == "" {
		args = slices.Concat(c.Panes().Environment(followed), args) // tmux forgets it; a later -e wins
	}
	launched, err := c.relaunch(ctx, d.server, old.ID, in.program(args))
	if err != nil {
		return notedPane{}, err
	}
	if in.Kill {
		args = append([]string{"-k"}, args...)
	}
	if launched.Files != "" {
		args = append(args, launched.Args()...)
	}
	survivors, err := c.Panes().HangUp(ctx, d.server, old.ID, func() error {
		return launched.Failed(ctx, d.server.Tmux.Respawn(ctx, old.ID, args...))
	})
	if err != nil {
		return notedPane{}, explainRefusal(err)
	}
	if mark, wrapped := shell.ProcessID(strings.Join(launched.Argv, " ")); wrapped {
		// start_process made the pane, and its wrapper waits to be let go.
		process := pane.Process{Server: d.server, PaneID: old.ID, Mark: mark}
		process.Text, _ = shell.ProcessCommand(launched.Argv)
		if _, err := c.Panes().StartProcess(context.WithoutCancel(ctx), process); err != nil {
			return notedPane{}, fmt.Errorf("pane %s was respawned, but the process was not seen to start: %w",
				old.ID, err)
		}
	} else if followed != nil {
		c.Panes().Respawned(followed)
	}
	// Should the new process end unseen, nothing of the old one may stand in for it.
	old.PID, old.TTY, old.Command, old.Path, old.Dead = 0, "", "", "", false
	out := d.startedPane(ctx, old, in.Shell)
	out.Note = phrase.Sentences(survivors, out.Note)
	return out, nil
}

// relaunch prepares what a respawned pane is to run. Its Files are empty for a command that tmux repeats by itself.
func (c *call) relaunch(
	ctx context.Context, server *live.Server, paneID string, p shells.Program,
) (shells.Launched, error) {
	if p.Line != "" {
		return c.Shells().Launch(ctx, server, paneID, p)
	}
	launch, argv, err := startedWith(ctx, server, paneID)
	if err == nil {
		err = checkRestart(ctx, server, argv)
	}
	if err != nil || launch.Files == "" {
		launch.Argv = argv
		return shells.Launched{Launch: launch}, err
	}
	return c.Shells().Relaunch(ctx, server, paneID, launch, p.Variables)
}

// startedWith returns how panewire started a pane, if it did, and what runs there:
// one shell line, an argv, or no word for a shell.
func startedWith(
	ctx context.Context, server *live.Server, paneID string,
) (launch shell.Launch, argv []string, err error) {
	argv, err = server.Tmux.StartCommand(ctx, paneID)
	switch launch, _ = shell.ParseLaunch(argv); {
	case launch.Kind == shell.LaunchShell || launch.Kind == shell.LaunchAgent:
		argv = nil
	case launch.Kind == shell.LaunchProgram && len(launch.Argv) == 3 && launch.Argv[1] == "-c":
		argv = launch.Argv[2:]
	case launch.Files != "":
		argv = launch.Argv
	}
	return launch, argv, err
}

// startedByPath finds a program that a shell line gives by its absolute path.
var startedByPath = lazy.Regexp(`^(?:exec )?(/[\w./+-]+)(?: |$)`)

// checkRestart refuses to run a pane's command again if its program is known to be gone.
func checkRestart(ctx context.Context, server *live.Server, argv []string) error {
	found := startedByPath().FindStringSubmatch(append(argv, "")[0])
	if found == nil || len(argv) > 1 && found[1] != argv[0] {
		return nil
	}
	if err := server.Host().CheckProgram(ctx, found[1], "/", ""); err != nil {
		return fmt.Errorf("nothing was changed, as the pane's command cannot run again; give another in shell: %w", err)
	}
	return nil
}

// arguments checks that the command could run in or beside a pane, and returns tmux's flags for it.
func (a programArgs) arguments(
	ctx context.Context, server *live.Server, paneID string, defaultDir func(tmux.Surroundings) string,
) ([]string, error) {
	if a.Shell == "" {
		return a.flags(ctx, server)
	}
	flags, err := a.environmentFlags()
	if err != nil {
		return nil, err
	}
	around, err := server.Tmux.Surroundings(ctx, paneID)
	if err != nil {
		return nil, err
	}
	dir := defaultDir(around)
	if a.StartDirectory != "" {
		if dir, err = a.directory(ctx, server); err != nil {
			return nil, err
		}
	}
	program, err := checkShellCommand(ctx, server, a.Shell, around.Shell,
		dir, cmp.Or(a.Environment["PATH"], around.Path))
	// A relative program must start in the directory where it was found.
	if a.StartDirectory != "" || strings.Contains(program, "/") && !path.IsAbs(program) {
		flags = append(flags, directoryFlag(dir)...)
	}
	return flags, err
}

// checkShellCommand refuses a command that would end at once and take its pane with it.
// It returns the first program, if known.
func checkShellCommand(
	ctx context.Context, server *live.Server, command, defaultShell, dir, pathVar string,
) (string, error) {
	if strings.TrimSpace(command) == "" {
		return "", errors.New("shell is blank; give a command, or leave it out")
	}
	if dialect, isShell, _ := shell.Detect(path.Base(defaultShell), nil); isShell && dialect != shell.Fish {
		if err := shell.CheckSyntax(command); err != nil {
			return "", fmt.Errorf("nothing was changed, as shell cannot run: %w", err)
		}
	}
	program, known := shell.Program(command)
	if !known {
		return "", nil
	}
	if rest, inHome := strings.CutPrefix(program, "~/"); inHome {
		home, err := server.Host().CheckDir(ctx, "~")
		if err != nil {
			return "", fmt.Errorf("nothing was changed, as shell cannot run: %w", err)
		}
		program = path.Join(home, rest)
	}
	if err := server.Host().CheckProgram(ctx, program, dir, pathVar); err != nil {
		return "", fmt.Errorf("nothing was changed, as shell cannot run: %w", err)
	}
	return program, nil
}
