# The commands of a pane's environment file, as in environment.sh.
function __pw_set
	set -gx $argv 2>/dev/null
end
function __pw_final
	__pw_set $argv
end
function __pw_unset
	set -eg $argv
end
function __pw_cd
	test "$PWD" = $argv[1]; or builtin cd $argv[1]
end
function __pw_path
	set -l all $PATH (string split : -- $argv[2])
	test $argv[1] = first; and set all (string split : -- $argv[2]) $PATH
	set -gx PATH
	for each in $all
		contains -- $each $PATH; or set -a PATH $each
	end
end
