package tools

// catalog is every tool, in the order in which they are listed.
var catalog = []*tool{
	// Commands, input and output.
	capturePane,

	// Sessions, windows and panes.
	listSessions,
	listWindows,
	listPanes,
	listServers,
	getServerInfo,
	killServer,
	createSession,
	getSessionInfo,
	renameSession,
	killSession,

	// Options, environment, buffers and channels.

	// Tools about tools.
	retrieveTools,
	callReadonlyToolsBatch,
	callMutatingToolsBatch,
	callDestructiveToolsBatch,
}
