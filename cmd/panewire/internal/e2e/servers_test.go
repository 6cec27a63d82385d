package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/sshtest"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestListServers(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work", "cat")
	pw := start(t, tmux)
	const odd = "odd name.é"
	pw.call("create_session", args{"socket_name": odd})
	pw.stop()

	socket, err := filepath.EvalSymlinks(tmux.Socket)
	check(t, err)
	dir := filepath.Dir(socket)
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "stale")})
	check(t, err)
	stale.SetUnlinkOnClose(false)
	check(t, stale.Close())
	check(t, os.Symlink(socket, filepath.Join(dir, "alias")))
	elsewhere := tmuxtest.New(t, "")
	elsewhere.Session("far", "cat")

	pw = start(t, tmux)
	found := pw.call("list_servers", args{"extra_socket_paths": []string{filepath.Join(dir, "alias"), elsewhere.Socket, filepath.Join(dir, "missing")}})
	found.want("total", 3, "result.0.socket_name", "default", "result.0.socket_path", socket, "result.0.is_alive", true,
		"result.0.session_count", 1, "result.0.version", tmux.Show("work", "version"),
		"result.1.socket_name", odd, "result.1.socket_path", filepath.Join(dir, odd), "no_server_at", []string{filepath.Join(dir, "missing")})
	wantContains(t, found.str("result.2.note"), "--socket-path")
	pw.call("get_server_info", args{"socket_name": odd}).want("is_alive", true, "session_count", 1, "socket_name", odd)
	pw.call("get_server_info", args{"socket_name": "stale"}).want("is_alive", false, "session_count", 0)
	if clients := tmux.Run("list-clients") + elsewhere.Run("list-clients"); clients != "" {
		t.Fatalf("a connection was left: %s", clients)
	}
}

func TestAServerThatCannotBeSpokenToIsNeverEmpty(t *testing.T) {
	t.Parallel()
	for reason, arrange := range map[string]func(*testing.T, *tmuxtest.Server) (flags []string){
		"Permission denied": func(t *testing.T, tmux *tmuxtest.Server) []string {
			if os.Geteuid() == 0 {
				t.Skip("permissions do not bind root")
			}
			check(t, os.Chmod(tmux.Socket, 0))
			t.Cleanup(func() { check(t, os.Chmod(tmux.Socket, 0o600)) })
			return nil
		},
		"did not answer": func(t *testing.T, tmux *tmuxtest.Server) []string {
			pid := tmux.PID()
			check(t, syscall.Kill(pid, syscall.SIGSTOP))
			t.Cleanup(func() { check(t, syscall.Kill(pid, syscall.SIGCONT)) })
			return nil
		},
		"version mismatch": func(t *testing.T, tmux *tmuxtest.Server) []string {
			claimed := "3.6a"
			if strings.TrimPrefix(tmux.Show("work", "version"), "next-") >= "3.6" {
				claimed = "3.4"
			}
			return []string{"--tmux-bin", standIn(t, tmux, `[ "$1" = -V ] && exec echo tmux `+claimed+`; exec tmux "$@"`)}
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			tmux := tmuxtest.New(t, "")
			tmux.Session("work", "cat")
			pw := start(t, tmux, arrange(t, tmux)...)
			info, servers := pw.async("get_server_info", nil), pw.async("list_servers", nil)
			for _, listing := range []*pending{pw.async("list_sessions", nil), pw.async("list_windows", nil), pw.async("list_panes", nil)} {
				listing.failure(reason)
			}
			for _, row := range []value{info.result().value, servers.result().get("result.0")} {
				row.want("is_alive", false, "session_count", nil, "socket_name", "default")
				wantContains(t, row.str("unreachable_reason"), reason)
			}
		})
	}
}

func TestKillServer(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work", "cat")
	pw := start(t, tmux, "--safety", "destructive")
	pw.call("create_session", args{"socket_name": "other"})
	wantContains(t, pw.call("kill_server", args{"socket_name": "other"}).text, "killed")
	pw.call("list_servers", nil).want("total", 1, "result.0.socket_name", "default")
	pw.fail("kill_server", args{"socket_name": "other"}, "nothing was killed")

	pw.call("kill_server", nil)
	pw.call("list_sessions", nil).want("total", 0)
	pw.call("create_session", args{"session_name": "again"}).want("session_id", "$0")
}

func TestListServersOverSeveralHosts(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	far := tmuxtest.New(t, "")
	far.Session("work", "cat")
	sshd := sshtest.Start(t, far.Env())
	config, err := os.ReadFile(sshd.ConfigFile)
	check(t, err)
	const silent = "Host silent\n ProxyCommand sh -c 'while read -r line; do :; done'\n"
	check(t, os.WriteFile(sshd.ConfigFile, append([]byte(silent), config...), 0o600))
	pw := start(t, tmuxtest.New(t, ""), "--ssh-config", sshd.ConfigFile, "--ssh", "silent", "--ssh", sshtest.WrongKey, "--ssh", sshd.Destination)

	all := pw.async("list_servers", nil)
	pw.call("list_servers", args{"host": sshd.Destination}).want("total", 1, "result.0.session_count", 1)
	pw.fail("create_window", args{"host": sshd.Destination, "start_directory": "/no/such/place"}, "does not exist")
	pane := pw.call("split_window", args{"host": sshd.Destination, "session_name": "work", "start_directory": "/", "shell": "exec sleep 600"})
	pane.want("pane_current_path", "/", "uri", "tmux://panes/%251?host="+sshd.Destination)
	pw.resource(pane.str("uri")).want("pane_pid", pane.num("pane_pid"))

	found := all.result()
	found.want("total", 3, "result.0.host", "silent", "result.1.host", sshtest.WrongKey,
		"result.2.host", sshd.Destination, "result.2.is_alive", true, "result.2.socket_name", "default")
	for _, row := range found.list("result")[:2] {
		row.want("session_count", nil)
		wantContains(t, row.str("unreachable_reason"), row.str("host"))
	}
}
