package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// generatedText has the lengths and the characters of what agents write into files.
func generatedText(r *rand.Rand) string {
	pieces := []string{"func main() {", "\tif ok {", "\t}", "}", "", "x != y", "!!", "a!b", "é → 世界", "'", `"$HOME"`, `\`, `\n`, "`id`", "# c", "^a^b", "%s", "jk", "fi"}
	var text strings.Builder
	for size := []int{20, 200, 2000, 12000}[r.IntN(4)]; text.Len() < size; {
		for range r.IntN(4) {
			text.WriteString(pieces[r.IntN(len(pieces))])
		}
		text.WriteString("\n")
	}
	return text.String() + []string{"", "}\n", "\t}\n}\n"}[r.IntN(3)]
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func TestGeneratedCommandsRunOnceAndWhole(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		w.addToRC("bash", setups[4].rc)
		w.addToRC("zsh", setups[5].rc)
		hooked := newWorkspace(t, w.shell)
		dialect := filepath.Base(w.shell)
		hooked.addToRC(dialect, `eval "$(`+binary+` shell-init `+dialect+`)"`)
		theirs := hooked.tmux.Session("work", w.shell, "-i")
		tmuxtest.Eventually(t, "the hooks", func() bool { return hooked.tmux.Show(theirs, "@panewire-hooks") != "" })

		for at, home := range map[string]*workspace{"": w, theirs: hooked} {
			a, r := home.agentIn("shop", nil), rand.New(rand.NewPCG(1, 2))
			const count = 30
			for i := range count {
				text, file := generatedText(r), filepath.Join(a.dir, fmt.Sprint(i))
				command := "cat > " + file + " <<'EOF'\n" + text + "EOF"
				switch r.IntN(5) {
				case 0:
					command = "sh -c '\nprintf %s \"$1\" >\"$0\"\n' " + file + " " + quoted(text)
				case 1:
					command = "if true\nthen\n" + command + "\n:\nfi"
				}
				arguments := args{"command": command}
				if at != "" {
					arguments["pane_id"] = at
				}
				a.call("run_command", arguments).want("outcome", "exited", "exit_status", 0, "output", []string{})
				if got, _ := os.ReadFile(file); string(got) != text {
					t.Fatalf("%q wrote %q", command, got)
				}
			}
			a.call("list_commands", nil).want("total", count)
		}
	})
}

// The snippets print nothing that names the shell or a line.
var likeBashC = []string{
	`trap 'echo bye $?' EXIT; echo work; false`,
	`trap 'echo bye; exit 4' EXIT; exit 3`,
	`trap 'echo never' EXIT; trap - EXIT; echo on`,
	`f() { local t=mine; trap 'echo trap' EXIT; exit 5; }; f; echo never`,
	`(trap 'echo inner' EXIT; echo sub); echo outer`,
	`trap 'echo failed $?' ERR; false; echo on; (exit 2)`,
	`trap 'echo got' USR1; kill -USR1 $$; sleep 0.01; echo on`,
	`set -e; trap 'echo cleanup $?' EXIT; sh -c 'exit 6'; echo never`,
	`set -e; f() { false; echo never; }; f; echo never`,
	`set -e; false || echo handled; ! true; if false; then :; fi; false && true; echo on`,
	`set -e; (false; echo never); echo never`,
	`set -e; set +e; false; echo on`,
	`set -e; for i in 1 2; do echo $i; false; done`,
	`set -eo pipefail; false | true; echo never`,
	`false | true; echo $?`,
	`printf 'b\na\n' | sort | while read -r x; do echo "<$x>"; done`,
	`yes | head -n 2`,
	`exec > out; echo hidden; cat out >&2`,
	`exec 2>/dev/null; ls /missing; echo on`,
	`exec 3> three; echo x >&3; exec 3>&-; cat three`,
	`echo in > file; exec < file; read -r x; echo $x`,
	`exec >&-; true`,
	`{ echo hidden; exit 7; } > /dev/null`,
	`exec > >(sleep 0.05; tr a-z A-Z); echo late`,
	`exec sh -c 'echo replaced; exit 8'`,
	`sleep 0.05 & wait; echo $?`,
	`(exit 9) & wait $!`,
	`cat & wait; echo done`,
	`sleep 600 & kill $!; wait $! 2>/dev/null; echo $?`,
	`exit`, `false; exit`, `exit 300`,
	`x=$(echo a; exit 3); echo $? $x`,
	`echo a | { read -r x; exit 4; } | cat; echo on`,
	`printf 'exit 11\n' > leaves; . ./leaves; echo never`,
	`printf 'set -e\ncd /missing 2>/dev/null\necho never\n' > deploy.sh; . ./deploy.sh; echo never`,
	`image=app; echo $image:latest "$image:amd64"; words=(a b); echo ${words[0]} ${#words[@]}`,
	`false | (exit 3) | true; echo "${PIPESTATUS[0]} ${PIPESTATUS[1]}" 'PIPESTATUS'`,
	`umask 077; : > private; ls -l private | cut -c1-10`,
	`: > public; ls -l public | cut -c1-10`,
	`set -f; echo /us*`, `echo /us*`,
	`set -- a 'b c'; echo $# "$2"`, `echo $#`,
	`set -a; auto=1; sh -c 'echo $auto'`, `manual=1; sh -c 'echo "[$manual]"'`,
	`ulimit -n 64; ulimit -n`, `ulimit -n`,
	`alias ls=false`, `ls -d /`,
	`echo "a!b" '!!' # comment`,
	`sh -c 'kill -INT $$'; echo $?`,
	`printf 'no newline'`,
	`IFS=,; v='a,b c'; printf '<%s>' $v`, `v='a,b c'; printf '<%s>' $v`,
	`[[ ab12 =~ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"`,
}

var likeBashCInBash = []string{
	"set -u\nexec 2>/dev/null\necho $unset_name\necho never",
	"exec 2>/dev/null\necho a\necho )\necho never",
	`trap 'echo a' EXIT; trap 'echo b' INT; trap -p EXIT INT; saved=$(trap -p EXIT); echo "$saved"`, `trap -p INT`,
	`set -E; trap 'echo in $FUNCNAME' ERR; f() { false; :; }; f`, `trap 'echo never' ERR; f() { false; :; }; f`,
	`shopt -s nullglob; echo missing*`, `echo missing*`,
	`false | true; echo ${PIPESTATUS[*]}`, "\necho $LINENO",
	`set -o posix; echo on`, `trap 'echo debug' DEBUG; :`,
}

func TestTheOwnShellAnswersAsBashCDoes(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		a, snippets := w.agentIn("shop", nil), likeBashC
		if !w.isZsh() {
			snippets = slices.Concat(snippets, likeBashCInBash)
		}
		own, elsewhere := a.gives("kept() { echo kept; }", 0).str("pane_id"), t.TempDir()
		for _, snippet := range snippets {
			plain := exec.Command(tmuxtest.Need(t, "bash"), "-c", snippet)
			plain.Dir, plain.Env = elsewhere, w.tmux.Env()
			out, _ := plain.CombinedOutput() // Its status is compared.
			var want []string
			for line := range strings.Lines(string(out)) {
				want = append(want, strings.TrimSuffix(line, "\n"))
			}
			if strings.HasPrefix(snippet, "ulimit -n") && !strings.Contains(snippet, ";") {
				want = a.job("ulimit -n").strs("lines") // Go raises its own limit.
			}
			a.gives(snippet, plain.ProcessState.ExitCode(), want...)
		}
		a.gives("kept", 0, "kept").want("pane_id", own)
	})
}

func TestOneCommandNeverSpoilsTheNext(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		a := w.agentIn("shop", nil)
		modes := a.run("stty -g").strs("output")
		gate := filepath.Join(a.dir, "gate")
		own := a.gives("mkfifo gate; (cat gate; echo listening; sleep 600; :) &", 0)
		check(t, os.WriteFile(gate, nil, 0))
		w.agents.WaitFor(plainID(own), "listening")
		a.gives("echo ok", 0, "ok")
		a.gives("true & wait", 0)

		a.call("run_command", args{"command": "sleep 601", "timeout": 0.1}).want("outcome", "timeout")
		tmuxtest.Eventually(t, "the program", func() bool {
			return strings.Contains(outputOf(t, "ps", "-o", "args=", "-t", w.agents.Show(plainID(own), "pane_tty")), "sleep 601")
		})
		a.call("interrupt", nil).want("outcome", "stopped", "job", "sleep 601")
		a.call("wait_for_command", nil).want("outcome", "interrupted", "exit_status", 130)
		sleeper := a.run(`ps -o pid=,args= -t "$(tty)" | awk '$2 == "sleep" {print $1}'`).strs("output")
		a.gives("kill %1", 0)
		wantProcessesEnded(t, sleeper[0])

		for _, spoiler := range []string{
			`sh -c 'stty raw -echo; kill -9 $$'`, "exec > log", "exec 9> lock 2>/dev/null", "exec 0<&-", "export PS1=", "set -ux", "PATH= true",
			"unset PROMPT_COMMAND PS0 precmd_functions preexec_functions", `printf '\033[?1049h'`, "IFS=x; set -o vi", "unalias -a",
		} {
			a.run(spoiler).want("outcome", "exited", "state_persisted", true)
			next := a.gives(`stty -g; ls /dev/fd/9 2>/dev/null; echo "err$nothing" >&2`, 0, modes[0], "err")
			if next.want("pane_id", own.str("pane_id")); next.has("note") {
				t.Fatalf("after %q: %s", spoiler, next.value)
			}
		}
		wantContains(t, a.gives(`sh -c 'kill -KILL $$'; echo next`, 0, "next").str("note"), "137", "SIGKILL")
		a.gives("set -euo pipefail; cd /usr; v=1; f() { echo f$v; }; false; echo never", 1)
		a.gives("f; false; pwd", 0, "f1", "/usr")

		lost := a.run("export W=1\nset -eu; echo $unset_name; echo never")
		// zsh then ends without its exit hooks, so tmux may drop the message, which the answer must say.
		told := strings.Contains(lost.text, "unset_name") || w.isZsh() && strings.Contains(lost.text, "last output")
		if !told || strings.Contains(lost.text, "never") || !lost.has("note") {
			t.Fatalf("it gave %s", lost.value)
		}
		wantContains(t, a.gives("pwd", 0, "/usr").str("note"), "are lost")
	})
}

func TestAnUnclosedQuoteGivesOnlyItsOwnError(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		a := w.agentIn("shop", nil)
		if ran := a.run(`echo "open`); ran.num("exit_status") == 0 || len(ran.strs("output")) != 1 {
			t.Errorf("got %s", ran.value)
		}
		a.run(`echo a \`).want("exit_status", 0)
	})
}

func TestACommandThatCanNeverEndSaysWhy(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		a := w.agentIn("shop", nil)
		for command, cause := range map[string]string{
			tmuxtest.Need(t, "vim") + " --not-a-term -u NONE | tail": "editor vim", "timeout 600 stty -echo": "`stty` was stopped",
		} {
			stuck := a.run(command)
			stuck.want("outcome", "stuck")
			wantContains(t, stuck.str("note"), cause)
			a.call("interrupt", args{"grace_seconds": 0.2}).want("outcome", "stopped")
			a.gives("echo ok", 0, "ok").want("pane_id", stuck.str("pane_id"))
		}
	})
}

func TestAPersonSeesTheCommandsAndCanWorkThere(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		w.addToRC(filepath.Base(w.shell), "alias mine='echo aliased'")
		a := w.agentIn("shop", nil)
		own := a.gives("echo one", 0, "one")
		pane := plainID(own)
		a.call("run_command", args{"command": "pwd\nexit 3", "cwd": "..", "description": "where \033[2J"}).want("output", []string{w.tmux.Dir})
		a.gives("pwd", 0, a.dir)
		w.agents.WaitFor(pane, a.dir+"\n$")
		want := "$ echo one\none\n$ pwd\nexit 3  # in " + w.tmux.Dir + "  # where ?[2J\n" + w.tmux.Dir + "\n$ pwd\n" + a.dir + "\n$"
		if shown := regexp.MustCompile(` *\n+`).ReplaceAllString(strings.TrimSpace(w.agents.Capture(pane)), "\n"); shown != want {
			t.Fatalf("the pane shows:\n%s", shown)
		}
		a.call("wait_for_text", args{"patterns": "pwd", "timeout": 0}).want("found", false)

		pressAsPerson(w.agents, pane, "mine; sleep 600", "Enter")
		tmuxtest.Eventually(t, "their job", func() bool { return w.agents.Show(pane, "pane_current_command") == "sleep" })
		pressAsPerson(w.agents, pane, "C-z", "kill -9 %%; echo gone$?", "Enter")
		w.agents.WaitFor(pane, "gone0")
		tmuxtest.Eventually(t, "the prompt", func() bool { return strings.HasSuffix(strings.TrimSpace(w.agents.Capture(pane)), "\n$") })
		wantContains(t, w.agents.Capture(pane), "\naliased")

		for _, typed := range [][]string{{"touch half"}, {"if true; then", "Enter"}} {
			pressAsPerson(w.agents, pane, typed...)
			w.agents.WaitFor(pane, typed[0])
			named := args{"pane_id": own.str("pane_id"), "command": "ls"}
			a.fail("run_command", named, "half typed", "discard_typed")
			wantContains(t, a.gives("ls", 0).str("note"), "another shell")
			named["discard_typed"] = true
			discarded := a.call("run_command", named)
			discarded.want("output", []string{}, "exit_status", 0)
			wantContains(t, discarded.str("note"), "discarded")
		}
	})
}

func TestACancelledCallLeavesNoFile(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	w := newWorkspace(t, "bash")
	a := w.agentIn("shop", nil)
	files := a.run("echo $__pw_files").str("output.0")
	for range 20 {
		a.async("run_command", args{"command": ": private words"}).cancel()
	}
	a.gives("true", 0)
	tmuxtest.Eventually(t, "the shell's files to go", func() bool {
		left, _ := filepath.Glob(files + ".*")
		return left == nil
	})
}

func TestAPersonsLastStatusReachesTheFirstCommand(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "bash")
	pressAsPerson(term.tmux, term.pane, "sh -c 'echo theirs$?; exit 7'", "Enter")
	term.promptsAfter("theirs0")
	term.exact("echo $?", 0, "7")
	term.run("false")
	term.exact("echo $? # "+strings.Repeat("long ", 400), 0, "1")
	elsewhere := term.call("run_command", term.at(args{"command": "pwd", "cwd": "/usr"}))
	elsewhere.want("output", []string{"/usr"}, "state_persisted", false)
	term.exact("pwd", 0, term.tmux.Dir)
}

func TestAMegabyteIsACommandAndAJob(t *testing.T) {
	inBashAndZsh(t, func(_ *testing.T, w *workspace) {
		command := "wc -c <<'EOF' | tr -d ' '\n" + strings.Repeat("it's \\ \"$x\" abc\n", 1<<16) + "EOF"
		a := w.agentIn("shop", nil)
		a.gives(command, 0, fmt.Sprint(1<<20))
		a.job(command).want("exit_status", 0, "lines", []string{fmt.Sprint(1 << 20)})
	})
}

func TestACredentialThatACommandExportsIsMasked(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	w := newWorkspace(t, "bash")
	w.file("shop/.env", "export SHOP_TOKEN=made-up-0123456789abcdef\n")
	w.agentIn("shop", nil).gives("source .env; echo $SHOP_TOKEN", 0, "[secret:SHOP_TOKEN]")
}

func TestAnswersHoldWhatIsNeededAndLittleElse(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		a := w.agentIn("shop", nil)
		var ids []string
		for _, command := range []string{"echo first; exit 1", "seq 30; exit 2", "echo fine"} {
			ids = append(ids, a.call("run_command", args{"command": command, "run_in_background": true}).str("command_id"))
		}
		a.call("wait_for_command", args{"command_ids": ids, "all": true}).want("output", []string{"first"},
			"commands.1.earlier_lines", 10, "commands.1.tail.19", "30", "commands.2.tail", []string{"fine"})
		if w.isZsh() {
			a.gives("true", 0)
			a.call("send_and_wait", args{"text": "printf '100%%'", "quiet_ms": 30000, "patterns": `\$ $`, "regex": true}).
				want("lines.0", "100%")
		}

		brief := w.agentIn("shop", nil, "--results", "text")
		text := func(tool string, arguments args) string {
			return brief.async(tool, arguments).response().str("result.content.0.text")
		}
		long := text("run_command", args{"command": `echo a; printf 'S%020000dE\n' 0; echo b; printf 'T%0100000dF' 0`})
		wantContains(t, long, "\na\nS000", "[… 17002 bytes of this line left out …]", "0E\nb\nT00", "00F", "capture_since")
		if len(long) > 7000 {
			t.Fatalf("the answer has %d bytes", len(long))
		}
		_, id, _ := strings.Cut(long, "command_id=")
		wantContains(t, text("capture_since", args{"command_id": id[:10], "grep": "^S"}), fmt.Sprintf("S%020000dE", 0))
	})
}

func TestAShellSurvivesCtrlCBetweenCommandsAndIsReplacedAfterARespawn(t *testing.T) {
	inBashAndZsh(t, func(t *testing.T, w *workspace) {
		a := w.agentIn("shop", []string{"FROM=client"})
		pane := a.gives("true", 0)
		if w.isZsh() { // The hook stands for a Ctrl-C that comes just after a command's end.
			a.gives(`once() { precmd_functions=(${precmd_functions:#once}); kill -INT $$; sleep 1; }; precmd_functions+=(once); export A=1`, 0)
			a.gives("echo $A", 0, "1").want("pane_id", pane.str("pane_id"))
		}
		a.gives("export B=2", 0)
		a.gives("echo $B", 0, "2")
		// The pane must be silent: tmux crashes on a respawn while it has output queued, such as a prompt.
		a.run("cat").want("outcome", "awaiting_input", "pane_id", pane.str("pane_id"))
		w.agents.Run("respawn-pane", "-k", "-t", plainID(pane))
		a.call("wait_for_text", args{"pane_id": pane.str("pane_id"), "quiet_ms": 100})
		w.agents.Run("send-keys", "-t", plainID(pane), "echo up$((1+1))", "Enter")
		prompted := regexp.MustCompile(`up2\s+\S`)
		tmuxtest.Eventually(t, "the prompt", func() bool { return prompted.MatchString(w.agents.Capture(plainID(pane))) })
		for range 2 {
			a.gives("echo $FROM$B", 0, "client2")
		}
	})
}

func TestAComputedCredentialNeverReachesTheRecord(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	w := newWorkspace(t, "bash")
	w.file("shop/vault", "made-up-0123456789abcdef\n")
	a := w.agentIn("shop", nil)
	id := a.run(`export SHOP_TOKEN=$(cat vault); echo "got $SHOP_TOKEN"; read -r _`).str("command_id")
	a.call("list_commands", nil) // It has the record written.
	runCLI(t, w.tmux, nil, "log", id).want(0, "", "only at its end")
	a.call("send_keys", args{"keys": "C-d", "enter": false})
	runCLI(t, w.tmux, nil, "log", "-f", id).want(0, "got [secret:SHOP_TOKEN]\n")
}

func TestAJobThatHasEndedIsNotListedAsIdle(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	w := newWorkspace(t, "bash")
	w.file(".bin/sleep", "#!/bin/sh\nexec cat\n") // With this the pane lingers for as long as the test.
	a := w.agentIn("shop", nil)
	job := a.job("exit 3").str("pane_id")
	a.call("get_pane_info", args{"pane_id": job}).want("pane_dead", true, "busy", false)
	if w.agents.Show(strings.Replace(job, "a", "", 1), "pane_dead") != "0" {
		t.Fatal("the pane has not lingered")
	}
}
