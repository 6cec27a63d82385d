package shell

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEndsShell(t *testing.T) {
	cases := []struct {
		dialects []Dialect
		want     bool
		commands []string
	}{
		{[]Dialect{Bash, Zsh, Dash, Unknown}, true, []string{
			"exit", "exit 7", "logout", `\exit`, `"ex"'it'`, "A=b exit", "time exit", "exec ls", `exec "$x"`, "exec -a x ls", "exec <file", "exec 0<&-",
			"set -e", "set -euo pipefail", "set -o pipefail -e", "set -o errexit", "set -n", "setopt ERR_EXIT", "unsetopt noerrexit", "shopt -so errexit",
			"if a; then exit; fi", "a || { b; exit 1; }", "for i in 1; do exit; done", "case a in a) exit;; esac",
			"f() { exit; }; f", "f() { g; }; g() { f; exit; }; f", "f() { exit; }; (f); f", "builtin exit", "command -p exit",
			"eval exit", `eval "a; exit $x"`, `eval 'eval "exit"'`, `eval $'a\nexit'`, "trap 'exit 1' ERR", "echo \xff; exit",
			"exit 1\nfi )", "if a; then exit; fi; echo 'open", "f() { exit; }; f; fi",
		}},
		{[]Dialect{Bash, Zsh, Dash, Unknown}, false, []string{
			"", "echo exit", "(exit 1)", "echo $(exit) `exit`", "cat <(exit)", "sh -c 'exit 1'", "echo 'a; exit'", "cat <<E\nexit\nE", "a # ; exit",
			"exec 3>file", "exec >log 2>&1", "exec 3<file", "exit &", "exit | cat", "set +e", "set -x", "set -- -e", "set -o pipefail", "set +o errexit",
			"f() { exit; }", "f() { exit; }; (f)", "f() { f; }; f", "f() { return 1; }; f", "command -v exit", "eval '(exit)'", `eval "$(ssh-agent)"`,
			"trap 'exit 1' EXIT", "exit=1", "exec 3>file; fi", "(exit); fi", "echo 'a; exit",
		}},
		{[]Dialect{Zsh, Dash, Unknown}, true, []string{"a | exit"}},
		{[]Dialect{Bash}, false, []string{"a | exit", "return", "echo ${x?}"}},
		{[]Dialect{Dash, Unknown}, true, []string{"return 1"}},
		{[]Dialect{Unknown}, true, []string{"echo ${x:?}"}},
		{[]Dialect{Zsh}, true, []string{"() { exit }", "echo ${(U)x}; exit", "emulate sh -e"}},
		{[]Dialect{Fish}, true, []string{
			"exit", "a; and exit 1", "a || exit", "if not a\n exit\nend", "begin; exec ls; end", "builtin exit", "eval 'exit 1'", `echo 'it\'s'; exit`,
			"function f; if a; else if b; end; exit; end; f", "function f; end; exit", "a 2>&1 | exit", "echo (exec ls)",
		}},
		{[]Dialect{Fish}, false, []string{
			"set -e x", "echo exit", `echo 'it\'s; exit'`, `echo "a; exit"`, "echo (a) exit", "a # ; exit", `echo a\; exit`, "echo \\\n exit",
			"function f; if a; end; exit; end", "fish -c exit", "return",
		}},
	}
	for _, c := range cases {
		for _, d := range c.dialects {
			for _, command := range c.commands {
				if got := effectsOf(d, command).endsShell; got != c.want {
					t.Errorf("in %v, endsShell(%q) = %v", d, command, got)
				}
			}
		}
	}
}

func TestReadsTerminal(t *testing.T) {
	for command, want := range map[string]bool{
		"read x": true, "IFS= read -r x": true, "a && builtin read": true, "vared x": true, "select x in a; do b; done": true,
		"x=$(read y)": true, "f() { read x; }; f": true, "a | read x </dev/tty": true, "if read -P x y; echo (a); end": true,
		"echo read": false, "read x <file": false, "a | while read x; do b; done": false, "read x <<<a": false, "sh -c read": false,
	} {
		if got := ReadsTerminal(command); got != want {
			t.Errorf("ReadsTerminal(%q) = %v", command, got)
		}
	}
}

func TestALeadingExitIsSeenWhateverFollows(t *testing.T) {
	tokens := strings.Fields(`( ) { } ' " \ $ ${ $( $(( [[ ]] ; & | < > << # = f eval exit function end if then fi case in esac for do done coproc time trap ` + "`")
	rapid.Check(t, func(t *rapid.T) {
		d := rapid.SampledFrom([]Dialect{Unknown, Bash, Zsh, Dash, Fish}).Draw(t, "dialect")
		rest := strings.Join(rapid.SliceOf(rapid.SampledFrom(append(tokens, " ", " ", " ", "\n"))).Draw(t, "rest"), "")
		if !effectsOf(d, "exit\n:\n"+rest).endsShell {
			t.Fatal("not seen")
		}
	})
}

func TestDeepNestingIsBounded(t *testing.T) {
	for _, opener := range []string{"(", "$(", "{ ", "eval ", "if "} {
		if !effectsOf(Bash, "exit\n"+strings.Repeat(opener, 40_000)).endsShell {
			t.Errorf("exit before many %q was not seen", opener)
		}
	}
}

func TestReadingACommandLeavesItsTreeAlone(t *testing.T) {
	const command = `"$SHELL" -l`
	if !OpensShell(command) {
		t.Error("it opens no shell")
	}
	if name, known := Program(command); known {
		t.Errorf("its program is taken for %q", name)
	}
}
