package tools

// terminalState is what one client has under way in the panes.
type terminalState struct{}

func newTerminalState() *terminalState { return &terminalState{} }

func (*terminalState) close() {}
