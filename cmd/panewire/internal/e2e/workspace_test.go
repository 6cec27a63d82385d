package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// workspace is a home in which agents start as install has them, but with results that a test can read.
type workspace struct {
	*terminal // for its files
	agents    *tmuxtest.Server
	shell     string
}

// agent is a client with its own shell.
type agent struct {
	*client
	dir string
}

var agentFlags = []string{"--profile", "agent", "--results", "structured"}

func newWorkspace(t testing.TB, shell string) *workspace {
	tmux := tmuxtest.New(t, "")
	return &workspace{&terminal{client: &client{t: t}, tmux: tmux}, tmux.Beside("agents"), tmuxtest.Need(t, shell)}
}

func inBashAndZsh(t *testing.T, test func(t *testing.T, w *workspace)) {
	anyTmux(t)
	t.Parallel()
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			test(t, newWorkspace(t, shell))
		})
	}
}

func (w *workspace) isZsh() bool { return strings.HasSuffix(w.shell, "zsh") }

func (w *workspace) command(project string, env []string, arguments ...string) *exec.Cmd {
	cmd := panewireCommand(w.tmux, append([]string{"SHELL=" + w.shell}, env...), slices.Concat(agentFlags, arguments)...)
	cmd.Dir = filepath.Join(w.tmux.Dir, project)
	check(w.t, os.MkdirAll(cmd.Dir, 0o700))
	return cmd
}

func (w *workspace) agentIn(project string, env []string, flags ...string) agent {
	return w.started(w.command(project, env, flags...))
}

func (w *workspace) started(cmd *exec.Cmd) agent {
	c := newClient(spawnCommand(w.t, cmd))
	c.initialize()
	return agent{c, cmd.Dir}
}

// callIn runs a command through panewire call.
func (w *workspace) callIn(project string, env []string, command string, flags ...string) value {
	w.t.Helper()
	out, status := spawnCommand(w.t, w.command(project, env, slices.Concat([]string{"call"}, flags, []string{"run_command", "command=" + command})...)).output()
	if status != 0 {
		w.t.Fatalf("%q: status %d", command, status)
	}
	return parseValue(w.t, out)
}

func (w *workspace) panes() []string {
	listed, _ := w.agents.Try("list-panes", "-a", "-F", "#{pane_id}") // With none there is no server.
	return strings.Fields(listed)
}

func (a agent) run(command string) result {
	a.t.Helper()
	return a.call("run_command", args{"command": command})
}

func (a agent) gives(command string, status int, output ...string) result {
	a.t.Helper()
	ran := a.run(command)
	if got := ran.strs("output"); ran.str("outcome") != "exited" || ran.num("exit_status") != status || !slices.Equal(got, output) {
		a.t.Fatalf("%.300q gave %.2000s\nwant %d and %.2000q", command, ran.value, status, output)
	}
	return ran
}

func (a agent) job(command string) result {
	a.t.Helper()
	return a.call("start_process", args{"command": command, "until_exit": true})
}

// plainID is one of the agents' panes as tmux itself knows it.
func plainID(r result) string { return strings.Replace(r.str("pane_id"), "a", "", 1) }

func TestEachClientHasItsOwnVariablesAndTmuxHasNone(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "bash")
	const odd = "it's a \\ \"$x\" #{pane_id}\n\t`é`"
	prod := w.agentIn("one", []string{"DB=prod-3141", "ONLY=prod-3141", "ODD=" + odd})
	prod.gives(`echo $DB; printf %s "$ODD" | wc -c | tr -d ' '`, 0, "prod-3141", fmt.Sprint(len(odd)))
	theirs := prod.call("create_session", args{"session_name": "work"}).str("active_pane_id")
	prod.call("run_command", args{"pane_id": theirs, "command": "echo $DB"}).want("output", []string{"prod-3141"})

	dev := w.agentIn("two", []string{"DB=dev-2718", "CLAUDECODE=1"})
	const show = `echo "$DB,$ONLY,$CLAUDECODE"`
	dev.gives(show, 0, "dev-2718,,")
	dev.job(show).want("lines", []string{"dev-2718,,"})
	for tool, arguments := range map[string]args{"create_window": {"session_name": "work"}, "create_session": nil} {
		pane := dev.call(tool, arguments).str("active_pane_id")
		dev.call("run_command", args{"pane_id": pane, "command": show}).want("output", []string{"dev-2718,,"})
	}
	program := dev.call("split_window", args{"pane_id": theirs, "shell": show + "; cat"}).str("pane_id")
	w.tmux.WaitFor(program, "dev-2718,,")
	prod.call("respawn_pane", args{"pane_id": program})
	w.tmux.WaitFor(program, "prod-3141,prod-3141,")

	later := w.tmux.Session("later", "sh", "-c", `echo "[$DB]"; cat`)
	w.tmux.WaitFor(later, "[]")
	for _, server := range []*tmuxtest.Server{w.tmux, w.agents} {
		tables := server.Run("show-environment", "-g", ";", "show-environment", ";", "list-pane", "-a", "-F", "#{DB} #{pane_start_command}", ";", "list-buffers")
		if strings.Contains(tables, "3141") || strings.Contains(tables, "2718") {
			t.Fatalf("tmux holds a client's value:\n%s", tables)
		}
	}
}

func TestTheClientsValuesWinOverThePersonsFiles(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		profile, rc := ".bash_profile", "bash"
		if w.isZsh() {
			profile, rc = ".zprofile", "zsh"
		}
		w.file(profile, "export PATH=~/profile:/usr/bin:/bin FROM=profile; [ -n \"$BASH\" ] && . ~/.bashrc\n")
		w.addToRC(rc, "export VIRTUAL_ENV=rc GIT_PAGER=less; cd /; alias ls='echo aliased'; helper() { echo helped; }")
		for _, dir := range []string{"profile", "venv"} {
			w.file(dir+"/env", "#!/bin/sh\necho "+dir+"\n")
		}
		w.tmux.Session("theirs")
		venv := w.agentIn("shop", []string{"PATH=" + w.tmux.Dir + "/venv:" + w.tmux.Dir + "/.bin:/usr/bin:/bin", "VIRTUAL_ENV=venv", "GIT_PAGER=more"})
		const show = "env; echo $VIRTUAL_ENV $FROM $GIT_PAGER; pwd"
		want := []string{"venv", "venv profile cat", venv.dir}
		venv.gives(show, 0, want...)
		venv.job(show).want("lines", want)
		venv.gives("helper; ls -d /", 0, "helped", "/")

		desktop := w.agentIn("shop", []string{"PATH=/usr/bin:/bin"}, "--tmux-bin", tmuxtest.Binary())
		desktop.gives("env", 0, "profile")
		desktop.job("env").want("lines", []string{"profile"})
	})
}

func TestTheOwnShellIsOneThatModelsWriteFor(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for shell, want := range map[string]string{"zsh": "zsh", "fish": "bash", "dash": "bash", "bash": "bash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t, shell)
			w.addToRC("bash", "exec "+tmuxtest.Need(t, "fish"))
			w.addToRC("zsh", "setopt extended_glob no_clobber")
			a := w.agentIn("shop", nil)
			const habits = `echo === --include=*.go HEAD^ # it's fine` + "\n" + `x='1 2'; for n in $x; do echo "$n\n"; done; : >f; : >f; echo ${BASH:+bash}${ZSH_NAME-}`
			lines := []string{"=== --include=*.go HEAD^", `1\n`, `2\n`, want}
			a.gives(habits, 0, lines...)
			a.job(habits).want("lines", lines)
		})
	}
}

func TestANewClientStartsFreshAndFindsWhatStillRuns(t *testing.T) {
	for _, daemon := range []string{"--no-daemon", "--no-daemon=false"} {
		t.Run(daemon, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t, "bash")
			first := w.agentIn("shop #{x}", nil, daemon)
			own := first.gives("mkdir -p build other/build; cd other; export KEPT=yes", 0).str("pane_id")
			job := first.call("start_process", args{"command": "echo up; cat", "patterns": "up", "name": "dev"})
			first.run("cat").want("outcome", "awaiting_input", "pane_id", own)
			if windows := w.agents.Run("list-windows", "-F", "#{window_name}"); windows != "shop #{x}\nshop #{x}/dev" {
				t.Errorf("the windows are %q", windows)
			}
			first.stop()

			next := w.agentIn("shop #{x}", nil, daemon)
			fresh := next.gives(`rmdir build; echo "[$KEPT]"; ls -d other/*`, 0, "[]", "other/build")
			if fresh.str("pane_id") == own || fresh.has("note") {
				t.Fatalf("it got %s", fresh.value)
			}
			next.call("send_and_wait", args{"pane_id": own, "text": "still"}).want("lines", []string{"still"})
			wantContains(t, next.call("list_panes", nil).text, own, job.str("pane_id"))
			next.call("interrupt", args{"command_id": job.str("command_id")}).want("outcome", "stopped")
		})
	}
}

func TestClientsInProcessTablesOfTheirOwnShareNoShell(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	unshare := []string{tmuxtest.Need(t, "unshare"), "--pid", "--fork", "--mount-proc", "--kill-child"}
	if err := exec.Command(unshare[0], append(unshare[1:], "true")...).Run(); err != nil {
		t.Skipf("no PID namespace can be made: %v", err)
	}
	w := newWorkspace(t, "bash")
	agents := []agent{w.agentIn("shop", nil)}
	agents[0].gives("me=0", 0)
	w.addToRC("bash", "sleep 1")
	for i := range 2 {
		cmd := w.command("shop", nil, "--no-daemon")
		cmd.Path, cmd.Args = unshare[0], slices.Concat(unshare, cmd.Args)
		agents = append(agents, w.started(cmd))
		agents[i+1].gives(fmt.Sprintf("echo [$me]; me=%d", i+1), 0, "[]")
	}
	for i, a := range agents {
		a.gives("echo $me", 0, fmt.Sprint(i))
	}
}

func TestTheContextOutlivesItsShellAndItsDirectory(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		a := w.agentIn("shop", []string{"GONE=1"})
		check(t, os.Mkdir(a.dir+"/sub", 0o700))
		moved := a.async("run_command", args{"command": `cd sub; export V="1 'é'"; unset GONE; plain=1`})
		const show = `pwd; echo "$V,${GONE-unset},$plain"`
		want := []string{a.dir + "/sub", "1 'é',unset,1"}
		a.job(show).want("lines", want)

		w.agents.Run("kill-pane", "-t", plainID(moved.result()))
		replaced := a.gives(show, 0, want...)
		wantContains(t, replaced.str("note"), "background jobs are lost")

		check(t, os.Rename(a.dir, a.dir+".old"))
		w.file("shop/sub/new", "")
		a.gives("ls; cd ..", 0, "new")
		a.call("run_command", args{"command": "cd sub; read -r"}).want("outcome", "awaiting_input")
		pressAsPerson(w.agents, plainID(replaced), "Enter", "cd /; export BY=person; echo moved$?", "Enter")
		w.agents.WaitFor(plainID(replaced), "moved0\n$")
		a.gives("pwd; echo $BY", 0, a.dir+"/sub", "person")

		check(t, os.RemoveAll(a.dir+"/sub"))
		a.fail("run_command", args{"command": "touch wrong"}, "not run", a.dir+"/sub is gone")
		a.gives("ls; pwd", 0, a.dir)
		a.call("send_and_wait", args{"text": "cd /usr; echo typed$?", "patterns": "typed0"})
		a.gives("pwd", 0, "/usr")

		w.agents.Run("new-session", "-d", "-s", "theirs", ";", "move-window", "-s", plainID(replaced), "-t", "theirs:")
		if a.gives("pwd", 0, "/usr").str("pane_id") == replaced.str("pane_id") {
			t.Fatal("it ran in a pane that the person had moved away")
		}
	})
}

func TestCallKeepsAContextByDirectoryOrByName(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, daemon := range []string{"--no-daemon", "--no-daemon=false"} {
		t.Run(daemon, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t, "bash")
			const show = `echo "${PWD##*/},$V,$DB,$plain"`
			w.callIn("one", []string{"DB=prod"}, "cd /usr; export V=1; plain=p", daemon)
			w.callIn("two", nil, show, daemon).want("output", []string{"two,,,"})
			w.callIn("one", []string{"DB=dev"}, show, daemon).want("output", []string{"usr,1,dev,p"})
			w.callIn("one", nil, "export V=2", daemon, "--agent", "ada")
			w.callIn("two", nil, show, daemon, "--agent", "ada").want("output", []string{"one,2,,"})
		})
	}
}

func TestAtMostEightIdleShellsAreKept(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	w := newWorkspace(t, "bash")
	visit := func(project, command string, during func(a agent, pane string)) string {
		a := w.agentIn(project, nil, "--no-daemon")
		pane := plainID(a.run(command))
		during(a, pane)
		a.stop()
		return pane
	}
	nothing := func(agent, string) {}
	present := plainID(w.agentIn("present", nil).run("true"))
	spared := []string{present, visit("runs", "cat", nothing), visit("job", "(sleep 600 &)", nothing)}
	for _, keys := range [][]string{{"echo mine$?", "Enter"}, {"echo mine0"}} {
		spared = append(spared, visit("typed", "true", func(_ agent, pane string) {
			pressAsPerson(w.agents, pane, keys...)
			w.agents.WaitFor(pane, "mine0")
		}))
	}
	idle := []string{visit("talks", "true", func(a agent, pane string) {
		a.call("send_and_wait", args{"text": "echo a$?", "patterns": "a0"})
		w.agents.WaitFor(pane, "a0\n$") // One that is still at work when its client leaves is spared.
	})}
	for i := range 9 {
		idle = append(idle, visit(fmt.Sprint("tree", i), "true", nothing))
	}
	if got, want := w.panes(), slices.Concat(spared, idle[2:]); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("the panes are %v, want %v", got, want)
	}
}

// Not parallel, since it changes the binary under test.
func TestTmuxClosesAnIdleShellInTimeAndThenEnds(t *testing.T) {
	anyTmux(t)
	usual := binary
	defer func() { binary = usual }()
	binary = t.TempDir() + "/panewire"
	check(t, buildBinary(binary, "-X github.com/panewire/panewire/tools/internal/shells.keepIdle=1"))
	w := newWorkspace(t, "bash")
	a := w.agentIn("shop", nil, "--no-daemon")
	a.gives("true", 0)
	a.stop()
	awaitNoServer(t, w.agents)
}
