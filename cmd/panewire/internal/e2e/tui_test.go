package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// tuiScreen is panewire tui, in a pane of a tmux that it does not look at.
type tuiScreen struct {
	t    *testing.T
	tmux *tmuxtest.Server
	pane string
}

// openTUI runs the TUI at 80 by 24, in the environment of watched changed as for startEnv.
func openTUI(t *testing.T, watched *tmuxtest.Server, env []string, arguments ...string) *tuiScreen {
	t.Helper()
	s := &tuiScreen{t: t, tmux: tmuxtest.New(t, "set -g status off\nset -g set-clipboard on")}
	cmd, log := panewireCommand(watched, env, append([]string{"tui"}, arguments...)...), filepath.Join(s.tmux.Dir, "stderr")
	s.pane = s.tmux.Run(slices.Concat(
		[]string{"new-session", "-d", "-x", "80", "-y", "24", "-P", "-F", "#{pane_id}"},
		[]string{"sh", "-c", `env -i "$@" 2>"$0"; echo "left with $?"; exec cat`, log}, cmd.Env, []string{"TERM=screen-256color"}, cmd.Args)...)
	t.Cleanup(func() {
		if !t.Failed() {
			s.press("C-c")
			s.shows("left with 0")
		}
		if logged, _ := os.ReadFile(log); len(logged) > 0 {
			t.Errorf("the TUI wrote to standard error:\n%s", logged)
		}
	})
	return s
}

func (s *tuiScreen) press(keys ...string) {
	s.t.Helper()
	if s.tmux.Show(s.pane, "alternate_on") == "1" {
		s.tmux.Run(append([]string{"send-keys", "-t", s.pane}, keys...)...)
	}
}

// shows waits until the screen matches every pattern at once, and none that begins with "-".
func (s *tuiScreen) shows(patterns ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(patience / 2); ; time.Sleep(20 * time.Millisecond) {
		screen := s.tmux.Run("capture-pane", "-p", "-t", s.pane)
		unmet := slices.IndexFunc(patterns, func(pattern string) bool {
			pattern, absent := strings.CutPrefix(pattern, "-")
			return regexp.MustCompile("(?m)"+pattern).MatchString(screen) == absent
		})
		if unmet < 0 {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("want %q on:\n%s", patterns[unmet], screen)
		}
	}
}

func debugSockets(home string) []string {
	paths, _ := filepath.Glob(filepath.Join(home, ".panewire", "*.sock"))
	return paths
}

func awaitDebugSockets(t *testing.T, home string, want int) {
	t.Helper()
	tmuxtest.Eventually(t, fmt.Sprint(want, " debug sockets"), func() bool { return len(debugSockets(home)) == want })
}

func TestTUIShowsAnAgentAtWork(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	first, second := tmux.Session("alpha"), tmux.Session("beta")
	pw := start(t, tmux)
	pw.call("run_command", args{"pane_id": second, "command": "echo be''fore; (exit 3)"})
	awaitDebugSockets(t, tmux.Dir, 1)

	tui := openTUI(t, tmux, nil)
	tui.shows(fmt.Sprint("e2e · pid ", pw.pid()), "default +connected", "alpha", "▸● "+second, "│ before +│", "run_command +"+second+" .* exit 3")

	tui.shows("▸● " + second + ` \S+ +prompt`)

	wait := pw.async("wait_for_text", args{"pane_id": first, "patterns": []string{"ready", "steady"}, "timeout": 45})
	tui.shows("▸● "+first, `wait_for_text `+first+` +"ready" "steady" +\d+\.\ds left`, "1 in flight")
	tmux.Run("send-keys", "-t", first, "echo rea''dy", "Enter")
	wait.result()
	tui.shows("│ ready +│", "matched", "-in flight")
	tui.press("Enter")
	tui.shows("Arguments", `"timeout": 45`, "outcome=matched")

	pw.call("send_and_wait", args{"pane_id": first, "text": "echo swordfish42", "secret": true, "quiet_ms": 100})
	tui.press("1")
	tui.shows(`│ \$ +\[secret\]`, "send_and_wait")
	tui.press("Enter")
	tui.shows("withheld", "-swordfish")

	tmux.Run("new-window", "-d", "-t", "beta:", "-n", "fresh")
	tui.press("t")
	tui.shows("• %(unlinked-)?window-add")
	pw.call("show_option", args{"option": "@unset"})
	tui.shows("→ ")
	tui.press("f", "window-add", "Enter")
	tui.shows("filter window-add", "• %(unlinked-)?window-add", "-→ ")
	tui.press("m")
	tui.shows("tmux latency", `peak \d+\.\d MiB`, "0 gaps")
	tui.press("?")
	tui.shows("Everywhere")

	tmux.Run("send-keys", "-t", second, "clear; echo by $((1+1)) hands", "Enter")
	tui.press("1")
	tui.tmux.Run("resize-window", "-t", tui.pane, "-x", "160", "-y", "45")
	tui.shows("fresh", `^╰─{158}╯\n.*q quit`)
	tui.press("-l", "\x1b[<0;8;7M\x1b[<0;8;7m") // a click on the second session
	tui.shows("▸● "+second, "by 2 hands", "pinned")

	if pw.stop() != 0 || len(debugSockets(tmux.Dir)) > 0 {
		t.Errorf("the server left %v", debugSockets(tmux.Dir))
	}
	tui.shows("The server ended", "by 2 hands")
	next := start(t, tmux)
	tui.shows("1 running: press s")
	tui.press("s", "g", "Enter")
	tui.shows(fmt.Sprint("e2e · pid ", next.pid()), "No calls yet", "-ended")
	tui.press("q")
	tui.shows("left with 0")
}

func TestTUIOffersAListOfSeveralServers(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	killed := start(t, tmux, "--no-daemon")
	awaitDebugSockets(t, tmux.Dir, 1)
	stdio, hidden := start(t, tmux), start(t, tmux, "--no-debug-socket")
	web := startTokenWeb(t, tmux)
	call, _ := web.caller()
	call("list_sessions", args{})
	awaitDebugSockets(t, tmux.Dir, 3)
	killed.signal(syscall.SIGKILL)
	killed.wait()

	tui := openTUI(t, tmux, nil)
	tui.shows("2 running", fmt.Sprint("e2e +", stdio.pid(), " +~ +stdio"), fmt.Sprint(web.pid(), " +~ +http"), fmt.Sprint(`-\b`, hidden.pid(), `\b`))
	awaitDebugSockets(t, tmux.Dir, 2)
	tui.press("Down", "Enter")
	tui.shows(fmt.Sprint("pid ", web.pid()), "list_sessions", "work")

	openTUI(t, tmux, nil, strconv.Itoa(stdio.pid())).shows(fmt.Sprint("pid ", stdio.pid()), "No calls yet")
}

func TestTUIWithoutAServerLooksAtTmux(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tui := openTUI(t, tmux, []string{"NO_COLOR=yes"})
	tui.shows("No panewire server is running", "no tmux server is running")
	pane := tmux.Session("later")
	tui.shows("later", "▸● "+pane, "transcript")
	tmux.Run("send-keys", "-t", pane, "echo $((6*7))", "Enter")
	tui.shows("│ 42 +│")
	if styled := tui.tmux.Run("capture-pane", "-p", "-e", "-t", tui.pane); regexp.MustCompile(`\x1b\[([0-9;]*;)?(3[0-8]|4[0-8]|9[0-7])[;m]`).MatchString(styled) {
		t.Errorf("colour in spite of NO_COLOR: %q", styled)
	}
	tui.press("q")
	tui.shows("left with 0")
	if clients := tmux.Run("list-clients"); clients != "" {
		t.Errorf("the TUI left %s", clients)
	}
}

func TestTUIStaysResponsiveAndHarmlessUnderAFlood(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	quiet, loud := tmux.Session("quiet"), tmux.Session("loud")
	pw := start(t, tmux)
	awaitDebugSockets(t, tmux.Dir, 1)
	tui := openTUI(t, tmux, nil)
	tui.shows("connected")

	const hostile = "\x1b]52;c;aGk=\a\x1b]2;seized\a"
	pw.fail("no_tool"+hostile, args{"command": hostile})
	pw.call("send_keys", args{"pane_id": tmux.Session("hostile", "sh", "-c", `read line; printf %s "$0"; cat`, hostile), "keys": "go"})
	tui.press("t", "f", `output \e]52`, "Enter")
	tui.shows(`» %output .*\\e\]52;c;aGk=\\a`)
	if title, buffers := tui.tmux.Show(tui.pane, "pane_title"), tui.tmux.Run("list-buffers"); title == "seized" || buffers != "" {
		t.Errorf("the viewer's terminal has the title %q and the clipboard %q", title, buffers)
	}

	pw.call("send_keys", args{"pane_id": loud, "keys": "yes"})
	tui.press("f", "C-u", "Enter")
	tui.shows(`y\\r\\ny\\r\\n`)
	tui.press("Space")
	tui.shows(`paused · \d\d+ new`)
	tui.press("1")
	tui.shows("▸● "+loud+".*active", `(│ y +│\n.*){8}`)
	pw.call("run_command", args{"pane_id": quiet, "command": "echo th''rough"})
	tui.shows("│ through +│")
}

func TestAHomeWithoutRoomCostsOnlyTheDebugSocket(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	for _, home := range []string{"HOME", "HOME=" + filepath.Join(tmux.Dir, ".bashrc"), "HOME=" + filepath.Join(tmux.Dir, "absent")} {
		pw := startEnv(t, tmux, []string{home})
		pw.call("list_sessions", args{})
		if status := pw.stop(); status != 0 {
			t.Errorf("with %s the status is %d", home, status)
		}
		wantContains(t, pw.stderr(), "no debug socket")
	}
}

func TestTUIFindsAServerInALongHome(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	home := filepath.Join(tmux.Dir, strings.Repeat("long", 50))
	check(t, os.Mkdir(home, 0o700))
	pw := startEnv(t, tmux, []string{"HOME=" + home})
	awaitDebugSockets(t, home, 1)
	openTUI(t, tmux, []string{"HOME=" + home}).shows(fmt.Sprint("pid ", pw.pid()))
}

func TestTUINeedsATerminal(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	p := spawn(t, tmuxtest.New(t, ""), nil, "tui")
	if stdout, status := p.output(); stdout != "" || status != 2 {
		t.Errorf("status %d, with the output %q", status, stdout)
	}
	wantContains(t, p.stderr(), "needs a terminal")
}
