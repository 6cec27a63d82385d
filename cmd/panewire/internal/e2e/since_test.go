package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// blankTerminal is a pane that prints only what the test writes to it.
func blankTerminal(t *testing.T, conf string, flags ...string) *terminal {
	tmux := tmuxtest.New(t, conf)
	pane := tmux.Session("blank", "cat")
	return &terminal{start(t, tmux, flags...), tmux, pane}
}

// printed writes text, and returns once tmux has shown its last word.
func (term *terminal) printed(text, last string) {
	term.t.Helper()
	term.print(text)
	term.tmux.WaitFor(term.pane, last)
}

func TestCaptureSinceGivesEachLineOnce(t *testing.T) {
	t.Parallel()
	term := blankTerminal(t, "set -g history-limit 5\n")
	term.printed("first\n", "first")
	page := term.call("capture_since", term.at(nil))
	page.want("lines", []string{"first"}, "lines_missed", false)
	next := func(want ...string) {
		t.Helper()
		page = term.call("capture_since", args{"cursor": page.str("cursor")})
		page.want("lines", append([]string{}, want...), "lines_missed", false, "truncated", false)
	}
	next()
	term.printed(strings.Join(sequence(1, 300), "\n")+"\n", "300")
	next(sequence(1, 300)...)
	term.printed("before\n\x1b[H\x1b[2J\x1b[3Jafter\n10%", "10%")
	next("before", "after", "10%")
	term.printed("\r99%", "99%")
	next("99%")
	next()
	if cursor := page.str("cursor"); len(cursor) > 40 {
		t.Fatalf("the cursor %q is long", cursor)
	}
}

func TestCaptureSinceReadsABurstWhole(t *testing.T) {
	t.Parallel()
	term := blankTerminal(t, "")
	begin := term.call("capture_since", term.at(nil)).str("cursor")
	term.printed(strings.Join(sequence(1, 100000), "\n")+"\n", "100000")
	term.call("capture_since", args{"cursor": begin}).want("lines", sequence(99501, 100000), "truncated_lines", 99500, "more", false)

	var all []string
	for cursor, more := begin, true; more; {
		page := term.call("capture_since", args{"cursor": cursor, "keep": "head", "max_lines": 5000})
		page.want("lines_missed", false, "truncated", false)
		all, cursor, more = append(all, page.strs("lines")...), page.str("cursor"), page.is("more")
	}
	if !slices.Equal(all, sequence(1, 100000)) {
		t.Fatalf("got %d lines", len(all))
	}
}

func TestCaptureSinceCountsWhatWasEvicted(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := blankTerminal(t, "", "--transcript-bytes", "100000")
	begin := term.call("capture_since", term.at(nil)).str("cursor")
	term.printed(strings.Join(sequence(1, 100000), "\n")+"\n", "100000")
	page := term.call("capture_since", args{"cursor": begin})
	page.want("lines_missed", true, "lines_missed_count", 100000-500-page.num("truncated_lines"))
}

func TestCaptureSinceRefusesCursorsThatDoNotFit(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	cursor := term.call("capture_since", term.at(nil)).str("cursor")
	term.fail("capture_since", args{"cursor": "nonsense"}, "malformed")
	term.fail("capture_since", args{"cursor": cursor[:5] + "9" + cursor[5:]}, "malformed")
	term.fail("capture_since", args{"cursor": cursor, "pane_id": term.tmux.Session("other")}, "another pane")
	term.fail("capture_since", args{"cursor": cursor, "socket_name": "elsewhere"}, "another pane")
	start(t, term.tmux, "--no-daemon").fail("capture_since", args{"cursor": cursor}, "another panewire process")

	term.tmux.Run("respawn-pane", "-k", "-t", term.pane, "echo reborn; cat")
	term.tmux.WaitFor(term.pane, "reborn")
	page := term.call("capture_since", args{"cursor": cursor})
	page.want("respawned", true)
	wantContains(t, page.text, "reborn")
	if term.call("capture_since", args{"cursor": page.str("cursor")}).has("respawned") {
		t.Fatal("the respawn was reported twice")
	}

	term.tmux.Run("kill-server")
	tmuxtest.Eventually(t, "tmux has gone", func() bool {
		out, err := term.tmux.Try("list-sessions")
		return err != nil && !strings.Contains(out+err.Error(), "exited")
	})
	term.tmux.Session("again")
	term.fail("capture_since", args{"cursor": cursor}, "earlier tmux server")
}

func TestCaptureSinceOfOneCommand(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	id := term.run("seq 2000; printf last").str("command_id")
	term.run("echo 1999 later")
	term.call("capture_since", args{"command_id": id, "max_lines": 5000}).want("lines", append(sequence(1, 2000), "last"))
	page := term.call("capture_since", args{"command_id": id, "max_lines": 1500, "keep": "head"})
	page.want("lines", sequence(1, 1500), "more", true)
	term.call("capture_since", args{"command_id": id, "cursor": page.str("cursor"), "keep": "head", "max_lines": 1500}).
		want("lines", append(sequence(1501, 2000), "last"), "more", false)
	term.call("capture_since", args{"command_id": id, "grep": "^(7|9|1999)$", "context": 1}).
		want("lines", []string{"6", "7", "8", "9", "10", "--", "1998", "1999", "2000"}, "match_count", 3)
	term.call("capture_since", args{"command_id": id, "grep": "00$", "max_lines": 2}).want("lines", []string{"1900", "2000"}, "truncated_lines", 18)
	term.call("capture_since", term.at(args{"grep": "^1999"})).want("lines", []string{"1999", "1999 later"})
	term.fail("capture_since", args{"command_id": id, "grep": "("}, "regular expression")
}

func TestGrepKeepsContextAcrossPages(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	term := openTerminal(t, "")
	query := args{"command_id": term.run("seq 45").str("command_id"), "grep": "0$", "context": 1, "keep": "head", "max_lines": 6}
	for _, want := range [][]string{sequence(9, 11), sequence(19, 21), sequence(29, 31), sequence(39, 41)} {
		page := term.call("capture_since", query)
		page.want("lines", want)
		query["cursor"] = page.str("cursor")
	}
}
