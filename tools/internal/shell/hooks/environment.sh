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
