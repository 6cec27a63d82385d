package conn

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// A tmux command that names no target takes the session and the client that were last active, and
// attaching or switching counts as activity. This file gives that role back to whoever had it.

// idleKey is a key that no terminal sends and that tmux passes to no program. To a program without extended keys,
// tmux 3.5 and 3.6 pass it as a "g", but drop it with Ctrl; to one with them, it is the other way round.
const idleKey, plainIdleKey = "User999", "C-User999"

// Current asks, as a script outside tmux would, for the current session and client, and then for those within session.
func (l *Link) Current(ctx context.Context, session string) []Attachment {
	format := attachmentColumns.Format(false)
	argv := l.socket.Argv("-N", "display-messag", "-p", format, ";", "display-messag", "-p", "-t", session+":", format)
	argv = append([]string{"/usr/bin/env", "TMUX_PANE="}, argv...)
	out, _ := l.socket.Machine.RunBriefly(ctx, nil, argv...) // Without an answer, the people's activity decides.
	return attachments(strings.Split(out.Stdout, "\n"))
}

// restoreCurrent follows our entering a session. before is what current said earlier, if it was asked.
// It is best effort, since a person's next key does the same. The caller holds the lock.
func (l *Link) restoreCurrent(ctx context.Context, entered string, before []Attachment) {
	c := l.Connected("")
	if c == nil {
		return
	}
	reply, _ := c.Do(ctx, controlmode.Cmd("list-clients", "-F", attachmentColumns.Format(false)))
	people := slices.DeleteFunc(attachments(reply.Lines()), func(t Attachment) bool { return !t.isPerson() })
	// Latest first. tmux tells activity only in seconds, so its earlier choice breaks a tie.
	nobody := func(t Attachment) bool { return t.client == "" || !t.isPerson() }
	people = append(slices.DeleteFunc(slices.Clone(before), nobody), people...)
	slices.SortStableFunc(people, func(a, b Attachment) int { return cmp.Compare(b.activity, a.activity) })

	now := entered
	if len(people) > 0 && l.Version().AtLeast("3.4") {
		if at := slices.IndexFunc(people, func(t Attachment) bool { return t.session == entered }); at > 0 {
			c.pressIdleKey(ctx, people[at])
		}
		c.pressIdleKey(ctx, people[0])
		if after := l.Current(ctx, entered); len(after) > 0 {
			now = after[0].session
		}
	}
	if wanted := slices.Concat(before, people); len(wanted) > 0 && wanted[0].session != now {
		l.touchSession(ctx, wanted[0])
	}
}

// pressIdleKey makes a person's client the last active, unless the key would end a prefix or a mode or run a
// binding. A prompt, menu or popup swallows it.
func (c *Connection) pressIdleKey(ctx context.Context, person Attachment) {
	reply, err := c.Do(ctx, controlmode.Cmd("list-keys"))
	bindings := strings.Join(strings.Fields(strings.Join(reply.Lines(), " ")), " ")
	for _, table := range []string{person.keyTable, "copy-mode", "copy-mode-vi"} {
		isBound := func(key string) bool { return strings.Contains(bindings, "-T "+table+" "+key+" ") }
		if err != nil || slices.ContainsFunc([]string{"Any", idleKey, plainIdleKey}, isBound) {
			return
		}
	}
	// By pid, since the loop also meets clients that are too new to have a name.
	prefix := "#{L:#{?#{==:#{client_pid}," + person.pid + "},#{client_prefix},}}"
	state := prefix + "#{pane_dead}#{pane_synchronized}#{pane_mode}/#{pane_key_mode}"
	pressIn := func(keyMode, key string) controlmode.Command {
		// tmux gave the name.
		press, _ := controlmode.Line(controlmode.Cmd("send-keys", "-K", "-c", person.client, key))
		harmless := "#{m/r:^000(copy-mode|view-mode)?/" + keyMode + "$," + state + "}"
		return controlmode.Cmd("if-shell", "-F", "-t", person.session+":", harmless, press)
	}
	_, _ = c.Do(ctx, pressIn("VT10x", plainIdleKey), pressIn("(Ext [12])?", idleKey))
}

// touchSession makes a session the last active by entering it. Switching a person's own client would end their prefix.
func (l *Link) touchSession(ctx context.Context, t Attachment) {
	if c := l.Connected(t.session); c != nil {
		_, _ = c.Do(ctx, controlmode.Cmd("switch-client", "-E", "-t", t.session))
	} else if !t.endsUnattached() || t.isPerson() {
		visit := l.attachCommand(t.session, "no-output")
		if conn, err := controlmode.Start(ctx, visit, controlmode.Options{}); err == nil {
			_ = conn.Close()
		}
	}
}
