package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/live"
	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/nearmiss"
)

// scopeArgs chooses a table of options or hooks.
type scopeArgs struct {
	Scope  string `json:"scope" enum:"server,session,window,pane"`
	Target string `json:"target" doc:"Session name, or window or pane id"`
	Global bool   `json:"global_"`
	serverArgs
}

// asked is the scope that the caller named. As in tmux, it is the session's if there is none.
func (a scopeArgs) asked() tmux.Scope {
	for scope := tmux.ScopeServer; scope <= tmux.ScopePane; scope++ {
		if a.Scope == scope.String() {
			return scope
		}
	}
	return tmux.ScopeSession
}

// tables are the tables that one choice of scope and target reaches.
type tables struct {
	scopeArgs
	server    *live.Server
	ids       [tmux.ScopePane + 1]string // by scope; all empty for the global tables
	noSession error                      // why only the server's table is left, when no target was named
}

// tables resolves the target. Without one it is the first session, its current window and its active pane.
func (c *call) tables(ctx context.Context, args scopeArgs) (tables, error) {
	server, err := c.server(ctx, args.serverArgs)
	t := tables{scopeArgs: args, server: server}
	switch everywhere := args.Global || args.asked() == tmux.ScopeServer; {
	case err != nil:
		return t, err
	case args.Target != "" && args.Scope == "":
		return t, errors.New("target needs a scope: session for a session's name, window or pane for an id")
	case everywhere && args.Target != "":
		return tables{scopeArgs: args, server: server}, t.resolve(ctx)
	case everywhere:
		return t, nil
	}
	if err = t.resolve(ctx); errors.Is(err, fault.ErrNotFound) && args.Scope == "" {
		t.noSession, err = err, nil
	}
	return t, err
}

func (t *tables) resolve(ctx context.Context) error {
	switch t.asked() {
	case tmux.ScopePane:
		pane, err := t.server.Tmux.FindPane(ctx, tmux.Target{PaneID: t.Target})
		t.ids = [...]string{"", pane.SessionID, pane.WindowID, pane.ID}
		return err
	case tmux.ScopeWindow:
		window, err := t.server.Tmux.FindWindow(ctx, tmux.Target{WindowID: t.Target})
		t.ids = [...]string{"", window.SessionID, window.ID, window.ActivePane}
		return err
	default:
		session, err := sessionByNameOrID(ctx, t.server, t.Target)
		t.ids = [...]string{"", session.ID, session.ActiveWindow, session.ActivePane}
		return err
	}
}

// at returns the table of a scope. Panes have no global table of their own.
func (t tables) at(scope tmux.Scope) tmux.OptionTable {
	if scope == tmux.ScopePane && t.ids[scope] == "" {
		scope = tmux.ScopeWindow
	}
	return tmux.OptionTable{Scope: scope, ID: t.ids[scope]}
}

// locate returns an option's full name, as tmux completes it, and the table that holds it.
func (t tables) locate(ctx context.Context, option string, hooksOnly bool) (string, tmux.OptionTable, error) {
	name, index, indexed := strings.Cut(option, "[")
	if strings.HasPrefix(option, "@") && !hooksOnly {
		if indexed {
			return "", tmux.OptionTable{},
				errors.New(`a user option's name cannot hold "[", which tmux reads as an index`)
		}
		return option, t.at(t.asked()), t.noSession
	}
	paneID := ""
	if t.asked() == tmux.ScopePane {
		paneID = t.ids[tmux.ScopePane]
	}
	known, err := t.server.Tmux.BuiltinOptions(ctx, paneID)
	if err != nil {
		return "", tmux.OptionTable{}, err
	}
	kind := "option"
	if hooksOnly {
		kind = "hook"
		maps.DeleteFunc(known, func(_ string, o tmux.BuiltinOption) bool { return !o.Hook })
	}
	if name, err = completeOption(kind, name, slices.Sorted(maps.Keys(known))); err != nil {
		return "", tmux.OptionTable{}, err
	}
	table := t.at(known[name].Scope)
	if t.noSession != nil && table.Scope != tmux.ScopeServer && !hooksOnly {
		return "", table, t.noSession
	}
	if indexed {
		digits, closed := strings.CutSuffix(index, "]")
		if !closed || digits == "" || len(digits) > 9 || strings.Trim(digits, "0123456789") != "" {
			return "", table, fmt.Errorf("%.100q has no valid index; write it as %s[0]", option, name)
		}
		name += "[" + index
	}
	return name, table, nil
}

// completeOption accepts what tmux does: a name, the start of only one name, and "color" for "colour".
func completeOption(kind, name string, names []string) (string, error) {
	spelt := strings.ReplaceAll(name, "color", "colour")
	if slices.Contains(names, spelt) {
		return spelt, nil
	}
	started := slices.DeleteFunc(slices.Clone(names), func(full string) bool { return !strings.HasPrefix(full, spelt) })
	switch {
	case len(started) == 1:
		return started[0], nil
	case len(started) > 1:
		return "", fmt.Errorf("%s %q is the start of several names, such as %s; give one in full",
			kind, name, strings.Join(started[:min(len(started), 5)], ", "))
	}
	return "", fmt.Errorf("this tmux has no %s %.100q%s", kind, name, nearmiss.Hint(name, names))
}

// tableInfo says which table an answer is about.
type tableInfo struct {
	Global bool   `json:"global"`
	Target string `json:"target,omitempty"`
}

func tableOf(table tmux.OptionTable) tableInfo { return tableInfo{table.ID == "", table.ID} }
