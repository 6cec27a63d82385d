package catalog

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/schema"
)

type listSessionsInput struct {
	serverArgs
	listArgs
}

func listSessions(ctx context.Context, c *call, in listSessionsInput) (page[sessionInfo], error) {
	family, err := c.relations(ctx, in.serverArgs, tmux.Target{})
	if err != nil {
		return page[sessionInfo]{}, err
	}
	sessions := func(server *live.Server) ([]tmux.Session, error) { return server.Tmux.Sessions(ctx) }
	return listPage(ctx, c, family, &family.sessionKind, in.listArgs, sessions, describer.session)
}

type listWindowsInput struct {
	sessionArgs
	listArgs
}

func listWindows(ctx context.Context, c *call, in listWindowsInput) (page[windowInfo], error) {
	family, err := c.relations(ctx, in.serverArgs, in.target())
	if err != nil {
		return page[windowInfo]{}, err
	}
	return listPage(ctx, c, family, &family.windowKind, in.listArgs, func(server *live.Server) ([]tmux.Window, error) {
		return server.Tmux.WindowsIn(ctx, in.target())
	}, describer.window)
}

type listPanesInput struct {
	windowArgs
	listArgs
}

type panePage struct{ page[paneInfo] }

func listPanes(ctx context.Context, c *call, in listPanesInput) (panePage, error) {
	family, err := c.relations(ctx, in.serverArgs, in.target())
	if err != nil {
		return panePage{}, err
	}
	out, err := listPage(ctx, c, family, &family.paneKind, in.listArgs, func(server *live.Server) ([]tmux.Pane, error) {
		panes, err := server.Tmux.PanesIn(ctx, in.target())
		if len(panes) > 0 {
			c.Panes().AdoptOnce(ctx, server)
		}
		return panes, err
	}, describer.pane)
	return panePage{out}, err
}

func (p panePage) Text() string { return p.text(false) }

// Brief names a directory once for the panes in a row that are in it.
func (p panePage) Brief() string { return p.text(true) }

func (p panePage) text(brief bool) string {
	var out strings.Builder
	out.WriteString(schema.Text(p.pageFacts))
	for i, pane := range p.Result {
		dir := " " + oneWord(pane.PaneCurrentPath)
		if brief {
			if i == 0 || p.Result[i-1].PaneCurrentPath != pane.PaneCurrentPath {
				out.WriteString("\nin" + dir + ":")
			}
			dir = ""
		}
		state := "idle"
		switch {
		case pane.PaneDead:
			state = "dead"
		case pane.Busy:
			state = "busy"
		}
		fmt.Fprintf(&out, "\n%s %s:%d.%d %s%s %s",
			pane.PaneID, oneWord(pane.SessionName), pane.WindowIndex, pane.PaneIndex,
			oneWord(pane.PaneCurrentCommand), dir, state)
		if pane.On != "" {
			out.WriteString(" on=" + pane.On)
		}
		if pane.Unread > 0 {
			fmt.Fprintf(&out, " unread=%d", pane.Unread)
		}
		if pane.TakenOver {
			out.WriteString(" taken_over")
		}
		if pane.IsOwn {
			out.WriteString(" is_own")
		}
		if pane.IsCaller {
			out.WriteString(" is_caller")
		}
	}
	return out.String()
}

// oneWord quotes text that could pass for more than one column, or for another row.
func oneWord(text string) string {
	needsQuotes := func(r rune) bool { return r == ' ' || r == '"' || !strconv.IsPrint(r) }
	if text == "" || strings.ContainsFunc(text, needsQuotes) {
		return strconv.Quote(text)
	}
	return text
}
