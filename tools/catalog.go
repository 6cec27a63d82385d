package tools

// catalog is every tool, in the order in which they are listed.
var catalog = []*tool{
	// Commands, input and output.
	capturePane,
	snapshotPane,
	searchPanes,
	displayMessage,
	clearPane,
	pipePane,
	enterCopyMode,
	exitCopyMode,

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
	createWindow,
	getWindowInfo,
	renameWindow,
	selectWindow,
	selectLayout,
	resizeWindow,
	moveWindow,
	killWindow,
	splitWindow,
	getPaneInfo,
	findPaneByPosition,
	selectPane,
	swapPane,
	resizePane,
	setPaneTitle,
	respawnPane,
	closePane,
	killPane,

	// Options, environment, buffers and channels.
	showOption,
	setOption,
	showHooks,
	showHook,
	showEnvironment,
	setEnvironment,
	loadBuffer,
	pasteBuffer,
	showBuffer,
	deleteBuffer,
	waitForChannel,
	signalChannel,

	// Tools about tools.
	retrieveTools,
	callReadonlyToolsBatch,
	callMutatingToolsBatch,
	callDestructiveToolsBatch,
}
