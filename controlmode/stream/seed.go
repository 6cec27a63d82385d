package stream

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/transcript"
)

const (
	firstHistory = 2000  // lines read when a pane is first followed
	gapHistory   = 20000 // lines searched for what was printed in a gap
	maxHeld      = 8 << 20
	maxSeed      = 8 << 20 // reading a reply takes several times its size
)

// terminal is the state that a seed needs besides the text.
type terminal struct {
	transcript.Snapshot
	history, historyLimit int
	wraps                 bool
}

var terminalColumns = parse.Table[terminal]{
	parse.Number("cursor_x", func(t *terminal) *int { return &t.CursorX }),
	parse.Number("cursor_y", func(t *terminal) *int { return &t.CursorY }),
	parse.Number("scroll_region_upper", func(t *terminal) *int { return &t.ScrollTop }),
	parse.Number("scroll_region_lower", func(t *terminal) *int { return &t.ScrollBottom }),
	parse.Flag("alternate_on", func(t *terminal) *bool { return &t.Alternate }),
	parse.Number("alternate_saved_x", func(t *terminal) *int { return &t.SavedX }),
	parse.Number("alternate_saved_y", func(t *terminal) *int { return &t.SavedY }),
	parse.Flag("insert_flag", func(t *terminal) *bool { return &t.Insert }),
	parse.Flag("origin_flag", func(t *terminal) *bool { return &t.Origin }),
	parse.Flag("wrap_flag", func(t *terminal) *bool { return &t.wraps }),
	parse.Number("history_size", func(t *terminal) *int { return &t.history }),
	parse.Number("history_limit", func(t *terminal) *int { return &t.historyLimit }),
}

var terminalFormat = terminalColumns.Format(true)

// seed joins the screen to the stream with no gap or duplicate. Output can
// overtake the reply that it follows, so the pane is paused first; whatever
// comes after that reply was printed after the capture that continues it.
func (s *Stream) seed(ctx context.Context, c *connection, lean bool) error {
	history, cmds := seedCommands(s.id, c.SessionID(), s.Status().PID == 0, lean)
	if _, err := c.Do(ctx, flow(s.id, "pause")); err != nil {
		return s.checkConnected(ctx, c, err)
	}
	s.mu.Lock()
	s.connection, s.held, s.holding, s.resume = c, nil, true, false
	s.hiddenMatched = 0
	c.own(s)
	s.mu.Unlock()

	_, err := c.Send(controlmode.Request{
		Commands: cmds,
		Limit:    maxSeed,
		OnReply: func(reply controlmode.Reply, err error) {
			if found, screen, ok := readSeed(reply.Blocks, s.id, c.SessionID()); err == nil && ok {
				// tmux drops a tenth of a history that is full.
				full := screen.history >= screen.historyLimit-screen.historyLimit/10
				s.applySeed(c, found, screen.Snapshot, screen.history > history || full)
			} else {
				s.beginGap(c, true)
			}
		},
	}).Wait(ctx)
	return s.checkConnected(ctx, c, err)
}

// seedCommands read a pane, with that many lines of its history, and continue it. A lean seed does without
// the history and the unfinished escape sequence, either of which can be too large for a reply.
func seedCommands(paneID, sessionID string, first, lean bool) (history int, _ []controlmode.Command) {
	history, pending := gapHistory, controlmode.Cmd("capture-pane", "-p", "-t", paneID, "-P")
	if lean {
		history, pending = 0, controlmode.Cmd("display-message", "-p", "")
	} else if first {
		history = firstHistory
	}
	return history, []controlmode.Command{
		askFacts(paneID, sessionID),
		conn.Display(paneID, terminalFormat),
		controlmode.Cmd("capture-pane", "-p", "-J", "-t", paneID, "-S", strconv.Itoa(-history)),
		controlmode.Cmd("capture-pane", "-p", "-J", "-t", paneID, "-a", "-q"),
		pending,
		flow(paneID, "continue"),
	}
}

// readSeed reads the reply to seedCommands.
func readSeed(blocks []controlmode.Block, paneID, sessionID string) (found facts, screen terminal, ok bool) {
	if len(blocks) != 6 {
		return found, screen, false
	}
	found, here := readFacts(blocks[0], paneID, sessionID)
	screen, ok = terminalColumns.First(blocks[1].Lines)
	screen.Width, screen.Height, screen.NoWrap = found.width, found.height, !screen.wraps
	screen.Lines, screen.Pending = blocks[2].Lines, strings.Join(blocks[4].Lines, "\n")
	if screen.Alternate {
		screen.Saved = blocks[3].Lines
	}
	return found, screen, here && ok
}

// applySeed applies the screen, and then the output that waited for it.
// partial means that the pane has more history, or may have had.
func (s *Stream) applySeed(c *connection, found facts, screen transcript.Snapshot, partial bool) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connection != c || !s.holding {
		return
	}
	if s.status.PID == 0 {
		s.status.Partial = partial
	}
	before := s.text.Now().Pos
	s.text.Seed(screen, now)
	// The gap itself takes one step of the clock; more is text that was printed in it.
	if s.status.PID != 0 && s.text.Now().Pos > before+1 {
		s.status.OutputAt = now
	}
	s.status.SeededAt = now
	s.apply(found)
	s.account()
	s.tellFollowers(Event{Wire: &controlmode.Gap{Reason: "the pane's stream was interrupted"}})
	if len(s.held) > 0 {
		s.write(s.held, now)
	}
	s.held, s.holding = nil, false
	s.notify()
}
