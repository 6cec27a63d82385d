package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// setup is a shell as somebody has set it up.
type setup struct {
	name, shell, rc string
	needs           []string
}

var rcFiles = map[string]string{"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}

const (
	autosuggestions = "/usr/share/zsh-autosuggestions/zsh-autosuggestions.zsh"
	highlighting    = "/usr/share/zsh-syntax-highlighting/zsh-syntax-highlighting.zsh"
)

var setups = []setup{
	{"bash", "bash", "", nil},
	{"zsh", "zsh", "", nil},
	{"fish", "fish", "", nil},
	{"fish 4", "fish4", "", nil},
	{"bash in vi mode", "bash", `set -o vi; bind '"jk": vi-movement-mode'`, nil},
	{"zsh in vi mode", "zsh", `bindkey -v; bindkey jk vi-cmd-mode; pair() { LBUFFER+='{'; RBUFFER="}$RBUFFER" }; zle -N pair; bindkey '{' pair`, nil},
	{"zsh with plugins", "zsh", "source " + autosuggestions + "; source " + highlighting, []string{autosuggestions, highlighting}},
	{"bash with starship and direnv", "bash", `eval "$(starship init bash)"; eval "$(direnv hook bash)"`, []string{"starship", "direnv"}},
	{"zsh with starship and direnv", "zsh", `eval "$(starship init zsh)"; eval "$(direnv hook zsh)"`, []string{"starship", "direnv"}},
	{"fish with starship and direnv", "fish", "starship init fish | source; direnv hook fish | source", []string{"starship", "direnv"}},
}

// home prepares a tmux whose new panes start the set-up's shell. No session exists yet.
func (s setup) home(t *testing.T) *terminal {
	t.Helper()
	for _, need := range s.needs {
		if _, err := os.Stat(need); err != nil {
			tmuxtest.Need(t, need)
		}
	}
	shell, err := filepath.EvalSymlinks(tmuxtest.Need(t, s.shell))
	check(t, err)
	// A report of focus that fish 4 has asked for can come after Enter, and is then echoed as any key would be.
	tmux := tmuxtest.New(t, "set -s focus-events off\nset -g default-command '"+shell+"'")
	term := &terminal{client: start(t, tmux), tmux: tmux}
	if s.rc != "" {
		term.addToRC(s.dialect(), s.rc)
	}
	term.file(".config/starship.toml", "format = '$directory$status$line_break$character'\n[status]\ndisabled = false\n")
	return term
}

func (s setup) dialect() string { return strings.TrimRight(s.shell, "4") }

func (term *terminal) addToRC(shell, text string) {
	rc, err := os.ReadFile(filepath.Join(term.tmux.Dir, rcFiles[shell]))
	check(term.t, err)
	term.file(rcFiles[shell], string(rc)+text+"\n")
}

func (term *terminal) ownPane() *terminal {
	return term.in(term.call("create_session", args{"x": 120, "y": 50}).str("active_pane_id"))
}

func (term *terminal) personsPane() *terminal {
	return term.in(term.tmux.Run("new-session", "-d", "-x", "120", "-y", "50", "-P", "-F", "#{pane_id}"))
}

func eachSetup(t *testing.T, setups []setup, test func(t *testing.T, s setup, home *terminal)) {
	anyTmux(t)
	t.Parallel()
	for _, s := range setups {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s, s.home(t))
		})
	}
}

func (term *terminal) exact(command string, status int, output ...string) result {
	term.t.Helper()
	ran := term.run(command)
	if fmt.Sprint(ran.strs("output")) != fmt.Sprint(output) || ran.has("note") {
		term.t.Fatalf("%.200q gave %s\non this screen:\n%s", command, ran, term.tmux.Capture(term.pane))
	}
	ran.want("outcome", "exited", "exit_status", status, "output", append([]string{}, output...))
	return ran
}

func (term *terminal) givesExactResults(shell string) {
	term.t.Helper()
	last := map[bool]string{true: "$status", false: "$?"}[shell == "fish"]
	term.exact("echo dijkstra", 0, "dijkstra")
	term.exact(`sh -c 'printf "a\n\n\t{b}"; exit 3'`, 3, "a", "", "\t{b}")
	term.exact("echo "+last, 0, "3")
	term.exact(`sh -c 'exit 4' # it's a "p!q"`, 4)
	term.exact(`echo `+last+` "p!q"`, 0, "4 p!q")
	term.exact("echo é\n\necho 'two'", 0, "é", "two")
	term.exact("cd /usr || exit 1", 0).want("state_persisted", true)
	term.exact("false || exit 9; echo unreached", 9)
	term.exact("pwd", 0, "/usr")
	term.exact("printf %s '"+strings.Repeat("0123456789\n", 1000)+"' | wc -c | tr -d ' '", 0, "11000")
	if term.run("echo )").num("exit_status") == 0 {
		term.t.Fatal("a syntax error succeeded")
	}

	call := term.async("run_command", term.at(args{"command": "echo started; sleep 100"}))
	tmuxtest.Eventually(term.t, "sleep runs", func() bool {
		if call.done() {
			term.t.Fatalf("it ended early: %s", call.response())
		}
		return term.call("get_pane_info", term.at(nil)).str("pane_current_command") == "sleep"
	})
	term.tmux.Run("send-keys", "-t", term.pane, "C-c")
	stopped := call.result()
	stopped.want("outcome", "interrupted", "output.0", "started")
	if rest := strings.Join(stopped.strs("output")[1:], ""); strings.TrimSpace(rest) != "^C" {
		term.t.Fatalf("after Ctrl-C the output is %q", stopped.strs("output"))
	}
	term.exact("echo alive", 0, "alive")
}

func TestCommandsAreExactInAPersonsPane(t *testing.T) {
	eachSetup(t, setups, func(t *testing.T, s setup, home *terminal) {
		term := home.personsPane()
		term.givesExactResults(s.dialect())
		if listed := term.call("list_commands", term.at(nil)); s.shell != "fish4" {
			wantContains(t, listed.str("note"), "shell-init")
		}
	})
}

func TestCommandsAppearAsThemselvesInOurOwnPane(t *testing.T) {
	eachSetup(t, setups, func(t *testing.T, s setup, home *terminal) {
		term := home.ownPane()
		term.exact("echo first", 0, "first")
		term.exact("sh -c 'exit 42' && true", 42)
		if strings.Contains(s.name, "starship") {
			term.tmux.WaitFor(term.pane, "42\n")
		}
		history := term.run(map[string]string{"bash": "history", "zsh": "fc -l 1", "fish": "history | cat"}[s.dialect()]).text
		if shown := term.tmux.Capture(term.pane); !strings.Contains(shown, "echo first") || strings.Contains(shown+history, "7770") {
			t.Fatalf("the pane shows:\n%s", shown)
		}
		term.givesExactResults(s.dialect())

		term.prompts()
		pressAsPerson(term.tmux, term.pane, "sh -c 'echo by hand; exit 5'", "Enter")
		var newest value
		tmuxtest.Eventually(t, "the person's command is listed", func() bool {
			newest = term.call("list_commands", term.at(args{"running": false, "limit": 1})).get("result.0")
			return newest.str("by") == "person"
		})
		newest.want("command", "sh -c 'echo by hand; exit 5'", "outcome", "exited", "exit_status", 5, "pane_id", term.pane)
		term.call("capture_since", args{"command_id": newest.str("command_id")}).want("lines", []string{"by hand"})
	})
}

func TestShellInitTellsOfACommandThatRanBeforeWeCame(t *testing.T) {
	eachSetup(t, append(setups[:3:3], setups[7]), func(t *testing.T, s setup, home *terminal) {
		line := `eval "$(` + binary + ` shell-init ` + s.shell + `)"`
		if s.shell == "fish" {
			line = binary + " shell-init fish | source"
		}
		home.addToRC(s.shell, line)
		term := home.personsPane()
		tmuxtest.Eventually(t, "the hooks", func() bool { return term.tmux.Show(term.pane, "@panewire-hooks") != "" })
		const command = `sh -c 'seq 80; echo "a;b \\ #{c}"; exit 6';`
		term.tmux.Run("send-keys", "-t", term.pane, "-l", command+" ", ";", "send-keys", "-t", term.pane, "Enter")
		tmuxtest.Eventually(t, "its end", func() bool { return term.tmux.Show(term.pane, "@panewire-end") != "" })

		listed := term.call("list_commands", term.at(nil))
		listed.want("total", 1, "result.0.command", command, "result.0.by", "person", "result.0.exit_status", 6)
		term.call("capture_since", args{"command_id": listed.str("result.0.command_id")}).want("lines", append(sequence(1, 80), `a;b \ #{c}`))
		term.exact("echo plain", 0, "plain")
		if shown := term.tmux.Capture(term.pane); strings.Contains(shown, "7770") {
			t.Fatalf("the pane shows:\n%s", shown)
		}
		term.call("list_commands", nil).want("total", 2, "result.0.command", "echo plain", "result.0.by", "agent")
	})
}

func TestOtherTerminalsMarksTellOfAPersonsCommands(t *testing.T) {
	osc := `PS0='\e]133;C\a'; PROMPT_COMMAND='printf "\e]133;D;%d\a\e]133;A\a" $?'`
	eachSetup(t, []setup{{"133", "bash", osc, nil}, {"633", "bash", strings.ReplaceAll(osc, "133", "633"), nil}}, func(t *testing.T, _ setup, home *terminal) {
		term := home.personsPane()
		term.exact(`printf '\033]133;D;9\007\033]633;D;9\007'; echo on`, 0, "on")
		term.promptsAfter("on")
		pressAsPerson(term.tmux, term.pane, "echo mine; (exit 8)", "Enter")
		term.promptsAfter("mine")
		listed := term.call("list_commands", term.at(nil))
		listed.want("total", 2, "result.0.command", "echo mine; (exit 8)", "result.0.by", "person", "result.0.exit_status", 8)
		term.call("capture_since", args{"command_id": listed.str("result.0.command_id")}).want("lines", []string{"mine"})
	})
}

func TestAMarkInOutputEndsNoCommand(t *testing.T) {
	eachSetup(t, setups[:3], func(t *testing.T, _ setup, home *terminal) {
		term := home.ownPane()
		log := filepath.Join(term.tmux.Dir, "raw")
		term.run("true")
		term.call("pipe_pane", term.at(args{"output_path": log}))
		term.run("false")
		tmuxtest.Eventually(t, "the log has an end mark", func() bool { raw, _ := os.ReadFile(log); return strings.Contains(string(raw), ";E;1;") })
		term.call("pipe_pane", term.at(nil))
		ran := term.run("sh " + term.file("replay", `cat ~/raw; printf '\033]133;D;1\007\n'; echo last; exit 2`))
		lines := ran.strs("output")
		ran.want("exit_status", 2, fmt.Sprint("output.", len(lines)-1), "last")
	})
}

func TestOurOwnPaneReadsThePersonsFilesAsALoginShell(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for shell, profile := range map[string]string{"bash": ".bash_profile", "zsh": ".zprofile"} {
		tmux := tmuxtest.New(t, "set -g default-command ''\nset -g default-shell "+tmuxtest.Need(t, shell))
		home := &terminal{client: start(t, tmux), tmux: tmux}
		// /etc/profile resets PATH, where the hooks must find the tmux under test.
		home.file(profile, "PATH=~/early:~/.bin:$PATH; [ -n \"$BASH\" ] && . ~/.bashrc\n")
		home.addToRC(shell, "PATH=~/late:$PATH; export SEEN=rc GIVEN=rc; echo a banner; precmd() { count=x$count; }; PROMPT_COMMAND=precmd")
		home.file("early/one", "#!/bin/sh\necho one\n")
		home.file("late/two", "#!/bin/sh\necho two $SEEN $GIVEN\n")
		term := home.ownPane()
		login := map[string]string{"bash": "shopt -q login_shell && test ! -o posix", "zsh": "[[ -o login && -z $ZDOTDIR ]]"}[shell]
		term.exact(login+" && one && echo $count ${ENV##*/}", 0, "one", "x .shrc")
		term.exact("env | grep -c PANEWIRE", 1, "0")
		split := term.in(term.call("split_window", term.at(nil)).str("pane_id"))
		split.exact("two", 0, "two rc rc")
		if shown := tmux.Capture(term.pane) + tmux.Capture(split.pane); strings.Contains(shown, "7770") {
			t.Fatalf("the panes show:\n%s", shown)
		}
		term.call("start_process", args{"command": "one; two", "environment": args{"GIVEN": "call"}, "patterns": "never"}).
			want("exit_status", 0, "lines", []string{"one", "two rc call"})
	}
}

func TestAProcessGetsWhatDirenvGivesAPrompt(t *testing.T) {
	eachSetup(t, setups[7:], func(_ *testing.T, _ setup, home *terminal) {
		dir := filepath.Dir(home.file("project/.envrc", "export FROM=envrc\n"))
		home.ownPane().run("direnv allow " + dir)
		home.call("start_process", args{"command": "echo $FROM", "start_directory": dir, "patterns": "never"}).want("lines", []string{"envrc"})
	})
}

func TestTheShellSurvivesWhatAScriptWouldDo(t *testing.T) {
	eachSetup(t, []setup{setups[0], setups[1], {"dash", "dash", "", nil}}, func(t *testing.T, s setup, home *terminal) {
		strict := home.file("strict", "set -e\n")
		typedInto := []*terminal{home.personsPane()}
		if s.shell == "dash" {
			typedInto = append(typedInto, home.ownPane())
		}
		for _, term := range typedInto {
			term.exact(". "+strict, 0)
			term.exact("false", 1)
			term.exact(". "+strict+"; false", 1)
			wantContains(t, term.run("cd /usr; exit 3").str("note"), "do not persist")
			if s.shell != "dash" {
				teed := term.run("exec > >(sleep 0.1; tee ~/log) 2>&1; echo one; false")
				teed.want("output", []string{"one"}, "exit_status", 1)
				wantContains(t, teed.str("note"), "do not persist")
			}
			term.exact("echo alive", 0, "alive")
		}
	})
}

func TestALineThatAnEditorChangesIsNotRun(t *testing.T) {
	eachSetup(t, []setup{{"bash", "bash", setups[4].rc + "; bind 'set enable-bracketed-paste off'", nil}}, func(t *testing.T, _ setup, home *terminal) {
		term := home.personsPane()
		for range 2 {
			ran := term.run("touch ~/dijkstra")
			ran.want("exit_status", 126)
			wantContains(t, ran.text, "not run")
			term.lacks("dtra")
			term.exact("echo 'é!'\necho fine", 0, "é!", "fine")
		}
		home.ownPane().exact("echo dijkstra", 0, "dijkstra")
	})
}

func TestAPromptThatChangesCostsNoCtrlC(t *testing.T) {
	changing := []setup{
		{"bash", "bash", `PS1='$(date +%N) \W [$?] '`, nil},
		{"zsh", "zsh", `PS1='%(?.➜.✗)  %1~ '; RPROMPT=%*`, nil},
		{"fish", "fish", `function fish_prompt; printf '%s %s ✓ ' (date +%N) (prompt_pwd); end`, nil},
	}
	eachSetup(t, changing, func(t *testing.T, _ setup, home *terminal) {
		for _, term := range []*terminal{home.ownPane(), home.personsPane()} {
			term.exact("clear", 0)
			term.exact("cd /usr; false", 1)
			term.exact("cd /etc", 0)
			term.exact("echo last", 0, "last")
			if shown := term.tmux.Capture(term.pane); strings.Count(strings.TrimSpace(shown), "\n") > 4 || strings.Contains(shown, "^C") {
				t.Fatalf("the pane shows:\n%s", shown)
			}
			term.prompts()
			pressAsPerson(term.tmux, term.pane, "touch ~/half")
			term.tmux.WaitFor(term.pane, "half")
			wantContains(t, term.runOver("true").str("note"), "discarded", "touch ~/half")
			term.lacks("half")
		}
	})
}

func TestATransientPromptsRedrawIsNoAnswer(t *testing.T) {
	const zsh = `PS1=$'%~ main\n❯ '; brief() { local full=$PS1; PS1=$1; zle .reset-prompt; zle -R; PS1=$full }; finish() { brief %q }; zle -N zle-line-finish finish`
	transient := []setup{
		{"zsh", "zsh", strings.Replace(zsh, "%q", "'❯ '", 1), nil},
		{"zsh redrawn whole", "zsh", strings.Replace(zsh, "%q", "$PS1", 1), nil},
		{"zsh with words", "zsh", strings.Replace(zsh, "%q", "'%T ran: '", 1), nil},
		{"fish", "fish", "starship init fish | source; enable_transience", []string{"starship"}},
	}
	eachSetup(t, transient, func(_ *testing.T, _ setup, home *terminal) {
		for _, term := range []*terminal{home.ownPane(), home.personsPane()} {
			term.tmux.WaitFor(term.pane, "❯")
			for range 2 {
				term.say(args{"text": "true FAILED; sleep 0.2; echo DONE", "patterns": "DONE", "stop": "FAILED"}).
					want("outcome", "matched", "matched_lines", []string{"DONE"}, "lines.0", "DONE")
				term.run("true")
				term.prompts()
			}
		}
	})
}

func TestAnInstantPromptIsWaitedOut(t *testing.T) {
	eachSetup(t, []setup{{"zsh", "zsh", `print -n '~ main\n❯ '; sleep 1.5; print -n '\r\e[A\e[J'`, nil}}, func(_ *testing.T, _ setup, home *terminal) {
		home.ownPane().exact("echo hi", 0, "hi")
		home.personsPane().exact("echo hi", 0, "hi")
	})
}

func TestFishIsExactAfterAResize(t *testing.T) {
	t.Parallel()
	home := setups[2].home(t)
	for _, term := range []*terminal{home.ownPane(), home.personsPane()} {
		for i := range 12 {
			term.tmux.Run("resize-window", "-t", term.pane, "-x", fmt.Sprint(40+37*(i%3)), "-y", fmt.Sprint(12+9*(i%2)))
			term.exact("echo short; echo "+strings.Repeat("w", 90), 0, "short", strings.Repeat("w", 90))
		}
	}
}

func TestAShellThatCannotBeDrivenIsNamed(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for name, argv := range map[string][]string{"nu": {"nu", "-n"}, "xonsh": {"xonsh", "--no-rc"}} {
		term := openTerminal(t, "")
		argv[0] = tmuxtest.Need(t, argv[0])
		foreign := term.in(term.tmux.Session("foreign", argv...))
		foreign.fail("run_command", foreign.at(args{"command": "true"}), "is in "+name, "cannot drive", "send_and_wait")
	}
}

func TestListCommandsTellsWhatRunsAndListsNoSecret(t *testing.T) {
	eachSetup(t, setups[:2], func(t *testing.T, _ setup, home *terminal) {
		term := home.ownPane()
		term.run("true")
		term.say(args{"text": "hunter2-Tr0ub4dor", "secret": true, "patterns": "not found"})
		term.keys("sleep 100")
		term.runs("sleep")
		listed := term.call("list_commands", term.at(nil))
		listed.want("result.0.command", "sleep 100", "result.0.by", "agent", "result.0.outcome", "running", "result.1.command", "[secret]", "result.1.exit_status", 127)
		term.call("list_commands", term.at(args{"running": true})).want("total", 1)
		term.fail("run_command", term.at(args{"command": "true"}), listed.str("result.0.command_id"))
		term.call("interrupt", term.at(nil))
		term.call("wait_for_command", args{"command_id": listed.str("result.0.command_id")}).want("outcome", "interrupted")
	})
}

func TestDoctorLeadsWithWhatIsWrongInTheShell(t *testing.T) {
	eachSetup(t, []setup{{"bash", "bash", "read -p 'Update now? ' answer", nil}}, func(t *testing.T, _ setup, home *terminal) {
		home.personsPane()
		examined := runCLI(t, home.tmux, nil, "doctor")
		wantDiagnosis(t, examined, 1, "FAIL shell", "Update now?")
		if strings.Index(examined.stdout, "FAIL") > strings.Index(examined.stdout, "ok ") {
			t.Fatalf("it says:\n%s", examined.stdout)
		}
		home.file(".bashrc", "")
		wantDiagnosis(t, runCLI(t, home.tmux, nil, "doctor"), 0, "ok shell")
	})
}

func TestWhatStandsBelowTheCursorIsNoOutput(t *testing.T) {
	eachSetup(t, setups[:3], func(_ *testing.T, _ setup, home *terminal) {
		term := home.ownPane()
		term.run(`printf '\033[H\033[J\n\n\n\n   left over\033[H'`)
		term.exact("seq 6", 0, sequence(1, 6)...)
	})
}

func TestAnAnswerThatRepeatsTheInputIsNoEcho(t *testing.T) {
	eachSetup(t, setups[:3], func(_ *testing.T, _ setup, home *terminal) {
		term := home.ownPane()
		term.file("mk", "#!/bin/sh\nprintf '\\033[J./mk: error\\nsecond\\n'\n")
		term.run("cd")
		term.say(args{"text": "./mk", "patterns": "second", "stop": "error"}).want("outcome", "stopped", "lines.0", "./mk: error")
	})
}

func TestUpHoldsNoWrapper(t *testing.T) {
	eachSetup(t, setups[:4], func(t *testing.T, _ setup, home *terminal) {
		term := home.ownPane()
		term.call("run_command", term.at(args{"command": "echo remembered", "suppress_history": false}))
		term.exact("eval 'echo wrapped'", 0, "wrapped")
		term.call("send_and_wait", term.at(args{"keys": "Up", "enter": true, "patterns": "remembered", "timeout": 10}))
		term.promptsAfter("remembered")
		if shown := term.tmux.Capture(term.pane); strings.Count(shown, "\nwrapped") != 1 {
			t.Fatalf("the pane shows:\n%s", shown)
		}
	})
}
