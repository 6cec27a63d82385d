package live

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/panewire/panewire/controlmode"
)

// Respawn runs respawn-pane on a pane, with args after the target.
//
// tmux crashes when a pane is respawned while any control client has output of
// it queued. So every such client, ours or not, is paused on the same line.
func (s *Server) Respawn(ctx context.Context, paneID string, args ...string) error {
	if err := checkID("pane_id", paneID, '%'); err != nil {
		return err
	}
	if err := s.CheckTakenOver(ctx, paneID); err != nil {
		return err
	}
	s.enter()
	defer s.leave()
	var stream *Stream
	choose := func() (*connection, error) {
		c, err := s.connection(ctx, "")
		if stream = s.Followed(paneID); err != nil || stream == nil {
			return c, err
		}
		if err := stream.sync(ctx); err != nil && !errors.Is(err, ErrInvalid) {
			return nil, err
		}
		return cmp.Or(stream.connected(), c), nil
	}
	return s.exclusivelyOn(ctx, choose, func(ctx context.Context, c *connection) (err error) {
		for range attempts {
			// A client that left since it was listed stops the line before the respawn.
			if err = c.respawn(ctx, paneID, stream, args); err == nil || !strings.Contains(err.Error(), "can't find client") {
				break
			}
		}
		return err
	})
}

var quotedWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'[^']*'|(?:[^ \\]|\\.)+`) })

// StartCommand is what Respawn runs if it is given nothing: one shell line, an argv, or no word for the default shell.
func (s *Server) StartCommand(ctx context.Context, paneID string) ([]string, error) {
	quoted, err := s.Expand(ctx, paneID, "#{pane_start_command}")
	words := quotedWord().FindAllString(quoted, -1)
	for i, word := range words {
		words[i] = unquote(word)
	}
	return words, err
}

func (c *connection) respawn(ctx context.Context, paneID string, stream *Stream, args []string) error {
	pauses, resumes, err := c.pausesFor(ctx, paneID)
	if err != nil {
		return err
	}
	continues := c.continuesAfterRespawn(paneID)
	if continues {
		resumes = append(resumes, flow(paneID, "continue"))
	}
	respawn := []controlmode.Command{
		append(controlmode.Cmd("respawn-pane", "-t", paneID), args...),
		controlmode.Cmd("display-message", "-p", "-t", paneID, factFormat),
	}
	_, err = c.conn.Send(controlmode.Request{
		Commands: slices.Concat(pauses, respawn, resumes),
		OnReply: func(reply controlmode.Reply, err error) {
			if err != nil {
				// An error skips the rest of the line, and nobody may stay paused.
				for _, resume := range resumes {
					c.conn.Send(controlmode.Request{Commands: []controlmode.Command{resume}})
				}
			}
			if stream != nil && (err != nil || !stream.restart(c, reply, len(pauses)+1) || !continues) {
				stream.beginGap(c, true)
			}
		},
	}).Wait(ctx)
	if err = c.server.changeError(err); errors.Is(err, ErrNotFound) && strings.Contains(err.Error(), "can't find pane") {
		return paneNotFound(paneID)
	}
	return err
}

// pausesFor returns what pauses a pane for each control client that may have its output queued, and what undoes that.
func (c *connection) pausesFor(ctx context.Context, paneID string) (pauses, resumes []controlmode.Command, err error) {
	reply, err := c.conn.Do(ctx,
		controlmode.Cmd("list-panes", "-a", "-f", "#{==:#{pane_id},"+paneID+"}", "-F", "#{session_id}"),
		controlmode.Cmd("list-clients", "-F", "#{?client_control_mode,#{session_id}\t#{client_termname}\t#{client_name},}"))
	if err != nil {
		return nil, nil, err
	}
	if len(reply.Blocks) != 2 {
		return nil, nil, unreadable("its clients")
	}
	pauses, resumes = choosePauses(paneID, reply.Blocks[0].Lines, reply.Blocks[1].Lines)
	return pauses, resumes, nil
}

// choosePauses takes the sessions that show the pane, and each control client's session, terminal and name.
func choosePauses(paneID string, sessions, clients []string) (pauses, resumes []controlmode.Command) {
	for _, client := range clients {
		fields := strings.SplitN(client, "\t", 3)
		if len(fields) < 3 {
			continue
		}
		// For a client that continues a pane outside its session, tmux keeps all of that pane's output.
		ours, shown := fields[1] == clientTerm, slices.Contains(sessions, fields[0])
		if ours || shown {
			pauses = append(pauses, append(flow(paneID, "pause"), "-t", fields[2]))
		}
		// A panewire that follows the pane continues it itself, and any other wants it paused.
		if shown && !ours {
			resumes = append(resumes, append(flow(paneID, "continue"), "-t", fields[2]))
		}
	}
	return pauses, resumes
}

// restart starts the transcript afresh for a process that we have just spawned.
func (s *Stream) restart(c *connection, reply controlmode.Reply, factsAt int) bool {
	if len(reply.Blocks) <= factsAt {
		return false
	}
	found, ok := factColumns.first(reply.Blocks[factsAt].Lines)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !ok || s.connection != c || s.holding {
		return false
	}
	s.text.Restart(time.Now())
	s.apply(found)
	return true
}
