package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

func (term *terminal) press(keys ...string) result {
	term.t.Helper()
	return term.say(args{"keys": keys, "enter": false, "timeout": 30})
}

func (term *terminal) click(arguments args) result {
	term.t.Helper()
	return term.call("click", term.at(arguments))
}

// launch starts a program that draws, and waits until it shows some text.
func (term *terminal) launch(program, command, shown string) result {
	term.t.Helper()
	tmuxtest.Need(term.t, program)
	started := term.run(command)
	term.tmux.WaitFor(term.pane, shown)
	return started
}

func (term *terminal) outcomeOf(started result) result {
	term.t.Helper()
	var ended result
	tmuxtest.Eventually(term.t, "the program ends", func() bool {
		ended = term.call("wait_for_command", args{"command_id": started.str("command_id")})
		return ended.str("outcome") == "exited"
	})
	return ended
}

func TestAReplyShowsAMovedSelection(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	asked := term.launch("whiptail", "whiptail --yesno Delete? 8 30", "<No>")
	for _, step := range [][2]string{{"Right", "<No>"}, {"Left", "<Yes>"}, {"Right", "<No>"}} {
		moved := term.press(step[0])
		row := moved.num("highlights.0.row")
		moved.want("changed_rows", []int{row}, "cursor_y", row, "cursor_x", moved.num("highlights.0.start_column")+1, "note", "The lines are the changed rows.")
		if got := moved.pluck("highlights", "text"); !slices.Equal(got, step[1:]) || !strings.HasSuffix(moved.str("lines.0"), "<No>      │") {
			t.Fatalf("after %s: %s", step[0], moved.text)
		}
	}
	term.fail("click", term.at(args{"text": "<Yes>"}), "whiptail", "not asked for the mouse", "nothing was sent")
	term.press("Enter")
	term.outcomeOf(asked).want("exit_status", 1)
}

func TestChoosingFromAMenuTakesThreeCalls(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	asked := term.launch("dialog", "dialog --stdout --menu Fruit 12 30 4 a Apple b Banana >choice", "Cancel")
	wantContains(t, strings.Join(asked.strs("screen"), "\n"), "Fruit", "a  Apple", "b  Banana", "Cancel")
	if padded := strings.Join(append(asked.strs("output"), asked.strs("screen")...), "\n"); strings.Contains(padded, " \n") {
		t.Errorf("rows are padded: %q", padded)
	}
	if rows := asked.strs("output"); len(rows) > 0 && (rows[0] == "" || rows[len(rows)-1] == "") {
		t.Errorf("blank rows surround the dialog: %q", rows)
	}
	moved := term.press("Down")
	moved.want("highlights.1.text", "Banana", "changed_rows", []int{moved.num("highlights.1.row") - 1, moved.num("highlights.1.row")})
	term.click(args{"text": "OK"})
	term.outcomeOf(asked).want("exit_status", 0)
	term.holds("choice", "b")
}

func TestTestingATerminalProgramTakesFourCalls(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	htop := term.in(term.call("start_process", args{"command": tmuxtest.Need(t, "htop") + " -p $$", "patterns": "Command"}).str("pane_id"))
	term.tmux.WaitFor(htop.pane, "Command")
	wantContains(t, strings.Join(htop.click(args{"text": "PID", "patterns": "PID△", "timeout": 30}).strs("lines"), "\n"), "PID△")
	runs := htop.call("snapshot_pane", htop.at(args{"colors": true})).list("colors")
	runs[slices.IndexFunc(runs, func(run value) bool { return run.str("text") == "PID△" })].want("fg", "black", "bg", "cyan")
	htop.picture(htop.at(nil))
}

func TestPickingInFzf(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	asked := term.launch("fzf", "seq 101 120 | fzf >choice", "20/20")
	term.tmux.WaitFor(term.pane, "> 101")
	term.tmux.WaitFor(term.pane, "120\n")
	term.fail("click", term.at(args{"text": "11"}), "10 places", "column=2: 119", "nothing was sent")
	term.fail("click", term.at(args{"text": "121"}), "not on the screen")
	term.click(args{"text": "105"}).want("highlights.0.text", "> 105")
	term.click(args{"scroll": -3}).want("highlights.0.text", "> 108")
	term.click(args{"text": "112", "count": 2})
	term.outcomeOf(asked)
	term.holds("choice", "112\n")
}

func TestPlacingVimsCursor(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.file("file.txt", "first\n日本語 👍🏽 ❤️ target\n")
	term.launch("vim", `vim -T xterm -u NONE -N -n -i NONE --cmd 'set encoding=utf-8 mouse=a' file.txt`, "target")
	// Nothing is printed but the cursor's move.
	term.click(args{"text": "語"}).want("outcome", "quiet", "cursor_x", 4, "cursor_y", 1, "lines", []string{})
	term.click(args{"row": 0, "column": 3}).want("cursor_x", 3, "cursor_y", 0)
	term.say(args{"text": "x:s/f/F/\n:wq", "paste": "never"})
	term.holds("file.txt", "Firt\n日本語 👍🏽 ❤️ target\n")
}

func TestClicksComeInTheProgramsEncoding(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "")
	term.tmux.Run("resize-window", "-t", term.pane, "-x", "300", "-y", "10")
	term.recordInput("got")
	term.fail("click", term.at(args{"row": 0, "column": 0}), "not asked for the mouse")
	mode := func(sequence, variable string) {
		term.print(sequence)
		tmuxtest.Eventually(t, variable, func() bool { return term.tmux.Show(term.pane, variable) == "1" })
	}
	mode("\x1b[?1000h", "mouse_any_flag")
	term.click(args{"row": 1, "column": 222, "timeout": 0})
	term.fail("click", term.at(args{"row": 1, "column": 223}), "up to 222", "nothing was sent")
	term.fail("click", term.at(args{"row": 10, "column": 0}), "outside the pane")
	for _, vague := range []args{nil, {"row": 1}, {"text": "go2", "row": 0, "column": 0}} {
		term.fail("click", term.at(vague), "either text or both row and column")
	}
	term.fail("click", term.at(args{"scroll": 1, "button": "right"}), "leave out button")
	mode("\x1b[?1005h", "mouse_utf8_flag")
	term.click(args{"row": 1, "column": 200, "scroll": 2, "timeout": 0})

	// tmux's own cursor says which column follows the emoji.
	mode("\x1b[9H👍🏽❤️👨‍👩‍👧here\b\b\b\b\x1b[?1006h", "mouse_sgr_flag")
	term.tmux.Run("copy-mode", "-t", term.pane)
	term.click(args{"text": "here", "button": "right", "timeout": 0})
	place := term.tmux.Show(term.pane, "e|+:1,#{cursor_x}") + ";9"
	term.holds("got", "\x1b[M \xff\"\x1b[M#\xff\"\x1b[Maé\"\x1b[Maé\"\x1b[<2;"+place+"M\x1b[<2;"+place+"m")

	term.say(args{"text": "hunter2", "secret": true, "enter": false, "timeout": 0})
	term.print("\x1b[5Hhunter2 behind")
	term.tmux.WaitFor(term.pane, "behind")
	term.fail("click", term.at(args{"text": "behind"}), "secret", "nothing was sent")
}

func TestAMouseThatWasLeftOnIsNotClicked(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.run(`printf '\033[?1000h'; echo left`)
	term.promptsAfter("left")
	term.fail("click", term.at(args{"row": 0, "column": 0}), "not asked for the mouse")
}

func TestSnapshotPaneGivesColors(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := showing(tmux, "diff", `printf '日 \033[31m30\033[32mthirty\033[m\n\033[1;3;53;38;5;208;48;2;1;2;3mend\033[m'`, "end")
	pw := start(t, tmux, "--safety", "readonly")
	last := args{"row": 1, "column": 0, "text": "end", "fg": "colour208", "bg": "rgb(1,2,3)", "attributes": "bold italic overline"}
	pw.call("snapshot_pane", args{"pane_id": pane, "colors": true}).want("colors", []args{
		{"row": 0, "column": 3, "text": "30", "fg": "red", "bg": "default"},
		{"row": 0, "column": 5, "text": "thirty", "fg": "green", "bg": "default"},
		last,
	})
	for _, bound := range []args{{"max_lines": 1}, {"max_bytes": 150}} {
		bound["pane_id"], bound["colors"] = pane, true
		pw.call("snapshot_pane", bound).want("colors", []args{last}, "colors_omitted", 2)
	}
	if pw.call("snapshot_pane", args{"pane_id": pane}).has("colors") {
		t.Error("colours came unasked")
	}
}

func TestWaitingForTextToGo(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.occupy("cat", "cat")
	term.fail("wait_for_text", term.at(args{"gone": true}), "gone needs patterns")
	never := term.call("wait_for_text", term.at(args{"gone": true, "patterns": "Loading"}))
	never.want("outcome", "gone", "note", "The patterns were not on the screen at any time during this wait.")

	term.print("Loading |")
	term.waitFor("Loading")
	term.call("wait_for_text", term.at(args{"gone": true, "patterns": []string{"absent", "loading"}, "timeout": 0.2})).
		want("outcome", "timeout", "found", false, "note", "Still on the screen: Loading |")

	wait := term.arm(args{"gone": true, "patterns": "Loading", "stop": "FAILED"})
	term.print("\r\x1b[KLoading /\r\nFAILED")
	wait.result().want("outcome", "stopped")

	wait = term.arm(args{"gone": true, "patterns": "Loading"})
	term.print("\x1b[A\r\x1b[Kdone")
	wait.result().want("outcome", "gone", "found", true)
}

// composer takes an Enter within 120 ms of other keys for a new line, as Codex does.
const composer = `
import os, sys, time, tty
tty.setraw(0)
text, last = "", 0
os.write(1, sys.argv[1].encode().decode("unicode_escape").encode())
while True:
    for key in os.read(0, 65536).decode():
        if key == "\r" and time.monotonic() - last > 0.12:
            open("submitted", "a").write(text + ";")
            text = ""
        else:
            text, last = text + key, time.monotonic()
`

func TestEnterSubmitsInAChatProgram(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	for _, c := range []struct {
		prompt string
		open   func(*testing.T) *terminal
	}{
		{`you: `, func(t *testing.T) *terminal { return openTerminal(t, "") }},
		{`\nhelp\x1b[A\ryou: `, func(t *testing.T) *terminal { return openSlowTerminal(t).terminal }},
	} {
		term := c.open(t)
		term.say(args{"text": tmuxtest.Need(t, "python3") + " " + term.file("composer.py", composer) + " '" + c.prompt + "'", "patterns": "you:"})
		term.say(args{"text": "please review this", "timeout": 0})
		term.keys("and this")
		term.say(args{"text": "two\nlines", "timeout": 0})
		term.say(args{"keys": []string{"y", "e", "s"}, "enter": true, "timeout": 0})
		term.call("send_keys_batch", args{"operations": []args{term.at(args{"keys": "apart", "enter": false}), term.at(args{"keys": "Enter", "enter": false})}})
		term.holds("submitted", "please review this;and this;two\nlines;yes;apart;")
	}
}

func TestSeveralLinesRunInGdbAndPython(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	term.say(args{"text": tmuxtest.Need(t, "gdb") + " -q -nx", "patterns": "(gdb)"})
	term.say(args{"text": "print 1\nprint 2", "patterns": "$2 = 2"}).want("lines.0", "$1 = 1", "lines.1", "$2 = 2")
	term.say(args{"text": "set prompt debug: ", "patterns": "debug:"})
	term.say(args{"text": "print 3\nprint 4", "patterns": "$4"}).want("found", true)
	term.say(args{"text": "print 5\nprint 6", "paste": "always", "patterns": "error"}).want("found", true)
	term.say(args{"text": "quit", "patterns": "$ "})

	term.say(args{"text": tmuxtest.Need(t, "python3") + " -q", "patterns": ">>> "})
	term.say(args{"text": "def f():\n    return 6 * 7\n\nprint(f())", "patterns": "42"}).want("found", true)
}
