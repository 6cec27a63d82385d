package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/phrase"
	"github.com/panewire/panewire/tools/internal/shell"
)

var (
	splitWindow = define(dispatch.Spec{
		Name: "split_window", Tier: dispatch.Mutating, Core: true, Ordered: true, OpenWorld: true, Destructive: true,
		Description: `Split off a new pane. size is cells or "30%"; shell is a command to run.`,
	}, runSplitWindow)

	respawnPane = define(dispatch.Spec{
		Name: "respawn_pane", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Restart a pane's process in place, or replace it with shell. A person's living pane needs the destructive tier.",
	}, runRespawnPane)
)

// programArgs is spawnArgs with a command in place of the shell.
type programArgs struct {
	Shell string `json:"shell" private:"true"`
	spawnArgs
}

type splitWindowInput struct {
	PaneID    string    `json:"pane_id" target:"true"`
	Direction string    `json:"direction" enum:"above,below,left,right"`
	Size      looseText `json:"size"`
	programArgs
	windowArgs
}

var splitFlags = map[string][]string{"above": {"-b"}, "left": {"-h", "-b"}, "right": {"-h"}}

func runSplitWindow(ctx context.Context, c *call, in splitWindowInput) (notedPane, error) {
	size, err := splitSize(string(in.Size))
	if err != nil {
		return notedPane{}, err
	}
	d, err := c.describerFor(ctx, in.serverArgs)
	if err != nil {
		return notedPane{}, err
	}
	target := in.target()
	target.PaneID = in.PaneID
	id, err := d.server.PaneID(ctx, target)
	if err != nil {
		return notedPane{}, err
	}
	in.StartDirectory = cmp.Or(in.StartDirectory, c.ownDirectory(ctx, d.server))
	program, err := in.arguments(ctx, d.server, id, func(around live.Surroundings) string { return around.SessionDir })
	if err != nil {
		return notedPane{}, err
	}
	born, err := d.server.SplitPane(ctx, slices.Concat([]string{"-d", "-t", id}, splitFlags[in.Direction], size, withShell(ctx, d.server, id, program))...)
	if err != nil {
		return notedPane{}, explainRefusal(err)
	}
	c.Panes().Own(d.server, born.ID)
	out := d.startedPane(ctx, born, in.Shell)
	if cells, err := strconv.Atoi(string(in.Size)); err == nil {
		width, height := &cells, (*int)(nil)
		if !slices.Contains(splitFlags[in.Direction], "-h") {
			width, height = nil, &cells
		}
		out.Note = cmp.Or(out.Note, sizeNote(width, height, born.Width, born.Height, "the pane that was split has no more room"))
	}
	return out, nil
}

func splitSize(size string) ([]string, error) {
	if size == "" {
		return nil, nil
	}
	digits, percent := strings.CutSuffix(size, "%")
	if n, err := strconv.ParseUint(digits, 10, 32); err != nil || n < 1 || n > largestWindow || percent && n > 99 {
		return nil, fmt.Errorf(`size %q is neither a number of cells, such as 20, nor a share from "1%%" to "99%%"`, size)
	}
	return []string{"-l", size}, nil
}

type respawnPaneInput struct {
	Kill bool `json:"kill" default:"true"`
	programArgs
	onePaneArgs
}

func runRespawnPane(ctx context.Context, c *call, in respawnPaneInput) (notedPane, error) {
	d, old, err := c.findPane(ctx, in.pane())
	if err != nil {
		return notedPane{}, err
	}
	if err := d.server.SpareCaller(ctx, "respawn pane "+old.ID, old); err != nil {
		return notedPane{}, err
	}
	if in.Kill && !old.Dead && c.Config().Safety < dispatch.Destructive && !c.Panes().Made(ctx, d.server, old.ID) {
		return notedPane{}, fmt.Errorf("refusing to respawn pane %s: panewire did not make it, and its %s may hold somebody's work. "+
			"That needs the destructive tier, which only the operator can give with --safety destructive; use a new pane instead",
			old.ID, oneWord(old.Command))
	}
	args, err := in.arguments(ctx, d.server, old.ID, func(around live.Surroundings) string {
		return cmp.Or(around.StartDir, around.CurrentDir, around.SessionDir)
	})
	if err != nil {
		return notedPane{}, err
	}
	if in.Kill {
		args = append([]string{"-k"}, args...)
	}
	var started string
	if in.Shell == "" {
		if started, err = d.server.Expand(ctx, old.ID, "#{pane_start_command}"); err == nil {
			err = checkRestart(ctx, d.server, started)
		}
		if err != nil {
			return notedPane{}, err
		}
	}
	followed := c.Panes().Followed(d.server, old.ID)
	if followed != nil && in.Shell == "" {
		args = slices.Concat(c.Panes().Environment(followed), args) // tmux forgets it; a later -e wins
	}
	survivors, err := c.Panes().HangUp(ctx, d.server, old.ID, func() error { return d.server.Respawn(ctx, old.ID, args...) })
	if err != nil {
		return notedPane{}, explainRefusal(err)
	}
	if mark, wrapped := shell.ProcessID(started); wrapped {
		// start_process made the pane, and its wrapper waits to be let go.
		if _, err := c.Panes().StartProcess(context.WithoutCancel(ctx), pane.Process{Server: d.server, PaneID: old.ID, Mark: mark}); err != nil {
			return notedPane{}, fmt.Errorf("pane %s was respawned, but the process was not seen to start: %w", old.ID, err)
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

// startedByPath finds a program that tmux's quoting of a command gives by its absolute path.
var startedByPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"?(?:exec )?(/[\w./+-]+)(?:[ "]|$)`) })

// checkRestart refuses to run a pane's command again if its program is known to be gone.
func checkRestart(ctx context.Context, server *live.Server, startCommand string) error {
	found := startedByPath().FindStringSubmatch(startCommand)
	// A quoted word with a space, followed by more words, is a path and not a command line.
	if found == nil || strings.Contains(startCommand, `" `) && startCommand[0] == '"' {
		return nil
	}
	if err := server.Host().CheckProgram(ctx, found[1], "/", ""); err != nil {
		return fmt.Errorf("nothing was changed, as the pane's command cannot run again; give another in shell: %w", err)
	}
	return nil
}

// arguments checks that the command could run in or beside a pane, and returns the end of tmux's command line.
func (a programArgs) arguments(ctx context.Context, server *live.Server, paneID string, defaultDir func(live.Surroundings) string) ([]string, error) {
	if a.Shell == "" {
		return a.flags(ctx, server)
	}
	flags, err := a.environmentFlags()
	if err != nil {
		return nil, err
	}
	around, err := server.Surroundings(ctx, paneID)
	if err != nil {
		return nil, err
	}
	dir := defaultDir(around)
	if a.StartDirectory != "" {
		if dir, err = a.directory(ctx, server); err != nil {
			return nil, err
		}
	}
	program, err := checkShellCommand(ctx, server, a.Shell, around.Shell, dir, cmp.Or(a.Environment["PATH"], around.Path))
	// A relative program must start in the directory where it was found.
	if a.StartDirectory != "" || strings.Contains(program, "/") && !path.IsAbs(program) {
		flags = append(flags, directoryFlag(dir)...)
	}
	return append(flags, "--", a.Shell), err
}

// checkShellCommand refuses a command that would end at once and take its pane with it. It returns the first program, if known.
func checkShellCommand(ctx context.Context, server *live.Server, command, defaultShell, dir, pathVar string) (string, error) {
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
