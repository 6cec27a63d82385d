package tmux

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/internal/takeover"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/secret"
)

// Scope is the kind of thing that holds options and hooks. A later one is narrower.
type Scope int

// The scopes.
const (
	ScopeServer Scope = iota
	ScopeSession
	ScopeWindow
	ScopePane
)

// String returns the scope's name.
func (s Scope) String() string { return [...]string{"server", "session", "window", "pane"}[s] }

// OptionTable is one table of options and hooks.
type OptionTable struct {
	Scope Scope
	ID    string // of the session, window or pane; empty for the scope's global table
}

func (p OptionTable) command(name string, args ...string) []controlmode.Command {
	cmd := controlmode.Cmd(name, [][]string{{"-s"}, nil, {"-w"}, {"-p"}}[p.Scope]...)
	if p.ID == "" {
		return []controlmode.Command{slices.Concat(cmd, []string{"-g"}, args)}
	}
	return []controlmode.Command{conn.MustExist(p.ID), slices.Concat(cmd, []string{"-t", p.ID}, args)}
}

// BuiltinOption is an option or hook that tmux itself defines.
type BuiltinOption struct {
	// Scope is the narrowest that can hold it. tmux chooses an option's table by
	// its name, and ignores a flag that names another.
	Scope Scope
	Hook  bool
}

// BuiltinOptions lists the options and hooks of this version of tmux. Those
// that a pane can hold count as window options unless paneID names a pane.
func (s *Commands) BuiltinOptions(ctx context.Context, paneID string) (map[string]BuiltinOption, error) {
	var listings [][]controlmode.Command
	var kinds []BuiltinOption
	add := func(listing []controlmode.Command, kind BuiltinOption) {
		listings, kinds = append(listings, listing), append(kinds, kind)
	}
	for _, scope := range []Scope{ScopeServer, ScopeSession, ScopeWindow} {
		add(OptionTable{Scope: scope}.command("show-options"), BuiltinOption{Scope: scope})
		if scope != ScopeServer {
			add(OptionTable{Scope: scope}.command("show-hooks"), BuiltinOption{Scope: scope, Hook: true})
		}
	}
	if paneID != "" {
		add(OptionTable{ScopePane, paneID}.command("show-options", "-AH"), BuiltinOption{Scope: ScopePane})
	}
	parts, err := s.queryParts(ctx, listings)
	options := map[string]BuiltinOption{}
	for i, lines := range parts {
		for _, line := range lines {
			if name := line[:strings.IndexAny(line+" ", " [*")]; name != "" && name[0] != '@' {
				options[name] = BuiltinOption{kinds[i].Scope, kinds[i].Hook || options[name].Hook}
			}
		}
	}
	return options, err
}

// queryParts runs groups of commands in one round trip, and returns the lines
// of each. Blocks would not do: a server with no session answers in one.
func (s *Commands) queryParts(ctx context.Context, groups [][]controlmode.Command) ([][]string, error) {
	const divider = "-- end of part --"
	var cmds []controlmode.Command
	for _, group := range groups {
		cmds = append(append(cmds, group...), controlmode.Cmd("display-message", "-p", "--", divider))
	}
	reply, err := s.link.Query(ctx, cmds...)
	if err != nil {
		return nil, err
	}
	var parts [][]string
	for lines := reply.Lines(); slices.Contains(lines, divider); {
		end := slices.Index(lines, divider)
		parts, lines = append(parts, lines[:end]), lines[end+1:]
	}
	if len(parts) != len(groups) {
		return nil, fault.Unreadable("its options")
	}
	return parts, nil
}

// Option is an option's value in one table.
type Option struct {
	Set     bool
	Value   string
	Entries map[int]string // not nil for a whole array, which has no Value
}

// Option reads an option by its full name, with or without an index. With
// inherited, one that the table lacks is read from the tables above it.
func (s *Commands) Option(ctx context.Context, at OptionTable, name string, inherited bool) (Option, error) {
	if err := secret.CheckNotMentioned(name); err != nil {
		return Option{}, err
	}
	if at.Scope == ScopePane && at.ID != "" && strings.HasPrefix(name, "@") {
		if err := s.streams.Survey(ctx, at.ID); err != nil {
			return Option{}, err
		}
	}
	// tmux prints a missing entry as an empty one, so the whole array is read.
	if array, index, _, indexed := arrayEntry(name); indexed && !strings.HasPrefix(name, "@") {
		whole, err := s.Option(ctx, at, array, inherited)
		value, set := whole.Entries[index]
		return Option{Set: set, Value: value}, err
	}
	flags := "-q"
	if inherited {
		flags += "A"
	}
	reply, err := s.link.Query(ctx, at.command("show-options", flags, "--", controlmode.EscapeFormat(name))...)
	if err != nil {
		return Option{}, err
	}
	option := readOption(name, reply.Lines())
	if strings.HasPrefix(name, "@") { // A shell's hooks leave its last command in one.
		option.Value = s.vault.Secrets().Redact(option.Value)
	}
	for index, value := range option.Entries {
		option.Entries[index] = s.vault.Secrets().Redact(value)
	}
	return option, nil
}

// readOption reads what show-options prints of one option.
func readOption(name string, lines []string) Option {
	if len(lines) == 0 {
		return Option{}
	}
	if strings.HasPrefix(name, "@") {
		// A user's option may have spaces and newlines in its name, which is not quoted.
		words := strings.SplitN(strings.Join(lines, "\n"), " ", strings.Count(name, " ")+2)
		return Option{Set: true, Value: parse.Unquote(words[len(words)-1])}
	}
	option := Option{Set: true, Entries: map[int]string{}}
	for _, line := range lines {
		if _, index, printed, ok := arrayEntry(line); ok {
			option.Entries[index] = parse.Unquote(printed)
		} else if _, printed, ok := strings.Cut(line, " "); ok {
			return Option{Set: true, Value: parse.Unquote(printed)}
		}
	}
	return option
}

// arrayEntry reads "name[index] value".
func arrayEntry(line string) (name string, index int, printed string, ok bool) {
	label, printed, _ := strings.Cut(line, " ")
	name, digits, _ := strings.Cut(strings.TrimRight(label, "]*"), "[")
	index, err := strconv.Atoi(digits)
	return name, index, printed, err == nil
}

// SetOption sets an option. The name must be given in full, in the table that can hold it.
func (s *Commands) SetOption(ctx context.Context, at OptionTable, name, value string) error {
	if err := secret.CheckNotMentioned(name + " " + value); err != nil {
		return err
	}
	if name == takeover.Option {
		return fault.Invalid("%s is the person's, who sets it with panewire pause and resume; nothing was changed",
			name)
	}
	if at.ID == "" && name == "window-size" && value == "manual" {
		return fault.Invalid("a global window-size of manual crashes tmux 3.3 to 3.6a at the next new window; " +
			"nothing was changed. Set it on one window, or use resize_window")
	}
	_, err := s.link.Change(ctx, at.command("set-option", "--", controlmode.EscapeFormat(name), value)...)
	if name == "remain-on-exit" {
		s.streams.Recheck() // A pane that remains may be unsafe to follow.
	}
	return err
}

// Hook is one command of a hook.
type Hook struct {
	OptionTable
	Name    string
	Index   int
	Command string // as tmux prints it
}

// Hooks lists the hooks that are set in these tables.
func (s *Commands) Hooks(ctx context.Context, tables ...OptionTable) ([]Hook, error) {
	listings := make([][]controlmode.Command, len(tables))
	for i, at := range tables {
		listings[i] = at.command("show-hooks")
	}
	parts, err := s.queryParts(ctx, listings)
	var hooks []Hook
	for i, lines := range parts {
		for _, line := range lines {
			if name, index, command, ok := arrayEntry(line); ok {
				command = s.vault.Secrets().Redact(parse.MendDollars(command))
				hooks = append(hooks, Hook{tables[i], name, index, command})
			}
		}
	}
	return hooks, err
}
