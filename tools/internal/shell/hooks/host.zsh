# Runs the commands that panewire hands over in files, as host.bash does.
typeset -g __pw_id= __pw_left= __pw_agent= __pw_handed= __pw_last= __pw_modes= __pw_dirty= __pw_hosted= __pw_status=0
typeset -g __pw_in_hooks= __pw_retries=
typeset -g __pw_not_run='builtin echo "not run: the shell could not enter its directory" >&2; (builtin exit 126)'
# A function cannot stop the trace for good.
typeset -g __pw_line='__pw_status=$?; builtin set --; __pw_begin && :; { builtin eval -- "$__pw_code"; } always {
{ __pw_calm; builtin unsetopt xtrace; } 2>/dev/null; __pw_finish && :; }'
zmodload zsh/parameter zsh/system

__pw_mark() { builtin print -rn -- $'\e]7770;'"$1"$'\a' >$TTY }

# The first of the prompt's hooks.
__pw_first() {
	{ __pw_calm && : } 2>/dev/null
	__pw_finish && :
	__pw_in_hooks=1
	__pw_restore && :
	if [[ -n $__pw_environment ]]; then
		eval "$__pw_environment"
		__pw_go $__pw_dir
		__pw_environment=
	fi
	[[ -o zle ]] && __pw_hosted=h
	return 0
}

# Puts in place what a command or an rc file may have removed.
__pw_arm() {
	typeset -ga precmd_functions zshexit_functions
	precmd_functions=(__pw_first __pw_end "${(@)precmd_functions:#__pw_(first|end|prompt)}" __pw_prompt)
	zshexit_functions=(__pw_exiting "${(@)zshexit_functions:#__pw_exiting}")
}

# The last of the prompt's hooks.
__pw_prompt() {
	emulate -L zsh
	[[ -n $__pw_hosted ]] || return 0
	if [[ -z $__pw_handed ]]; then
		local __pw_fd
		__pw_last= __pw_fds=
		for __pw_fd in {3..9}; do [[ -e /dev/fd/$__pw_fd ]] || __pw_fds+=" $__pw_fd>&-"; done
		[[ -z $__pw_agent || $__pw_count == 1 ]] || : "$($__pw_tmux set -p -t $TMUX_PANE @panewire-typed 1 2>&1)"
	fi
	# Plugins leave alone a widget whose name starts with a dot.
	zle -N .__pw_take __pw_take
	bindkey -M main '\e[7770~\e[7771~' .__pw_take
	bindkey -M vicmd '\e[7770~\e[7771~' .__pw_take
	autoload -Uz add-zle-hook-widget
	[[ ${widgets[zle-line-init]-} == user:azhw:* && -n ${widgets[__pw_ready]-} ]] || add-zle-hook-widget line-init __pw_ready
	[[ -z $__pw_agent ]] || __pw_save "$__pw_left"
	[[ -z $__pw_handed ]] || __pw_left=$PWD
	__pw_handed= __pw_in_hooks= __pw_retries=
}

__pw_ready() {
	[[ $CONTEXT == start ]] || return 0
	if [[ -n $__pw_handed$__pw_in_hooks${__pw_filler-} && -z $BUFFER && $__pw_retries != ... ]]; then
		# Ctrl-C has cut the prompt's hooks short, and an empty line runs them again.
		__pw_retries+=.
		zle .accept-line
	elif (( ! PENDING )); then # What was typed ahead is about to run.
		__pw_mark "@$__pw_key;0;R;"
	fi
}

__pw_save() {
	emulate -L zsh
	local __pw_name __pw_all=("$PWD" "$1")
	for __pw_name in ${(k)parameters[(R)(scalar|integer|float)*export*]}; do __pw_all+=("$__pw_name=${(P)__pw_name}"); done
	[[ -O $__pw_files:h ]] && { builtin print -rN -- "$__pw_all[@]"; __pw_definitions } >|$__pw_files.state
	__pw_mark "@$__pw_key;0;S;"
}

# The variables and functions that commands have made go to the client's other shells. These are their names.
typeset -gaU __pw_defined __pw_had

__pw_find_defined() {
	emulate -L zsh
	(( $#__pw_had )) || return 0
	local -a __pw_has=('v '${(k)^parameters} 'f '${(k)^functions})
	__pw_defined+=(${${__pw_has:|__pw_had}:#? __pw*}) __pw_had=()
}

__pw_definitions() {
	local __pw_name
	for __pw_name in $__pw_defined; do
		builtin print -rn -- ":$__pw_name="
		if [[ $__pw_name == f* ]]; then
			builtin functions -- ${__pw_name#? }
		elif [[ ${parameters[${__pw_name#? }]-special} != *(special|export)* ]]; then
			builtin typeset -p -- ${__pw_name#? }
		fi
		builtin print -n '\0'
	done 2>/dev/null
	builtin print -n '\0'
}

__pw_define() { __pw_defined+=("$1 $2"); builtin unset "-$1" -- "$2"; builtin eval "$3" || : } 2>/dev/null

__pw_take() {
	emulate -L zsh
	local __pw_next=
	[[ -O $__pw_files.run ]] && builtin . $__pw_files.run && : >|$__pw_files.run
	if [[ -z $__pw_next ]]; then
		:
	elif [[ -n $BUFFER || $CONTEXT != start ]]; then
		__pw_mark "@$__pw_key;$__pw_count;T;$__pw_next;${${BUFFER[1,500]}//[[:cntrl:]]/ }"
	else
		alias __pw=$__pw_line
		# The editor draws the command's first line, and ours below it, where the rest is then printed.
		__pw_pending=$__pw_next PREDISPLAY=${__pw_shown%%$'\n'*}$'\n' BUFFER=__pw POSTDISPLAY= region_highlight=()
		zle .accept-line
	fi
}

__pw_begin() {
	local __pw_was=${__pw_last:-$__pw_status} __pw_rest=
	builtin unalias __pw
	__pw_options=("${(@kv)options}") __pw_aliases=("${(@kv)aliases}") __pw_ifs=${IFS-$' \t\n\0'}
	__pw_exit_action= __pw_error_action= __pw_back= __pw_crashed= __pw_late_fd= __pw_trapped=() __pw_jobs=("${(@k)jobstates}")
	[[ -n $__pw_modes ]] || __pw_modes=$(command -p stty -g) __pw_umask=$(builtin umask)
	if [[ -n $__pw_remember ]]; then
		builtin print -rs -- "$__pw_remember"
		[[ -z ${HISTFILE-} || ! ( -o inc_append_history || -o share_history ) ]] || builtin fc -AI
	fi
	builtin setopt no_monitor no_bg_nice
	if [[ -n $__pw_agent && ( -n $__pw_defines || -n "${(@M)__pw_defined:#f *}" ) ]]; then
		__pw_had=("v ${(@k)^parameters}" "f ${(@k)^functions}")
		for __pw_name in "${__pw_assigns[@]}"; do __pw_defined+=("v $__pw_name"); done
	fi
	builtin hash -r
	OPTIND=1
	exit() { { __pw_calm; builtin unsetopt xtrace; } 2>/dev/null; __pw_exit "$@"; }
	trap() { { builtin setopt local_options no_xtrace no_local_traps posix_traps; } 2>/dev/null; __pw_trap "$@"; }
	wait() { { builtin unsetopt xtrace; } 2>/dev/null; __pw_wait "$@"; }
	kill() { { builtin unsetopt xtrace; } 2>/dev/null; __pw_kill "$@"; }
	(( $#jobstates == 0 )) || __pw_mark "@$__pw_key;$__pw_count;J;${${(j: :)jobstates}//[^0-9]/ }"
	__pw_id=$__pw_pending __pw_handed=1 __pw_left= __pw_dirty=1
	[[ $__pw_shown != *$'\n'* ]] || __pw_rest=${__pw_shown#*$'\n'}$'\n'
	builtin print -rn -- $'\e[A\r\e[J'"$__pw_rest"$'\e]7770;'"$__pw_id"$'\a' >$TTY
	builtin eval "$__pw_setup" || __pw_code=$__pw_not_run
	if [[ -n $__pw_late ]]; then
		# Whatever the command starts holds this pipe open.
		exec {__pw_late_fd}> >(command -p cat)
		__pw_late=$sysparams[procsubstpid]
	fi
	[[ -z $__pw_agent ]] || builtin setopt no_aliases ${(s: :)__pw_habits}
	builtin trap '{ __pw_failed $?; } 2>/dev/null || eval "$__pw_error_action"; { __pw_errexit; } 2>/dev/null' ZERR
	return $__pw_was
}

__pw_go() { [[ $PWD == "$1" && . -ef $1 ]] || builtin cd -q -- "$1" >/dev/null }

# A subshell needs none of what keeps this shell alive.
__pw_child() {
	local __pw_was=$?
	builtin unfunction exit trap wait kill 2>/dev/null
	builtin trap - ZERR
	return $__pw_was
}

__pw_calm() {
	__pw_status=$?
	[[ -n $__pw_id ]] || return $__pw_status
}

__pw_exit() {
	(( ZSH_SUBSHELL == 0 )) || builtin exit "${@-$__pw_status}"
	(( $# == 0 )) || { (builtin exit "$@") && __pw_status=0 || __pw_status=$?; }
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
	__pw_failure=$1
	[[ $1 != 13[24679] || -n $__pw_crashed ]] || { __pw_crashed=1; __pw_mark "@$__pw_key;$__pw_count;F;$1"; }
	[[ -z $__pw_error_action ]] || (( ${#funcstack[@]} < 2 )) || return $1
}

__pw_errexit() {
	[[ -o errexit && -n $__pw_id && $ZSH_SUBSHELL == 0 ]] || return 0
	builtin unsetopt xtrace
	__pw_status=$__pw_failure
	__pw_leave 2>$TTY
}

# The command's EXIT and ERR traps are kept aside, since ours must stay.
__pw_trap() {
	[[ ${1-} != -- ]] || shift
	if (( $# < 2 || ZSH_SUBSHELL )); then
		builtin trap "$@"
		return
	fi
	local __pw_signal
	for __pw_signal in "${@:2}"; do
		case ${(U)__pw_signal} in
		0 | EXIT) __pw_exit_action=${1:#-} ;;
		ERR | ZERR) __pw_error_action=${1:#-} ;;
		*) builtin trap -- "$1" $__pw_signal && __pw_trapped+=($__pw_signal) || return ;;
		esac
	done
}

# zsh numbers the lists that it is running as jobs too, so the first in the background is the third. Both numbers name it.
__pw_renumber() {
	local __pw_each
	__pw_words=()
	for __pw_each; do
		[[ $__pw_each == %<-> && -z ${jobstates[${__pw_each#%}]-} ]] && __pw_each=%$(( ${__pw_each#%} + 2 ))
		__pw_words+=("$__pw_each")
	done
}

# A bare wait leaves out the jobs of earlier commands, unless it is the whole command.
__pw_wait() {
	builtin setopt local_options no_ksh_arrays
	local __pw_job __pw_words
	if (( $# || ZSH_SUBSHELL )) || [[ $__pw_code == wait ]]; then
		__pw_renumber "$@"
		builtin wait "${__pw_words[@]}" && return || return
	fi
	for __pw_job in ${(k)jobstates}; do
		(( $__pw_jobs[(Ie)$__pw_job] )) || builtin wait %$__pw_job 2>/dev/null || :
	done
}

# With job control, a job's children would get its signal too.
__pw_kill() {
	builtin setopt local_options no_ksh_arrays
	local __pw_each __pw_roots= __pw_below= __pw_words
	__pw_renumber "$@"
	for __pw_each in ${(M)__pw_words:#%<->}; do __pw_roots+=" ${${jobstates[${__pw_each#%}]-}//[^0-9]/ }"; done
	[[ -z $__pw_roots ]] || __pw_below=$(__pw_descendants "$__pw_roots") || :
	builtin kill "${__pw_words[@]}" || return
	[[ -z $__pw_below ]] || builtin kill "${(@)__pw_words:#%*}" ${(s: :)${__pw_below//[^0-9]/ }} 2>/dev/null || :
}

__pw_return() { return $1 }

# Runs the command's EXIT trap, and waits for the last of its output.
__pw_conclude() {
	local __pw_action=$__pw_exit_action __pw_kept=$__pw_status
	__pw_exit_action=
	[[ -z $__pw_action ]] || builtin eval "__pw_return $__pw_kept && :; $__pw_action"
	__pw_status=$__pw_kept
	builtin trap - ZERR
	builtin unsetopt all_export err_exit err_return no_unset verbose ksh_arrays
	[[ -n $__pw_late_fd ]] || return 0
	exec <>$TTY >&0 2>&0 {__pw_late_fd}>&-
	while (( ${#${(M)jobstates:#running*}} <= $#__pw_jobs )) && builtin kill -0 $__pw_late 2>/dev/null; do command -p sleep 0.01; done
	__pw_late_fd=
}

# Ends the command: after its text, at its exit, or at the prompt that Ctrl-C has led to.
__pw_finish() {
	[[ -n $__pw_id ]] || return $__pw_status
	__pw_conclude
	__pw_mark "$__pw_id;$__pw_status"
	__pw_id= __pw_last=$__pw_status
	__pw_arm
	return $__pw_last
}

__pw_restore() {
	[[ -n $__pw_dirty ]] || return 0
	local __pw_name __pw_value
	__pw_code= IFS=$__pw_ifs
	builtin unfunction exit trap wait kill 2>/dev/null
	__pw_find_defined
	builtin eval "exec <>\$TTY >&0 2>&0 $__pw_fds"
	for __pw_name __pw_value in "${__pw_options[@]}"; do
		[[ ${options[$__pw_name]} == $__pw_value ]] || options[$__pw_name]=$__pw_value
	done
	builtin umask $__pw_umask
	if [[ ${(j: :)__pw_aliases} != "${(j: :kv)aliases}" ]]; then
		builtin unalias -m '*'
		aliases=("${__pw_aliases[@]}")
	fi
	(( $#__pw_trapped == 0 )) || builtin trap - $__pw_trapped
	[[ -z $__pw_back ]] || builtin cd -q -- "$__pw_back" 2>/dev/null
	# No builtin reads the terminal's modes, and stty takes as long as a quick command.
	if [[ $__pw_last != 0 || -n $__pw_any_program ]]; then
		command -p stty "$__pw_modes"
		builtin printf '\e[?25h\e[?1000l\e[?1002l\e[?1003l\e[?1006l\e[m'
	fi
	__pw_dirty=
}

__pw_exiting() {
	{ __pw_calm && :; builtin unsetopt xtrace; } 2>/dev/null
	(( ZSH_SUBSHELL == 0 )) || return 0
	if [[ -n $__pw_id ]]; then
		__pw_conclude
		builtin unfunction exit trap wait kill 2>/dev/null
		__pw_find_defined
		[[ -z $__pw_agent ]] || __pw_save
		__pw_mark "@$__pw_key;$__pw_count;X;"
		__pw_mark "$__pw_id;$__pw_status"
		__pw_id=
		command -p sleep 1 # tmux drops the last output of a process that exits.
	fi
	command -p rm -f $__pw_files.{run,state,base}
}

[[ -o interactive ]] && __pw_arm
