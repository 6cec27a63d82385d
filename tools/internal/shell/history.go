package shell

// Unrecorded opens a line that a shell keeps out of its history, once it has run [HistoryFilter]. People seldom
// open a line with three blanks, so their own are recorded as before.
const Unrecorded = "   "

// HistoryFilter is a command that succeeds if the shell will not record a line that opens with [Unrecorded].
// It is empty for fish, which records no line that opens with a blank.
func HistoryFilter(d Dialect) string {
	switch d {
	case Fish:
		return ""
	case Bash:
		return `[[ :${HISTIGNORE-}: == *':   *:'* ]] || HISTIGNORE=${HISTIGNORE:+$HISTIGNORE:}'   *'`
	case Zsh:
		return `__pw_private() { [[ $1 != '   '* ]] }; ` +
			`typeset -gaU zshaddhistory_functions; zshaddhistory_functions+=(__pw_private)`
	default:
		return `[ -z "${HISTFILE-}${KSH_VERSION-}" ]` // These have no filter.
	}
}
