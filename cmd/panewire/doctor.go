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
	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
)

// doctorLimit bounds the checks of one host.
const doctorLimit = time.Minute

type doctorCommand struct{}

func (*doctorCommand) Help() string {
	return `It checks the tmux program, the socket, the running server's version and a real round trip, on this machine or on each --ssh host, and names the known faults of that tmux. It starts nothing on your socket: with no session there, the round trip uses a throwaway server. The exit status is 1 if panewire cannot work.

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
		cancel()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if !healthy {
		fmt.Println("\npanewire cannot work until what failed is mended.")
		return exitStatus(1)
	}
	fmt.Println("\npanewire can work.")
	return nil
}

// examination is the checks of one host. Each needs those before it.
type examination struct {
	options  *options
	server   *live.Server
	version  controlmode.Version // the server's if one runs, or else the program's
	sessions int
}

func (e *examination) run(ctx context.Context, pool *live.Pool, hostName string) bool {
	var err error
	if e.server, err = pool.Server(ctx, hostName, ""); err != nil {
		report("FAIL", "host", err.Error())
		return false
	}
	for _, check := range []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"tmux", e.checkProgram}, {"server", e.checkServer}, {"socket", e.checkSocket}, {"round trip", e.checkRoundTrip},
	} {
		found, err := check.run(ctx)
		if err != nil {
			report("FAIL", check.name, err.Error())
			return false
		}
		report("ok", check.name, found)
	}
	if e.sessions > 0 {
		e.checkSettings(ctx)
	}
	printFaults(os.Stdout, e.version)
	return true
}

func report(verdict, check, text string) { fmt.Printf("%-4s  %-10s  %s\n", verdict, check, text) }

func (e *examination) program() string { return cmp.Or(e.options.TmuxBin, "tmux") }

func (e *examination) checkProgram(ctx context.Context) (string, error) {
	out, err := e.server.Host().Run(ctx, nil, e.program(), "-V")
	if err == nil {
		e.version, err = controlmode.ParseVersion(out.Stdout)
	}
	if err != nil || !e.version.AtLeast("3.2a") {
		// The model's refusal is the one that a tool would give, with what to install.
		if _, refusal := e.server.Info(ctx); refusal != nil && !errors.Is(refusal, live.ErrNoServer) {
			err = refusal
		}
	}
	return fmt.Sprintf("%s is version %s", e.program(), e.version), err
}

func (e *examination) checkServer(ctx context.Context) (string, error) {
	info, err := e.server.Info(ctx)
	if errors.Is(err, live.ErrNoServer) {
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
	machine, socket := e.server.Host(), e.server.SocketPath()
	if e.sessions > 0 {
		return socket, nil
	}
	flags := []string{"-S", socket}
	if dir, err := machine.SocketDir(ctx); err == nil && dir == path.Dir(socket) {
		flags = []string{"-L", path.Base(socket)} // Then tmux makes the directory, and checks its permissions.
	}
	out, err := machine.Run(ctx, nil, append(append([]string{e.program(), "-N"}, flags...), "list-session")...)
	if err != nil {
		return "", err
	}
	complaint := strings.TrimSpace(out.Stderr)
	const advice = "choose a short path in a directory of your own with --socket-path or TMUX_TMPDIR"
	if out.Status != 0 && !strings.HasPrefix(complaint, "no server running") && !strings.HasSuffix(complaint, "(No such file or directory)") {
		return "", fmt.Errorf("tmux cannot use %s: %s. Its directory must be yours alone (chmod 700), or %s", socket, complaint, advice)
	}
	const usable = `test -d "${1%/*}/" && test -w "${1%/*}/" && { test -S "$1" || ! test -e "$1"; }`
	if out, err = machine.Run(ctx, nil, "/bin/sh", "-c", usable, "sh", socket); err == nil && out.Status != 0 {
		err = fmt.Errorf("tmux cannot create %s: its directory is missing or cannot be written, or a file is in the way. Mend that, or %s", socket, advice)
	}
	return socket, err
}

func (e *examination) checkRoundTrip(ctx context.Context) (string, error) {
	if e.sessions > 0 {
		took, err := roundTrip(ctx, e.server)
		return fmt.Sprintf("%s over a control connection", took), err
	}
	took, err := e.roundTripAside(ctx)
	return fmt.Sprintf("%s over a control connection to a throwaway server", took), err
}

// roundTrip has tmux repeat text that needs every kind of quoting. The first time also connects, so the second is timed.
func roundTrip(ctx context.Context, server *live.Server) (took time.Duration, err error) {
	const text = `panewire "é" #{x} ~ ;`
	for range 2 {
		began := time.Now()
		reply, err := server.Query(ctx, controlmode.Cmd("display-message", "-p", controlmode.EscapeFormat(text)))
		if err != nil {
			return 0, err
		}
		if lines := reply.Lines(); len(lines) != 1 || lines[0] != text {
			return 0, fmt.Errorf("tmux answered %q to %q; look for a command-alias of display-message in its configuration", lines, text)
		}
		took = time.Since(began)
	}
	return took.Round(10 * time.Microsecond), nil
}

// roundTripAside uses a server that reads no configuration, and ends by itself should we be killed.
func (e *examination) roundTripAside(ctx context.Context) (time.Duration, error) {
	machine := e.server.Host()
	dir, err := runOn(ctx, machine, "mktemp", "-d", "/tmp/panewire-doctor.XXXXXX")
	if err != nil {
		return 0, fmt.Errorf("no throwaway server could be made; check that /tmp can be written: %w", err)
	}
	config := e.options.toolsConfig().Live
	config.SocketPath = path.Join(dir, "tmux")
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), doctorLimit/4)
		defer cancel()
		// What is left if these fail is harmless, and would only hide the check's own result.
		_, _ = runOn(ctx, machine, e.program(), "-N", "-S", config.SocketPath, "kill-server")
		_, _ = runOn(ctx, machine, "rm", "-f", config.SocketPath)
		_, _ = runOn(ctx, machine, "rmdir", dir)
	}()
	if _, err := runOn(ctx, machine, e.program(), "-f", "/dev/null", "-S", config.SocketPath, "new-session", "-d", "sleep", "60"); err != nil {
		return 0, fmt.Errorf("tmux cannot start a session; mend what it reports, and check with tmux new-session -d: %w", err)
	}
	pool, err := live.NewPool(config)
	if err != nil {
		return 0, err
	}
	defer pool.Close()
	server, err := pool.Server(ctx, machine.Name(), "")
	if err != nil {
		return 0, err
	}
	return roundTrip(ctx, server)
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
	global := func(scope live.Scope, name string) string {
		option, _ := e.server.Option(ctx, live.Place{Scope: scope}, name, false) // One that cannot be read gets no warning.
		return option.Value
	}
	if global(live.ScopeWindow, "window-size") == "manual" && manualSizeFault.affects(e.version) {
		report("warn", "settings", "window-size is manual globally, so a new window would crash this tmux and panewire makes none; "+
			"run tmux set -g window-size latest")
	}
	if value := global(live.ScopeSession, "destroy-unattached"); value != "" && value != "off" {
		report("warn", "settings", "destroy-unattached ends the detached sessions that panewire makes; run tmux set -g destroy-unattached off")
	}
}
