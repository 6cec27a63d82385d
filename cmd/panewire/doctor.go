package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/socket"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools"
)

// doctorLimit bounds the checks of one host.
const doctorLimit = time.Minute

type doctorCommand struct{}

func (*doctorCommand) Help() string {
	return `It checks the tmux program, the socket, the running server's version, a real round trip and a command in
your shell with your rc files, on this machine or on each --ssh host. What is wrong comes first, and the known
faults of that tmux last. It also names your other tmux servers, any pause, and a mistake in the policy, and starts
panewire as each MCP host that has it would. It starts nothing on your socket: the shell runs in a throwaway server.
The exit status is 1 if panewire cannot work.

Examples:

  panewire doctor
  panewire doctor --socket-name agents
  panewire doctor --ssh build1 --ssh build2`
}

// Run examines every host.
func (*doctorCommand) Run(ctx context.Context, o *options) error {
	service, closeService, err := o.openService()
	if err != nil {
		return err
	}
	defer closeService()
	fmt.Println("panewire", buildVersion())
	healthy := true
	for _, name := range o.hosts() {
		if name != "" {
			fmt.Printf("\nOn %s:", name)
		}
		fmt.Println()
		limited, cancel := context.WithTimeout(ctx, doctorLimit)
		e := examination{options: o}
		healthy = e.run(limited, service.Pool(), name) && healthy
		healthy = e.checkControl(limited, service, name) && healthy
		e.print()
		cancel()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	healthy = checkEntries(ctx) && healthy
	if !healthy {
		fmt.Println("\npanewire cannot work until what failed is mended.")
		return exitStatus(1)
	}
	fmt.Println("\npanewire can work.")
	return nil
}

// examination is the checks of one host. Each needs those before it.
type examination struct {
	*options
	server   *live.Server
	version  controlmode.Version // the server's if one runs, or else the program's
	sessions int
	aside    *tools.Service // of the throwaway server
	endAside func()

	wrong, right []string
	finished     bool
}

func (e *examination) run(ctx context.Context, pool *live.Pool, hostName string) bool {
	var err error
	if e.server, err = pool.Server(ctx, hostName, ""); err != nil {
		e.report("FAIL", "host", err.Error())
		return false
	}
	e.endAside = func() {}
	defer func() { e.endAside() }()
	for _, check := range []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"tmux", e.checkProgram}, {"server", e.checkServer}, {"socket", e.checkSocket},
		{"round trip", e.checkRoundTrip},
		{"shell", e.checkShell},
	} {
		found, err := check.run(ctx)
		if err != nil {
			e.report("FAIL", check.name, err.Error())
			return false
		}
		e.report("ok", check.name, found)
	}
	if e.sessions > 0 {
		e.checkSettings(ctx)
	}
	e.finished = true
	return true
}

func (e *examination) report(verdict, check, text string) {
	if line := fmt.Sprintf("%-4s  %-10s  %s\n", verdict, check, text); verdict == "ok" {
		e.right = append(e.right, line)
	} else {
		e.wrong = append(e.wrong, line)
	}
}

func (e *examination) print() {
	if fmt.Print(strings.Join(append(e.wrong, e.right...), "")); e.finished {
		printFaults(os.Stdout, e.version)
	}
}

func (e *examination) checkProgram(ctx context.Context) (string, error) {
	out, err := e.server.Host().Run(ctx, nil, e.tmuxProgram(), "-V")
	if err == nil {
		e.version, err = controlmode.ParseVersion(out.Stdout)
	}
	if err != nil || !e.version.AtLeast("3.2a") {
		// The model's refusal is the one that a tool would give, with what to install.
		if _, refusal := e.server.Link.Info(ctx); refusal != nil && !errors.Is(refusal, fault.ErrNoServer) {
			err = refusal
		}
	}
	return fmt.Sprintf("%s is version %s", e.tmuxProgram(), e.version), err
}

func (e *examination) checkServer(ctx context.Context) (string, error) {
	info, err := e.server.Link.Info(ctx)
	if errors.Is(err, fault.ErrNoServer) {
		return "none is running; panewire starts one with the first session", nil
	}
	found := fmt.Sprintf("version %s, sessions: %d", info.Version, info.Sessions)
	if info.Version.String() != e.version.String() {
		found += fmt.Sprintf("; it works with the %s program, and becomes that version once it is restarted", e.version)
	}
	e.version, e.sessions = info.Version, info.Sessions
	return found, err
}

// checkSocket finds out whether a server could be started, without starting one.
func (e *examination) checkSocket(ctx context.Context) (string, error) {
	machine, file := e.server.Host(), e.server.SocketPath()
	if e.sessions > 0 {
		return file, nil
	}
	flags := []string{"-S", file}
	if dir, err := machine.SocketDir(ctx); err == nil && dir == path.Dir(file) {
		flags = []string{"-L", path.Base(file)} // Then tmux makes the directory, and checks its permissions.
	}
	out, err := machine.Run(ctx, nil, append(append([]string{e.tmuxProgram(), "-N"}, flags...), "list-session")...)
	if err = cmp.Or(err, socket.Sandboxed(out.Stderr)); err != nil {
		return "", err
	}
	complaint := strings.TrimSpace(out.Stderr)
	const advice = "choose a short path in a directory of your own with --socket-path or TMUX_TMPDIR"
	if out.Status != 0 && !strings.HasPrefix(complaint, "no server running") &&
		!strings.HasSuffix(complaint, "(No such file or directory)") {
		return "", fmt.Errorf("tmux cannot use %s: %s. Its directory must be yours alone (chmod 700), or %s", file,
			complaint, advice)
	}
	const usable = `test -d "${1%/*}/" && test -w "${1%/*}/" && { test -S "$1" || ! test -e "$1"; }`
	if out, err = machine.Run(ctx, nil, "/bin/sh", "-c", usable, "sh", file); err == nil && out.Status != 0 {
		err = fmt.Errorf("tmux cannot create %s: its directory is missing or cannot be written, "+
			"or a file is in the way. Mend that, or %s", file, advice)
	}
	return file, err
}

func (e *examination) checkRoundTrip(ctx context.Context) (string, error) {
	aside, err := e.startAside(ctx)
	if err != nil {
		return "", err
	}
	if e.sessions > 0 {
		took, err := roundTrip(ctx, e.server)
		return fmt.Sprintf("%s over a control connection", took), err
	}
	took, err := roundTrip(ctx, aside)
	return fmt.Sprintf("%s over a control connection to a throwaway server", took), err
}

// roundTrip has tmux repeat text that needs every kind of quoting. The first time also connects, so the second is
// timed.
func roundTrip(ctx context.Context, server *live.Server) (took time.Duration, err error) {
	const text = `panewire "é" #{x} ~ ;`
	for range 2 {
		began := time.Now()
		reply, err := server.Link.Query(ctx, controlmode.Cmd("display-message", "-p", controlmode.EscapeFormat(text)))
		if err != nil {
			return 0, err
		}
		if lines := reply.Lines(); len(lines) != 1 || lines[0] != text {
			return 0, fmt.Errorf("tmux answered %q to %q; look for a command-alias of display-message in its "+
				"configuration", lines, text)
		}
		took = time.Since(began)
	}
	return took.Round(10 * time.Microsecond), nil
}

// startAside starts a server that reads no configuration. Should we be killed, its first pane ends it.
func (e *examination) startAside(ctx context.Context) (*live.Server, error) {
	machine := e.server.Host()
	dir, err := runOn(ctx, machine, "mktemp", "-d", "/tmp/panewire-doctor.XXXXXX")
	if err != nil {
		return nil, fmt.Errorf("no throwaway server could be made; check that /tmp can be written: %w", err)
	}
	socket := path.Join(dir, "tmux")
	e.endAside = func() {
		if e.aside != nil {
			e.aside.Close()
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), doctorLimit/4)
		defer cancel()
		// What is left if these fail is harmless, and would only hide the check's own result.
		_, _ = runOn(ctx, machine, e.tmuxProgram(), "-N", "-S", socket, "kill-server")
		_, _ = runOn(ctx, machine, "rm", "-f", socket)
		_, _ = runOn(ctx, machine, "rmdir", dir)
	}
	if _, err := runOn(ctx, machine, e.tmuxProgram(), "-f", "/dev/null", "-S", socket, "new-session", "-d",
		"/bin/sh", "-c", `sleep 90; "$0" -S "$1" kill-server`, e.tmuxProgram(), socket); err != nil {
		return nil, fmt.Errorf("tmux cannot start a session; mend what it reports, "+
			"and check with tmux new-session -d: %w", err)
	}
	if e.aside, err = tools.NewService(e.asideConfig(socket)); err != nil {
		return nil, err
	}
	return e.aside.Pool().Server(ctx, machine.Name(), "")
}

func runOn(ctx context.Context, machine *host.Host, argv ...string) (string, error) {
	out, err := machine.Run(ctx, nil, argv...)
	if err == nil && out.Status != 0 {
		err = fmt.Errorf("%s: %s", argv[0], strings.TrimSpace(out.Stderr))
	}
	return strings.TrimSpace(out.Stdout), err
}

// checkSettings warns of options with which panewire can read and type, but not create.
func (e *examination) checkSettings(ctx context.Context) {
	global := func(scope tmux.Scope, name string) string {
		// One that cannot be read gets no warning.
		option, _ := e.server.Tmux.Option(ctx, tmux.OptionTable{Scope: scope}, name, false)
		return option.Value
	}
	if global(tmux.ScopeWindow, "window-size") == "manual" && manualSizeFault.affects(e.version) {
		e.report("warn", "settings",
			"window-size is manual globally, so a new window would crash this tmux and panewire makes none; "+
				"run tmux set -g window-size latest")
	}
	if value := global(tmux.ScopeSession, "destroy-unattached"); value != "" && value != "off" {
		e.report("warn", "settings",
			"destroy-unattached ends the detached sessions that panewire makes; run tmux set -g destroy-unattached off")
	}
}
