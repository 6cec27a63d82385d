package catalog

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/shell"
)

// placeholder holds a new server's first pane until its configuration can be read. It becomes a shell should we be killed.
var placeholder = []string{"/bin/sh", "-c", `read -r _; exec "$SHELL" -l`}

// paneShell returns the shell that tmux would start in a session, or in a new one if sessionID is empty. It is nil if
// that is no shell that we know, and the error is [live.ErrNoServer] if tmux has yet to read its configuration.
func paneShell(ctx context.Context, server *live.Server, sessionID string) ([]string, error) {
	var values [2]string
	for i, name := range []string{"default-shell", "default-command"} {
		option, err := server.Option(ctx, live.Place{Scope: live.ScopeSession, ID: sessionID}, name, sessionID != "")
		if err != nil {
			return nil, err
		}
		values[i] = option.Value
	}
	return shell.DefaultArgv(values[0], values[1]), nil
}

// hookedShell returns the end of tmux's command line for a new pane whose shell marks its commands.
// It is nil where that cannot be done, and tmux then starts what it always does.
func hookedShell(ctx context.Context, server *live.Server, argv []string) []string {
	if argv == nil {
		return nil
	}
	if dialect, _, _ := shell.Detect(path.Base(argv[0]), nil); !dialect.HasHooks() {
		return nil
	}
	out, err := server.Host().Run(ctx, []byte(shell.InstallScript()), "/bin/sh")
	if dir := strings.TrimSpace(out.Stdout); err == nil && out.Status == 0 && path.IsAbs(dir) {
		return append([]string{"--"}, shell.HookedArgv(dir, argv)...)
	}
	return nil
}

// withShell adds the hooked shell of a session to the arguments of a new pane, unless they name a command.
func withShell(ctx context.Context, server *live.Server, sessionID string, args []string) []string {
	if slices.Contains(args, "--") {
		return args
	}
	argv, _ := paneShell(ctx, server, sessionID) // Making the pane meets the same trouble, and reports it.
	return slices.Concat(args, hookedShell(ctx, server, argv))
}

// newShellSession is [live.Server.NewSession] with a hooked shell, unless the arguments name a command.
func newShellSession(ctx context.Context, server *live.Server, args []string) (live.Session, error) {
	if slices.Contains(args, "--") {
		return server.NewSession(ctx, args...)
	}
	argv, err := paneShell(ctx, server, "")
	if !errors.Is(err, live.ErrNoServer) {
		return server.NewSession(ctx, slices.Concat(args, hookedShell(ctx, server, argv))...)
	}
	session, err := server.NewSession(ctx, slices.Concat(args, []string{"--"}, placeholder)...)
	if err != nil {
		return session, err
	}
	ctx = context.WithoutCancel(ctx)
	start := withShell(ctx, server, session.ID, []string{"-k"})
	if len(start) == 1 {
		command, err := server.Expand(ctx, session.ActivePane, "#{?default-command,#{default-command},exec #{q:default-shell} -l}")
		if start = append(start, "--", command); err != nil {
			return session, err
		}
	}
	return session, server.Respawn(ctx, session.ActivePane, start...)
}
