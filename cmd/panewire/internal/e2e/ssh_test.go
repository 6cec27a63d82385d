package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/panewire/panewire/controlmode/sshtest"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// tour is a client that notes which tools it has called.
type tour struct {
	*client
	far    *tmuxtest.Server
	called []string
}

func (tr *tour) use(tool string, arguments args, fragments ...string) result {
	tr.t.Helper()
	tr.called = append(tr.called, tool)
	got := tr.call(tool, arguments)
	wantContains(tr.t, got.String(), fragments...)
	return got
}

// sees checks a format variable on the far tmux itself.
func (tr *tour) sees(target, variable, want string) {
	tr.t.Helper()
	if got := tr.far.Show(target, variable); got != want {
		tr.t.Fatalf("after %s, %s of %s is %q, want %q", tr.called[len(tr.called)-1], variable, target, got, want)
	}
}

func TestEveryToolWorksOverSSH(t *testing.T) {
	t.Parallel()
	far, sshd := farHost(t, "")
	tr := &tour{client: startOverSSH(t, sshd.ConfigFile, "--ssh", sshd.Destination, "--safety", "destructive"), far: far}
	tr.use("get_server_info", nil).want("is_alive", false, "session_count", 0, "socket_path", far.Socket, "host", "far")
	pane := tr.use("create_session", args{"session_name": "work", "x": 120, "y": 40}).str("active_pane_id")
	far.Run("copy-mode", "-q", "-t", pane) // Errors in the configuration under test may cover the first pane.
	tr.use("list_servers", nil, far.Socket)
	tr.terminalTools(pane)
	tr.use("write_file", args{"pane_id": pane, "path": "toured", "content": "far\n"}).want("path", far.Dir+"/toured")
	tr.use("read_file", args{"pane_id": pane, "path": "toured"}).want("content", "far\n")
	tr.use("list_commands", args{"pane_id": pane}, `"by":"agent"`)
	tr.use("ask_person", args{"pane_id": pane, "message": "Anyone?"}, "nobody_attached", "ssh -t ")
	tr.screenTools(pane)
	tr.settingTools(pane)
	tr.layoutTools()
	tr.use("kill_server", nil)
	tr.use("get_server_info", nil).want("is_alive", false)
	for _, tool := range tr.request("tools/list", nil).pluck("result.tools", "name") {
		if !slices.Contains(tr.called, tool) {
			t.Errorf("%s was not tried over ssh", tool)
		}
	}
}

func (tr *tour) terminalTools(pane string) {
	ran := tr.use("run_command", args{"pane_id": pane, "command": "pwd; (exit 3)"})
	ran.want("exit_status", 3, "output", []string{tr.far.Dir})
	tr.use("wait_for_command", args{"command_id": ran.str("command_id")}).want("exit_status", 3)
	cursor := tr.use("capture_since", args{"pane_id": pane}).str("cursor")
	tr.use("send_and_wait", args{"pane_id": pane, "text": "echo a$((1+1))", "patterns": "a2"}).want("lines.0", "a2")
	tr.use("send_keys", args{"pane_id": pane, "keys": "echo b$((1+1))"})
	tr.use("paste_text", args{"pane_id": pane, "text": "echo c$((1+1))"})
	tr.use("send_keys_batch", args{"operations": []args{{"pane_id": pane, "keys": ""}}}).want("succeeded", 1)
	tr.use("wait_for_text", args{"pane_id": pane, "patterns": "c2", "timeout": 30}).want("found", true)
	tr.use("capture_since", args{"cursor": cursor}, "a2", "b2", "c2")
	job := tr.use("start_process", args{"command": "echo up; exec sleep 100", "patterns": "up"}).str("pane_id")
	tr.use("interrupt", args{"pane_id": job, "grace_seconds": 10}).want("stopped_by", "ctrl_c")
	tr.use("close_pane", args{"pane_id": job})
}

func (tr *tour) screenTools(pane string) {
	at := args{"pane_id": pane}
	tr.use("capture_pane", at, "c2")
	tr.use("snapshot_pane", at, "c2")
	tr.called = append(tr.called, "click", "screenshot_pane")
	tr.fail("click", args{"pane_id": pane, "row": 0, "column": 0}, "mouse")
	wantContains(tr.t, tr.request("tools/call", args{"name": "screenshot_pane", "arguments": at}).String(), "image/png")
	tr.use("search_panes", args{"pattern": "c2"}, pane)
	tr.use("display_message", args{"pane_id": pane, "format_string": "#{socket_path}"}, tr.far.Socket)
	tr.use("enter_copy_mode", at)
	tr.sees(pane, "pane_in_mode", "1")
	tr.use("exit_copy_mode", at)
	tr.sees(pane, "pane_in_mode", "0")
	tr.use("clear_pane", at)
	tr.use("pipe_pane", args{"pane_id": pane, "output_path": "~/piped"}, tr.far.Dir+"/piped")
	tr.sees(pane, "pane_pipe", "1")
	for _, tier := range []string{"readonly", "mutating", "destructive"} {
		tr.use("call_"+tier+"_tools_batch", args{"operations": []args{{"tool": "get_server_info"}}}, tr.far.Socket)
	}
	tr.use("retrieve_tools", args{"query": "run a command"}, "run_command")
}

func (tr *tour) settingTools(pane string) {
	tr.use("set_option", args{"option": "@place", "value": "far", "global_": true})
	tr.sees(pane, "@place", "far")
	tr.use("show_option", args{"option": "@place", "global_": true}).want("value", "far")
	tr.far.Run("set-hoo", "-g", "alert-bell", "set -g @rang 1")
	tr.use("show_hooks", args{"global_": true}, "@rang")
	tr.use("show_hook", args{"hook_name": "alert-bell", "global_": true}, "@rang")
	tr.use("set_environment", args{"name": "PLACE", "value": "yonder"})
	tr.use("show_environment", nil, "PLACE")
	buffer := tr.use("load_buffer", args{"content": "from a buffer"}).str("buffer_name")
	tr.use("show_buffer", args{"buffer_name": buffer}, "from a buffer")
	tr.use("paste_buffer", args{"buffer_name": buffer, "pane_id": pane})
	tr.far.WaitFor(pane, "from a buffer")
	tr.use("delete_buffer", args{"buffer_name": buffer})
	tr.use("signal_channel", args{"channel": "go"})
	tr.use("wait_for_channel", args{"channel": "go"})
}

func (tr *tour) layoutTools() {
	made := tr.use("create_window", args{"session_name": "work", "window_name": "two"})
	window, first := made.str("window_id"), made.str("active_pane_id")
	tr.use("resize_window", args{"window_id": window, "width": 100, "height": 30})
	tr.sees(window, "window_width", "100")
	second := tr.use("split_window", args{"pane_id": first, "direction": "right"}).str("pane_id")
	tr.use("select_layout", args{"window_id": window, "layout": "even-horizontal"})
	tr.use("swap_pane", args{"source_pane_id": first, "target_pane_id": second})
	tr.use("find_pane_by_position", args{"window_id": window, "corner": "top-left"}).want("pane_id", second)
	tr.use("resize_pane", args{"pane_id": second, "width": 20})
	tr.use("get_pane_info", args{"pane_id": second}).want("pane_id", second)
	tr.sees(second, "pane_width", "20")
	tr.use("select_pane", args{"pane_id": second})
	tr.sees(second, "pane_active", "1")
	tr.use("respawn_pane", args{"pane_id": second, "kill": true, "shell": "sleep 100"})
	tr.use("set_pane_title", args{"pane_id": second, "title": "left"})
	tr.sees(second, "pane_title", "left")
	tr.use("list_panes", nil, first, second)
	tr.use("kill_pane", args{"pane_id": second})
	tr.sees(window, "window_panes", "1")
	tr.use("rename_window", args{"window_id": window, "new_name": "deux"})
	tr.use("get_window_info", args{"window_id": window}).want("window_name", "deux")
	tr.use("select_window", args{"window_id": window})
	tr.sees(window, "window_active", "1")
	tr.use("create_session", args{"session_name": "other"})
	tr.use("rename_session", args{"session_name": "other", "new_name": "autre"})
	tr.use("move_window", args{"window_id": window, "destination_session": "autre"})
	tr.sees(window, "session_name", "autre")
	tr.use("get_session_info", args{"session_name": "autre"}).want("window_count", 2)
	tr.use("list_windows", nil, "deux")
	tr.use("kill_window", args{"window_id": window})
	tr.sees("autre:", "session_windows", "1")
	tr.use("list_sessions", nil, "autre", "work")
	tr.use("kill_session", args{"session_name": "autre"})
}

func TestTapsOutgrowOneSSHConnection(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openFarTerminal(t)
	const sessions = 13
	var panes []string
	for n := range sessions {
		panes = append(panes, term.tmux.Session(fmt.Sprint("s", n), "sh", "-c", "read x; echo heard $x; read x"))
		term.call("capture_since", args{"pane_id": panes[n]})
		if logins := term.sshd.Connections(); n == 3 && logins != 1 {
			t.Fatalf("four taps took %d connections", logins)
		}
	}
	wait := term.async("wait_for_text", args{"pane_ids": panes, "all": true, "patterns": "heard", "timeout": 50})
	for _, pane := range panes {
		term.in(pane).keys(pane)
	}
	for n, heard := range wait.result().list("panes") {
		heard.want("matched_lines", []string{"heard " + panes[n]})
	}
	if taps := len(term.farClients()); taps < sessions {
		t.Fatalf("%d sessions have %d clients", sessions, taps)
	}
	term.run("echo checks still work").want("output", []string{"checks still work"})
}

func TestArgumentsSurviveTheFarShell(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	const awkward = `-a 'b' "c" \d $HOME $(x) ` + "`y` !z é ~ * {1,2} %s & #"
	for _, login := range []string{"dash", "zsh", "fish"} {
		t.Run(login, func(t *testing.T) {
			t.Parallel()
			far, sshd := farHost(t, "set -g default-shell /bin/sh", "SHELL="+tmuxtest.Need(t, login))
			dir := filepath.Join(far.Dir, awkward)
			check(t, os.Mkdir(dir, 0o700))
			check(t, os.Symlink(tmuxtest.Binary(), dir+"/tmux"))
			socket := "'s' \"$x\" \\!"
			pw := startOverSSH(t, sshd.ConfigFile, "--ssh", sshd.Destination, "--tmux-bin", dir+"/tmux", "-L", socket)
			pane := pw.call("create_session", args{"start_directory": dir, "environment": args{"V": awkward + "\nnext;"}}).str("active_pane_id")
			pw.call("run_command", args{"pane_id": pane, "command": `printf '%s\n' "$PWD" "$V"`}).want("output", []string{dir, awkward, "next;"})
			pw.call("get_server_info", nil).want("is_alive", true, "socket_path", filepath.Join(filepath.Dir(far.Socket), socket))
		})
	}
}

func TestPathsAndProgramsAreCheckedOnTheFarHost(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openFarTerminal(t)
	term.file(".bin/only-far", "#!/bin/sh\necho \"far in $PWD\"; exec sleep 100\n")
	term.file("project/file", "")
	split := term.call("split_window", term.at(args{"shell": "only-far", "start_directory": "~/project"}))
	term.tmux.WaitFor(split.str("pane_id"), "far in "+term.tmux.Dir+"/project")
	term.fail("split_window", term.at(args{"shell": "no-such-program"}), "no-such-program", "on far")
	term.fail("create_window", args{"start_directory": "absent"}, term.tmux.Dir+"/absent", "on far", "does not exist")
	term.fail("start_process", args{"command": "true", "start_directory": "~/project/file"}, "on far", "not a directory")
	term.fail("pipe_pane", term.at(args{"output_path": "~/absent/log"}), "on far")
}

func TestANewFarSessionStartsAtHome(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	far, sshd := farHost(t, "")
	far.Run("new-sessio", "-d", "-c", "/usr")
	pw := startOverSSH(t, sshd.ConfigFile, "--ssh", sshd.Destination)
	pane := pw.call("create_session", nil).str("active_pane_id")
	pw.call("run_command", args{"pane_id": pane, "command": "pwd"}).want("output", []string{far.Dir})
}

// withoutTmux is a PATH with the standard programs that the far scripts use.
func withoutTmux(t *testing.T) string {
	dir := t.TempDir()
	for _, program := range []string{"id", "readlink", "sleep"} {
		check(t, os.Symlink(tmuxtest.Need(t, program), filepath.Join(dir, program)))
	}
	return "PATH=" + dir
}

func TestEachSSHFailureHasItsOwnMessage(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	far, good := farHost(t, "")
	far.Session("work")
	_, bare := farHost(t, "", withoutTmux(t))
	_, down := farHost(t, "")
	down.Cut()
	failures := []struct {
		alias, says string
		sshd        *sshtest.Server
	}{
		{sshtest.WrongKey, "the login was refused", good},
		{sshtest.UnknownHostKey, "host key is not known", good},
		{sshtest.ChangedHostKey, "host key has changed", good},
		{"bare", "tmux was not found on bare", bare},
		{"down", "cannot be reached", down},
	}
	hosts, flags := map[string]*sshtest.Server{"good": good}, []string{}
	for _, f := range failures {
		hosts[f.alias], flags = f.sshd, append(flags, "--ssh", f.alias)
	}
	pw := startOverSSH(t, joinedConfig(t, hosts), append(flags, "--ssh", "good")...)
	servers := pw.call("list_servers", nil).list("result")
	servers[len(failures)].want("host", "good", "is_alive", true, "session_count", 1)
	for i, f := range failures {
		pw.fail("list_sessions", args{"host": f.alias}, f.alias, f.says)
		pw.fail("create_session", args{"host": f.alias}, f.alias, f.says)
		for _, info := range []value{servers[i], pw.call("get_server_info", args{"host": f.alias}).value} {
			info.want("host", f.alias, "is_alive", false, "session_count", nil)
			wantContains(t, info.str("unreachable_reason"), f.says)
		}
	}
	pw.call("get_server_info", nil).want("host", sshtest.WrongKey)
}

func TestSeveralHostsAreKeptApart(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	slowTmux, slow := farHost(t, "")
	quickTmux, quick := farHost(t, "")
	pane := slowTmux.Session("work")
	quickTmux.Session("work")
	config := joinedConfig(t, map[string]*sshtest.Server{"slow": slow, "quick": quick, "unnamed": quick})
	pw := startOverSSH(t, config, "--ssh", "slow", "--ssh", "quick")

	pw.fail("list_panes", args{"host": "unnamed"}, "slow", "quick")
	pw.fail("list_servers", args{"host": "unnamed"}, "slow", "quick")
	if logins := slow.Connections() + quick.Connections(); logins > 0 {
		t.Fatalf("%d connections before any named host was used", logins)
	}
	pw.request("tools/list", nil).want("result.tools.0.inputSchema.properties.host.enum", []string{"slow", "quick"})
	pw.call("list_servers", nil).want("result.0.socket_path", slowTmux.Socket, "result.1.socket_path", quickTmux.Socket, "result.1.host", "quick")
	home := func(host string) *pending {
		return pw.async("run_command", args{"host": host, "pane_id": pane, "command": "echo $HOME"})
	}
	pw.call("run_command", args{"pane_id": pane, "command": "echo $HOME"}).want("output", []string{slowTmux.Dir})
	home("quick").result()

	slow.Blackhole()
	ordered := pw.async("send_keys", args{"host": "slow", "pane_id": pane, "keys": ""})
	held := pw.async("capture_pane", args{"host": "slow", "pane_id": pane})
	ran := home("quick").result()
	ran.want("output", []string{quickTmux.Dir})
	pw.call("capture_since", args{"command_id": ran.str("command_id")}).want("lines", []string{quickTmux.Dir})
	pw.call("list_servers", args{"host": "quick"}).want("result.0.is_alive", true)
	if ordered.done() || held.done() {
		t.Fatal("a call to the slow host ended first")
	}
	slow.Restore()
	wantContains(t, held.result().text, slowTmux.Dir)
}
