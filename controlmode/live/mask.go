package live

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/transcript"
)

// undecidedTime is how long a follower holds back output that ends in what may become a secret.
const undecidedTime = 200 * time.Millisecond

// Secrets is what to mask in text about a pane, which need not be followed.
func (s *Server) Secrets(paneID string) transcript.Secrets {
	if stream := s.Followed(paneID); stream != nil {
		stream.mu.Lock()
		defer stream.mu.Unlock()
		return stream.view().Text.Secrets()
	}
	return s.pool.vault.of(s.pool.vault.find(paneKey{s, s.Epoch(), paneID}))
}

// AskSecrets is a command that prints one line, for [Server.ReadSecrets]. Send it with a capture.
func AskSecrets(paneID string) controlmode.Command {
	return controlmode.Cmd("display-message", "-p", "-t", paneID, "#{"+SecretsOption+"}")
}

// ReadSecrets takes in the value of a pane's [SecretsOption].
func (s *Server) ReadSecrets(paneID, option string) {
	if !strings.Contains(option, entryTag) {
		return
	}
	if stream := s.Followed(paneID); stream != nil {
		stream.View(func(View) { stream.readSecrets(option) })
		return
	}
	s.pool.vault.add(s.pool.vault.pane(paneKey{s, s.Epoch(), paneID}), readEntries(option), true)
}

// survey is which panes' environments have been read.
type survey struct {
	turn  chan struct{}
	epoch string
	panes map[string]bool

	silentAt time.Time // when tmux last failed to answer
}

// Survey learns the credentials in the tables from which a pane got its environment, and the secrets of all panes.
// It takes a round trip only for the first pane of a session, and for one that has come since.
func (s *Server) Survey(ctx context.Context, paneID string) error {
	began := time.Now()
	select {
	case s.survey.turn <- struct{}{}:
		defer func() { <-s.survey.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.survey.panes[paneID] && s.survey.epoch == s.Epoch() {
		return nil
	}
	if s.survey.silentAt.After(began) { // Those who queued must not each wait it out.
		return s.silentError()
	}
	reply, err := s.queryPane(ctx, paneID, mustExist(paneID),
		controlmode.Cmd("show-environment", "-s", "-g"), controlmode.Cmd("show-environment", "-s", "-t", paneID),
		controlmode.Cmd("list-panes", "-a", "-F", "#{pane_id} #{session_id} #{"+SecretsOption+"}"))
	if unanswered(err) && ctx.Err() == nil {
		s.survey.silentAt = time.Now()
	}
	if err != nil {
		return err
	}
	if len(reply.Blocks) != 4 {
		return unreadable("the pane")
	}
	for _, block := range reply.Blocks[1:3] {
		env, _ := readEnvironment(block.Lines) // What cannot be read must not keep the pane from being read.
		s.learn(ctx, env)
	}
	epoch, sessions := s.Epoch(), map[string]string{}
	for _, line := range reply.Blocks[3].Lines {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 {
			sessions[fields[0]] = fields[1]
			s.ReadSecrets(fields[0], fields[2])
		}
	}
	surveyed := map[string]bool{}
	for id, session := range sessions {
		surveyed[id] = session == sessions[paneID] || s.survey.panes[id] && s.survey.epoch == epoch
	}
	s.survey.epoch, s.survey.panes = epoch, surveyed
	for _, stream := range s.Streams() {
		sessions[stream.id] = "followed"
	}
	s.pool.vault.forget(func(key paneKey) bool { return key.server == s && (key.epoch != epoch || sessions[key.id] == "") })
	return nil
}

func (s *Server) learn(ctx context.Context, env Environment) {
	environ := make([]string, 0, len(env.Variables))
	for name, value := range env.Variables {
		environ = append(environ, name+"="+value)
	}
	slices.Sort(environ)
	s.pool.LearnCredentials(ctx, environ)
}

// ask runs a query. An environment stays out of the traffic, where it would come before its credentials are known.
func (c *connection) ask(ctx context.Context, cmds []controlmode.Command) (controlmode.Reply, error) {
	if ctx.Err() == nil && slices.ContainsFunc(cmds, func(cmd controlmode.Command) bool { return cmd[0] == "show-environment" }) {
		return c.conn.Send(controlmode.Request{Commands: cmds, Secret: true}).Wait(ctx)
	}
	return c.conn.Do(ctx, cmds...)
}

// traceReply gives the lines of a reply as the traffic shows them. They are masked together, since a secret may wrap.
func (c *connection) traceReply(reply controlmode.Reply) []string {
	pool := c.server.pool
	if !pool.events.Active() {
		return nil
	}
	lines, secrets := slices.Clone(reply.Lines()), pool.Secrets()
	for i, line := range lines {
		if at := strings.Index(line, entryTag); at >= 0 {
			lines[i], secrets = line[:at]+Redacted, slices.Concat(secrets, secretsOf(readEntries(line[at:])))
		}
	}
	return secrets.RedactLines("", lines, "")
}

// maskNotification masks each text of a notification, whatever its kind. A program can make a secret its window's name.
func (p *Pool) maskNotification(e controlmode.Event) controlmode.Event {
	secrets := p.Secrets()
	if len(secrets) == 0 {
		return e
	}
	shown := reflect.New(reflect.TypeOf(e).Elem())
	shown.Elem().Set(reflect.ValueOf(e).Elem())
	for _, field := range shown.Elem().Fields() {
		if field.Kind() == reflect.String {
			field.SetString(secrets.RedactLabel(field.String()))
		}
	}
	return shown.Interface().(controlmode.Event)
}

// mask makes an event of a follower fit to leave. That is done only now, and not on the connection's reader, so that it
// can wait for the rest of a secret, and for tmux to tell of one from another process.
func (f *Follower) mask(ctx context.Context, e Event) (Event, error) {
	switch wire := e.Wire.(type) {
	case *controlmode.WindowRenamed:
		if c := f.server.findConnection(""); c != nil {
			reply, _ := c.conn.Do(ctx, controlmode.Cmd("list-panes", "-t", wire.Window, "-F", "#{pane_id} #{"+SecretsOption+"}")) // It may have closed.
			if ctx.Err() != nil {
				return e, ctx.Err()
			}
			for _, line := range reply.Lines() {
				id, option, _ := strings.Cut(line, " ")
				f.server.ReadSecrets(id, option)
			}
		}
		e.Wire = f.server.pool.maskNotification(wire)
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
			return []byte(Redacted), nil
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
