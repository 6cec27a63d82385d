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
			a.gives("pwd; exit 5", 5, "/usr")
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

			left := a.run("exit 7")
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
