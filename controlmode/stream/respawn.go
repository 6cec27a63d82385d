package stream

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
)

// Respawn runs respawn-pane on a pane, followed or not, and restarts any transcript at that point of its output.
//
// tmux crashes when a pane is respawned while any control client has output of
// it queued. So every such client, ours or not, is paused on the same line.
func (s *Set) Respawn(ctx context.Context, paneID string, args []string) error {
	defer s.link.Hold()()
	var stream *Stream
	choose := func() (*conn.Connection, error) {
		c, err := s.link.Connect(ctx, "")
		if stream = s.Followed(paneID); err != nil || stream == nil {
			return c, err
		}
		if err := stream.sync(ctx); err != nil && !errors.Is(err, fault.ErrInvalid) {
			return nil, err
		}
		if feeding := stream.connected(); feeding != nil {
			return feeding.Connection, nil
		}
		return c, nil
	}
	return s.link.ExclusivelyOn(ctx, choose, func(ctx context.Context, c *conn.Connection) (err error) {
		for range conn.Attempts {
			// A client that left since it was listed stops the line before the respawn.
			err = connectionOf(c).respawn(ctx, paneID, stream, args)
			if err == nil || !strings.Contains(err.Error(), "can't find client") {
				break
			}
		}
		return err
	})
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
		conn.Display(paneID, factFormat),
	}
	c.respawning.Store(paneID, nil)
	defer c.respawning.Delete(paneID) // if no reply comes
	_, err = c.Send(controlmode.Request{
		Commands: slices.Concat(pauses, respawn, resumes),
		OnReply: func(reply controlmode.Reply, err error) {
			c.respawning.Delete(paneID)
			if err != nil {
				// An error skips the rest of the line, and nobody may stay paused.
				for _, resume := range resumes {
					c.Send(controlmode.Request{Commands: []controlmode.Command{resume}})
				}
			}
			if stream != nil && (err != nil || !stream.restart(c, reply, len(pauses)+1) || !continues) {
				stream.beginGap(c, true)
			}
		},
	}).Wait(ctx)
	err = c.set.link.ChangeError(err)
	if errors.Is(err, fault.ErrNotFound) && strings.Contains(err.Error(), "can't find pane") {
		return fault.PaneNotFound(paneID)
	}
	return err
}

// pausesFor returns what pauses a pane for each control client that may have its output queued, and what undoes that.
func (c *connection) pausesFor(ctx context.Context, paneID string) (pauses, resumes []controlmode.Command, err error) {
	reply, err := c.Do(ctx,
		controlmode.Cmd("list-panes", "-a", "-f", "#{==:#{pane_id},"+paneID+"}", "-F", "#{session_id}"),
		controlmode.Cmd("list-clients", "-F",
			"#{?client_control_mode,#{session_id}\t#{client_termname}\t#{client_name},}"))
	if err != nil {
		return nil, nil, err
	}
	if len(reply.Blocks) != 2 {
		return nil, nil, fault.Unreadable("its clients")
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
		ours, shown := fields[1] == conn.ClientTerm, slices.Contains(sessions, fields[0])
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
	found, ok := factColumns.First(reply.Blocks[factsAt].Lines)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !ok || s.connection != c || s.holding {
		return false
	}
	s.text.Restart(time.Now())
	s.apply(found)
	return true
}
