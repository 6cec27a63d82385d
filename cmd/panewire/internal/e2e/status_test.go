package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// project is a directory in which agents and the person's commands run.
type project struct {
	t    *testing.T
	tmux *tmuxtest.Server
	dir  string
}

func newProject(t *testing.T, tmux *tmuxtest.Server, name string) project {
	p := project{t, tmux, filepath.Join(tmux.Dir, name)}
	check(t, os.MkdirAll(p.dir, 0o700))
	return p
}

func (p project) spawn(arguments ...string) *process {
	cmd := panewireCommand(p.tmux, []string{"SHELL=/bin/bash"}, arguments...)
	cmd.Dir = p.dir
	return spawnCommand(p.t, cmd)
}

func (p project) agent(name string, flags ...string) *client {
	c := newClient(p.spawn(append([]string{"--profile", "agent", "--results", "structured", "--max-wait", "1h"}, flags...)...))
	c.request("initialize", args{"protocolVersion": "2025-11-25", "capabilities": withForms, "clientInfo": args{"name": name, "version": "1"}})
	return c
}

func (p project) panewire(arguments ...string) finishedCLI {
	process := p.spawn(arguments...)
	stdout, status := process.output()
	return finishedCLI{p.t, stdout, process.stderr(), status}
}

// sleeper is a command that writes its pid to a file, and goes on for ever.
func sleeper(name string) string { return "sh -c 'echo $$ >~/" + name + ".pid; exec sleep 1000'" }

func (p project) pidOf(name string) (pid string) {
	tmuxtest.Eventually(p.t, name+" to start", func() bool {
		text, _ := os.ReadFile(filepath.Join(p.tmux.Dir, name+".pid"))
		pid = strings.TrimSpace(string(text))
		return pid != ""
	})
	return pid
}

func (p project) wantAlive(names ...string) {
	p.t.Helper()
	for _, name := range names {
		if pid, _ := strconv.Atoi(p.pidOf(name)); syscall.Kill(pid, 0) != nil {
			p.t.Errorf("%s was stopped", name)
		}
	}
}

// The test stands for the host: it starts both the agent's panewire and the hook.
func TestTheHookWakesOnlyForItsOwnAgentsJobs(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	shop := newProject(t, tmuxtest.New(t, ""), "shop")
	settings := filepath.Join(shop.tmux.Dir, ".claude/settings.json")
	runInstall(t, shop.tmux, "claude").says("--wake", "Added to "+settings)
	runInstall(t, shop.tmux, "claude", "--no-wake").says("Removed panewire's hook")
	runInstall(t, shop.tmux, "claude").says("Already", "--no-wake")
	shop.panewire("wake").want(1, "")

	agent, other := shop.agent("one", "--wake"), shop.agent("two")
	other.call("start_process", args{"command": "sleep 1000", "timeout": 0})
	agent.call("start_process", args{"name": "dev", "command": "sleep 1000", "timeout": 0})
	shop.panewire("stop", "dev").says("Stopped job dev")
	shop.panewire("wake").want(1, "")
	build := agent.call("start_process", args{"name": "build", "command": "until [ -e finish ]; do sleep 0.1; done; echo words; exit 7", "timeout": 0})
	wantContains(t, build.str("notices.0"), `job "dev"`, "was stopped by the person")

	hooks := []*process{shop.spawn("wake"), shop.spawn("wake")}
	select {
	case <-hooks[0].exited:
	case <-hooks[1].exited:
		slices.Reverse(hooks)
	case <-time.After(patience):
		t.Fatal("neither hook gave way to the other")
	}
	putFile(t, filepath.Join(shop.dir, "finish"), "")
	want := `panewire: job "build" (command_id ` + build.str("command_id") + ") exited with status 7\n" +
		"wait_for_command with its command_id gives the output.\n"
	if said, status := hooks[1].output(); said != want || status != 0 || hooks[0].wait() != 1 {
		t.Errorf("the hooks exited with %d and %d, and the last said %q", hooks[0].wait(), status, said)
	}
	shop.panewire("wake").want(1, "")
}

func TestThePersonSeesAndStopsWhatAgentsRun(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmuxtest.Need(t, "python3")
	tmux := tmuxtest.New(t, "")
	home, shop, blog := newProject(t, tmux, ""), newProject(t, tmux, "shop"), newProject(t, tmux, "blog")
	home.panewire("status").says("No agent is connected. Rules: none",
		"No command of an agent was found", "may not be found")
	home.panewire("stop").want(2, "", "--here")
	putFile(t, filepath.Join(tmux.Dir, ".config/panewire/policy.toml"), "default = 'allow'\n[[rule]]\ncommand = 'touch asked'\ndecision = 'ask'\n")

	one, two := shop.agent("one"), blog.agent("two", "--no-daemon")
	const listen = `import socket, time; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1], file=open("port", "w"), flush=True); print("up" * 2); time.sleep(1000)`
	server := one.call("start_process", args{"name": "dev", "command": sleeper("child") + " & python3 -c '" + listen + "'", "patterns": []string{"upup"}})
	port := strings.TrimSpace(fileText(t, filepath.Join(shop.dir, "port")))
	two.call("start_process", args{"name": "dev", "command": "trap '' INT TERM; " + sleeper("stubborn"), "timeout": 0})
	shell := one.call("run_command", args{"command": sleeper("left") + " &"}).str("pane_id")
	const detach = "python3 -c 'import os, sys; os.setsid(); os.execvp(\"sh\", sys.argv[1:])' "
	var detached []string
	if runtime.GOOS == "linux" {
		one.call("run_command", args{"command": detach + sleeper("detached") + " &"})
		detached = append(detached, home.pidOf("detached"))
	}
	// The person works in the agent's shell, and in a pane where the agent has run a command.
	agents, inShell := tmux.Beside("agents"), strings.Replace(shell, "a", "", 1)
	agents.Run("send-keys", "-t", inShell,
		sleeper("mine")+" & : | "+detach+sleeper("my-daemon")+" & echo th''ere", "Enter")
	agents.WaitFor(inShell, "there")
	theirs := tmux.Session("work")
	one.call("run_command", args{"command": "true", "pane_id": theirs})
	pressAsPerson(tmux, theirs, sleeper("also-mine"), "Enter")
	chain := two.async("run_command", args{"command": sleeper("first") + "; " + sleeper("second"), "timeout": 3600})
	for _, name := range []string{"child", "stubborn", "left", "mine", "my-daemon", "also-mine", "first"} {
		home.pidOf(name)
	}
	tmuxtest.Eventually(t, "the leftover to become sleep", func() bool {
		name, _ := exec.Command("ps", "-o", "comm=", "-p", home.pidOf("left")).Output()
		return strings.Contains(string(name), "sleep")
	})
	question := one.async("start_process", args{"command": "touch asked"})
	one.notification("elicitation/create", 1)
	home.panewire("pause", shell).want(0, "")

	status := parseValue(t, home.panewire("status", "--json").stdout)
	status.want("agents.0.client", "one", "agents.0.project", shop.dir, "agents.1.client", "two", "agents.1.pid", two.pid(),
		"commands.0.name", "dev", "commands.0.agent_pid", one.pid(), "questions.0.client", "one", "pauses.0.pane_id", shell)
	if kinds := status.pluck("commands", "kind"); !slices.Equal(kinds, []string{"job", "job", "command", "leftover"}) {
		t.Fatalf("the status is %s", status)
	}
	wantDiagnosis(t, home.panewire("status"), 0, "~/shop mutating ~/.config/panewire/policy.toml", server.str("command_id")+" dev one",
		" "+port+" sh -c", "sleep (pid "+home.pidOf("left")+")", "one asks", "touch asked", "Paused until panewire resume: "+shell)
	question.cancel()

	home.panewire("stop", "dev").want(1, "", "several projects", "~/shop", "~/blog")
	home.panewire("stop", theirs).want(1, "", "no job or command")
	home.panewire("uninstall", "--purge").want(1, "", "nothing was changed", "panewire stop --all")
	home.panewire("pause").want(0, "")
	wantDiagnosis(t, newProject(t, tmux, "shop/src").panewire("stop", "--here"), 1, "Stopped job dev", "on port "+port, "Left leftover in "+shell)
	wantProcessesEnded(t, home.pidOf("child"))
	home.wantAlive("stubborn", "first", "left")
	wantContains(t, one.call("wait_for_command", args{"command_id": server.str("command_id")}).str("note"), "The person stopped it")

	home.panewire("resume").want(0, "")
	home.panewire("stop", "--all").says("Stopped job dev", "Stopped command", "Stopped leftover")
	chain.result().want("outcome", "interrupted")
	wantProcessesEnded(t, home.pidOf("stubborn"), home.pidOf("first"), home.pidOf("left"))
	wantProcessesEnded(t, detached...)
	home.wantAlive("mine", "my-daemon", "also-mine")
	for _, name := range []string{"mine", "my-daemon"} {
		pid, _ := strconv.Atoi(home.pidOf(name))
		check(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	home.panewire("stop", "--all").says("Nothing was found to stop", "may not be found")

	// A job outlives its daemon.
	orphan := one.call("start_process", args{"name": "orphan", "command": sleeper("orphan"), "timeout": 0}).str("pane_id")
	tmuxtest.Eventually(t, "the job to be noted in tmux", func() bool { return agents.Show(strings.Replace(orphan, "a", "", 1), "@panewire-job") != "" })
	home.pidOf("orphan")
	worker := one.worker()
	one.signalWorker(syscall.SIGKILL)
	awaitGone(t, worker)
	home.panewire("stop", "orphan").says("Stopped job orphan")
	wantProcessesEnded(t, home.pidOf("orphan"))
}
