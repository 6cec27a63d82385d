package dispatch

import (
	"slices"

	"github.com/panewire/panewire/tools/internal/schema"
)

// Toolset chooses which tools are listed. Those that are not stay callable.
type Toolset string

// The toolsets.
const (
	ToolsetAll   Toolset = "all"
	ToolsetCore  Toolset = "core"
	ToolsetSmall Toolset = "small"
)

// smallToolset is listed with the strongest batch that the tier allows: at most 19 tools, in 10 KB.
var smallToolset = []string{
	"run_command", "wait_for_command", "list_commands", "start_process",
	"send_and_wait", "wait_for_text", "capture_since", "interrupt",
	"capture_pane", "snapshot_pane", "screenshot_pane", "click",
	"ask_person", "list_panes", "close_pane", "retrieve_tools",
	"read_file", "write_file",
}

func (c Config) lists(t *Tool) bool {
	switch {
	case !c.Safety.allows(t.Tier):
		return false
	case t.ForPrompts:
		return c.PromptsAsTools
	case c.Toolset == ToolsetSmall:
		return slices.Contains(smallToolset, t.Name) || t.Name == batchName(c.Safety)
	}
	return t.Core || c.Toolset != ToolsetCore
}

// unlistedArguments are seldom needed, as are the bounds of numbers. They still work, and retrieve_tools shows them.
func (s Toolset) unlistedArguments() []string {
	if s != ToolsetSmall {
		return nil
	}
	return []string{
		"socket_name", "session_id", "session_name", "window_id",
		"window_index", "suppress_history", "suppress_persistent_history",
		"interval", "filters", "jobs_only", "max_bytes", "read_only_only", "exclude_destructive", "exclude_open_world",
		"paste", "match_case", "only_new", "button", "count", "offset", "grace_seconds", schema.Bounds,
	}
}
