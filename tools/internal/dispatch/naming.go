package dispatch

import (
	"context"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/schema"
)

// naming writes the ids of the agents' server, in all that a call answers, so that none passes for one of the person's.
type naming struct {
	qualified bool     // the answer is about the agents' server, which is not the client's default
	agentIDs  []string // the ids in the arguments that had the agents' letter, without it
}

func (c *call) About(server *live.Server) {
	c.naming.qualified = server != nil && server.Qualifies(c.client.service.OnBehalf(context.Background()))
}

func holdsID(field string) bool {
	return field == "target" || strings.HasSuffix(field, "pane_id") || field == "window_id" || field == "session_id"
}

// result changes a handler's result in place.
func (n naming) result(out any) {
	if !n.qualified {
		return
	}
	if picture, ok := out.(*Picture); ok {
		picture.Caption = n.prose(picture.Caption)
		return
	}
	schema.EachString(out, holdsID, func(_ string, prose bool, text *string) {
		if prose {
			*text = n.prose(*text)
		} else {
			*text = live.AgentsID(*text)
		}
	})
}

// quotationOrID finds an id that is a word of its own, and what is not our own words: quotations and indented lines.
var quotationOrID = lazy.Regexp(`"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|\n[ \t].*|(?:^|[ (])(?:\$\d+:)?[%@$]\d+\b`)

func (n naming) prose(text string) string {
	if !n.qualified || !strings.ContainsAny(text, "%@$") {
		return text
	}
	return quotationOrID().ReplaceAllStringFunc(text, func(found string) string {
		if quoted := strings.Trim(found, `"`); quoted != found && slices.Contains(n.agentIDs, quoted) {
			return `"` + live.AgentsID(quoted) + `"`
		}
		if strings.ContainsAny(found[:1], "\"`\n") {
			return found
		}
		ids := strings.TrimLeft(found, " (")
		session, window, hasWindow := strings.Cut(ids, ":")
		named := found[:len(found)-len(ids)] + live.AgentsID(session)
		if hasWindow {
			named += ":" + live.AgentsID(window)
		}
		return named
	})
}
