package shell

import (
	goflag "flag"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// Every run tries the same cases, unless -rapid.seed names others.
var _ = goflag.Set("rapid.seed", "1")

const utf8Locale = "C.UTF-8"

// literal quotes text for the command itself, as its author would.
func literal(d Dialect, text string) string {
	if d == Fish {
		return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
	}
	return controlmode.ShellWord(text)
}

func TestWrapRunsAnyText(t *testing.T) {
	eachTarget(t, func(t *testing.T, tg target) {
		p := startShell(t, tg, utf8Locale)
		p.want("", "", 0)
		p.want("false", "", 1)
		p.want("sh -c 'exit 200'", "", 200)
		p.want("printf abc", "abc", 0)
		p.want("echo a\necho b\n", "a\nb\n", 0)
		p.want("echo 'a\tb' # it's a comment", "a\tb\n", 0)
		p.want(`echo "hi!" '!!' "it's !x" '100%d'`, "hi! !! it's !x 100%d\n", 0)
		p.want("echo \"hi!\" '!!'\necho \"it's !x\" '100%d'", "hi! !!\nit's !x 100%d\n", 0)
		if tg.dialect != Fish {
			p.want("cat <<'E'\n\t$x \\n !a\n^a^b\nE", "\t$x \\n !a\n^a^b\n", 0)
		}
		for _, command := range []string{"-x", "--help", "+x"} {
			if _, status := p.run(command); status != 127 {
				t.Errorf("%q gave status %d, want 127", command, status)
			}
		}
		p.run(`echo a \`)
		p.want("echo last", "last\n", 0)
		if screen := p.tmux.Capture(p.id); !strings.Contains(screen, "echo last") {
			t.Errorf("the command cannot be read on the screen:\n%s", screen)
		}
		id := p.start("sleep 1 &")
		if _, status := p.finish(id); status != 0 {
			t.Errorf("a background job gave status %d", status)
		}
	})
}

func TestWrapKeepsEveryByte(t *testing.T) {
	var everyByte []byte
	for c := 1; c < 256; c++ {
		everyByte = append(everyByte, byte(c))
	}
	texts := []string{string(everyByte), "héllo 日本語 🙂", strings.Repeat(`'\!"`, 700), strings.Repeat("é\n", 700)}
	eachTarget(t, func(t *testing.T, tg target) {
		for _, locale := range []string{"C", utf8Locale} {
			p := startShell(t, tg, locale)
			for _, text := range texts {
				p.want("printf %s "+literal(tg.dialect, text)+" >out", "", 0)
				if got := p.file("out"); got != text {
					t.Errorf("in locale %s, got %.300q, want %.300q", locale, got, text)
				}
			}
		}
	})
}

func longText(size int) string {
	var b strings.Builder
	for i := 0; b.Len() < size; i++ {
		fmt.Fprintf(&b, "line %d of a long file, which isn't all plain!\n", i)
	}
	return b.String()
}

func TestWrapTakesLongCommands(t *testing.T) {
	eachTarget(t, func(t *testing.T, tg target) {
		text := longText(100_000)
		if tg.dialect == Unknown { // quoted as for Dash, so less will do
			text = longText(10_000)
		}
		p := startShell(t, tg, utf8Locale)
		p.want("printf %s "+literal(tg.dialect, text)+" >out", "", 0)
		if got := p.file("out"); got != text {
			t.Errorf("got %d bytes that differ from the %d sent", len(got), len(text))
		}
	})
}

func TestWrapKeepsStateAndAddsNone(t *testing.T) {
	eachTarget(t, func(t *testing.T, tg target) {
		p := startShell(t, tg, utf8Locale)
		p.want("mkdir sub; cd sub; export KEPT=yes", "", 0)
		p.want(`sh -c 'echo $KEPT ${PWD##*/}'`, "yes sub\n", 0)

		// Listed by hand, so that the first listing follows no wrapper.
		p = startPane(t, append([]string{"env", "PS1=$ "}, tg.argv...)...)
		p.dialect = tg.dialect
		list := `{ set | sed -n 's/^\([a-z_][a-z_]*\)[= ].*/\1/p'; set -o; alias; }`
		if tg.dialect == Fish {
			list = "set -n"
		}
		listInto := func(name string) string {
			p.waitForPrompt()
			p.send(list + " >" + p.tmux.Dir + "/" + name + "; echo " + name + "' 'listed\r")
			p.tmux.WaitFor(p.id, name+" listed")
			p.waitForPrompt()
			return strings.Replace(p.file(name), "funcstack\n", "", 1)
		}
		listInto("warm")
		before := listInto("before")
		p.run("true\n#" + strings.Repeat("x", 3000))
		if after := listInto("after"); after != before {
			t.Errorf("the shell had\n%s\nand now has\n%s", before, after)
		}
	})
}

func TestWrapSurvivesErrors(t *testing.T) {
	eachTarget(t, func(t *testing.T, tg target) {
		failing := []string{"echo 'open", `echo "open`, "if true", "echo $(", "fi )", "echo ${x?}", ". /missing", "echo a >/missing/x", "ls /missing*", "exit 1; fi )"}
		if tg.dialect != Fish {
			failing = append(failing, "echo $((1/0))", "return 3", "readonly r=1; r=2", "echo ${a b}", "set -o bogus")
		}
		p := startShell(t, tg, utf8Locale)
		for _, command := range failing {
			if output, status := p.run(command); status == 0 {
				t.Errorf("%q gave status 0 and %q", command, output)
			}
			p.want("echo usable", "usable\n", 0)
		}
		for _, command := range []string{"break", "continue", "return", "cat <<E\nopen", "echo (exit)"} {
			p.run(command)
			p.want("echo usable", "usable\n", 0)
		}
	})
}

func TestWrapShieldsTheShell(t *testing.T) {
	eachTarget(t, func(t *testing.T, tg target) {
		statuses := map[string]int{"exit 7": 7, "true && exit 3": 3, "exec sh -c 'exit 4'": 4}
		if tg.dialect != Fish {
			statuses["set -e; false; echo no"] = 1
			statuses["f() { exit 5; }\nf"] = 5
			statuses["exec </dev/null"] = 0
		}
		p := startShell(t, tg, utf8Locale)
		for command, status := range statuses {
			p.want(command, "", status)
		}
		p.want("false", "", 1)
		p.want("echo alive", "alive\n", 0)
	})
}

func TestWrapLeavesStdinToTheCommand(t *testing.T) {
	eachTarget(t, func(t *testing.T, tg target) {
		p := startShell(t, tg, utf8Locale)
		id := p.start("echo ready:; head -n 1 >out\n#" + strings.Repeat("x", 3000))
		p.eventually("the command", func() bool { return strings.Contains(p.raw(), "\aready:") })
		p.send("typed\r")
		p.finish(id)
		if got := p.file("out"); got != "typed\n" {
			t.Errorf("the command read %q", got)
		}
	})
}

func TestWrapSurvivesTheShellsSettings(t *testing.T) {
	eachTarget(t, func(t *testing.T, tg target) {
		p := startShell(t, tg, utf8Locale)
		p.send("echo half typed")
		p.want("echo whole", "whole\n", 0)
		settings := []string{"alias printf=false eval=false command=false", "set -u", "set -o vi"}
		if tg.dialect == Fish {
			settings = []string{"abbr -a printf false; abbr -a eval false", "function printf; builtin printf '$ '; end", "fish_vi_key_bindings"}
		} else if tg.argv[0] == "zsh" {
			settings = append(settings, "setopt rc_quotes extended_glob ignore_close_braces")
		}
		for _, setting := range settings {
			p.run(setting)
			p.want("echo \"a''b\"\necho c", "a''b\nc\n", 0)
		}
		if tg.dialect == Fish {
			return
		}
		if output, _ := p.run("set -x"); output != "" {
			t.Errorf("the end mark was traced: %q", output)
		}
		p.run("set +x")
		id := p.start("exec >log")
		p.finish(id)
		id = p.start("echo logged; false")
		if output, status := p.finish(id); output != "" || status != 1 || !strings.Contains(p.file("log"), "logged\n") {
			t.Errorf("with output redirected, got %q and %d, and the log has %q", output, status, p.file("log"))
		}
	})
}

func TestFishRunsNoneOfTheWrapperForUnknown(t *testing.T) {
	wrapped, err := Wrap(Unknown, WrapRequest{Text: "echo ran", ID: "id"})
	if err != nil {
		t.Fatal(err)
	}
	fish := exec.Command(tmuxtest.Need(t, "fish"), "-c", wrapped.Text)
	fish.Env = []string{"HOME=" + t.TempDir()}
	var complaint strings.Builder
	fish.Stderr = &complaint
	// The status says nothing: fish 3.6 exits with 0 after a syntax error in -c.
	if out, _ := fish.Output(); len(out) > 0 || complaint.Len() == 0 {
		t.Errorf("fish printed %q, and complained %q", out, &complaint)
	}
}

func TestFishDropsALongCommandThatLostAPiece(t *testing.T) {
	p := startShell(t, target{Fish, []string{"fish"}}, utf8Locale)
	wrapped, err := Wrap(Fish, WrapRequest{Text: "echo " + strings.Repeat("x", 3000), ID: "lost"})
	if err != nil {
		t.Fatal(err)
	}
	p.send(strings.Join(slices.Delete(strings.Split(wrapped.Text, "\r"), 1, 2), "\r") + "\r")
	p.want("set -q _pwlost", "", 1)
	if strings.Contains(p.raw(), "\x1b]7770;lost") {
		t.Error("the command ran")
	}
}

func TestWrapTypesShortPrintableLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := rapid.SampledFrom([]Dialect{Unknown, Bash, Zsh, Dash, Fish}).Draw(t, "dialect")
		piece := rapid.SliceOf(rapid.ByteMin(1)).Draw(t, "piece")
		command := strings.Repeat(string(piece), rapid.IntRange(1, 300).Draw(t, "times"))
		wrapped, err := Wrap(d, WrapRequest{Text: command, ID: strings.Repeat("z", maxID)})
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(wrapped.Text, "\r") {
			if len(line) > 1010 || strings.ContainsFunc(line, func(r rune) bool { return !printable(r) }) {
				t.Fatalf("typed a line of %d bytes: %q", len(line), line)
			}
		}
	})
}

func TestWrapRefusesBadInput(t *testing.T) {
	for _, c := range [][3]string{{"a\x00b", "id", "NUL"}, {"true", "", "id"}, {"true", "a'b", "id"}} {
		if _, err := Wrap(Bash, WrapRequest{Text: c[0], ID: c[1]}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("Wrap(%q, %q) gave %v, want an error about %s", c[0], c[1], err, c[2])
		}
	}
}
