package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode/tmux"
	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/dispatch"
)

type showOptionInput struct {
	Option           string `json:"option" required:"true" min:"1"`
	IncludeInherited bool   `json:"include_inherited"`
	scopeArgs
	sizeArgs
}

type showOptionResult struct {
	Option       string `json:"option"`
	Value        any    `json:"value" doc:"Text, a number, a flag, an array as an object by index, or null"`
	ScopeQueried string `json:"scope_queried" enum:"server,session,window,pane"`
	tableInfo
	IncludeInherited bool   `json:"include_inherited"`
	Inherited        bool   `json:"inherited,omitempty"`
	TruncatedBytes   int    `json:"truncated_bytes,omitempty"`
	Hint             string `json:"hint,omitempty"`
}

func showOption(ctx context.Context, c *call, in showOptionInput) (showOptionResult, error) {
	t, err := c.tables(ctx, in.scopeArgs)
	if err != nil {
		return showOptionResult{}, err
	}
	name, table, err := t.locate(ctx, in.Option, false)
	if err != nil {
		return showOptionResult{}, err
	}
	out := showOptionResult{
		Option: name, ScopeQueried: table.Scope.String(),
		tableInfo: tableOf(table), IncludeInherited: in.IncludeInherited,
	}
	option, err := t.server.Tmux.Option(ctx, table, name, false)
	if err == nil && !option.Set && table.ID != "" {
		if in.IncludeInherited {
			option, err = t.server.Tmux.Option(ctx, table, name, true)
			out.Inherited = option.Set
		} else {
			out.Hint = "not set at this scope: include_inherited gives the value in force"
		}
	}
	if out.fill(option, in.room()); out.TruncatedBytes > 0 {
		out.Hint = "the value was cut: pass max_bytes (up to 1048576)"
	}
	return out, err
}

func (r *showOptionResult) fill(option tmux.Option, room cut.Budget) {
	switch {
	case option.Entries != nil:
		indexes := slices.Sorted(maps.Keys(option.Entries))
		values := describeEach(indexes, func(index int) string { return option.Entries[index] })
		kept, omitted := room.Head(values)
		entries := make(map[int]string, len(kept))
		for i, value := range kept {
			entries[indexes[i]] = value
		}
		r.Value, r.TruncatedBytes = entries, omitted.Bytes
	case option.Set:
		kept, omitted := room.Tail([]string{option.Value})
		r.Value, r.TruncatedBytes = kept[0], omitted.Bytes
		if !strings.HasPrefix(r.Option, "@") && !omitted.Any() {
			r.Value = typedOption(option.Value)
		}
	}
}

// typedOption returns a flag or a number as one.
func typedOption(value string) any {
	if n, err := strconv.ParseInt(value, 10, 32); err == nil && strconv.FormatInt(n, 10) == value {
		return n
	}
	if value == "on" || value == "off" {
		return value == "on"
	}
	return value
}

type setOptionInput struct {
	Option string    `json:"option" required:"true" min:"1"`
	Value  looseText `json:"value" required:"true" private:"true"`
	scopeArgs
}

type setOptionResult struct {
	Option string `json:"option"`
	Value  string `json:"value"`
	Status string `json:"status"`
	Scope  string `json:"scope" enum:"server,session,window,pane"`
	tableInfo
}

func setOption(ctx context.Context, c *call, in setOptionInput) (setOptionResult, error) {
	if in.Target != "" && (in.Global || in.asked() == tmux.ScopeServer) {
		return setOptionResult{}, errors.New("global_ and scope server change more than one target; " +
			"nothing was changed. Leave out either them or target")
	}
	t, err := c.tables(ctx, in.scopeArgs)
	if err != nil {
		return setOptionResult{}, err
	}
	name, table, err := t.locate(ctx, in.Option, false)
	if err != nil {
		return setOptionResult{}, err
	}
	value := string(in.Value)
	if value == "" && !takesText(name) {
		return setOptionResult{}, fmt.Errorf("%s takes no empty value: tmux would toggle it or refuse. "+
			"Nothing was changed; give a value, such as on or off", name)
	}
	if in.Scope != "" && !in.Global && table.Scope < in.asked() {
		return setOptionResult{},
			fmt.Errorf("%s is a %s option, so it would change more than one %s; nothing was changed. Pass scope %q",
				name, table.Scope, in.Scope, table.Scope)
	}
	if endsSessions(name, value) && c.Config().Safety < dispatch.Destructive {
		return setOptionResult{},
			fmt.Errorf("%s ends sessions that nobody is attached to, so turning it on needs the destructive tier, "+
				"but the tier in force is %s. Only the operator can change --safety", name, c.Config().Safety)
	}
	out := setOptionResult{name, value, "set", table.Scope.String(), tableOf(table)}
	return out, t.server.Tmux.SetOption(ctx, table, name, value)
}

// takesText reports whether an option holds free text. tmux does not tell an option's type.
func takesText(option string) bool {
	option, _, indexed := strings.Cut(option, "[")
	if indexed || strings.HasPrefix(option, "@") {
		return true
	}
	kind := option[strings.LastIndexByte(option, '-')+1:]
	choice := strings.HasSuffix(option, "cursor-style") || option == "clock-mode-style"
	return !choice && slices.Contains(strings.Fields(
		"format style command string left right separator separators file editor "+
			"alias overrides features environment character"), kind)
}

func endsSessions(option, value string) bool {
	return (option == "destroy-unattached" || option == "exit-unattached") &&
		!slices.Contains([]string{"off", "no", "0"}, value)
}

type showHooksInput struct {
	scopeArgs
	sizeArgs
}

type showHookInput struct {
	HookName string `json:"hook_name" required:"true" min:"1"`
	showHooksInput
}

type hooksResult struct {
	Entries        []hookEntry `json:"entries"`
	OmittedEntries int         `json:"omitted_entries,omitempty"`
	TruncatedBytes int         `json:"truncated_bytes,omitempty"`
	Hint           string      `json:"hint,omitempty"`
}

type hookEntry struct {
	HookName string `json:"hook_name"`
	Index    int    `json:"index"`
	Scope    string `json:"scope" enum:"session,window,pane"`
	tableInfo
	Command string `json:"command"`
}

func showHooks(ctx context.Context, c *call, in showHooksInput) (hooksResult, error) {
	t, err := c.tables(ctx, in.scopeArgs)
	if err != nil {
		return hooksResult{}, err
	}
	hooks, err := t.server.Tmux.Hooks(ctx, t.hookPlaces()...)
	return listHooks(hooks, in.room()), err
}

func showHook(ctx context.Context, c *call, in showHookInput) (hooksResult, error) {
	t, err := c.tables(ctx, in.scopeArgs)
	if err != nil {
		return hooksResult{}, err
	}
	name, table, err := t.locate(ctx, in.HookName, true)
	if err != nil {
		return hooksResult{}, err
	}
	tables := []tmux.OptionTable{table}
	if in.Scope == "" {
		tables = t.hookPlaces()
	}
	hooks, err := t.server.Tmux.Hooks(ctx, tables...)
	hooks = slices.DeleteFunc(hooks, func(h tmux.Hook) bool {
		return name != h.Name && name != fmt.Sprintf("%s[%d]", h.Name, h.Index)
	})
	return listHooks(hooks, in.room()), err
}

// hookPlaces returns the tables to list. tmux keeps global hooks in two, and the server has none of its own.
func (t tables) hookPlaces() []tmux.OptionTable {
	global := []tmux.OptionTable{{Scope: tmux.ScopeSession}, {Scope: tmux.ScopeWindow}}
	switch {
	case t.asked() == tmux.ScopeServer, t.Scope == "" && t.Global, t.noSession != nil:
		return global
	case t.Scope == "":
		return append(global, t.at(tmux.ScopeSession), t.at(tmux.ScopeWindow), t.at(tmux.ScopePane))
	}
	return []tmux.OptionTable{t.at(t.asked())}
}

func listHooks(hooks []tmux.Hook, room cut.Budget) hooksResult {
	slices.SortStableFunc(hooks, func(a, b tmux.Hook) int { return strings.Compare(a.Name, b.Name) })
	commands, omitted := room.Head(describeEach(hooks, func(h tmux.Hook) string { return h.Command }))
	out := hooksResult{OmittedEntries: omitted.Lines, TruncatedBytes: omitted.Bytes}
	for i, command := range commands {
		h := hooks[i]
		out.Entries = append(out.Entries, hookEntry{h.Name, h.Index, h.Scope.String(), tableOf(h.OptionTable), command})
	}
	if omitted.Any() {
		out.Hint = "the list was cut: pass max_bytes (up to 1048576)"
	}
	return out
}
