package tmuxtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Server is a private tmux server. It runs once it has a session.
type Server struct {
	Dir    string // HOME and TMUX_TMPDIR
	Socket string // the default socket under Dir

	t testing.TB
}

// New prepares a server with conf added to its configuration, and starts
// nothing. bash, zsh, dash and fish prompt with "$ " in it. When the test ends,
// every server with a socket under Dir is killed and Dir is removed.
func New(t testing.TB, conf string) *Server {
	t.Helper()
	Need(t, "tmux")
	// t.TempDir is too long for a socket path.
	dir, err := os.MkdirTemp("/tmp", "pw")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Dir: dir, Socket: filepath.Join(dir, "tmux-"+strconv.Itoa(os.Getuid()), "default"), t: t}
	t.Cleanup(s.cleanup)
	if err := s.furnish(conf); err != nil {
		t.Fatal(err)
	}
	return s
}

// Beside returns the server on another socket of the same directory, and starts nothing.
func (s *Server) Beside(socketName string) *Server {
	return &Server{Dir: s.Dir, Socket: filepath.Join(filepath.Dir(s.Socket), socketName), t: s.t}
}

func (s *Server) furnish(conf string) error {
	base := "set -g default-command 'bash --noprofile'\n"
	if path := os.Getenv("PANEWIRE_TEST_CONF"); path != "" {
		extra, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("PANEWIRE_TEST_CONF: %w", err)
		}
		base += string(extra) + "\n"
	}
	files := map[string]string{
		".tmux.conf":               base + conf + "\n",
		".hushlogin":               "",
		".bashrc":                  "PS1='$ '\nunset HISTFILE PROMPT_COMMAND\n",
		".zshenv":                  "unsetopt global_rcs\n",
		".zshrc":                   "PS1='$ '\n",
		".shrc":                    "PS1='$ '\n",
		".config/fish/config.fish": "set -g fish_greeting\nfunction fish_prompt; printf '$ '; end\n",
		// Without this directory fish starts a slow scan of the manual pages.
		".local/share/fish/generated_completions/.keep": "",
		".cache/fish/generated_completions/.keep":       "",
	}
	for name, text := range files {
		path := filepath.Join(s.Dir, name)
		made := os.MkdirAll(filepath.Dir(path), 0o700)
		if err := errors.Join(made, os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return errors.Join(
		os.Mkdir(filepath.Dir(s.Socket), 0o700),
		os.Mkdir(filepath.Join(s.Dir, ".bin"), 0o700),
		os.Symlink(Binary(), filepath.Join(s.Dir, ".bin", "tmux")),
	)
}

// Env returns a minimal environment in which plain `tmux` is [Binary] and
// reaches this server.
func (s *Server) Env() []string {
	lang := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		lang = "en_US.UTF-8"
	}
	return []string{
		"HOME=" + s.Dir,
		"TMUX_TMPDIR=" + s.Dir,
		"PATH=" + filepath.Join(s.Dir, ".bin") + ":" + os.Getenv("PATH"),
		"ENV=" + filepath.Join(s.Dir, ".shrc"),
		"SHELL=/bin/sh",
		"TERM=xterm-256color",
		"LANG=" + lang,
		"BASH_SILENCE_DEPRECATION_WARNING=1",
	}
}

// Try runs tmux with args and returns its output without the final newline.
// The error holds what tmux wrote to standard error. Lines that start with
// "hook: " are left out, so that the configuration under test may print them.
func (s *Server) Try(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, Binary(), append([]string{"-u", "-S", s.Socket}, unaliased(args)...)...)
	var stdout, stderr bytes.Buffer
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = s.Env(), s.Dir, &stdout, &stderr
	cmd.WaitDelay = time.Second // a frozen server holds the client's pipes
	err := cmd.Run()
	out := strings.TrimSuffix(hookLines.ReplaceAllString(stdout.String(), ""), "\n")
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return out, fmt.Errorf("tmux %q: %w: %s", args, err, strings.TrimSpace(stderr.String()))
	}
	return out, nil
}

var hookLines = regexp.MustCompile(`(?m)^hook: .*\n`)

// unaliased abbreviates the first command's name, so that a command-alias in
// the configuration under test cannot replace it.
func unaliased(args []string) []string {
	if len(args) == 0 || strings.Index(args[0], "-") < 1 {
		return args
	}
	return append([]string{args[0][:len(args[0])-1]}, args[1:]...)
}

// Run is [Server.Try] that fails the test on an error.
func (s *Server) Run(args ...string) string {
	s.t.Helper()
	out, err := s.Try(args...)
	if err != nil {
		s.t.Fatal(err)
	}
	if len(args) > 0 && strings.HasPrefix(args[0], "new-s") && os.Getenv("PANEWIRE_TEST_CONF") != "" {
		s.dismissMessages()
	}
	return out
}

// dismissMessages does what a person would. Up to 3.3a, tmux covers a new session's
// pane with the configuration's errors and what event hooks have printed.
func (s *Server) dismissMessages() {
	// The session may have ended already.
	covered, _ := s.Try("list-panes", "-a", "-f", "#{==:#{pane_mode},view-mode}", "-F", "#{pane_id}")
	for pane := range strings.FieldsSeq(covered) {
		_, _ = s.Try("copy-mode", "-q", "-t", pane)
	}
}

// Session creates a detached session of 120 by 40 cells and returns its pane's
// id. With no command, it returns once the shell has prompted.
func (s *Server) Session(name string, command ...string) string {
	s.t.Helper()
	const format = "\n#{pane_id} #{window_width}x#{window_height}"
	args := []string{"new-session", "-d", "-s", name, "-x", "120", "-y", "40", "-P", "-F", format, "--"}
	_, out, _ := strings.Cut(s.Run(append(args, command...)...), "\n%")
	out, _, _ = strings.Cut(out, "\n") // hooks may print as well
	pane, size, _ := strings.Cut("%"+out, " ")
	if size != "120x40" { // tmux 3.2a ignores -x and -y
		s.Run("resize-window", "-t", pane, "-x", "120", "-y", "40")
	}
	if len(command) == 0 {
		s.WaitFor(pane, "$")
	}
	return pane
}

// Show returns the value of a format variable, such as "pane_pid", for a target.
func (s *Server) Show(target, variable string) string {
	s.t.Helper()
	return s.Run("display-message", "-p", "-t", target, "#{"+variable+"}")
}

// Capture returns a pane's screen, with wrapped lines joined.
func (s *Server) Capture(pane string) string {
	s.t.Helper()
	return s.Run("capture-pane", "-p", "-J", "-t", pane)
}

// padding is what tmux 3.2a adds to the lines of a capture.
var padding = regexp.MustCompile(` +\n`)

// WaitFor waits until text is on a pane's screen.
func (s *Server) WaitFor(pane, text string) {
	s.t.Helper()
	var screen string
	shown := func() bool {
		screen = s.Capture(pane)
		return strings.Contains(screen, text) || strings.Contains(padding.ReplaceAllString(screen, "\n"), text)
	}
	if !poll(shown) {
		s.t.Fatalf("pane %s never showed %q; it shows:\n%s", pane, text, strings.TrimRight(screen, " \n"))
	}
}

// PID returns the server's process id. It also works while the server is stopped.
func (s *Server) PID() int {
	s.t.Helper()
	pid, err := listener(s.Socket)
	if err != nil {
		s.t.Fatalf("no tmux server on %s: %v", s.Socket, err)
	}
	return pid
}
