# The commands of a pane's environment file, for sh, bash and zsh. The file is read before the person's files and after them.
__pw_set() {
	# zsh acts on an assignment to USERNAME or the like, and a read-only variable takes none.
	eval "[ \"\${$1+=\$$1}\" = \"=\$2\" ] || $1=\$2; export $1" 2>/dev/null
}
__pw_final() { __pw_set "$@"; }
__pw_unset() { unset -v "$1" 2>/dev/null; }
__pw_cd() { [ "$PWD" = "$1" ] || \cd "$1" >/dev/null; }
# The client's PATH goes first or last, and no directory of the other is repeated.
__pw_path() {
	if [ "$1" = first ]; then set -- "$2" "$PATH:"; else set -- "$PATH" "$2:"; fi
	while [ -n "$2" ]; do
		case :$1: in
		*:"${2%%:*}":*) set -- "$1" "${2#*:}" ;;
		*) [ -n "${2%%:*}" ] && set -- "$1:${2%%:*}" "${2#*:}" || set -- "$1" "${2#*:}" ;;
		esac
	done
	export PATH="$1"
}
# macOS removes DYLD_* from the environment of its own shells, so a job's cross them under other names.
# The code in __pw_dyld puts them back.
__pw_hide_dyld() {
	unset __pw_dyld
	for __pw_name in LIBRARY_PATH FALLBACK_LIBRARY_PATH FRAMEWORK_PATH FALLBACK_FRAMEWORK_PATH INSERT_LIBRARIES; do
		set -- "DYLD_$__pw_name"
		eval "[ -n \"\${$1+x}\" ] && export __pw_$1=\"\$$1\"" || continue
		export __pw_dyld="${__pw_dyld-}export $1=\"\$__pw_$1\"; unset __pw_$1 __pw_dyld; "
	done
}
