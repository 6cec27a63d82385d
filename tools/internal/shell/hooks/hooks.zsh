# Marks where each command starts and ends, for panewire. The marks are not shown.
if [[ -o interactive ]]; then
	typeset -g __pw_key=${__pw_key:-$$-$RANDOM} __pw_count=${__pw_count:-0}
	__pw_start() {
		emulate -L zsh
		local text=${${1:-$3}[1,500]}
		typeset -g __pw_text=${${${text//\\/\\\\}//$'\n'/\\n}//[[:cntrl:]]/ }
		# zsh fills the last line of output before any hook runs, so the end is marked at the start of that filler.
		typeset -g __pw_filler=$'%{\e]7770;@'"$__pw_key;$__pw_count"$';E;%?;;\a%}'
		typeset -g PROMPT_EOL_MARK=$__pw_filler${PROMPT_EOL_MARK-%B%S%#%s%b}
		{ print -rn -- $'\e[J\e]7770;@'"$__pw_key;$__pw_count;C;$__pw_text"$'\a' >$TTY; } 2>/dev/null
	}
	# panewire presses this key before it pastes a command, which is then known by this prompt's count.
	__pw_claim() { print -rn -- $'\e]7770;@'"$__pw_key;$__pw_count;K;"$'\a' >$TTY; }
	__pw_end() {
		local result=$? limits=k${__pw_hosted-} keymap letter=é
		[[ -o errexit || -o correct || -o correct_all ]] && limits+=w
		emulate -L zsh
		(( $#letter == 1 )) || limits+=a
		if [[ -o zle && -z ${__pw_hosted-} ]]; then
			zle -N .__pw_claim __pw_claim
			for keymap in main vicmd; do bindkey -M $keymap '\e[1;8S' .__pw_claim; done
		fi
		{ print -rn -- $'\e]7770;@'"$__pw_key;$__pw_count;E;$result;$limits;"$'\a' >$TTY; } 2>/dev/null
		if [[ -z ${TMUX_PANE-} ]]; then
			:
		elif (( __pw_count == 0 )); then
			zmodload -e zsh/zle && (( ! $+zle_bracketed_paste )) && limits+=w
			# In a substitution tmux is no job, so the pane does not look busy and its window keeps its name.
			: "$(command ${__pw_tmux:-tmux} set -p -t $TMUX_PANE @panewire-hooks "@$__pw_key;0;E;;$limits;." 2>&1)"
		elif [[ -z ${__pw_own-} && -n ${__pw_filler-} ]]; then
			: "$(command tmux set -p -t $TMUX_PANE @panewire-command "@$__pw_key;$__pw_count;E;$result;;${__pw_text:# *} ." \; \
				set -pF -t $TMUX_PANE @panewire-end '#{history_size} #{cursor_y} #{cursor_x} #{pane_width}' 2>&1)"
		fi
		[[ -n ${__pw_filler-} && -n ${PROMPT_EOL_MARK-} ]] && PROMPT_EOL_MARK=${PROMPT_EOL_MARK//$__pw_filler}
		typeset -g __pw_filler= __pw_count=$((__pw_count + 1))
		# Last, so that what other hooks print is no command's output.
		typeset -ga preexec_functions=(${preexec_functions:#__pw_start} __pw_start)
		return 0
	}
	# A line that is only refused would stay under Up, so a wrapper goes to a history of its own, which is then dropped.
	__pw_remember() {
		[[ -n ${__pw_history-file} ]] || unset HISTFILE
		[[ $1 != (*']7770;'*|__pw$'\n') ]] || fc -p
	}
	typeset -ga precmd_functions zshaddhistory_functions
	zshaddhistory_functions=("${(@)zshaddhistory_functions:#__pw_remember}" __pw_remember)
	precmd_functions=(__pw_end "${(@)precmd_functions:#__pw_end}")
fi
