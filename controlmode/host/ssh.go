package host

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
	"sync"
	"syscall"
	"unicode"
)

// SSHOptions adjusts how ssh is called.
type SSHOptions struct {
	// ConfigFile replaces the person's ssh configuration, as ssh -F does.
	ConfigFile string
}

// maxQueries bounds the short questions in flight and the shells kept for them.
const maxQueries = 3

// sshSettings override the person's configuration only where it would prompt,
// spoil the byte stream, hide an error or outlive us. Host key checks, identities
// and jump hosts stay theirs.
var sshSettings = []string{
	"BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=3", "ServerAliveCountMax=3",
	"ControlPersist=no", "RemoteCommand=none", "PermitLocalCommand=no",
	"ClearAllForwardings=yes", "ForwardX11=no", "LogLevel=INFO",
}

// remote is a machine behind ssh.
//
// One ssh process, the master, does nothing but hold the shared connection, so
// that ending any other never takes the rest down. The others open sessions
// through it, and connect by themselves when it is gone or sshd refuses a further
// session. A new session costs two round trips and the login shell's start-up,
// so scripts go to shells that are kept open, at one round trip each.
type remote struct {
	destination string
	configFile  string
	procDir     string // where Linux has /proc; without it, ps is asked
	life        context.Context
	end         context.CancelFunc
	children    children
	queries     chan struct{}
	paths       cache

	mu         sync.Mutex
	controlDir string
	link       *link
	accepted   bool // the last verdict on our login and the host's key was good
	idle       []*shell
}

// link is one attempt at a master. Its fields are set before ready is closed.
type link struct {
	ready  chan struct{}
	master *shell
	err    error
}

// SSH returns the machine at destination, anything that the system's ssh accepts
// as one. It connects at first use and never prompts. The machine needs sshd and
// a POSIX /bin/sh; the login shell may be another.
func SSH(destination string, opts SSHOptions) (*Host, error) {
	odd := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	if destination == "" || destination[0] == '-' || strings.Contains(destination, "@-") || strings.ContainsFunc(destination, odd) {
		return nil, fmt.Errorf("%q is not an ssh destination; give [user@]host, or an alias from the ssh configuration", destination)
	}
	if _, err := exec.LookPath("ssh"); err != nil {
		return nil, fmt.Errorf("%w: no ssh on this machine; install the OpenSSH client", ErrNotFound)
	}
	if opts.ConfigFile != "" && opts.ConfigFile != "none" {
		if _, err := os.Stat(opts.ConfigFile); err != nil {
			return nil, fmt.Errorf("cannot read the ssh configuration: %w", err)
		}
	}
	life, end := context.WithCancel(context.Background())
	return &Host{name: destination, machine: &remote{
		destination: destination, configFile: opts.ConfigFile, procDir: "/proc",
		life: life, end: end, queries: make(chan struct{}, maxQueries),
	}}, nil
}

func (r *remote) where() string { return " on " + r.destination }

func (r *remote) close() error {
	r.end()
	r.children.wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.idle {
		s.close()
	}
	r.idle = nil
	return os.RemoveAll(r.controlDir)
}

// A socket's path is limited to about 100 bytes, and ssh expands % and $ in it.
var fitsControlPath = regexp.MustCompile(`^/[\w/.-]{0,50}$`)

// controlPath makes the private directory at first use, and again if a cleaner
// of temporary files has taken it.
func (r *remote) controlPath() (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.life.Err() != nil {
		return "", errClosed
	}
	if !isOurs(r.controlDir) {
		base := os.TempDir()
		if !fitsControlPath.MatchString(base) {
			base = "/tmp"
		}
		dir, err := os.MkdirTemp(base, "panewire-ssh-")
		if err != nil {
			return "", fmt.Errorf("cannot make a directory for ssh's control socket: %w", err)
		}
		r.controlDir = dir
	}
	return filepath.Join(r.controlDir, "s"), nil
}

func isOurs(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// ssh prepares an ssh process that gives line to the login shell.
func (r *remote) ssh(ctx context.Context, controlMaster, line string) *exec.Cmd {
	path, err := r.controlPath()
	if err != nil {
		return &exec.Cmd{Path: "ssh", Err: err}
	}
	argv := []string{"ssh", "-T", "-S", path, "-o", "ControlMaster=" + controlMaster}
	if r.configFile != "" {
		argv = append(argv, "-F", r.configFile)
	}
	for _, setting := range sshSettings {
		argv = append(argv, "-o", setting)
	}
	// SIGTERM lets ssh remove its socket and end its proxy command.
	cmd := newChild(ctx, syscall.SIGTERM, append(argv, "--", r.destination, line))
	// BatchMode does not reach the ssh that serves a jump host.
	cmd.Env = append(os.Environ(), "SSH_ASKPASS_REQUIRE=never")
	return cmd
}

func (r *remote) command(env, argv []string) *exec.Cmd {
	r.mu.Lock()
	if r.accepted {
		// After a lost link, let the commands that follow share a connection again.
		r.currentLink()
	}
	r.mu.Unlock()
	return r.ssh(r.life, "no", loginLine(commandScript(env, argv)))
}

// currentLink returns the master, or the attempt at one. The caller holds r.mu.
func (r *remote) currentLink() *link {
	if l := r.link; l != nil && (!isClosed(l.ready) || l.err == nil && !isClosed(l.master.exited)) {
		return l
	}
	l := &link{ready: make(chan struct{})}
	r.link = l
	if l.err = r.children.add(); l.err != nil {
		close(l.ready)
		return l
	}
	go r.holdMaster(l)
	return l
}

func (r *remote) holdMaster(l *link) {
	defer r.children.done()
	l.master, l.err = r.openShell(r.life, "auto")
	r.mu.Lock()
	r.accepted = l.err == nil || r.accepted && !errors.Is(l.err, errLogin) && !errors.Is(l.err, errHostKey)
	r.mu.Unlock()
	close(l.ready)
	if l.err == nil {
		l.master.drain()
	}
}

// takeShell returns an idle shell, or opens one. The caller holds a query slot,
// which keeps a burst of logins under sshd's MaxStartups.
func (r *remote) takeShell(ctx context.Context) (*shell, error) {
	r.mu.Lock()
	l := r.currentLink()
	r.mu.Unlock()
	select {
	case <-l.ready:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if l.err != nil {
		return nil, l.err
	}
	if s := r.takeIdle(l); s != nil {
		return s, nil
	}
	s, err := r.openShell(ctx, "no")
	if err == nil {
		s.link = l
	}
	return s, err
}

func (r *remote) takeIdle(l *link) *shell {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.idle) > 0 {
		s := r.idle[0]
		r.idle = slices.Delete(r.idle, 0, 1)
		if s.link == l && !isClosed(s.exited) {
			return s
		}
		s.close()
	}
	return nil
}

func (r *remote) keep(s *shell) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.idle) >= maxQueries || r.life.Err() != nil {
		s.close()
		return
	}
	r.idle = append(r.idle, s)
}

// exchange runs a script there. One that may take long gives up its query slot
// as soon as it has a shell.
func (r *remote) exchange(ctx context.Context, script string, long bool) (Output, error) {
	if err := ctx.Err(); err != nil {
		return Output{}, err
	}
	select {
	case r.queries <- struct{}{}:
	case <-ctx.Done():
		return Output{}, ctx.Err()
	}
	release := sync.OnceFunc(func() { <-r.queries })
	defer release()
	s, err := r.takeShell(ctx)
	if err != nil {
		return Output{}, err
	}
	if long {
		release()
	}
	out, err := r.ask(ctx, s, script)
	if err == nil {
		r.keep(s)
	}
	return out, err
}

func (r *remote) run(ctx context.Context, stdin []byte, argv []string) (Output, error) {
	out, err := r.exchange(ctx, runScript(stdin, argv), true)
	switch {
	case err != nil:
		return Output{}, err
	case out.Status == statusNotFound:
		return Output{}, r.notFound(argv[0])
	case out.Status == statusNotExecutable:
		return Output{}, notExecutable.at(argv[0], r.where())
	case out.Status > 256:
		out.Status = 128 + out.Status%128 // ksh and yash report a signal above 256
	}
	return out, nil
}

func (r *remote) notFound(name string) error {
	return fmt.Errorf("%w: no %q%s; install it there, or give its full path, since ssh commands get a short PATH",
		ErrNotFound, name, r.where())
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
