# Marks where each command starts and ends, for panewire. The marks are not shown.
if [[ $- == *i* ]] && ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
	: "${__pw_key:=$$-$RANDOM}" "${__pw_count:=0}"
	# panewire presses this key before it pastes a command, which is then known by this prompt's count.
	__pw_claim() { builtin printf '\e]7770;@%s;%d;K;\a' "$__pw_key" "$__pw_count"; }
	__pw_end() {
		local status=$? limits=k${__pw_hosted-} text= entry letter=é number='\#'
		[[ $- == *e* || -n ${BLE_VERSION-} ]] && limits+=w
		((${#letter} == 1)) || limits+=a
		((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 502)) || limits+=1
		number=${number@P}
		[[ -n ${__pw_hosted-}${BLE_VERSION-} ]] || for entry in emacs vi-insert vi-command; do
			builtin bind -m $entry -x '"\e[1;8S": __pw_claim'
		done
		if [[ -z ${__pw_own-} ]]; then
			# History is the only source of the text, and a command may have been kept out of it.
			entry=$(HISTTIMEFORMAT= builtin history 1)
			[[ $__pw_count != 0 && $entry != "${__pw_entry-}" && $entry =~ ^\ *[0-9]+[\ *]\ ([^\ ].*) ]] && text=${BASH_REMATCH[1]:0:500}
			__pw_entry=$entry text=${text//\\/\\\\}
			text=${text//$'\n'/\\n}
			text=${text//[[:cntrl:]]/ }
		fi
		builtin printf '\e]7770;@%s;%d;E;%d;%s;%s\a' "$__pw_key" "$__pw_count" "$status" "$limits" "$text" >&0
		if [[ -z ${TMUX_PANE-} ]]; then
			:
		elif ((__pw_count == 0)); then
			[[ $(bind -v) == *'enable-bracketed-paste on'* ]] || limits+=w
			# In a substitution tmux is no job, so the pane does not look busy and its window keeps its name.
			entry=$(command "${__pw_tmux:-tmux}" set -p -t "$TMUX_PANE" @panewire-hooks "@$__pw_key;0;E;;$limits;.") || :
		elif [[ -z ${__pw_own-} && $number != "${__pw_number-}" ]]; then
			entry=$(command tmux set -p -t "$TMUX_PANE" @panewire-command "@$__pw_key;$__pw_count;E;$status;;$text ." \; \
				set -pF -t "$TMUX_PANE" @panewire-end '#{history_size} #{cursor_y} #{cursor_x} #{pane_width}') || :
		fi
		__pw_number=$number PS0=${PS0-}
		PS0=${PS0//"${__pw_start-}"/}
		__pw_start="\\e[J\\e]7770;@$__pw_key;$((++__pw_count));C;\\a"
		PS0+=$__pw_start
		return "$status"
	}
	if [[ ${PROMPT_COMMAND[*]-} != *__pw_end* ]]; then
		export -n PROMPT_COMMAND PS0
		HISTIGNORE=${HISTIGNORE:+$HISTIGNORE:}'*]7770;*'
		if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
			PROMPT_COMMAND=('{ __pw_end && :; } 2>/dev/null' "${PROMPT_COMMAND[@]}")
		else
			PROMPT_COMMAND=$'{ __pw_end && :; } 2>/dev/null\n'${PROMPT_COMMAND-}
		fi
	fi
fi
