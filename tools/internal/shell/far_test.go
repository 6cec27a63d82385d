package shell

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func TestEachLineForAFarShellFitsBusyBoxAndCanBeFoundInAHistoryFile(t *testing.T) {
	wrapped, err := WrapFar(Identity{Key: "abcdef", Dialect: Zsh}, WrapRequest{
		ID: "1234567890", Text: "cd x || exit 1; echo " + strings.Repeat("'é'", 2000),
	})
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(Introduction("abcdef", 20, 80)+"\r"+wrapped.Text, "\r") {
		if len(line) > 1000 || !strings.Contains(line, farPrefix) {
			t.Errorf("a line of %d bytes: %s", len(line), line)
		}
	}
}

// If a link drops while a command is typed, the shell outside gets the rest of it.
func TestNoRestOfAFarCommandRunsAnyOfIt(t *testing.T) {
	text := strings.Repeat("echo 'a;mark;'\" # ;mark;\"`mark`\nmark $(mark) ) \\\nmark;", 12) + "mark"
	wrapped, err := WrapFar(Identity{Key: "abcdef", Dialect: Bash}, WrapRequest{ID: "1", Text: text})
	if err != nil {
		t.Fatal(err)
	}
	typed := strings.ReplaceAll(wrapped.Text, "\r", "\n") + "\n"
	for at := 0; at < len(typed); at += 17 {
		outside := exec.Command(tmuxtest.Need(t, "bash"), "--norc", "--noediting", "-i")
		outside.Dir, outside.Env = t.TempDir(), []string{"PATH=/nowhere", "HISTFILE="}
		outside.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		outside.Stdin = strings.NewReader("mark() { echo >ran; }; echo ready\n" + typed[at:])
		out, _ := outside.Output()
		if _, err := os.Stat(outside.Dir + "/ran"); err == nil || !strings.HasPrefix(string(out), "ready\n") {
			t.Fatalf("it prints %q, and may have run a part of %s", out, typed[at:])
		}
	}
}

// Some builds of BusyBox write each line to the file as it is entered.
func TestAFarShellTakesOnlyOurLinesOutOfItsHistoryFile(t *testing.T) {
	if exec.Command("sed", "--version").Run() != nil {
		t.Skip("this sed edits no file in place")
	}
	wrapped, _ := WrapFar(Identity{Key: "abcdef", Dialect: Dash}, WrapRequest{ID: "1", Text: "true"})
	typed := strings.ReplaceAll(Introduction("abcdef", 0, 80)+"\r"+wrapped.Text, "\r", "\n") + "\n"
	for _, theirs := range []string{"", "ls\nmake\n"} {
		file := t.TempDir() + "/history"
		if err := os.WriteFile(file, []byte(theirs+typed), 0o600); err != nil {
			t.Fatal(err)
		}
		sh := exec.Command("sh", "-c", typed)
		sh.Env = []string{"PATH=" + os.Getenv("PATH"), "HISTFILE=" + file, "BASH_VERSION="}
		_ = sh.Run() // It has no terminal for its marks.
		if left, err := os.ReadFile(file); string(left) != theirs || (err == nil) != (theirs != "") {
			t.Errorf("of %q it leaves %q, %v", theirs, left, err)
		}
	}
}

func TestARedirectionInAFarShellEndsWithItsCommand(t *testing.T) {
	for name, dialect := range map[string]Dialect{"bash": Bash, "zsh": Zsh, "dash": Dash} {
		dir, typed := t.TempDir(), Introduction("abcdef", 0, 80)
		for _, text := range []string{"exec >log 2>&1; v=kept; echo inside", "echo out-$v; echo err-$v >&2"} {
			wrapped, _ := WrapFar(Identity{Key: "abcdef", Dialect: dialect}, WrapRequest{ID: "1", Text: text})
			typed += "\n" + wrapped.Text
		}
		terminal, err := os.Create(dir + "/terminal")
		if err != nil {
			t.Fatal(err)
		}
		sh := exec.Command(tmuxtest.Need(t, name), "-c", strings.ReplaceAll(typed, "\r", "\n"))
		sh.Dir, sh.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		sh.Stdin, sh.Stdout, sh.Stderr = terminal, terminal, terminal
		err = errors.Join(sh.Run(), terminal.Close())
		shown, _ := os.ReadFile(terminal.Name())
		log, _ := os.ReadFile(dir + "/log")
		if err != nil || !strings.Contains(string(shown), "out-kept\nerr-kept\n") || string(log) != "inside\n" {
			t.Errorf("%s shows %q and logs %q, %v", name, shown, log, err)
		}
	}
}

func TestWhichCommandsLeaveAFarShell(t *testing.T) {
	for command, want := range map[string]string{
		"exit # done": "exit 0", "\n # bye\n\tlogout ;\r\n\n": "exit 0", "logout 3 # x": "exit 3",
		`\exit "$?"`:   `exit "$?"`,
		"builtin exit": "exit 0",
		"cd; exit":     "", "exit\nls": "", "(exit)": "", "exit &": "", "true && logout": "",
	} {
		if got := loneExit(command); got != want || !HasExit(command) {
			t.Errorf("%q is %q, want %q; HasExit is %v", command, got, want, HasExit(command))
		}
	}
	if HasExit("echo exit # logout") {
		t.Error("a mention counts as an exit")
	}
}
