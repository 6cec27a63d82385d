package live

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/internal/assert"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// lingering keeps a control client's pipes open until the next request, as if its end had not reached us yet.
const lingering = `#!/bin/sh
case $* in *' -C '*) "$REAL_TMUX" "$@"; read -r _; exit ;; esac
exec "$REAL_TMUX" "$@"
`

func TestAChangeIsMadeAfterTheLocksLastHolderEndedOurSession(t *testing.T) {
	t.Setenv("REAL_TMUX", tmuxtest.Binary())
	for _, c := range []struct {
		name, variable, want string
		change               func(s *Server, pane string) error
	}{
		{"rename", "session_name", "renamed", func(s *Server, pane string) error {
			_, err := s.Link.Change(t.Context(), controlmode.Cmd("rename-session", "-t", pane, "renamed"))
			return err
		}},
		{"respawn", "pane_start_command", "cat", func(s *Server, pane string) error {
			return s.Tmux.Respawn(t.Context(), pane, "-k", "cat")
		}},
		{"buffer", "session_name", "kept", func(s *Server, _ string) error {
			name, err := s.Tmux.LoadBuffer(t.Context(), "", "text")
			if err == nil {
				_, err = s.Link.Query(t.Context(), controlmode.Cmd("show-buffer", "-b", name))
			}
			return err
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			tmux := tmuxtest.New(t, "set -g detach-on-destroy on")
			pane := tmux.Session("kept")
			doomed := tmux.Show(tmux.Session("doomed"), "session_id")
			program := filepath.Join(tmux.Dir, "lingering")
			assert.Equal(t, "writing the program", os.WriteFile(program, []byte(lingering), 0o700), nil)
			pool, err := NewPool(Config{TmuxBin: program, SocketPath: tmux.Socket})
			if err != nil {
				t.Fatal(err)
			}
			defer pool.Close()
			server, err := pool.Server(t.Context(), "", "")
			if err == nil {
				_, err = server.Link.Connect(t.Context(), doomed)
			}
			if err != nil {
				t.Fatal(err)
			}
			client, _ := strconv.Atoi(tmux.Run("list-clients", "-F", "#{client_pid}"))

			unlock := server.socket.Machine.Lock(t.Context(), server.socket.Path)
			changed := make(chan error, 1)
			go func() { changed <- c.change(server, pane) }()
			tmuxtest.Eventually(t, "the change to wait for the lock", func() bool { return server.Link.Busy() })
			tmux.Run("kill-session", "-t", doomed)
			assert.Equal(t, "the client's exit", server.socket.Machine.WaitExit(t.Context(), client), nil)
			assert.Equal(t, "clients", tmux.Run("list-clients"), "")
			unlock()

			if err := <-changed; err != nil {
				t.Fatal(err)
			}
			assert.Equal(t, c.variable, tmux.Show(pane, c.variable), c.want)
		})
	}
}
