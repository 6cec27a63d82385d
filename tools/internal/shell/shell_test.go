package shell

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode"
)

func TestDetect(t *testing.T) {
	for _, c := range []struct {
		name, argv  string
		dialect     Dialect
		interactive bool
	}{
		{"bash", "-bash", Bash, true},
		{"bash", "-su", Bash, true},
		{"-zsh", "", Zsh, true},
		{"bash", "/bin/bash --rcfile x -i", Bash, true},
		{"bash", "bash --norc -o vi -O extglob", Bash, true},
		{"bash", "bash -s a b", Bash, true},
		{"bash", "bash -lc ls", Bash, false},
		{"bash", "bash -eo pipefail script.sh", Bash, false},
		{"bash", "bash -- script.sh", Bash, false},
		{"build.sh", "/bin/bash ./build.sh", Bash, false},
		{"zsh-5.9", "zsh-5.9 -il", Zsh, true},
		{"busybox", "busybox sh", Dash, true},
		{"mksh", "mksh", Dash, true},
		{"fish", "fish -l -C ls --features=x --init-command ls", Fish, true},
		{"fish", "fish -ic ls", Fish, false},
		{"fish", "fish --command=ls", Fish, false},
		{"fish", "fish x.fish", Fish, false},
		{"busybox", "busybox vi", Unknown, false},
		{"tcsh", "-tcsh", Unknown, false},
		{"ssh", "ssh host bash", Unknown, false},
		{"", "", Unknown, false},
	} {
		d, isShell, interactive := Detect(c.name, strings.Fields(c.argv))
		if d != c.dialect || isShell != (c.dialect != Unknown) || interactive != c.interactive {
			t.Errorf("Detect(%q, %q) = %v, %v, %v", c.name, c.argv, d, isShell, interactive)
		}
	}
}

func TestQuote(t *testing.T) {
	for _, text := range []string{"", "'", "a b", "$x `y` \\ \"\n\t*", "''é\xff"} {
		got, err := exec.Command("/bin/sh", "-c", "printf '<%s>' "+controlmode.ShellWord(text)).Output()
		if err != nil || string(got) != "<"+text+">" {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	}
}

func TestParseMark(t *testing.T) {
	type mark struct {
		id      string
		status  int
		end, ok bool
	}
	for payload, want := range map[string]mark{
		"ab12": {"ab12", 0, false, true}, "ab12;0": {"ab12", 0, true, true}, "ab12;130": {"ab12", 130, true, true},
		"": {}, ";1": {}, "ab12;": {}, "ab12;%d": {}, "ab12;-1": {}, "ab12;1;2": {}, "a b": {},
	} {
		var got mark
		if got.id, got.status, got.end, got.ok = ParseMark(payload); got != want {
			t.Errorf("ParseMark(%q) = %+v, want %+v", payload, got, want)
		}
	}
}

func TestProgram(t *testing.T) {
	for command, want := range map[string]string{
		"vim a": "vim", "A=b exec top -d 1": "top", `"/opt/my app" x`: "/opt/my app", "make && ./a | less; b": "make", "./run >log": "./run",
		"cd x && make && y": "make", "~/bin/x": "~/bin/x",
		"": "", "cd x && ./make": "", "$EDITOR": "", "~me/bin/x": "", "./*.sh": "", "(a)": "", "if a; then b; fi": "", "a || b": "", "! a": "",
		"PATH=/x a": "", "A=b": "", "exec -a x y": "", "export A=b": "", "a 'open": "", "f() { a; }; f": "",
	} {
		if got, ok := Program(command); got != want || ok != (want != "") {
			t.Errorf("Program(%q) = %q, %v, want %q", command, got, ok, want)
		}
	}
}

func TestCheckSyntax(t *testing.T) {
	for command, want := range map[string]string{
		"": "", "a=(1 2); b <(c)": "", "echo ${(U)x}": "", "echo \xff": "",
		"a\necho 'open": "2:6", "if a": "then", "a\x00": "NUL",
	} {
		err := CheckSyntax(command)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("CheckSyntax(%q) = %v, want an error with %q", command, err, want)
		}
	}
}
