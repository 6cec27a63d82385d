package shell

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestIsPlainOnlyWhereAPromptReadsAsAScriptDoes(t *testing.T) {
	for command, plainIn := range map[string]string{
		"make test":                        "bash zsh fish",
		"go test ./... 2>&1 | tail -n 5":   "bash zsh fish",
		"cd /usr && ls $HOME; echo 'hi!'":  "bash zsh fish",
		"echo a\necho b":                   "bash zsh fish",
		"A=b make":                         "bash zsh fish",
		"for i in 1 2; do echo $i; done":   "bash zsh",
		"cat <<END\n\ttext\nEND":           "bash zsh",
		"echo $? $(date)":                  "bash zsh",
		"x=1":                              "bash zsh",
		"echo a # it's":                    "bash fish",
		"curl http://host/a; echo":         "bash fish",
		`echo "p!q"`:                       "fish",
		`echo "$(echo 'p!q')"`:             "",
		"^old^new":                         "fish",
		"echo 'open":                       "",
		"echo )":                           "",
		"echo a \\":                        "",
		"echo a &&":                        "",
		"cat <<END\ntext":                  "",
		"# only a comment":                 "",
		"echo \x1b":                        "",
		"exit 1":                           "",
		"source ~/.bashrc":                 "",
		"exec >log":                        "",
		"PROMPT_COMMAND=x":                 "",
		"make > >(tee log)":                "",
		"echo " + strings.Repeat("x", 2e3): "",
	} {
		for _, d := range []Dialect{Bash, Zsh, Fish} {
			if got, want := IsPlain(d, command, claims), strings.Contains(plainIn, d.String()); got != want {
				t.Errorf("in %s, %.40q is plain: %t, want %t", d, command, got, want)
			}
		}
	}
	for limits, command := range map[Limits]string{anyCommand: "true", beyondASCII: "echo é", severalLines: "a\nb"} {
		if !IsPlain(Bash, command, claims) || IsPlain(Bash, command, limits+claims) || IsPlain(Bash, command, "") {
			t.Errorf("the limit %q makes no difference to %q", limits, command)
		}
	}
}

func TestOnlyAGuardBecomesAReturn(t *testing.T) {
	for command, want := range map[string]string{
		"cd x || exit 1; echo exit":       "cd x || return 1; echo exit",
		"if a; then exit; fi; b && exit":  "if a; then return; fi; b && return",
		"cd x; exit 1":                    "",
		"declare a=1; cd x || exit":       "",
		"f() { exit 1; }; f || exit":      "",
		"set -e; cd x || exit":            "",
		"cd x || eval 'exit 1' || exit 2": "",
	} {
		if got, ok := withReturns(Bash, command); ok != (want != "") || ok && got != want || !ok && got != command {
			t.Errorf("%q became %q, %t", command, got, ok)
		}
	}
}

func TestCksumIsThatOfTheSystem(t *testing.T) {
	for _, text := range []string{"", "a", strings.Repeat("é\n", 200)} {
		cmd := exec.Command("cksum")
		cmd.Stdin = strings.NewReader(text)
		if want, err := cmd.Output(); err != nil || fmt.Sprintln(cksum(text), len(text)) != string(want) {
			t.Errorf("got %d, want %s (%v)", cksum(text), want, err)
		}
	}
}

func TestParseHookMark(t *testing.T) {
	for payload, want := range map[string]HookMark{
		`@12-7;3;C;a;b\n\\n`:  {Key: "12-7", PID: 12, Count: 3, Status: -1, Text: "a;b\n\\n"},
		"@12-7;3;E;130;wa; x": {Key: "12-7", PID: 12, Count: 3, End: true, Status: 130, Limits: "wa", Text: "x"},
		"@12-7;0;E;;;":        {Key: "12-7", PID: 12, End: true, Status: -1},
		"133;C;cmdline_url=x": {Status: -1},
		"633;D;2":             {End: true, Status: 2},
	} {
		if got, ok := ParseHookMark(payload); !ok || got != want {
			t.Errorf("%q gave %+v, %t", payload, got, ok)
		}
	}
	for _, payload := range []string{"", "@", "@x;1;C", "123;0", "133;B", "633;P;Cwd=/"} {
		if _, ok := ParseHookMark(payload); ok {
			t.Errorf("%q is a mark", payload)
		}
	}
}

func TestDefaultArgvKnowsOnlyAShellByItself(t *testing.T) {
	for command, want := range map[string][]string{
		"": {"/bin/zsh", "-l"}, `exec "${SHELL}"`: {"/bin/zsh"}, "bash --noprofile": {"bash", "--noprofile"},
		"bash --norc": nil, "bash; zsh": nil, "nu": nil, "~/bin/fish": nil, "env A=b bash": nil,
	} {
		shell := want != nil
		if !shell {
			want = []string{"/bin/zsh", "-c", command}
		}
		if got, drivable := DefaultArgv("/bin/zsh", command); !slices.Equal(got, want) || drivable != shell {
			t.Errorf("%q gave %q", command, got)
		}
	}
}
