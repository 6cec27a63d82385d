# Marks where each command starts and ends, for panewire. The marks are not shown.
if status is-interactive; and not set -q __pw_key
	set -g __pw_key $fish_pid-(random)
	set -g __pw_count 1
	function __pw_start --on-event fish_preexec
		set -g __pw_text (string sub -l 500 -- $argv[1] | string replace -a \\ \\\\ | string replace -ra '[[:cntrl:]]' ' ' | string join '\n')
		builtin printf '\e[J\e]7770;@%s;%d;C;%s\a' $__pw_key $__pw_count "$__pw_text"
	end
	# panewire presses this key before it pastes a command, which is then known by this prompt's count.
	function __pw_claim
		builtin printf '\e]7770;@%s;%d;K;\a' $__pw_key $__pw_count
	end
	function __pw_bind --on-event fish_prompt
		set -l key \e'[1;8S'
		string match -q '3.*' $version; or set key ctrl-alt-shift-f4
		bind $key __pw_claim
		bind -M insert $key __pw_claim
	end
	function __pw_end --on-event fish_postexec
		set -l result $status
		builtin printf '\e]7770;@%s;%d;E;%d;k;\a' $__pw_key $__pw_count $result
		if set -q TMUX_PANE; and not set -q __pw_own; and command -q tmux
			string match -q -- ' *' "$__pw_text"; and set __pw_text
			command tmux set -p -t $TMUX_PANE @panewire-command "@$__pw_key;$__pw_count;E;$result;;$__pw_text ." \; \
				set -pF -t $TMUX_PANE @panewire-end '#{history_size} #{cursor_y} #{cursor_x} #{pane_width}' &>/dev/null
		end
		if string match -q -- '*]7770;*' $argv[1]
			builtin history delete --exact --case-sensitive -- $argv[1]
		end
		set -g __pw_count (math $__pw_count + 1)
	end
	function __pw_first --on-event fish_prompt
		functions -e __pw_first
		builtin printf '\e]7770;@%s;0;E;;k;\a' $__pw_key
		if set -q TMUX_PANE; and command -q tmux
			command tmux set -p -t $TMUX_PANE @panewire-hooks "@$__pw_key;0;E;;k;." &>/dev/null
		end
	end
end
