package dispatch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"

	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/tools/internal/policy"
	"github.com/panewire/panewire/tools/internal/schema"
)

// Planner is the arguments of a tool that can cause a program to run. Only a client with a policy asks it.
type Planner interface {
	// Plan says what the call would run, and runs none of it. It may be called several times, and may fix
	// the arguments' target so that the handler acts on the pane that was judged. Before it looks at a pane that
	// is to get input, it calls turn, which waits for the calls that came before.
	Plan(ctx context.Context, c Call, turn func(PaneKey) error) (Plan, error)
}

// Plans reports whether the tool's arguments say what it would run. A batch leaves that to its rows.
func (t *Tool) Plans() bool {
	return t.isBatch() || reflect.PointerTo(t.input).Implements(reflect.TypeFor[Planner]())
}

// PaneKey names a pane.
type PaneKey struct {
	Server *live.Server
	ID     string
}

// Plan is what a call would run.
type Plan struct {
	Actions []policy.Action
	Where   string // for the person, such as "in pane %3, in /src"
	Dir     string // where it runs, or empty if that is not known
	Far     bool   // it runs on another machine, whose home and project are not known
	// Arguments are the call's own, if the actions are only commands that would do the same.
	Arguments string

	// Process is set if Input goes to a running program, which is then the first action.
	// It tells that process from all others.
	Process, Input string
	Secret         bool // no action or input may be shown
	Unique         bool // the same text may mean something else the next time
	// Commit, if set, is called when the plan is about to be carried out.
	Commit func()
}

// key is the same for two plans if a person's leave for one is leave for the other.
func (p Plan) key(l lane) [sha256.Size]byte {
	return sha256.Sum256(fmt.Append(nil, l.host, p.Far, "\x00", p.text()))
}

func (p Plan) text() string {
	var lines []string
	for _, action := range p.Actions {
		if text := action.String(); text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

// offered is rules' commands for a person.
func offered(commands []string) string {
	if len(commands) == 0 {
		return ""
	}
	return "`" + strings.Join(commands, "`, `") + "`"
}

// question puts the reason first and indents the text, so that no text can pass for our words.
func (p Plan) question(client, tool string, why policy.Finding) string {
	quoted := func(text string) string { return "\n\n    " + strings.ReplaceAll(policy.Spell(text), "\n", "\n    ") }
	oneLine := func(text string) string { return strings.ReplaceAll(policy.Spell(text), "\n", " ") }
	head := strings.TrimSpace(fmt.Sprintf("%s wants to run this with %s %s",
		oneLine(cmp.Or(client, "An agent")), tool, oneLine(p.Where)))
	text := p.text()
	if p.Arguments != "" {
		head = fmt.Sprintf("%s wants to make this call %s", oneLine(cmp.Or(client, "An agent")), oneLine(p.Where))
		text = tool + " " + p.Arguments
	}
	if p.Process != "" {
		head = fmt.Sprintf("%s wants to type into `%s` %s. A yes also covers later input to that process",
			oneLine(cmp.Or(client, "An agent")), oneLine(text), oneLine(p.Where))
		text = p.Input
	}
	if p.Secret {
		text = schema.Withheld
	}
	return head + ".\nAsked because of " + p.reason(why) + "." + quoted(text)
}

func (p Plan) reason(f policy.Finding) string {
	if p.Secret {
		f.Subject, f.Syntax = schema.Withheld, ""
	}
	if p.Arguments != "" {
		return "what this call amounts to, " + f.String()
	}
	return f.String()
}
