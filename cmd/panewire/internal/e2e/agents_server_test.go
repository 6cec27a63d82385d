package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// startApart runs panewire as install sets it up, with results that a test can read.
func startApart(t *testing.T, tmux *tmuxtest.Server, flags ...string) *client {
	t.Helper()
	return start(t, tmux, append([]string{"--profile", "agent", "--results", "structured"}, flags...)...)
}

// countAttaches returns how to ask whether any client has attached since.
func countAttaches(t *testing.T, tmux *tmuxtest.Server) (wantNone func()) {
	tmux.Run("set-hook", "-g", "client-attached", "set-option -g @attached yes")
	return func() {
		t.Helper()
		if tmux.Run("show-options", "-gqv", "@attached") != "" {
			t.Fatal("a client has attached to the person's tmux")
		}
	}
}

func TestReadingThePersonsPanesAttachesNothing(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	const text = "first $HOME \\ é\n\nthird"
	theirs := tmux.Session("work", "sh", "-c", `printf '%s' "$0"; cat`, text)
	tmux.WaitFor(theirs, "third")
	tmux.Run("rename-window", "-t", theirs, `a "b" é!`)
	wantNoAttach := countAttaches(t, tmux)
	pw := startApart(t, tmux)
	own := pw.call("run_command", args{"command": "echo third"}).str("pane_id")

	pw.call("list_panes", nil).want("total", 2, "result.0.pane_id", theirs, "result.1.pane_id", own, "result.1.is_own", true)
	pw.call("list_windows", args{"filters": args{"panes__pane_id": theirs}}).want("total", 1, "result.0.window_name", `a "b" é!`)
	pw.call("list_sessions", nil).want("result.0.session_name", "work", "result.1.session_id", "$a0")
	pw.call("list_commands", nil).want("total", 1, "result.0.pane_id", own)
	pw.call("search_panes", args{"pattern": "third"}).want("matches.0.pane_id", theirs, "matches.1.pane_id", own)
	pw.call("capture_pane", args{"pane_id": theirs}).want("result", text)
	pw.call("snapshot_pane", args{"session_name": "work"}).want("content", text, "pane_id", theirs)
	pw.call("get_pane_info", args{"pane_id": "panewire:0.0"}).want("pane_id", own)
	pw.fail("capture_pane", args{"pane_id": "%99"}, "pane %99 does not exist")
	wantContains(t, pw.request("resources/read", args{"uri": "tmux://panes/%25" + theirs[1:] + "/content"}).str("result.contents.0.text"), text)
	runCLI(t, tmux, nil, "jobs").want(0, "ID  NAME  PANE  STATE  TIME  COMMAND\n")
	wantNoAttach()

	// With a control client attached, this crashes tmux.
	server := tmux.PID()
	for range 5 {
		tmux.Run("new-session", "-d", "-s", "other", "cat")
		tmux.Run("new-window", "-t", "other:", "cat", ";", "kill-session", "-t", "other")
	}
	if tmux.PID() != server {
		t.Error("the person's tmux has died")
	}
}

func TestAVisitToThePersonsPaneEndsAndLosesNothing(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	theirs := tmux.Session("work")
	pw := startApart(t, tmux)
	pw.call("run_command", args{"command": "true"})
	ui := openTUI(t, tmux, nil)
	ui.shows("%a0", theirs)
	cursor := pw.call("capture_since", args{"pane_id": theirs}).str("cursor")
	pw.call("send_keys", args{"pane_id": theirs, "keys": "read -r _; seq 100; echo fini''shed"})
	awaitClients(t, tmux, 0)
	tmux.Run("send-keys", "-t", theirs, "Enter")
	ui.shows("finished")
	tmux.WaitFor(theirs, "finished\n$")
	wantNoAttach := countAttaches(t, tmux)
	pw.call("list_panes", nil).want("result.0.busy", false)
	wantNoAttach()

	pw.call("wait_for_text", args{"pane_id": theirs, "patterns": "finished"}).want("found", true)
	tail := pw.call("capture_since", args{"cursor": cursor})
	if lines := tail.strs("lines"); !slices.Contains(lines, "1") || !slices.Contains(lines, "finished") {
		t.Errorf("the tail is %s", tail)
	}
	if clients := attachedClients(tmux.Beside("agents"), "client_name"); len(clients) != 1 {
		t.Errorf("the agents' tmux has the clients %q", clients)
	}
}

func TestNoIDOfTheAgentsPassesForThePersons(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pw := startApart(t, tmux, "--safety", "destructive", "--max-wait", "20")
	pw.call("run_command", args{"command": "echo %0 @0 '$0'"}).want("output.0", "%0 @0 $0", "pane_id", "%a0")
	wantContains(t, pw.call("capture_pane", nil).str("result"), "\n%0 @0 $0\n")
	pw.call("clear_pane", nil)
	pw.call("display_message", args{"format_string": "#{pane_id} #{window_id} #{session_id} ##D"}).want("result", "%a0 @a0 $a0 #D")
	job := pw.call("start_process", args{"command": "echo up; cat", "patterns": "up"})
	job.want("pane_id", "%a1")
	cursor := pw.call("capture_since", args{"pane_id": "%a1"}).str("cursor")
	buffer := pw.call("load_buffer", args{"content": "x"}).str("buffer_name")

	bare := regexp.MustCompile(`[%@$]\d+\b[^a]`)
	for _, step := range strings.Split(strings.NewReplacer("JOB", job.str("command_id"), "CURSOR", cursor, "BUFFER", buffer).Replace(sweep), "\n")[1:] {
		step, fails := strings.CutPrefix(step, "!")
		tool, arguments, _ := strings.Cut(step, " ")
		call := pw.async(tool, parseValue(t, arguments).raw.(args))
		answer := regexp.MustCompile(`"(data|uri|attach_command)":"[^"]*"|(uri|attach_command)=(\\"[^"]*"|\S+)`).ReplaceAllString(call.response().String(), "")
		if call.failed() != fails || bare.MatchString(answer) || !regexp.MustCompile(`[%@$]a\d`).MatchString(answer) {
			t.Errorf("%s: %.1500s", step, answer)
		}
	}
	if _, err := os.Stat(tmux.Socket); err == nil {
		t.Error("the person's tmux was started")
	}
}

// sweep is calls whose answers name something. Those after "!" fail.
const sweep = `
list_panes {}
list_panes {"window_id": "@a0"}
list_panes {"socket_name": "agents"}
list_windows {"session_id": "$a0"}
list_sessions {}
list_commands {"pane_id": "%a1"}
search_panes {"pattern": "up", "session_name": "panewire"}
wait_for_command {"command_id": "JOB", "timeout": 0}
capture_since {"command_id": "JOB"}
capture_since {"cursor": "CURSOR"}
!capture_since {"cursor": "CURSOR", "pane_id": "%a0"}
send_and_wait {"pane_id": "%a1", "text": "again", "patterns": "again"}
wait_for_text {"cursor": "CURSOR", "patterns": "again"}
wait_for_text {"pane_ids": ["%a0", "%a1"], "all": true, "timeout": 0}
!wait_for_text {"pane_ids": ["%a0", "%a9"]}
send_keys {"pane_id": "%a1", "keys": "x"}
send_keys_batch {"operations": [{"pane_id": "%a1", "keys": "x"}, {"pane_id": "%a9", "keys": "x"}]}
paste_text {"pane_id": "%a1", "text": "x"}
paste_buffer {"pane_id": "%a1", "buffer_name": "BUFFER"}
!run_command {"pane_id": "%a1", "command": "true", "timeout": 1}
!run_command {"session_id": "$a9", "command": "true"}
!run_command {"window_id": "@a9", "command": "true"}
!get_window_info {"window_index": 9}
ask_person {"pane_id": "%a1", "message": "x", "timeout": 0}
snapshot_pane {}
screenshot_pane {"pane_id": "%a1"}
screenshot_pane {"window_id": "@a0"}
get_pane_info {}
get_window_info {}
get_session_info {}
pipe_pane {"pane_id": "%a1"}
enter_copy_mode {"pane_id": "%a1"}
exit_copy_mode {"pane_id": "%a1"}
!exit_copy_mode {"pane_id": "%a1"}
clear_pane {"pane_id": "%a1"}
set_option {"option": "@x", "value": "y", "scope": "pane", "target": "%a1"}
show_option {"option": "@x", "scope": "session"}
split_window {"shell": "cat"}
swap_pane {"source_pane_id": "%a2", "target_pane_id": "%a0"}
select_pane {"pane_id": "%a2"}
resize_pane {"pane_id": "%a2", "height": 5}
set_pane_title {"pane_id": "%a2", "title": "x"}
find_pane_by_position {"corner": "top-left"}
select_layout {"layout": "tiled"}
respawn_pane {"pane_id": "%a2"}
close_pane {"pane_id": "%a2"}
close_pane {"pane_id": "%a2"}
create_window {}
rename_window {"window_id": "@a2", "new_name": "x"}
resize_window {"window_id": "@a2", "width": 50}
select_window {"window_id": "@a2"}
move_window {"window_id": "@a2", "destination_session": "$a0", "destination_index": 7}
!rename_window {"window_id": "@a9", "new_name": "x"}
kill_window {"window_id": "@a2"}
rename_session {"new_name": "panewire"}
call_readonly_tools_batch {"operations": [{"tool": "get_pane_info"}, {"tool": "capture_pane", "arguments": {"pane_id": "%a9"}}]}
interrupt {"pane_id": "%a1"}
!kill_pane {"pane_id": "%a9"}`

func TestBothServersAreInReach(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	theirs := tmux.Session("work", "cat")
	pw, plain := startApart(t, tmux), start(t, tmux)
	buffer := pw.call("load_buffer", args{"content": "from the agent"}).str("buffer_name")
	own := pw.call("get_pane_info", nil)
	own.want("pane_id", "%a0")
	pw.call("paste_buffer", args{"pane_id": theirs, "buffer_name": buffer})
	tmux.WaitFor(theirs, "from the agent")
	plain.call("show_buffer", args{"buffer_name": buffer}).want("content", "from the agent")
	plain.call("delete_buffer", args{"buffer_name": buffer})
	pw.fail("show_buffer", args{"buffer_name": buffer}, "does not exist")

	// Sent together, they keep their order, and any client takes the id.
	first, second := pw.async("send_keys", args{"keys": "echo one", "enter": false}), pw.async("send_keys", args{"pane_id": "%a0", "keys": "two"})
	both := pw.async("wait_for_text", args{"pane_ids": []string{theirs, "%a0"}, "patterns": "onetwo"})
	first.result()
	second.result()
	both.result().want("found", true, "pane_id", "%a0")
	wantContains(t, plain.call("capture_pane", args{"pane_id": "%a0"}).str("result"), "onetwo")
	pw.call("send_keys", args{"pane_id": theirs, "keys": "theirs"})
	pw.call("wait_for_text", args{"pane_ids": []string{theirs, "%a0"}, "patterns": "theirs"}).want("pane_id", theirs)
	start(t, tmux, "-L", "agents").call("list_panes", nil).want("total", 1, "result.0.pane_id", "%0")

	// A channel is on the server of the latest input.
	tmux.Run("wait-for", "-S", "here")
	pw.call("wait_for_channel", args{"channel": "here"})
	pw.call("run_command", args{"command": tmuxtest.Binary() + " wait-for -S there"})
	pw.call("wait_for_channel", args{"channel": "there"})

	for _, uri := range []string{own.str("uri"), pw.call("get_session_info", nil).str("uri"), pw.call("get_window_info", nil).str("uri")} {
		wantContains(t, pw.request("resources/read", args{"uri": uri}).str("result.contents.0.text"), `pane_id":"%a0"`)
	}
	pw.fail("capture_since", args{"cursor": pw.call("capture_since", nil).str("cursor"), "pane_id": "%0"}, "another pane, %a0")
	pw.fail("swap_pane", args{"source_pane_id": "%a0", "target_pane_id": theirs}, "two tmux servers")
	pw.fail("move_window", args{"destination_session": "work"}, "two tmux servers")
	pw.fail("move_window", args{"window_id": "@0", "destination_session": "panewire"}, "two tmux servers")
	pw.call("start_process", args{"command": "true", "session_name": "work", "until_exit": true}).want("pane_id", "%1")
	pw.call("create_session", args{"session_name": "panewire"}).want("session_id", "$1")
	pw.fail("capture_pane", args{"session_name": "panewire"}, "the person's ($1) and the agents' ($a0)")
}

func TestAListingSaysWhichServerItCouldNotRead(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work", "cat")
	pw := startApart(t, tmux, "--tmux-bin", standIn(t, tmux, `case "$*" in *"-L default"*) echo "Permission denied" >&2; exit 1; esac; exec tmux "$@"`))
	pw.fail("list_panes", nil, "Permission denied")
	pw.call("run_command", args{"command": "true"})
	listed := pw.call("list_panes", nil)
	listed.want("total", 1, "result.0.pane_id", "%a0")
	wantContains(t, listed.str("unlisted"), "The person's tmux could not be read", "Permission denied")
}

func TestAServerThatPanewireStartsHasOnlyALoginsVariables(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g @theirs yes")
	pw := startEnv(t, tmux, []string{"DB=prod", "TZ=Asia/Tokyo", "LD_LIBRARY_PATH=/nowhere", "PATH=" + tmux.Dir + "/.bin:/venv/bin:" + os.Getenv("PATH")}, "--own-pane")
	pw.call("run_command", args{"command": "true"})
	pw.call("create_session", nil)
	for server, theirs := range map[*tmuxtest.Server]string{tmux: "yes", tmux.Beside("agents"): ""} {
		global := server.Run("show-environment", "-g")
		wantContains(t, global, "TZ=Asia/Tokyo", "HOME="+tmux.Dir, "PATH="+tmux.Dir+"/.bin:/usr/local/bin:")
		if regexp.MustCompile(`DB=|/venv|LD_LIBRARY_PATH`).MatchString(global) {
			t.Errorf("%s has:\n%s", server.Socket, global)
		}
		if got := server.Run("show-options", "-gqv", "@theirs"); got != theirs {
			t.Errorf("on %s, the option from the person's tmux.conf is %q", server.Socket, got)
		}
	}
}

func TestATmuxThatNeedsTheClientsLibrariesStartsAndKeepsNone(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	needy := standIn(t, tmux, `[ "$LD_LIBRARY_PATH" = /opt/lib ] && exec tmux "$@"`)
	startEnv(t, tmux, []string{"LD_LIBRARY_PATH=/opt/lib"}, "--tmux-bin", needy).call("create_session", nil)
	if global := tmux.Run("show-environment", "-g"); strings.Contains(global, "/opt/lib") || strings.Contains(global, "/.bin") {
		t.Errorf("the server has:\n%s", global)
	}
}

func TestEightClientsMakeOneServerWhichEndsWhenEmpty(t *testing.T) {
	for _, daemon := range []string{"--no-daemon", "--no-daemon=false"} {
		t.Run(daemon, func(t *testing.T) {
			t.Parallel()
			tmux := tmuxtest.New(t, "")
			agents := tmux.Beside("agents")
			var clients []*client
			for range 8 {
				clients = append(clients, startApart(t, tmux, daemon))
			}
			// The second round meets a server that is exiting.
			for range 2 {
				var calls []*pending
				for _, pw := range clients {
					calls = append(calls, pw.async("run_command", args{"command": "echo $TMUX"}))
				}
				servers, panes := map[string]bool{}, map[string]bool{}
				for _, call := range calls {
					servers[call.result().str("output.0")], panes[call.result().str("pane_id")] = true, true
				}
				if sessions := agents.Run("list-sessions", "-F", "#{session_name}"); len(servers) != 1 || len(panes) != 8 || sessions != "panewire" {
					t.Fatalf("there are the servers %v, the sessions %q and the shells %v", servers, sessions, panes)
				}
				agents.Run("kill-session", "-t", "panewire")
			}
			awaitNoServer(t, agents)
		})
	}
}

func TestAPersonInTheirOwnTmuxIsAskedAndGetsThere(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Run("set-option", "-wu", "-t", tmux.Session("work"), "window-size") // so that it fits the seat
	person := takeSeat(t, tmux, "work")
	wantNoAttach := countAttaches(t, tmux)
	check(t, os.WriteFile(filepath.Join(tmux.Dir, "rules"), []byte(testPolicy), 0o600))
	pw := startApart(t, tmux, "--policy", "rules")

	asking := pw.async("run_command", args{"command": "touch asked"})
	person.sees("needs your approval")
	ui := openTUI(t, tmux, nil)
	ui.shows("1 for you")
	ui.press("a")
	ui.shows("in pane %a0, in")
	ui.press("y")
	asking.result().want("exit_status", 0)

	job := pw.call("start_process", args{"command": "echo Name?; head -n 1", "name": "greeter", "patterns": "Name"}).str("pane_id")
	waiting := pw.async("ask_person", args{"pane_id": job, "message": "Say who"})
	person.sees("Pane %a1 in panewire:1 needs you; answer only there (run tmux -L agents a -t %1): Say who")
	wantNoAttach()
	for _, way := range []string{"tmux -L agents a -t %1", binary + " attach %a1"} {
		person.press("C-u", way, "Enter")
		person.sees("greeter*")
		person.sees("  %a1")
		person.sees("Leave: Ctrl-b d. In a nested tmux, press Ctrl-b twice.")
		person.sees("Name?")
		if strings.HasPrefix(way, binary) {
			break
		}
		person.press("C-b", "C-b", "d")
		person.sees("[detached (from session panewire)]")
	}
	person.press("Ada", "Enter")
	wantContains(t, waiting.result().String(), "Ada")
}

func TestSubcommandsTakeTheAgentsIDs(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	all := startCLI(t, tmux, "events")
	all.through("state", "connected")
	pw := startApart(t, tmux)
	pw.call("run_command", args{"command": "kept=yes"})
	one := startCLI(t, tmux, "events", "--pane", "%a0")
	one.through("state", "connected")
	wantContains(t, runCLI(t, tmux, nil, "run", "--json", "--pane", "%a0", "--", "echo $kept").stdout, `"pane_id":"%a0"`, `"line":"yes"`)
	one.through("type", "output", "pane_id", "%a0")
	all.through("type", "output", "pane_id", "%a0")
	wantContains(t, runCLI(t, tmux, nil, "screenshot", "@a0", "-o", "shot.png").stderr, "Window @a0")
	wantContains(t, runCLI(t, tmux, nil, "call", "get_pane_info", `{"pane_id": "%a0"}`).stdout, `"@a0"`)
	job := pw.call("start_process", args{"command": "echo up; head -n 1", "patterns": "up"}).str("command_id")
	wantContains(t, runCLI(t, tmux, nil, "jobs").stdout, " %a1 ")
	waiting := startCLI(t, tmux, "wait", job)
	pw.call("send_keys", args{"pane_id": "%a1", "keys": "done"})
	if line := waiting.line(); strings.TrimSpace(line) != "up" {
		t.Errorf("wait printed %q", line)
	}
	runCLI(t, tmux, nil, "attach", "%a9").want(1, "", "found no %a9")
}

func TestTheAgentsServerIsOnTheFarHost(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	far, sshd := farHost(t, "")
	theirs := far.Session("work", "echo far work; cat")
	wantNoAttach := countAttaches(t, far)
	pw := startOverSSH(t, sshd.ConfigFile, "--ssh", sshd.Destination, "--own-pane")
	pw.call("run_command", args{"command": `echo "${TMUX%%,*}"`}).want("pane_id", "%a0", "output.0", far.Beside("agents").Socket)
	pw.call("list_panes", nil).want("result.0.pane_id", theirs, "result.1.pane_id", "%a0")
	pw.call("capture_pane", args{"pane_id": theirs}).want("result", "far work")
	wantNoAttach()
}
