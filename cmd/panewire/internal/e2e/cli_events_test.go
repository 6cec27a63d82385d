package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// outputUntil joins a pane's output until it holds text, and returns the other events too.
func (c *liveCLI) outputUntil(pane, text string) (output string, others []value) {
	c.t.Helper()
	var all strings.Builder
	for from := 0; !strings.Contains(all.String()[from:], text); {
		from = max(all.Len()-len(text), 0)
		if e := c.event(); eventHas(e, "type", "output", "pane_id", pane) {
			all.WriteString(e.str("data"))
		} else {
			others = append(others, e)
		}
	}
	return all.String(), others
}

func countEvents(events []value, pairs ...string) int {
	return len(slices.DeleteFunc(slices.Clone(events), func(e value) bool { return !eventHas(e, pairs...) }))
}

func TestCLIEventsReportsEachNotificationOnce(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g automatic-rename off")
	panes := []string{tmux.Session("a"), tmux.Session("b"), tmux.Session("c")}
	feed := startCLI(t, tmux, "events")
	all := feed.through("state", "connected")

	for _, name := range []string{"same", "other", "same"} {
		tmux.Run("rename-windo", "-t", panes[1], name)
	}
	tmux.Run("rename-sessio", "-t", panes[2], "renamed")
	tmux.Run("copy-mod", "-t", panes[0])
	tmux.Run("copy-mod", "-q", "-t", panes[0])
	window := tmux.Run("new-windo", "-t", "a:", "-P", "-F", "#{window_id}", "cat")
	tmux.Run("split-windo", "-t", window, "cat")
	tmux.Run("kill-windo", "-t", window)
	// Once a pane's output is in, so is all that its connection was told before.
	for _, pane := range panes {
		tmux.Run("send-key", "-t", pane, "echo $((6*7))", "Enter")
		_, others := feed.outputUntil(pane, "42")
		all = append(all, others...)
	}
	for want, cases := range map[int][][]string{
		1: {
			{"type", "window-renamed", "name", "other"}, {"type", "session-renamed", "name", "renamed"},
			{"type", "window-add", "window_id", window}, {"type", "window-close", "window_id", window},
			{"type", "window-pane-changed", "window_id", window}, {"type", "session-window-changed", "window_id", window},
		},
		2: {{"type", "window-renamed", "name", "same"}, {"type", "pane-mode-changed", "pane_id", panes[0]}},
	} {
		for _, pairs := range cases {
			if got := countEvents(all, pairs...); got != want {
				t.Errorf("%d events with %q, want %d", got, pairs, want)
			}
		}
	}

	tmux.Run("kill-sessio", "-t", panes[2])
	all = append(all, feed.through("type", "sessions-changed")...)
	tmux.Run("resize-windo", "-t", panes[0], "-x", "100")
	all = append(all, feed.through("type", "layout-change")...)
	// Which of these tmux sends depends on its version.
	occasional := []string{"gap", "output", "other", "client-detached"}
	for kind := range feed.schema {
		if countEvents(all, "type", kind) == 0 && !slices.Contains(occasional, kind) {
			t.Errorf("%s is documented and was not seen", kind)
		}
	}
	feed.signal(syscall.SIGINT)
	if status := feed.wait(); status != 0 {
		t.Errorf("status %d", status)
	}
}

func TestCLIEventsHasNoRepeatsFromAConnectionThatTmuxMoved(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g detach-on-destroy off")
	kept, killed := tmux.Session("kept"), tmux.Session("killed")
	feed := startCLI(t, tmux, "events")
	feed.through("state", "connected")
	tmux.Run("kill-sessio", "-t", killed)
	for _, name := range []string{"a", "b", "a"} {
		tmux.Run("rename-sessio", "-t", kept, name)
	}
	tmux.Run("send-key", "-t", kept, "echo $((6*7))", "Enter")
	output, others := feed.outputUntil(kept, "42")
	if countEvents(others, "type", "session-renamed") != 3 || strings.Count(output, "echo") != 1 {
		t.Errorf("output %q and %s", output, others)
	}
}

func TestCLIEventsFollowsANewPaneFromItsFirstLine(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work")
	feed := startCLI(t, tmux, "events")
	feed.through("state", "connected")
	// tmux does not tell of half a character, so that is printed only once the pane is followed.
	const script = `stty -echo; i=0; while [ $i -lt 100 ]; do i=$((i+1)); echo $i; sleep 0.002; done; read x; ` +
		`printf '\342\202'; sleep 0.1; printf '\254\377end'; cat`
	want := strings.Join(sequence(1, 100), "\r\n") + "\r\n€\uFFFDend"
	for _, create := range [][]string{{"new-sessio"}, {"new-windo", "-t", "work:"}, {"split-windo", "-t", "work:"}} {
		pane := tmux.Run(append(create, "-d", "-P", "-F", "#{pane_id}", script)...)
		lines, _ := feed.outputUntil(pane, "100")
		tmux.Run("send-key", "-t", pane, "Enter")
		if rest, _ := feed.outputUntil(pane, "end"); lines+rest != want {
			t.Errorf("after %s: %q", create[0], lines+rest)
		}
	}
}

func TestCLIEventsCanLimitOutput(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	chosen, other := tmux.Session("a"), tmux.Session("b")
	one := startCLI(t, tmux, "events", "--pane", chosen)
	one.through("state", "connected")
	none := startCLI(t, tmux, "events", "--no-output")
	none.through("state", "connected")
	for _, pane := range []string{other, chosen} {
		tmux.Run("send-key", "-t", pane, "echo $((6*7))", "Enter")
		tmux.WaitFor(pane, "42")
	}
	tmux.Run("rename-sessio", "-t", other, "last")
	_, others := one.outputUntil(chosen, "42")
	if n := countEvents(append(others, none.through("type", "session-renamed")...), "type", "output"); n > 0 {
		t.Errorf("%d output events were not asked for", n)
	}
	runCLI(t, tmux, nil, "events", "--pane", "%99").want(1, "", "%99")
	runCLI(t, tmux, nil, "events", "--pane", "work").want(2, "", "--pane")
	runCLI(t, tmux, nil, "events", "--tmux-bin", "/missing").want(1, "", "install tmux")
}

func TestCLIEventsOutlivesTmux(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	feed := startCLI(t, tmux, "events")
	feed.event().want("type", "connection", "state", "disconnected", "socket", tmux.Socket)
	awaitNoServer(t, tmux)
	for _, word := range []string{"first", "second"} {
		pane := tmux.Run("new-sessio", "-d", "-P", "-F", "#{pane_id}", "echo "+word+"; read x; echo then; cat")
		feed.through("state", "connected")
		feed.outputUntil(pane, word)
		tmux.Run("send-key", "-t", pane, "Enter")
		feed.outputUntil(pane, "then")
		tmux.Run("kill-serve")
		feed.through("state", "disconnected")
		awaitNoServer(t, tmux)
	}
	check(t, feed.stdout.Close())
	tmux.Run("new-sessio", "-d", "cat")
	if status := feed.wait(); status != 0 {
		t.Errorf("status %d after its output was closed", status)
	}
}

func TestCLIEventsCountsWhatASlowReaderLost(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work", "cat")
	feed := startCLI(t, tmux, "events", "--no-output")
	feed.through("state", "connected")
	const renames = 12000
	line := slices.Repeat([]string{"rename-sessio", "-t", pane, "a", ";", "rename-sessio", "-t", pane, "b", ";"}, 100)
	for range renames / 200 {
		tmux.Run(line...)
	}
	tmux.Run("rename-sessio", "-t", pane, "last")
	// panewire has read all of that when it pauses a later pane.
	tmux.Run("set-hoo", "-g", "after-refresh-client", "set-optio -g @paused 1", ";", "new-windo", "-d", "echo later; cat")
	tmuxtest.Eventually(t, "the pause", func() bool { return tmux.Show(pane, "@paused") == "1" })
	events, missed := feed.through("name", "last"), 0
	for _, e := range events {
		if eventHas(e, "type", "gap") {
			missed += e.num("missed")
		}
	}
	if missed == 0 || len(events)-countEvents(events, "type", "gap")+missed < renames+1 {
		t.Errorf("%d events and %d missed, of %d", len(events), missed, renames+1)
	}
}

func TestCLIEventsLeavesOutItsOwnPane(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	own, other := tmux.Session("own"), tmux.Session("other")
	tmux.Run("send-key", "-t", own, binary+" events", "Enter")
	tmux.WaitFor(own, `"connected"`)
	tmux.Run("send-key", "-t", other, "echo $((600+54))x", "Enter")
	tmux.WaitFor(own, "654x")
	if screen := tmux.Capture(own); strings.Contains(screen, `"pane_id":"`+own+`"`) {
		t.Errorf("it reported itself:\n%s", screen)
	}
	tmux.Run("send-key", "-t", own, "C-c")
	tmuxtest.Eventually(t, "it has detached", func() bool { return tmux.Run("list-client") == "" })
}

func TestCLIEventsNamesOnceAPaneThatItCannotFollow(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work", "cat")
	if tmuxVersion(t, tmux).AtLeast("3.3") {
		t.Skip("only tmux 3.2a has panes that cannot be followed")
	}
	tmux.Run("set-optio", "-p", "-t", pane, "remain-on-exit", "on")
	runCLI(t, tmux, nil, "events", "--pane", pane).want(1, "", "remain-on-exit")

	feed := startCLI(t, tmux, "events")
	feed.event().want("state", "connected")
	gap := feed.event()
	gap.want("type", "gap", "pane_id", pane)
	wantContains(t, gap.str("reason"), "remain-on-exit")
	// Following another pane takes another look at this one.
	_, others := feed.outputUntil(tmux.Run("new-windo", "-d", "-P", "-F", "#{pane_id}", "echo new; cat"), "new")
	tmux.Run("set-optio", "-p", "-t", pane, "remain-on-exit", "off", ";", "send-key", "-t", pane, "mended")
	_, later := feed.outputUntil(pane, "mended")
	if n := countEvents(append(others, later...), "type", "gap", "pane_id", pane); n > 0 {
		t.Errorf("%d more gaps", n)
	}
}

func TestCLIEventsReportsALossInAPaneThatStaysQuiet(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work", "cat")
	feed := startCLI(t, tmux, "events")
	feed.through("state", "connected")
	tmux.Run("refresh-clien", "-t", tmux.Run("list-client", "-F", "#{client_name}"), "-A", pane+":pause")
	feed.through("type", "gap", "pane_id", pane, "reason", "the pane's stream was interrupted")
}

func TestCLIEventsHasTheFirstDrawOfAFullScreenProgram(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	tmux.Session("work", "cat")
	feed := startCLI(t, tmux, "events")
	feed.through("state", "connected")
	feed.signal(syscall.SIGSTOP) // so that the program draws before it is followed
	defer func() { _ = feed.cmd.Process.Signal(syscall.SIGCONT) }()
	pane := tmux.Run("new-sessio", "-d", "-P", "-F", "#{pane_id}", `printf 'main\n\033[?1049h\033[Htop\nbottom'; cat`)
	tmux.WaitFor(pane, "bottom")
	feed.signal(syscall.SIGCONT)
	events := feed.through("type", "output", "pane_id", pane)
	events[len(events)-1].want("data", "main\r\ntop\r\nbottom", "earlier", true)
}

func TestCLIEventsFindsAPaneSplitFromItsOwn(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	own := tmux.Session("own")
	tmux.Session("other", "cat") // the newest, so the only connection goes there
	log := filepath.Join(t.TempDir(), "events")
	logged := func(text string) {
		t.Helper()
		tmuxtest.Eventually(t, text+" is in the events", func() bool {
			events, _ := os.ReadFile(log)
			return strings.Contains(string(events), text)
		})
	}
	tmux.Run("send-key", "-t", own, binary+" events >"+log, "Enter")
	logged(`"connected"`)
	tmux.Run("split-windo", "-d", "-t", own, "printf beside; cat")
	logged(`"data":"beside"`)
	tmux.Run("send-key", "-t", own, "C-c")
	tmuxtest.Eventually(t, "it has detached", func() bool { return tmux.Run("list-client") == "" })
}
