package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

const resourceUpdated = "notifications/resources/updated"

func (c *client) resourceText(uri string) string {
	c.t.Helper()
	return c.request("resources/read", args{"uri": uri}).str("result.contents.0.text")
}

func (c *client) resource(uri string) value {
	c.t.Helper()
	return parseValue(c.t, c.resourceText(uri))
}

func (c *client) updatesOf(uri string) (count int) {
	for _, update := range c.notifications(resourceUpdated) {
		if update.str("params.uri") == uri {
			count++
		}
	}
	return count
}

func TestEveryURIReadsTheRightThing(t *testing.T) {
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g default-command cat")
	pw := start(t, tmux)
	if templates := pw.request("resources/templates/list", nil).list("result.resourceTemplates"); len(templates) != 6 {
		t.Fatalf("%d templates, want 6", len(templates))
	}
	pw.resource(pw.request("resources/list", nil).str("result.resources.0.uri")).want("", []any{})

	for _, socket := range []string{"", "a b+c&d"} {
		for _, name := range []string{"a b", "a%20b", "a+b", "a/windows", "é?#"} {
			made := pw.call("create_session", args{"session_name": name, "socket_name": socket})
			session := pw.resource(made.str("uri"))
			session.want("session_id", made.str("session_id"), "session_name", name, "uri", made.str("uri"))
			window := pw.resource(session.str("windows.0.uri"))
			window.want("session_name", name, "window_id", session.str("windows.0.window_id"))
			pw.resource(window.str("panes.0.uri")).want("pane_id", made.str("active_pane_id"), "pane_pid", window.num("panes.0.pane_pid"))
		}
	}
	pw.resource("tmux://sessions").want("0.session_name", "a b")
	pw.resource("tmux://sessions/a%2520b/windows").want("0.session_name", "a%20b")
	pressAsPerson(tmux, "%1", "hello")
	tmux.WaitFor("%1", "hello")
	for _, id := range []string{"%251", "%1", "1"} {
		if text := pw.resourceText("tmux://panes/" + id + "/content"); text != "hello" {
			t.Fatalf("pane %s holds %q", id, text)
		}
	}
}

func TestResourceErrorsHaveTheCallersCodes(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	const notFound, invalidParams = -32002, -32602
	tmux := tmuxtest.New(t, "")
	tmux.Session("production", "cat")
	pw := start(t, tmux)
	for uri, code := range map[string]int{
		"tmux://sessions/prod":                      notFound,
		"tmux://sessions/":                          notFound,
		"tmux://sessions/production/windows/99":     notFound,
		"tmux://sessions/production/panes":          notFound,
		"tmux://sessions/production?socket_name=no": notFound,
		"tmux://panes/%2599":                        notFound,
		"tmux://panes/%2599/content":                notFound,
		"tmux://panes/%250/content?socket_name=no":  notFound,
		"file:///etc":                               notFound,
		"tmux://panes/first":                        invalidParams,
		"tmux://sessions/100%":                      invalidParams,
		"tmux://sessions?socket=x":                  invalidParams,
		"tmux://sessions?socket_name=a%2Fb":         invalidParams,
		"tmux://sessions?host=elsewhere":            invalidParams,
	} {
		for _, method := range []string{"resources/read", "resources/subscribe"} {
			answer := pw.request(method, args{"uri": uri})
			if answer.num("error.code") != code || strings.Count(strings.ToLower(answer.str("error.message")), "not found") > 1 {
				t.Errorf("%s %s gave %s, want code %d", method, uri, answer, code)
			}
		}
	}
}

func TestALargeScreenIsCutAndSaysSo(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "")
	pane := tmux.Session("work")
	tmux.Run("resize-window", "-t", pane, "-x", "400", "-y", "200")
	pressAsPerson(tmux, pane, "seq -f %0300g 150; echo the-$((1+1))nd", "Enter")
	tmux.WaitFor(pane, "the-2nd")
	text := start(t, tmux).resourceText("tmux://panes/" + pane + "/content")
	wantContains(t, text, "bytes) were cut", "the-2nd")
	if len(text) > 32200 {
		t.Fatalf("%d bytes", len(text))
	}
}

func TestSubscriptionsNotifyOfChanges(t *testing.T) {
	anyTmux(t)
	t.Parallel()
	tmux := tmuxtest.New(t, "set -g automatic-rename off")
	pane, quiet := tmux.Session("work"), tmux.Session("quiet", "cat")
	pw := start(t, tmux, "--idle-disconnect", "50ms")
	sessions, details, content, untouched := "tmux://sessions", "tmux://panes/"+pane, "tmux://panes/"+pane+"/content", "tmux://panes/"+quiet+"/content"
	for _, uri := range []string{sessions, details, content, untouched} {
		pw.request("resources/subscribe", args{"uri": uri}).get("result")
	}
	notifies := func(uri string, command ...string) {
		t.Helper()
		before := pw.updatesOf(uri)
		tmux.Run(command...)
		tmuxtest.Eventually(t, "an update of "+uri, func() bool { return pw.updatesOf(uri) > before })
	}
	notifies(sessions, "rename-session", "-t", "work", "renamed")
	// Output that nobody follows makes the connection send a request of its own.
	notifies(sessions, "neww", "-d", "-t", "renamed:", "echo unfollowed; exec cat")
	notifies(details, "select-pane", "-t", pane, "-T", "of which tmux says nothing")

	began := time.Now()
	notifies(content, "copy-mode", "-q", "-t", pane, ";", "send-keys", "-t", pane, "seq 50000; echo the-$((1+1))nd", "Enter")
	tmux.WaitFor(pane, "the-2nd")
	if updates := pw.updatesOf(content); updates > 2+int(time.Since(began)/(200*time.Millisecond)) {
		t.Fatalf("%d updates in %s", updates, time.Since(began))
	}
	if updates := pw.updatesOf(untouched); updates != 0 {
		t.Fatalf("%d updates of a pane that did nothing", updates)
	}
	notifies(untouched, "kill-pane", "-t", quiet)

	for _, uri := range []string{sessions, details, content, untouched} {
		pw.request("resources/unsubscribe", args{"uri": uri}).get("result")
	}
	tmuxtest.Eventually(t, "the idle disconnection", func() bool { return tmux.Run("list-clients") == "" })
}
