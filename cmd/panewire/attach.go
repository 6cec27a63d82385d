package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/panewire/panewire/controlmode"
)

type attachCommand struct{}

func (*attachCommand) Help() string {
	return `Unless a flag names a socket, it looks on your tmux and then on the one of install --private. Inside the same tmux it switches your client; anywhere else it attaches, and tmux's detach key (Ctrl-b d) brings you back.

Examples:

  panewire attach
  panewire attach --ssh build1`
}

// Run replaces this process with tmux, or with ssh.
func (*attachCommand) Run(ctx context.Context, o *options) error {
	socket, session, err := findAgentsSession(ctx, o)
	if err != nil {
		return err
	}
	// -E keeps this terminal's variables out of the agents' session. An abbreviated name keeps aliases off a command.
	argv := []string{cmp.Or(o.TmuxBin, "tmux"), "-S", socket, "attach-sessio", "-E", "-t", session}
	env := os.Environ()
	enclosing, _, _ := strings.Cut(os.Getenv("TMUX"), ",")
	switch {
	case len(o.SSH) > 0:
		for i, word := range argv {
			argv[i] = controlmode.ShellWord(word)
		}
		argv = []string{"ssh", "-t", "--", o.SSH[0], strings.Join(argv, " ")}
		if o.SSHConfig != "" {
			argv = slices.Insert(argv, 1, "-F", o.SSHConfig)
		}
	case sameFile(enclosing, socket):
		argv[3] = "switch-clien"
	default:
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "TMUX=") })
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return syscall.Exec(program, argv, env)
}

// findAgentsSession returns the path of its socket, and its id. A person's session may have its name, but not its option.
// It attaches to nothing.
func findAgentsSession(ctx context.Context, o *options) (socket, id string, err error) {
	service, closeService, err := o.openService()
	if err != nil {
		return "", "", err
	}
	defer closeService()
	names := []string{""}
	if o.SocketName == "" && o.SocketPath == "" {
		names = append(names, privateSocket)
	}
	var searched []string
	for _, name := range names {
		server, err := service.Pool().Server(ctx, "", name)
		if err != nil {
			return "", "", err
		}
		out, err := server.Host().Run(ctx, nil, cmp.Or(o.TmuxBin, "tmux"), "-N", "-S", server.SocketPath(),
			"list-session", "-f", "#{@panewire}", "-F", "#{session_id}")
		// A person's hooks may print too.
		if id = regexp.MustCompile(`(?m)^\$\d+$`).FindString(out.Stdout); err != nil || id != "" {
			return server.SocketPath(), id, err
		}
		searched = append(searched, fmt.Sprintf("%s (%s)", server.SocketPath(), cmp.Or(strings.TrimSpace(out.Stderr), "only other sessions")))
	}
	return "", "", fmt.Errorf("found no session named panewire that is the agents'; an agent's first command makes it. Looked on:\n  %s", strings.Join(searched, "\n  "))
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
