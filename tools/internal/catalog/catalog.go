// Package catalog holds the tools' handlers, one file for each family. They ask and format; package pane decides.
package catalog

import "github.com/panewire/panewire/tools/internal/dispatch"

// Tools is every tool but those about tools, in the order in which they are listed.
// Each handler has its tool's name.
var Tools = []*dispatch.Tool{
	// Commands, input and output.
	define(dispatch.Spec{
		Name: "run_command", Tier: dispatch.Mutating, Core: true, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Run a shell command for its exact output and status; cd and export persist. " +
			"Returns early if it asks for input. After a timeout use wait_for_command, never rerun.",
	}, runCommand),
	define(dispatch.Spec{
		Name: "wait_for_command", Tier: dispatch.Readonly, Core: true, OpenWorld: true,
		Description: "Go on waiting for a run_command or start_process, or fetch its result, also after a restart.",
	}, waitForCommand),
	define(dispatch.Spec{
		Name: "list_commands", Tier: dispatch.Readonly, Idempotent: true, OpenWorld: true,
		Description: "List your project's commands and jobs, newest first, also from before a restart, " +
			"and a person's. capture_since reads one's output.",
	}, listCommands),
	define(dispatch.Spec{
		Name: "send_and_wait", Tier: dispatch.Mutating, Core: true, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Talk to a REPL, prompt, debugger or editor: " +
			"send text, then keys, and get the reply without its echo " +
			"once a pattern shows or the pane goes quiet.",
	}, sendAndWait),
	define(dispatch.Spec{
		Name: "click", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Click on text, or on row and column (from 0), or scroll, in a program that uses the mouse. " +
			"Answers as send_and_wait.",
	}, click),
	define(dispatch.Spec{
		Name: "start_process", Tier: dispatch.Mutating, Core: true, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Start a server, build or REPL in a new window and wait for its ready pattern or its exit. " +
			"Keeps its output and status.",
	}, startProcess),
	define(dispatch.Spec{
		Name: "wait_for_text", Tier: dispatch.Readonly, Core: true, Ordered: true, OpenWorld: true,
		Description: "Wait until a pane prints a pattern (any output if none). " +
			"Looks from your last input or hit there, so nothing is missed; the echo never matches.",
	}, waitForText),
	define(dispatch.Spec{
		Name: "capture_since", Tier: dispatch.Readonly, Core: true, OpenWorld: true,
		Description: "Tail a pane: each line printed since cursor (the screen if none), and the next cursor. " +
			"Or read one command's whole output, or grep either.",
	}, captureSince),
	define(dispatch.Spec{
		Name: "interrupt", Tier: dispatch.Mutating, Core: true, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Stop a command and its children: Ctrl-C, SIGTERM, then SIGKILL, grace_seconds apart. " +
			"Spares the shell and a person's editor.",
	}, interrupt),
	define(dispatch.Spec{
		Name: "ask_person", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true,
		Description: "Have the person answer a prompt, such as a password.",
	}, askPerson),
	define(dispatch.Spec{
		Name: "read_file", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Read a text file where the shell is, also inside ssh or a container.",
	}, readFile),
	define(dispatch.Spec{
		Name: "write_file", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Write a whole file where the shell is, also inside ssh or a container.",
	}, writeFile),
	define(dispatch.Spec{
		Name: "send_keys", Tier: dispatch.Mutating, Core: true, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Type text and Enter, or press one named key (C-c, Up, Escape). " +
			"Does not wait: to get the reply use send_and_wait.",
	}, sendKeys),
	define(dispatch.Spec{
		Name: "send_keys_batch", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Several send_keys, in order.",
	}, sendKeysBatch),
	define(dispatch.Spec{
		Name: "paste_text", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Paste text into a pane byte for byte, with no Enter.",
	}, pasteText),
	define(dispatch.Spec{
		Name: "capture_pane", Tier: dispatch.Readonly, Core: true, Idempotent: true, OpenWorld: true,
		Description: "Read a pane's screen, or rows start to end (0 is the top; history is negative).",
	}, onPane(capturePane)),
	define(dispatch.Spec{
		Name: "snapshot_pane", Tier: dispatch.Readonly, Core: true, Idempotent: true, OpenWorld: true,
		Description: "Read a pane's screen with its cursor, mode and highlighted spans, such as a selected menu row.",
	}, onPane(snapshotPane)),
	define(dispatch.Spec{
		Name: "screenshot_pane", Tier: dispatch.Readonly, Idempotent: true, OpenWorld: true,
		Description: "A picture of a pane, or of all of window_id.",
	}, screenshotPane),
	define(dispatch.Spec{
		Name: "search_panes", Tier: dispatch.Readonly, Core: true, Idempotent: true, OpenWorld: true,
		Description: "Find the panes whose screen shows a text; a negative content_start also searches history.",
	}, searchPanes),
	define(dispatch.Spec{
		Name: "display_message", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Expand a tmux format such as #{pane_pid} for a pane; nothing that runs a program.",
	}, onPane(displayMessage)),
	define(dispatch.Spec{
		Name: "clear_pane", Tier: dispatch.Mutating, Ordered: true, Destructive: true,
		Description: "Reset a pane's terminal and erase its screen and history.",
	}, onPane(clearPane)),
	define(dispatch.Spec{
		Name: "pipe_pane", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Copy a pane's raw output to a file from now on; without output_path, stop.",
	}, onPane(pipePane)),
	define(dispatch.Spec{
		Name: "enter_copy_mode", Tier: dispatch.Mutating, Ordered: true,
		Description: "Put a pane in copy mode and scroll up, for a person to see.",
	}, onPane(enterCopyMode)),
	define(dispatch.Spec{
		Name: "exit_copy_mode", Tier: dispatch.Mutating, Ordered: true,
		Description: "Take a pane out of copy mode.",
	}, onPane(exitCopyMode)),

	// Sessions, windows and panes.
	define(dispatch.Spec{
		Name: "list_sessions", Tier: dispatch.Readonly, Core: true, Idempotent: true,
		Description: `List sessions. filters: {"field" or "field__op": value}; ` +
			`op is contains, startswith, regex, in...`,
	}, listSessions),
	define(dispatch.Spec{
		Name: "list_windows", Tier: dispatch.Readonly, Core: true, Idempotent: true,
		Description: "List the windows of one session or of all.",
	}, listWindows),
	define(dispatch.Spec{
		Name: "list_panes", Tier: dispatch.Readonly, Core: true, Idempotent: true,
		Description: "List panes, everywhere by default: id, place, command, directory, busy, unread lines.",
	}, listPanes),
	define(dispatch.Spec{
		Name: "list_servers", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Find the running tmux servers and their socket names.",
	}, listServers),
	define(dispatch.Spec{
		Name: "get_server_info", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Say whether a tmux server runs, its version, or why it is unreachable.",
	}, getServerInfo),
	define(dispatch.Spec{
		Name: "kill_server", Tier: dispatch.Destructive, Ordered: true,
		Description: "Kill a tmux server with all its sessions.",
	}, onServer(killServer)),
	define(dispatch.Spec{
		Name: "create_session", Tier: dispatch.Mutating, Core: true, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Create a detached session, starting tmux if need be. x and y are its size.",
	}, onServer(createSession)),
	define(dispatch.Spec{
		Name: "get_session_info", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Describe one session.",
	}, onServer(getSessionInfo)),
	define(dispatch.Spec{
		Name: "rename_session", Tier: dispatch.Mutating, Ordered: true, Idempotent: true,
		Description: "Rename a session.",
	}, onServer(renameSession)),
	define(dispatch.Spec{
		Name: "kill_session", Tier: dispatch.Destructive, Ordered: true,
		Description: "Kill the named session and its processes.",
	}, onServer(killSession)),
	define(dispatch.Spec{
		Name: "create_window", Tier: dispatch.Mutating, Core: true, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Create a window with a shell; attach also selects it.",
	}, onServer(createWindow)),
	define(dispatch.Spec{
		Name: "get_window_info", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Describe one window.",
	}, onServer(getWindowInfo)),
	define(dispatch.Spec{
		Name: "rename_window", Tier: dispatch.Mutating, Ordered: true, Idempotent: true,
		Description: "Rename a window.",
	}, renameWindow),
	define(dispatch.Spec{
		Name: "select_window", Tier: dispatch.Mutating, Ordered: true,
		Description: "Move the person's focus to a window.",
	}, onServer(selectWindow)),
	define(dispatch.Spec{
		Name: "select_layout", Tier: dispatch.Mutating, Ordered: true, Idempotent: true,
		Description: "Arrange panes: tiled, even-/main- horizontal/vertical, or a window_layout.",
	}, onServer(selectLayout)),
	define(dispatch.Spec{
		Name: "resize_window", Tier: dispatch.Mutating, Ordered: true, Idempotent: true,
		Description: "Fix a window's size in cells.",
	}, resizeWindow),
	define(dispatch.Spec{
		Name: "move_window", Tier: dispatch.Mutating, Ordered: true,
		Description: "Move a window to another index or session.",
	}, onServer(moveWindow)),
	define(dispatch.Spec{
		Name: "kill_window", Tier: dispatch.Destructive, Ordered: true,
		Description: "Kill a window and its panes.",
	}, onServer(killWindow)),
	define(dispatch.Spec{
		Name: "split_window", Tier: dispatch.Mutating, Core: true, Ordered: true, OpenWorld: true, Destructive: true,
		Description: `Split off a new pane. size is cells or "30%"; shell is a command to run.`,
	}, onServer(splitWindow)),
	define(dispatch.Spec{
		Name: "get_pane_info", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Describe one pane, without its text.",
	}, getPaneInfo),
	define(dispatch.Spec{
		Name: "find_pane_by_position", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Find the pane in a window's corner.",
	}, onServer(findPaneByPosition)),
	define(dispatch.Spec{
		Name: "select_pane", Tier: dispatch.Mutating, Ordered: true,
		Description: "Make a pane its window's active one.",
	}, onServer(selectPane)),
	define(dispatch.Spec{
		Name: "swap_pane", Tier: dispatch.Mutating, Ordered: true,
		Description: "Swap two panes.",
	}, onServer(swapPane)),
	define(dispatch.Spec{
		Name: "resize_pane", Tier: dispatch.Mutating, Ordered: true, Idempotent: true,
		Description: "Resize a pane in cells, or zoom it.",
	}, resizePane),
	define(dispatch.Spec{
		Name: "set_pane_title", Tier: dispatch.Mutating, Ordered: true, Idempotent: true,
		Description: "Set a pane's title.",
	}, setPaneTitle),
	define(dispatch.Spec{
		Name: "respawn_pane", Tier: dispatch.Mutating, Ordered: true, Kills: true, OpenWorld: true, Destructive: true,
		Description: "Restart a pane's process in place, or replace it with shell. " +
			"A person's living pane needs the destructive tier.",
	}, respawnPane),
	define(dispatch.Spec{
		Name: "close_pane", Tier: dispatch.Mutating, Core: true, Ordered: true, Idempotent: true, Destructive: true,
		Kills:       true,
		Description: "Close a pane that you created, ending its process.",
	}, closePane),
	define(dispatch.Spec{
		Name: "kill_pane", Tier: dispatch.Destructive, Ordered: true,
		Description: "Kill any pane and its process.",
	}, onPane(killPane)),

	// Options, environment, buffers and channels.
	define(dispatch.Spec{
		Name: "show_option", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Read a tmux option; null if it is not set at that scope.",
	}, showOption),
	define(dispatch.Spec{
		Name: "set_option", Tier: dispatch.Mutating, Ordered: true,
		Idempotent: true, OpenWorld: true, Destructive: true,
		Description: "Set a tmux option.",
	}, setOption),
	define(dispatch.Spec{
		Name: "show_hooks", Tier: dispatch.Readonly, Idempotent: true,
		Description: "List the tmux hooks that are set.",
	}, showHooks),
	define(dispatch.Spec{
		Name: "show_hook", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Read the commands of one tmux hook.",
	}, showHook),
	define(dispatch.Spec{
		Name: "show_environment", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Read tmux's global environment, or a session's.",
	}, showEnvironment),
	define(dispatch.Spec{
		Name: "set_environment", Tier: dispatch.Mutating, Ordered: true,
		Idempotent: true, OpenWorld: true, Destructive: true,
		Description: "Set a variable for new panes, globally or in a session.",
	}, setEnvironment),
	define(dispatch.Spec{
		Name: "load_buffer", Tier: dispatch.Mutating, Ordered: true,
		Description: "Store text in a new tmux buffer, to paste more than once.",
	}, onServer(loadBuffer)),
	define(dispatch.Spec{
		Name: "paste_buffer", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Paste a buffer from load_buffer into a pane.",
	}, pasteBuffer),
	define(dispatch.Spec{
		Name: "show_buffer", Tier: dispatch.Readonly, Idempotent: true,
		Description: "Read a buffer from load_buffer.",
	}, showBuffer),
	define(dispatch.Spec{
		Name: "delete_buffer", Tier: dispatch.Mutating, Ordered: true,
		Description: "Delete a buffer from load_buffer.",
	}, deleteBuffer),
	define(dispatch.Spec{
		Name: "wait_for_channel", Tier: dispatch.Mutating,
		Description: "Wait until something runs `tmux wait-for -S CHANNEL`.",
	}, onServer(waitForChannel)),
	define(dispatch.Spec{
		Name: "signal_channel", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Wake whoever waits on a tmux wait-for channel.",
	}, onServer(signalChannel)),

	define(dispatch.Spec{
		Name: "list_prompts", Tier: dispatch.Readonly, Idempotent: true, ForPrompts: true,
		Description: "List the prompts, which are recipes for common jobs, with their arguments.",
	}, listPrompts),
	define(dispatch.Spec{
		Name: "get_prompt", Tier: dispatch.Readonly, Idempotent: true, ForPrompts: true,
		Description: "Get a prompt's text, with its arguments filled in.",
	}, getPrompt),
}
