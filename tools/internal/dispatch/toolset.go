package dispatch

import "slices"

// Toolset chooses which tools are listed. Those that are not stay callable.
type Toolset string

// The toolsets.
const (
	ToolsetAll   Toolset = "all"
	ToolsetCore  Toolset = "core"
	ToolsetSmall Toolset = "small"
)

// smallToolset may name at most 17 tools, whose listing may take at most 10 KB.
var smallToolset = []string{
	"run_command", "wait_for_command", "list_commands", "start_process", "send_and_wait", "wait_for_text", "capture_since", "interrupt",
	"snapshot_pane", "screenshot_pane", "click", "ask_person", "list_panes", "close_pane",
	"retrieve_tools", "call_readonly_tools_batch", "call_mutating_tools_batch",
}

func (s Toolset) lists(t *Tool) bool {
	return s == ToolsetAll || s == ToolsetCore && t.Core || s == ToolsetSmall && slices.Contains(smallToolset, t.Name)
}
