# Runs the commands that panewire hands over in files, each as "bash -c" would but in this shell, and undoes all that
# one leaves behind but its directory, variables, functions and jobs. docs/dev/shells.md has the protocol.
__pw_tty=$(command -p tty) __pw_id= __pw_agent= __pw_more= __pw_handed= __pw_last= __pw_modes= __pw_own_exit= __pw_accept=
__pw_hosted= __pw_dirty= __pw_had=
__pw_not_run='builtin echo "not run: the shell could not enter its directory" >&2; (builtin exit 126)'
__pw_on_error='{ __pw_failed "$?" "$_"; } 2>/dev/null || builtin eval "$__pw_error_action"; { __pw_errexit "$__pw_word"; } 2>/dev/null'
__pw_on_exit='{ __pw_calm; } 2>/dev/null; __pw_exiting'
__pw_first='{ __pw_calm && :; } 2>/dev/null; __pw_finish && :; __pw_restore && :'

# This is read as a file, since bash then announces no job. The command is on the first line, so that LINENO is right.
# The empty line resets the parser after an unclosed quote.
__pw_runner='[[ -z ${__pw_next+taking} ]] || return; builtin set --; __pw_begin && :; builtin eval -- "$BASH_EXECUTION_STRING"

{ __pw_calm; [[ -z $__pw_grouped || $__pw_status != 1 ]] || __pw_status=127; } 2>/dev/null
__pw_finish && :'

__pw_mark() { builtin printf '\e]7770;%s\a' "$1" >"$__pw_tty"; }

__pw_host() {
	[[ -z ${BLE_VERSION-} && (-o emacs || -o vi) ]] || return 0
	__pw_hosted=h
	__pw_arm
}

# Puts in place what a command or an rc file may have removed.
__pw_arm() {
	[[ ${HISTIGNORE-} == *__pw* ]] || HISTIGNORE=${HISTIGNORE:+$HISTIGNORE:}'*$__pw?'
	[[ ${PROMPT_COMMAND[*]-} == "$__pw_first"*__pw_end*'__pw_prompt && :; } 2>/dev/null' ]] && return
	local end='{ __pw_end && :; } 2>/dev/null' last='{ __pw_prompt && :; } 2>/dev/null' each others=()
	for each in ${PROMPT_COMMAND+"${PROMPT_COMMAND[@]}"}; do
		each=${each//"$__pw_first"/:} each=${each//"$end"/:} each=${each//"$last"/:}
		[[ $each == : ]] || others+=("$each")
	done
	builtin unset PROMPT_COMMAND
	if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
		PROMPT_COMMAND=("$__pw_first" "$end" "${others[@]}" "$last")
	else
		builtin printf -v PROMPT_COMMAND '%s\n' "$__pw_first" "$end" "${others[@]}"
		PROMPT_COMMAND+=$last
	fi
}

# The last of the prompt's hooks.
__pw_prompt() {
	__pw_before=$?
	local __pw_was=$__pw_before __pw_each __pw_ready="\\e]7770;@$__pw_key;0;R;\\a" __pw_counter='${__pw_none[__pw_more=1]-}'
	if [[ -z $__pw_handed ]]; then
		# The person's own traps and descriptors are those that no command of ours has left.
		__pw_last= __pw_fds=' '
		for __pw_each in /dev/fd/*; do [[ ! -e $__pw_each ]] || __pw_fds+="$__pw_each "; done
		if [[ -n $__pw_agent && $__pw_count != 1 ]]; then
			__pw_each=$("$__pw_tmux" set -p -t "${TMUX_PANE-}" @panewire-typed 1) || :
		fi
		__pw_each=$(builtin trap -p EXIT)
		[[ $__pw_each == *__pw_* ]] || __pw_own_exit=$__pw_each
		builtin trap -- "$__pw_on_exit" EXIT
		__pw_traps=$(builtin trap -p)
	fi
	for __pw_each in emacs vi-insert vi-command; do
		builtin bind -m $__pw_each -x '"\e[7770~": __pw_take'
	done
	[[ -z $__pw_agent ]] || __pw_save "${__pw_left-}"
	[[ -z $__pw_handed ]] || __pw_left=${PWD-}
	__pw_handed= __pw_more=
	# The cursor is saved where a command's text is to be drawn. What was typed ahead is about to run, so then it is not ready.
	builtin read -t 0 && __pw_ready=
	PS1=${PS1-}
	PS1=${PS1//"${__pw_suffix-}"/} __pw_suffix="\\[\\e7$__pw_ready\\]"
	PS1+=$__pw_suffix
	builtin shopt -q promptvars && [[ ${PS2-} != *"$__pw_counter"* ]] && PS2=$__pw_counter${PS2-}
	builtin export -n PS1 PS2
	return "$__pw_was"
}

# After a command that was typed, the argument is where the last one of ours left the shell.
__pw_save() {
	[[ -O ${__pw_files%/*} ]] && {
		builtin pwd && builtin printf '\0%s\0' "${1-}" && builtin declare -px && __pw_definitions
	} >|"$__pw_files.state"
	__pw_mark "@$__pw_key;0;S;"
}

# The variables and functions that commands have made go to the client's other shells. These are their names.
declare -gA __pw_defined=()

__pw_names() { builtin compgen -P 'v ' -v; builtin compgen -P 'f ' -A function; }

__pw_find_defined() {
	[[ -n $__pw_had ]] || return 0
	local IFS=$'\n' __pw_name __pw_has=$(__pw_names)
	local -A __pw_old=()
	if [[ $__pw_has != "$__pw_had" ]]; then
		local -
		builtin set -f
		for __pw_name in $__pw_had; do __pw_old[$__pw_name]=1; done
		for __pw_name in $__pw_has; do
			[[ -n ${__pw_old[$__pw_name]-} || $__pw_name == ?\ __pw* || $__pw_name == v\ BASH* ]] || __pw_defined[$__pw_name]=1
		done
	fi
	__pw_had=
}

__pw_definitions() {
	local __pw_name
	for __pw_name in "${!__pw_defined[@]}"; do
		builtin printf '\0:%s=' "$__pw_name"
		[[ $__pw_name == f* ]] && builtin declare -f -- "${__pw_name:2}" || :
		[[ $__pw_name == v* ]] && builtin declare -p -- "${__pw_name:2}" 2>/dev/null || :
	done
	builtin printf '\0\0'
}

__pw_define() { __pw_defined[$1 $2]=1; builtin unset "-$1" -- "$2"; builtin eval "$3" || :; } 2>/dev/null

# The first private key takes a command, and binds the second to accept the line or not.
__pw_take() {
	local __pw_each __pw_action=redraw-current-line __pw_next= __pw_typed=${READLINE_LINE:0:500}
	[[ -O $__pw_files.run ]] && builtin . "$__pw_files.run" && builtin echo "$__pw_runner" >|"$__pw_files.run"
	if [[ -z $__pw_next ]]; then
		:
	elif [[ -n $READLINE_LINE$__pw_more ]]; then
		__pw_mark "@$__pw_key;$__pw_count;T;$__pw_next;${__pw_typed//[[:cntrl:]]/ }"
	else
		__pw_pending=$__pw_next __pw=$__pw_files.run READLINE_LINE='\. "$__pw"' __pw_action=accept-line
		builtin printf '\eD\eM' # Room for the next line, since a saved cursor does not scroll.
	fi
	if [[ $__pw_action != "$__pw_accept" ]]; then
		for __pw_each in emacs vi-insert vi-command; do
			builtin bind -m $__pw_each "\"\\e[7771~\": $__pw_action"
		done
		__pw_accept=$__pw_action
	fi
}

__pw_begin() {
	local __pw_was=${__pw_last:-$__pw_before}
	__pw_options=$SHELLOPTS __pw_shopts=$BASHOPTS __pw_aliases="${BASH_ALIASES[@]@A}" __pw_ifs=${IFS-$' \t\n'}
	__pw_exit_action= __pw_exit_listed= __pw_error_action= __pw_error_listed=
	__pw_trapped= __pw_jobs= __pw_back= __pw_crashed= __pw_late_fd= __pw_bang=${!-}
	[[ -n $__pw_modes ]] || __pw_modes=$(command -p stty -g) __pw_umask=$(builtin umask)
	[[ -z $__pw_remember ]] || builtin history -s -- "$__pw_remember"
	builtin set +m +H
	[[ -n $__pw_forks ]] || builtin set -E
	[[ -z $__pw_agent ]] || { builtin set +C; builtin shopt -u failglob nullglob; builtin unalias -a; }
	builtin hash -r
	OPTIND=1 PS1=${PS1//"$__pw_suffix"/}
	if [[ -n $__pw_agent && (-n $__pw_defines || ${__pw_defined[*]+ ${!__pw_defined[*]}} == *" f "*) ]]; then
		__pw_had=$(__pw_names)
		for __pw_name in "${__pw_assigns[@]}"; do __pw_defined[v $__pw_name]=1; done
	fi
	exit() { { __pw_calm; } 2>/dev/null; __pw_exit "$@"; }
	trap() { { local -; builtin set +x; } 2>/dev/null; __pw_trap "$@"; }
	if builtin jobs %% &>/dev/null; then
		__pw_jobs=$(builtin jobs -p)
		__pw_mark "@$__pw_key;$__pw_count;J;$__pw_bang ${__pw_jobs//$'\n'/ }"
		[[ $__pw_code == wait ]] || wait() { { local -; builtin set +x; } 2>/dev/null; __pw_wait "$@"; }
		kill() { { local -; builtin set +x; } 2>/dev/null; __pw_kill "$@"; }
	fi
	__pw_id=$__pw_pending __pw_handed=1 __pw_left= __pw_dirty=1
	builtin printf '\e8\e[J%s\n\e]7770;%s\a' "$__pw_shown" "$__pw_id" >&0
	builtin eval "$__pw_setup" || __pw_code=$__pw_not_run
	BASH_EXECUTION_STRING=$__pw_code __pw_code= __pw_shown= __pw_remember= __pw_setup=
	if [[ -n $__pw_late ]]; then
		# Whatever the command starts holds this pipe open.
		command exec {__pw_late_fd}> >(command -p cat)
		__pw_late=$!
	fi
	builtin trap -- "$__pw_on_error" ERR
	return "$__pw_was"
}

__pw_go() { [[ $PWD == "$1" && . -ef $1 ]] || builtin cd -- "$1" >/dev/null; }

# A subshell needs none of what keeps this shell alive.
__pw_child() {
	local status=$?
	builtin unset -f exit trap wait kill
	builtin trap - ERR
	builtin set +E
	return "$status"
}

# Keeps the status, and stops the trace of what is ours.
__pw_calm() {
	__pw_status=$? __pw_tracing=${-//[^x]/}
	builtin set +x
	[[ -n $__pw_id ]] || return "$__pw_status"
}

__pw_exit() {
	if ((BASHPID != $$)) || [[ -z $__pw_id ]]; then
		builtin exit "${@-$__pw_status}"
	fi
	(($# == 0)) || { (builtin exit "$@") && __pw_status=0 || __pw_status=$?; }
	__pw_leave
}

# Only an interrupt leaves every function and file at once.
__pw_leave() {
	__pw_finish || :
	builtin trap - INT
	builtin kill -INT $$
	while :; do :; done
}

# Fails, with the status of the failure, if the command's own ERR trap is to run.
__pw_failed() {
	local depth=${FUNCNAME[*]:1}
	depth=${depth//source/} __pw_failure=$1 __pw_word=$2
	depth=${depth// /}
	[[ $1 != 13[24679] || -n $__pw_crashed ]] || { __pw_crashed=1; __pw_mark "@$__pw_key;$__pw_count;F;$1"; }
	[[ -n $__pw_error_action && ${#FUNCNAME[@]} -gt 1 && $2 != "${BASH_EXECUTION_STRING-}" ]] || return 0
	[[ -n $__pw_errtrace ]] || ((BASHPID == $$ && ${#depth} <= __pw_error_depth)) || return 0
	return "$1"
}

__pw_errexit() {
	[[ $- == *e* && -n $__pw_id ]] && ((BASHPID == $$)) || return 0
	builtin set +x
	__pw_status=$__pw_failure __pw_tracing=
	__pw_leave 2>"$__pw_tty"
}

# The command's EXIT and ERR traps are kept aside, since ours must stay.
__pw_trap() {
	local status=0 listed exit_line="trap -- '$__pw_on_exit' EXIT" error_line="trap -- '$__pw_on_error' ERR" depth=${FUNCNAME[*]:2}
	if [[ $# == 0 || $1 == -p ]]; then
		listed=$(builtin trap "$@" && builtin echo .) || status=$?
		listed=${listed/"$exit_line"$'\n'/"${__pw_exit_listed:+$__pw_exit_listed$'\n'}"}
		listed=${listed/"$error_line"$'\n'/"${__pw_error_listed:+$__pw_error_listed$'\n'}"}
		builtin printf %s "${listed%.}"
		return "$status"
	fi
	builtin trap "$@" || status=$?
	((BASHPID == $$)) || return "$status"
	__pw_trapped=1 listed=$(builtin trap -p EXIT)
	if [[ $listed != "$exit_line" ]]; then
		builtin eval "builtin set -- $listed"
		__pw_exit_action=${3-} __pw_exit_listed=$listed
		builtin trap -- "$__pw_on_exit" EXIT
	fi
	listed=$(builtin trap -p ERR) depth=${depth//source/}
	if [[ $listed != "$error_line" ]]; then
		builtin eval "builtin set -- $listed"
		__pw_error_action=${3-} __pw_error_listed=$listed depth=${depth// /} __pw_error_depth=${#depth}
		builtin trap -- "$__pw_on_error" ERR
	fi
	return "$status"
}

# A bare wait leaves out the jobs of earlier commands, unless it is the whole command.
__pw_wait() {
	local IFS=$'\n' pid
	if (($# > 0 || BASHPID != $$)); then
		builtin wait "$@" && return || return
	fi
	for pid in $(builtin jobs -p); do
		[[ $'\n'$__pw_jobs$'\n' == *$'\n'$pid$'\n'* ]] || builtin wait "$pid" || :
	done
}

# With job control, a job's children would get its signal too.
__pw_kill() {
	local IFS=$' \n' each roots= below=
	for each; do [[ $each != %* ]] || roots+=" $(builtin jobs -p "$each" 2>/dev/null)"; done
	[[ -z $roots ]] || below=$(__pw_descendants "$roots") || :
	builtin kill "$@" || return
	[[ -z $below ]] || builtin kill "$@" $below 2>/dev/null || :
}

# Ends a command that runs as one group. If it is not reached, an unset variable has stopped that, for which bash -c gives 127.
__pw_whole() {
	local status=$?
	__pw_grouped=
	return "$status"
}

__pw_return() { return "$1"; }

# Runs the command's EXIT trap, and waits for the last of its output.
__pw_conclude() {
	local __pw_action=$__pw_exit_action __pw_kept=$__pw_status
	__pw_exit_action=
	if [[ -n $__pw_action ]]; then
		builtin eval "__pw_return $__pw_kept && :; ${__pw_tracing:+builtin set -x;} $__pw_action"$'\n{ builtin set +x; } 2>/dev/null'
	fi
	__pw_status=$__pw_kept
	builtin trap - ERR
	builtin set +aefuv
	[[ -n $__pw_late_fd ]] || return 0
	command exec <>"$__pw_tty" >&0 2>&0 {__pw_late_fd}>&-
	[[ $(builtin jobs -pr) != "$__pw_jobs" ]] || builtin wait "$__pw_late" 2>/dev/null
	__pw_late_fd=
}

# Ends the command: after its text, at its exit, or at the prompt that Ctrl-C has led to.
__pw_finish() {
	[[ -n $__pw_id ]] || return "$__pw_status"
	__pw_conclude
	__pw_mark "$__pw_id;$__pw_status"
	__pw_id= __pw_last=$__pw_status
	[[ $__pw_shopts != *expand_aliases* ]] || builtin shopt -s expand_aliases # A prompt's hook cannot.
	__pw_arm
	return "$__pw_last"
}

__pw_restore() {
	local __pw_was=$? IFS=: __pw_each
	[[ -n $__pw_dirty ]] || return "$__pw_was"
	__pw_dirty=
	builtin unset -f exit trap wait kill
	builtin declare -g IFS="$__pw_ifs"
	__pw_find_defined
	command exec <>"$__pw_tty" >&0 2>&0
	builtin set +E -mH
	if [[ $BASHOPTS != "$__pw_shopts" ]]; then
		for __pw_each in $BASHOPTS; do [[ :$__pw_shopts: == *:$__pw_each:* ]] || builtin shopt -u "$__pw_each"; done
		builtin shopt -s $__pw_shopts 2>/dev/null
	fi
	if [[ $SHELLOPTS != "$__pw_options" ]]; then
		for __pw_each in $SHELLOPTS; do [[ :$__pw_options: == *:$__pw_each:* ]] || builtin set +o "$__pw_each"; done
		for __pw_each in $__pw_options; do [[ -o $__pw_each ]] || builtin set -o "$__pw_each"; done
	fi
	for __pw_each in /dev/fd/*; do
		[[ $__pw_fds == *" $__pw_each "* || ! -e $__pw_each ]] || builtin eval "command exec ${__pw_each##*/}>&-"
	done
	builtin umask "$__pw_umask"
	if [[ $__pw_aliases != "${BASH_ALIASES[@]@A}" ]]; then
		builtin unalias -a
		builtin eval "${__pw_aliases/#declare -A/declare -gA}"
	fi
	if [[ -n $__pw_trapped ]]; then
		builtin trap - {1..31}
		builtin eval "$__pw_traps"
	fi
	[[ -z $__pw_back ]] || builtin cd -- "$__pw_back" 2>/dev/null
	# No builtin reads the terminal's modes, and stty takes as long as a quick command.
	if [[ $__pw_last != 0 || -n $__pw_any_program ]]; then
		command -p stty "$__pw_modes"
		builtin printf '\e[?25h\e[?1000l\e[?1002l\e[?1003l\e[?1006l\e[m'
	fi
	builtin unset BASH_EXECUTION_STRING
	return "$__pw_last"
}

# Under "set -e", bash exits at an error in an expansion and runs no ERR trap.
__pw_exiting() {
	if [[ -n $__pw_id ]]; then
		__pw_conclude
		builtin unset -f exit trap wait kill
		__pw_find_defined
		[[ -z $__pw_agent ]] || __pw_save
		__pw_mark "@$__pw_key;$__pw_count;X;"
		__pw_mark "$__pw_id;$__pw_status"
		__pw_id=
		command -p sleep 1 # tmux drops the last output of a process that exits.
	fi
	command -p rm -f "$__pw_files".{run,state,base}
	builtin eval "builtin set -- $__pw_own_exit"
	builtin eval "${3-}"
}
