package tools

// catalog is every tool, in the order in which they are listed.
var catalog = []*tool{
	// Commands, input and output.
	capturePane,

	// Sessions, windows and panes.

	// Options, environment, buffers and channels.

	// Tools about tools.
	retrieveTools,
	callReadonlyToolsBatch,
	callMutatingToolsBatch,
	callDestructiveToolsBatch,
}
