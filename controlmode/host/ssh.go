package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"

	"github.com/panewire/panewire/controlmode/internal/workers"
	"github.com/panewire/panewire/controlmode/lazy"
)

// SSHOptions adjusts how ssh is called.
type SSHOptions struct {
	// ConfigFile replaces the person's ssh configuration, as ssh -F does.
	ConfigFile string
}

const (
	// maxQueries bounds the short questions in flight and the shells kept for them.
	maxQueries = 3
	// queryPatience bounds one of them, with the login that it may need.
	queryPatience = loginPatience + 5*time.Second
	// longestRoundTrip keeps a program that was stopped from passing for a slow network.
	longestRoundTrip = 2 * time.Second
	loginShellTime   = 2 * time.Second
)

// sshSettings override the person's configuration only where it would prompt,
// spoil the byte stream, hide an error or outlive us. Host key checks, identities
// and jump hosts stay theirs. A dead link is given up after 8 s, before a request
// on it times out and blames tmux.
var sshSettings = []string{
	"BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=2", "ServerAliveCountMax=3",
	"ControlPersist=no", "RemoteCommand=none", "PermitLocalCommand=no",
	"ClearAllForwardings=yes", "ForwardX11=no", "LogLevel=INFO",
}

// sessionSettings are those of OpenSSH 8.7, and none for an older ssh, which would refuse them.
// IgnoreUnknown is no way round: it would replace the person's own.
var sessionSettings = sync.OnceValue(func() []string {
	if exec.CommandContext(context.Background(), "ssh", "-o", "StdinNull=no", "-V").Run() != nil {
		return nil
	}
	return []string{"StdinNull=no", "SessionType=default", "ForkAfterAuthentication=no"}
})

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
	children    *workers.Group
	queries     chan struct{}
	paths       cache

	mu         sync.Mutex
	controlDir string
	link       *link
	idle       []*shell
}

// SSH returns the machine at destination, anything that the system's ssh accepts
// as one. It connects at first use and never prompts. The machine needs sshd and
// a POSIX /bin/sh; the login shell may be another.
func SSH(destination string, opts SSHOptions) (*Host, error) {
	odd := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	likeOption := strings.HasPrefix(destination, "-") || strings.Contains(destination, "@-")
	if destination == "" || likeOption || strings.ContainsFunc(destination, odd) {
		return nil, fmt.Errorf("%q is not an ssh destination; give [user@]host, or an alias from the ssh configuration",
			destination)
	}
	if _, err := exec.LookPath("ssh"); err != nil {
		return nil, fmt.Errorf("%w: no ssh on this machine; install the OpenSSH client", ErrNotFound)
	}
	if opts.ConfigFile != "" && opts.ConfigFile != "none" {
		if _, err := os.Stat(opts.ConfigFile); err != nil {
			return nil, fmt.Errorf("cannot read the ssh configuration: %w", err)
		}
	}
	return &Host{
		machine: &remote{
			destination: destination, configFile: opts.ConfigFile, procDir: "/proc",
			children: workers.NewGroup(), queries: make(chan struct{}, maxQueries),
		},
		name: destination, Noun: "tmux's machine", ConnectTime: 20 * time.Second,
		ErrSilent: errors.New("tmux is not answering, or the ssh link is down"),
		Sampling:  Sampling{Silence: 100 * time.Millisecond, Interval: time.Second, Lag: 20 * time.Millisecond},
	}, nil
}

func (r *remote) Where() string { return " on " + r.destination }

func (r *remote) Qualify(path string) string { return r.destination + ":" + path }

func (*remote) both(first, second func()) {
	var aside sync.WaitGroup
	aside.Go(first)
	second()
	aside.Wait()
}

func (r *remote) NetworkTime(answered time.Duration) time.Duration {
	return min(answered, longestRoundTrip)
}

// startTime allows for a session that must be opened first.
func (r *remote) StartTime(roundTrip time.Duration) time.Duration {
	return loginShellTime + 4*roundTrip
}

func (r *remote) IsLinux(ctx context.Context) bool {
	system, _ := r.run(ctx, nil, []string{"uname"}) // With no answer, it is not known to.
	return strings.TrimSpace(system.Stdout) == "Linux"
}

func (r *remote) AtTerminal(argv []string, join func([]string) string) []string {
	ssh := []string{"ssh", "-t"}
	if r.configFile != "" {
		ssh = append(ssh, "-F", r.configFile)
	}
	return append(ssh, r.destination, join(argv))
}

func (r *remote) Close() error {
	r.children.Stop()
	r.children.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.idle {
		s.close()
	}
	r.idle = nil
	return os.RemoveAll(r.controlDir)
}

// A socket's path is limited to about 100 bytes, and ssh expands % and $ in it.
var fitsControlPath = lazy.Regexp(`^/[\w/.-]{0,50}$`)

// controlPath makes the private directory at first use, and again if a cleaner
// of temporary files has taken it.
func (r *remote) controlPath() (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.children.Context().Err() != nil {
		return "", errClosed
	}
	if !isOwned(r.controlDir) {
		base := os.TempDir()
		if !fitsControlPath().MatchString(base) {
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
	for _, setting := range slices.Concat(sshSettings, sessionSettings()) {
		argv = append(argv, "-o", setting)
	}
	// SIGTERM lets ssh remove its socket and end its proxy command.
	cmd := newChild(ctx, syscall.SIGTERM, append(argv, "--", r.destination, line))
	// BatchMode does not reach the ssh that serves a jump host.
	cmd.Env = append(os.Environ(), "SSH_ASKPASS_REQUIRE=never")
	return cmd
}

// takeShell returns an idle shell, or opens one. The caller holds a query slot,
// which keeps a burst of logins under sshd's MaxStartups.
func (r *remote) takeShell(ctx context.Context, l *link) (*shell, error) {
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
	if len(r.idle) >= maxQueries || r.children.Context().Err() != nil {
		s.close()
		return
	}
	r.idle = append(r.idle, s)
}

// exchange runs a script there. One that may take long gives up its query slot
// as soon as it has a shell, and ends with ctx. A short one is left to finish,
// since ending it would cost its shell.
func (r *remote) exchange(ctx context.Context, script string, long bool) (Output, error) {
	l, err := r.awaitLink(ctx)
	if err != nil {
		return Output{}, err
	}
	select {
	case r.queries <- struct{}{}:
	case <-ctx.Done():
		return Output{}, ctx.Err()
	}
	release := sync.OnceFunc(func() { <-r.queries })
	if long {
		defer release()
		return r.askOn(ctx, l, script, release)
	}
	var out Output
	answered := make(chan error, 1)
	started := r.children.Go(func() {
		defer release()
		limited, cancel := context.WithTimeout(r.children.Context(), queryPatience)
		defer cancel()
		var err error
		if out, err = r.askOn(limited, l, script, func() {}); errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("a check%s got no answer in %v; a file system there may hang", r.Where(), queryPatience)
		}
		answered <- err
	})
	if !started {
		release()
		return Output{}, errClosed
	}
	select {
	case err := <-answered:
		return out, err
	case <-ctx.Done():
		return Output{}, ctx.Err()
	}
}

func (r *remote) askOn(ctx context.Context, l *link, script string, haveShell func()) (Output, error) {
	s, err := r.takeShell(ctx, l)
	if err != nil {
		return Output{}, err
	}
	haveShell()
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
		return Output{}, notExecutable.at(argv[0], r.Where())
	case out.Status > 256:
		out.Status = 128 + out.Status%128 // ksh and yash report a signal above 256
	}
	return out, nil
}

func (r *remote) notFound(name string) error {
	return fmt.Errorf("%w: no %q%s; install it there, or give its full path, since ssh commands get a short PATH",
		ErrNotFound, name, r.Where())
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
