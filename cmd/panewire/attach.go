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
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/socket"
)

type attachCommand struct {
	Pane string `arg:"" optional:"" name:"pane" help:"A pane to go to, such as %a3, or a window, such as @a2."`
}

func (*attachCommand) Help() string {
	return `Unless a flag names a socket, it looks on the agents' tmux, then on yours, and then on your other sockets.
Inside the same tmux it switches your client. Anywhere else it attaches, also inside your own tmux, and Ctrl-b d
brings you back; press Ctrl-b twice if your tmux takes the first.

Examples:

  panewire attach
  panewire attach %a3
  panewire attach --ssh build1`
}

// Run replaces this process with tmux, or with ssh.
func (c *attachCommand) Run(ctx context.Context, o *options) error {
	socket, session, err := c.find(ctx, o)
	if err != nil {
		return err
	}
	// -E keeps this terminal's variables out of the agents' session. An abbreviated name keeps aliases off a command.
	argv := []string{o.tmuxProgram(), "-S", socket, "attach-sessio", "-E", "-t", session}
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

// find returns the path of a socket, and tmux's id of the pane or of the agents' session. It attaches to nothing.
func (c *attachCommand) find(ctx context.Context, o *options) (sock, id string, err error) {
	// A person's session may have the name of the agents', but not its option.
	names, list := []string{""}, []string{"list-session", "-f", "#{@panewire}", "-F", "#{session_id}"}
	wanted, missing := regexp.MustCompile(`(?m)^\$\d+$`),
		"session named panewire that is the agents'; an agent's first command makes it"
	plain, onAgents := live.SplitID(c.Pane)
	switch {
	case c.Pane == "" && !o.namesSocket():
		names = []string{socket.Agents, ""}
	case c.Pane == "":
	case !live.IsID(plain):
		return "", "", usageErrorf("%q is not an id such as %%a3; panewire call list_panes shows them", c.Pane)
	default:
		list = []string{"list-pane", "-a", "-F", "#{session_id}\n#{window_id}\n#{pane_id}"}
		wanted, missing = regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(plain)+`$`),
			c.Pane+"; panewire call list_panes shows what exists"
		if onAgents {
			names = []string{socket.Agents}
		}
	}
	service, closeService, err := o.openService()
	if err != nil {
		return "", "", err
	}
	defer closeService()
	if c.Pane == "" && !o.namesSocket() {
		found, _ := service.Pool().Discover(ctx, o.hosts()[0], nil) // What fails here fails below too.
		for _, f := range found {
			if f.Err == nil && !slices.Contains(names, f.SocketName) {
				names = append(names, f.SocketName)
			}
		}
	}
	var searched []string
	for _, name := range names {
		server, err := service.Pool().Server(ctx, "", name)
		if err != nil {
			return "", "", err
		}
		if slices.ContainsFunc(searched, func(line string) bool {
			return strings.HasPrefix(line, server.SocketPath()+" (")
		}) {
			continue
		}
		out, err := server.Host().Run(ctx, nil,
			append([]string{o.tmuxProgram(), "-N", "-S", server.SocketPath()}, list...)...)
		// A person's hooks may print too.
		if id = wanted.FindString(out.Stdout); err != nil || id != "" {
			return server.SocketPath(), id, err
		}
		searched = append(searched,
			fmt.Sprintf("%s (%s)", server.SocketPath(), cmp.Or(strings.TrimSpace(out.Stderr), "only others")))
	}
	return "", "", fmt.Errorf("found no %s. Looked on:\n  %s", missing, strings.Join(searched, "\n  "))
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
