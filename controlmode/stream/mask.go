package stream

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/controlmode/transcript"
)

// undecidedTime is how long a follower holds back output that ends in what may become a secret.
const undecidedTime = 200 * time.Millisecond

// Secrets is what to mask in text about a pane, which need not be followed.
func (s *Set) Secrets(paneID string) transcript.Secrets {
	if stream := s.Followed(paneID); stream != nil {
		stream.mu.Lock()
		defer stream.mu.Unlock()
		return stream.view().Text.Secrets()
	}
	return s.hub.Vault.Of(s.hub.Vault.Find(s.paneKey(s.link.Epoch(), paneID)))
}

// AskSecrets is a command that prints one line, for [Set.ReadSecrets]. Send it with a capture.
func AskSecrets(paneID string) controlmode.Command {
	return conn.Display(paneID, "#{"+secret.Option+"}")
}

// ReadSecrets takes in the value of a pane's [secret.Option].
func (s *Set) ReadSecrets(paneID, option string) {
	if !strings.Contains(option, secret.EntryTag) {
		return
	}
	if stream := s.Followed(paneID); stream != nil {
		stream.View(func(View) { stream.readSecrets(option) })
		return
	}
	s.hub.Vault.Add(s.hub.Vault.Pane(s.paneKey(s.link.Epoch(), paneID)), secret.ReadEntries(option), true)
}

// TraceReply gives the lines of a reply as the traffic shows them. They are masked together, since a secret may wrap.
func (c *connection) TraceReply(reply controlmode.Reply) []string {
	hub := c.set.hub
	if !hub.events.Active() {
		return nil
	}
	lines, secrets := slices.Clone(reply.Lines()), hub.Vault.Secrets()
	for i, line := range lines {
		if at := strings.Index(line, secret.EntryTag); at >= 0 {
			secrets = slices.Concat(secrets, secret.OfEntries(secret.ReadEntries(line[at:])))
			lines[i] = line[:at] + transcript.Redacted
		}
	}
	return secrets.RedactLines("", lines, "")
}

// maskNotification masks each text of a notification, whatever its kind. A program can make a secret its window's name.
func (h *Hub) maskNotification(e controlmode.Event) controlmode.Event {
	secrets := h.Vault.Secrets()
	n, ok := e.(*controlmode.Notification)
	if !ok || len(secrets) == 0 {
		return e
	}
	shown := *n
	for _, text := range []*string{&shown.Line, &shown.Client, &shown.Layout, &shown.Text} {
		*text = secrets.RedactLabel(*text)
	}
	return &shown
}

// mask makes an event of a follower fit to leave. That is done only now, and not on the connection's reader, so that it
// can wait for the rest of a secret, and for tmux to tell of one from another process.
func (f *Follower) mask(ctx context.Context, e Event) (Event, error) {
	switch wire := e.Wire.(type) {
	case *controlmode.Notification:
		if wire.Kind != controlmode.WindowRenamed {
			break
		}
		if c := f.set.link.Connected(""); c != nil {
			list := controlmode.Cmd("list-panes", "-t", wire.Window, "-F", "#{pane_id} #{"+secret.Option+"}")
			reply, _ := c.Do(ctx, list) // It may have closed.
			if ctx.Err() != nil {
				return e, ctx.Err()
			}
			for _, line := range reply.Lines() {
				id, option, _ := strings.Cut(line, " ")
				f.set.ReadSecrets(id, option)
			}
		}
		e.Wire = f.set.hub.maskNotification(wire)
	case *controlmode.Output:
		data, err := f.maskOutput(ctx, e, wire.Data)
		e.Wire, e.source = &controlmode.Output{Pane: wire.Pane, Data: data}, nil
		return e, err
	}
	return e, nil
}

func (f *Follower) maskOutput(ctx context.Context, e Event, data []byte) (shown []byte, _ error) {
	for s := e.source; ; {
		known, undecided := s.syncSecrets(ctx, e.Pos), false
		if ctx.Err() != nil && s.shared.Load() {
			return nil, ctx.Err()
		} else if !known {
			return []byte(transcript.Redacted), nil
		}
		left := undecidedTime - time.Since(e.Time)
		s.View(func(v View) {
			if undecided = left > 0 && !v.Status.Dead && v.Text.Undecided(e.Pos); !undecided {
				shown = v.Text.MaskOutput(data, e.from, e.Pos)
			}
		})
		if !undecided {
			return shown, nil
		}
		if !f.Await(ctx, 0, left) {
			return nil, ctx.Err()
		}
	}
}
