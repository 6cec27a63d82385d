package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/sshtest"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// box is a machine behind a real sshd. Its logins start in home, and have WHERE=box.
type box struct {
	*sshtest.Server
	home string
	ssh  string // the command that logs in
}

// newBox has shell as its login shell. With "busybox", its PATH holds nothing but BusyBox.
func newBox(t testing.TB, shell string) box {
	home, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	program := tmuxtest.Need(t, shell)
	env := []string{"HOME=" + home, "WHERE=box", "SHELL=" + program}
	if shell == "busybox" {
		bin := t.TempDir()
		for name := range strings.FieldsSeq(outputOf(t, program, "--list")) {
			check(t, os.Symlink(program, filepath.Join(bin, name)))
		}
		env = append(env, "SHELL="+bin+"/sh", "PATH="+bin)
	}
	if shell == "zsh" {
		const rc = "HISTFILE=~/.zsh_history SAVEHIST=99; setopt inc_append_history\n"
		check(t, os.WriteFile(home+"/.zshrc", []byte(rc), 0o600))
		check(t, os.WriteFile(home+"/.zshenv", []byte("unsetopt global_rcs\n"), 0o600))
	}
	sshd := sshtest.Start(t, env)
	return box{sshd, home, "ssh -F " + sshd.ConfigFile + " " + sshd.Destination}
}

// enter runs a command that opens a shell, and returns that shell's user@host.
func (a agent) enter(command string) (on string) {
	a.t.Helper()
	ran := a.run(command)
	ran.want("outcome", "shell_ready")
	wantContains(a.t, ran.str("note"), "now on "+ran.str("on"), "@")
	return ran.str("on")
}

func outputOf(t testing.TB, program string, arguments ...string) string {
	out, err := exec.Command(program, arguments...).Output()
	check(t, err)
	return strings.TrimSpace(string(out))
}

func TestCommandsRunInsideSSH(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, shell := range []string{"bash", "dash", "zsh", "busybox"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			far, a := newBox(t, shell), newWorkspace(t, "bash").agentIn("shop", nil)
			before := outputOf(t, "ls", "-A", far.home)
			on := a.enter(far.ssh)
			if want := outputOf(t, "id", "-un") + "@" + outputOf(t, "uname", "-n"); on != want {
				t.Fatalf("on is %q, want %q", on, want)
			}
			a.gives(`echo "$WHERE" $PWD 'a!b' 100%; printf x; (exit 3)`, 3, "box "+far.home+" a!b 100%", "x").want("on", on)
			a.gives("echo $?; cd /usr # it's a comment", 0, "3")
			a.gives("cd /missing 2>/dev/null || exit 4; echo no", 4)
			wantContains(t, a.gives("pwd; exit 5", 5, "/usr").str("note"), "still on "+on)
			a.gives("set -e; false; echo no", 1)
			a.call("run_command", args{"command": "pwd", "cwd": far.home}).want("output", []string{far.home})
			const line = "\t'a' \"b\" \\n `c` $d é #%s !!"
			a.gives("cat <<'E'\n"+line+"\nE", 0, line)
			a.gives("cat <<'E' | uniq -c | tr -d ' \t'\n"+strings.Repeat(line+"\n", 1000)+"E", 0, "1000"+strings.Join(strings.Fields(line), ""))

			asks := a.run("printf 'Name? '; read n")
			asks.want("outcome", "awaiting_input", "on", on)
			wantContains(t, asks.str("note"), "probably")
			a.call("send_keys", args{"keys": "bob"})
			a.call("wait_for_command", nil).want("exit_status", 0)
			a.gives("echo $n $WHERE", 0, "bob box")

			for _, prompt := range []string{"", ">>> ", "go", "x> "} {
				a.gives("PS1='"+prompt+"'", 0)
				a.gives("printf $WHERE", 0, "box")
			}
			a.run("sh -c 'printf go:; exec sleep 600'").want("outcome", "awaiting_input")
			a.call("interrupt", args{"grace_seconds": 20}).want("outcome", "stopped")

			left := a.run("\n logout 7 # done\n")
			left.want("exit_status", 7, "note", "The shell is now on this machine.")
			if here := a.gives("echo $PWD$WHERE", 0, a.dir); here.has("on") {
				t.Fatalf("at home it says %s", here.value)
			}
			if history, _ := os.ReadFile(far.home + "/.zsh_history"); len(history) == 0 {
				_ = os.Remove(far.home + "/.zsh_history") // zsh makes it whenever it ends.
			}
			if after := outputOf(t, "ls", "-A", far.home); after != before {
				t.Fatalf("the far home holds %q", after)
			}
		})
	}
}

// ranNowhere fails if a command that was to touch the file "astray" has run.
func (a agent) ranNowhere(far box) {
	a.t.Helper()
	for _, dir := range []string{a.dir, far.home} {
		if _, err := os.Stat(dir + "/astray"); err == nil {
			a.t.Fatalf("a refused command has run in %s", dir)
		}
	}
}

// awaitHost waits until the listing has the first shell there.
func (a agent) awaitHost(on string) {
	a.t.Helper()
	tmuxtest.Eventually(a.t, "the shell to be on "+on, func() bool {
		listed, _ := a.call("list_panes", nil).find("result.0.on")
		return listed == on || listed == nil && on == ""
	})
}

var astray = args{"command": "touch astray"}

func TestShellsNestAndExitLeavesOneLevel(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		far, a := newBox(t, "dash"), w.agentIn("shop", nil)
		// Containers are other machines by name.
		w.file("bin/uname", "#!/bin/sh\necho pod\n")
		w.file(".bin/docker", "#!/bin/sh\nshift 3; PATH=~/bin:$PATH WHERE=pod exec ~/docker -qec \"$*\" /dev/null\n")
		check(t, os.Symlink(tmuxtest.Need(t, "script"), w.tmux.Dir+"/docker"))
		own := a.gives("true", 0).str("pane_id")
		near := a.enter("WHERE=nested bash --norc")
		a.gives("echo $WHERE", 0, "nested").want("on", near)
		pod := a.enter("docker exec -it pod sh")
		if !strings.HasSuffix(pod, "@pod") {
			t.Fatalf("the container is %q", pod)
		}

		// Calls that were sent together all wait for the login, and none goes to a sibling.
		login := a.async("run_command", args{"command": far.ssh})
		slow := a.async("run_command", args{"command": "sleep 0.6; echo $WHERE"})
		quick := a.async("run_command", args{"command": "echo $WHERE"})
		background := a.async("run_command", args{"command": "echo $WHERE", "run_in_background": true})
		on := login.result().str("on")
		for _, ran := range []result{slow.result(), quick.result(), a.call("wait_for_command", args{"command_id": background.result().str("command_id")})} {
			ran.want("output", []string{"box"}, "on", on, "pane_id", own)
		}
		job := a.job("echo here$WHERE")
		job.want("lines", []string{"here"})
		wantContains(t, job.str("note"), "runs on this machine", on)
		wantContains(t, a.call("list_panes", nil).text, "on="+on)

		endless := a.run("sh -c 'printf go:; exec sleep 600'")
		a.call("interrupt", args{"grace_seconds": 20}).want("outcome", "stopped", "on", on)
		a.call("wait_for_command", args{"command_id": endless.str("command_id")}).want("outcome", "interrupted")

		// A shell that was typed is not one that panewire knows.
		a.call("send_and_wait", args{"text": "PS1='other$ ' sh", "patterns": "other$ "})
		a.fail("run_command", astray, "force")
		a.call("run_command", args{"command": "echo $PS1", "force": true}).want("output", []string{"other$"}, "on", "unknown")
		a.call("send_and_wait", args{"text": "PS1=; exit"})
		a.awaitHost(on)

		a.run("exit").want("exit_status", 0, "note", "The shell is now on "+pod+".")
		a.gives("echo $WHERE", 0, "pod").want("on", pod)
		a.call("send_keys", args{"keys": "exit"})
		a.awaitHost(near)
		a.gives("echo $WHERE", 0, "nested").want("on", near)
		a.run("exit").want("note", "The shell is now on this machine.")
		a.gives("echo here$WHERE", 0, "here").want("pane_id", own)

		// Nothing is sent to another program, whatever its prompt looks like.
		w.file("bin/db", "#!/bin/sh\nprintf 'db$ '; read -r line; echo \"got $line\"\n")
		a.run("docker exec -it pod db").want("outcome", "awaiting_input")
		a.fail("run_command", astray, "force")
		a.call("send_and_wait", args{"text": "mine", "patterns": "got mine"}).want("outcome", "matched")
		a.ranNowhere(far)
	})
}

func TestALoginThatAsksQuestions(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	w := newWorkspace(t, "bash")
	// The key's passphrase is asked for here, and the password by the far side.
	w.file(".bin/login", "#!/bin/sh\nstty -echo; printf 'Password: '; read -r word; stty echo; echo\n"+
		"[ \"$word\" = made-up-word ] && exec sh\n")
	far, a := newBox(t, w.tmux.Dir+"/.bin/login"), w.agentIn("shop", nil)
	outputOf(t, "ssh-keygen", "-qp", "-a", "1", "-P", "", "-N", "made-up-phrase", "-f", filepath.Dir(far.ConfigFile)+"/user_key")
	ssh := "ssh -F " + far.ConfigFile + " " + sshtest.UnknownHostKey

	asks := a.run(ssh)
	asks.want("outcome", "awaiting_input")
	a.fail("run_command", astray, "not run", "waiting for input")
	a.call("send_and_wait", args{"text": "yes", "patterns": "passphrase"}).want("outcome", "matched")
	a.call("send_and_wait", args{"text": "made-up-phrase", "secret": true, "patterns": "Password:"}).want("outcome", "matched")
	in := a.call("send_and_wait", args{"text": "made-up-word", "secret": true})
	in.want("command_id", asks.str("command_id"))
	wantContains(t, in.str("note"), "now on "+in.str("on"), "@")
	a.gives("echo $WHERE", 0, "box").want("on", in.str("on"))
	a.run("exit")

	// A login that fails unseen, or behind which a command was sent, lets that command run nowhere.
	a.run(ssh).want("outcome", "password_prompt")
	a.call("send_and_wait", args{"text": "made-up-phrase", "secret": true, "patterns": "Password:"})
	a.call("send_keys", args{"keys": "wrong-word"})
	a.awaitHost("")
	a.fail("run_command", astray, "not run", "this machine")
	a.gives("mkfifo gate", 0)
	failing := a.async("run_command", args{"command": "cat gate; ssh -F " + far.ConfigFile + " " + sshtest.WrongKey})
	behind := a.async("run_command", astray)
	a.call("list_panes", nil) // Both have arrived.
	check(t, os.WriteFile(a.dir+"/gate", nil, 0))
	if failing.result().want("exit_status", 255); !behind.failed() {
		t.Fatal("the command that waited behind it has run")
	}
	a.gives("echo here$WHERE", 0, "here")
	a.ranNowhere(far)
}

func TestALinkThatDropsLetsNothingRunHereBySurprise(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "bash")
	far, a := newBox(t, "bash"), w.agentIn("shop", nil)
	on := a.enter(far.ssh)
	halfway := a.async("run_command", args{"command": "sh -c 'echo half$?; exec sleep 600'"})
	behind := a.async("run_command", astray)
	own := a.call("wait_for_text", args{"patterns": "half0"})
	own.want("on", on)
	far.Cut()
	lost := halfway.result()
	lost.want("outcome", "lost", "exit_status", nil, "on", on, "output.0", "half0")
	wantContains(t, lost.str("note"), "now on this machine")
	if !behind.failed() {
		t.Fatal("the command that waited behind it has run")
	}
	a.gives("echo here$WHERE", 0, "here")

	// While nothing runs, and whichever way the next command comes.
	for tool, next := range map[string]args{
		"run_command":   {"command": "touch astray", "cwd": a.dir, "run_in_background": true},
		"send_and_wait": {"text": "touch astray", "pane_id": own.str("pane_id")},
	} {
		far.Restore()
		a.enter("echo; " + far.ssh)
		far.Cut()
		a.awaitHost("")
		a.fail(tool, next, "not run", on, "this machine")
		a.gives("echo here$WHERE", 0, "here")
	}
	a.ranNowhere(far)
}

func TestAPersonsPaneInsideSSH(t *testing.T) {
	t.Parallel()
	far, term := newBox(t, "bash"), openTerminal(t, "bash")
	// The shell's own hooks mark the command that logs in, and the far shell has them too.
	hooks := `eval "$(` + binary + ` shell-init bash)"`
	check(t, os.WriteFile(far.home+"/.bashrc", []byte(hooks), 0o600))
	term.run(hooks)
	on := term.run(far.ssh).str("on")
	term.run("echo $WHERE").want("output", []string{"box"}, "on", on)
	term.call("list_commands", term.at(nil)).want("result.0.command", "echo $WHERE", "result.0.on", on, "result.1.outcome", "shell_ready")
	term.run("exit").want("exit_status", 0)

	// Where the person has logged in, nothing is sent unasked, and a dropped link is still noticed.
	pressAsPerson(term.tmux, term.pane, far.ssh+" -t 'PS1=theirs-$((1+1))$\\  sh'", "Enter")
	term.tmux.WaitFor(term.pane, "theirs-2$")
	term.fail("run_command", term.at(astray), "force")
	term.call("run_command", term.at(args{"command": "echo $WHERE", "force": true})).want("output", []string{"box"}, "on", "unknown")
	far.Cut()
	tmuxtest.Eventually(t, "the end of ssh", func() bool { return !strings.Contains(term.call("list_panes", nil).text, "on=") })
	term.fail("run_command", term.at(astray), "not run", "this machine")
	term.run("echo here$WHERE").want("output", []string{"here"})
}

func TestAFarShellOutlivesTheDaemon(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	w := newWorkspace(t, "bash")
	far := newBox(t, "bash")
	// Each of these calls is a process of its own.
	alone := func(command string) value { return w.callIn("cli", nil, command, "--no-daemon") }
	on := alone(far.ssh).str("on")
	there := alone("echo $WHERE")
	there.want("output", []string{"box"}, "on", on)
	alone("exit").want("exit_status", 0, "note", "The shell is now on this machine.")
	alone("echo here$WHERE").want("output", []string{"here"})

	first := w.agentIn("shop", nil, "--no-daemon")
	first.enter(far.ssh + " -o ProxyCommand='" + far.ssh + " -W %h:%p'")
	kept := first.gives("V=kept", 0)
	own := kept.str("pane_id")
	tmuxtest.Eventually(t, "tmux to know", func() bool {
		return strings.TrimSpace(w.agents.Run("display", "-pt", plainID(kept), "#{@panewire-far}")) != ""
	})
	check(t, first.cmd.Process.Kill())
	<-first.exited
	second := w.agentIn("shop", nil)
	second.fail("run_command", astray, "not run", "this machine", on, own)
	second.gives("echo here$WHERE", 0, "here")
	second.call("run_command", args{"command": "echo $V $WHERE", "pane_id": own}).want("output", []string{"kept box"}, "on", on)
	wantContains(t, second.call("list_commands", nil).text, "on="+on)
	third := w.agentIn("shop", nil)
	third.gives("true", 0)
	third.call("wait_for_command", args{"command_id": there.str("command_id")}).want("on", on, "output", []string{"box"})
	log, _ := spawnCommand(t, w.command("cli", nil, "log")).output()
	wantContains(t, log, on)
	// That ssh's ProxyCommand is no leftover.
	status, _ := spawnCommand(t, w.command("cli", nil, "status")).output()
	wantContains(t, status, "No command of an agent was found")
	second.ranNowhere(far)
}
