package shell

import (
	"fmt"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
)

// This file speaks to a far shell: one that a command has opened, perhaps on another machine, and that knows only
// what it has been told through its terminal.

// farPrefix opens every name that such a shell is given, so each line that it gets holds it.
const farPrefix = "__pw"

// introduction and farHooks are each one line, which must stay under 1024 bytes and hold no single quote.
// A command passes __pwKEY, which marks its start and decodes it into the variable of the same name.
// After several lines it starts a new one, since their prompts may follow the echo.
// __pwe marks its end and, between commands, a prompt. __pwh takes our lines out of a history file that is written
// line by line. __pwp puts the mark into the prompt of a shell that has no hook, also after PS1 has been set.
var introduction = strings.ReplaceAll(`__pwk=KEY __pwi=KEY __pw_= __pwd=sh;export PAGER=cat GIT_PAGER=cat;
__pwh(){ [ -h "${HISTFILE-}" -o -n "${KSH_VERSION-}" ]||{ grep -q __pw "${HISTFILE-}"&&sed --version&&
sed -i /__pw/d "$HISTFILE"&&{ [ -s "$HISTFILE" ]||\rm "$HISTFILE";};};}>/dev/null 2>&1;
__pwp(){ case $__pwd${PS1-} in sh*__pwk*);;sh*)PS1=$(printf "\${__pwk+\33]7770;\$__pwk;\$?\a}")${PS1-};;esac;};
__pwe(){ set -- $?;set +e;__pwp;printf "\33]7770;$__pwi;$1\a">&0;__pwi=KEY;unset -v __pwKEY;return $1;};
__pwKEY(){ set -- $? "$@";__pwi=$2 __pwKEY="echo not run: the terminal changed the command;(exit 126)";
[ ${#4} = $3 ]&&__pwKEY=$(printf -- "$4");[ $__pwd = sh -a -f "${HISTFILE-}" ]&&__pwh;
[ $3 -lt 500 ]||echo>&0;printf "\33[J\33]7770;$2\a">&0;return $1;} 2>/dev/null;
`, "\n", "")

// farHooks set up the prompt's mark, and keep our lines out of the history.
var farHooks = strings.ReplaceAll(`if [ "${BASH_VERSION-}" ];then __pwd=bash;
printf -v PROMPT_COMMAND %s "__pwe;${PROMPT_COMMAND-}";export -n PROMPT_COMMAND;
printf -v HISTIGNORE %s "*__pw*:${HISTIGNORE-}";
__pwl=$(history 1);case $__pwl in *__pw*)history -d ${__pwl%%[^ 0-9]*};esac;
elif [ "${ZSH_VERSION-}" ];then __pwd=zsh;eval "precmd_functions+=(__pwe)";
HISTORY_IGNORE="(*__pw*|${HISTORY_IGNORE-})";setopt histignorespace;
else __pwp;fi 2>/dev/null;__pwh;set +e;
printf "\r\33[ROWSA\33[J\33]7770;=KEY;$__pwd;%s@%s\a" "$(id -un 2>/dev/null||id -u)" "$(uname -n)"
`, "\n", "")

// Introduction is what makes a shell take commands from [WrapFar], and answer with an [Identity].
// It erases its own echo, which begins at a column of a screen that is so wide.
func Introduction(key string, column, width int) string {
	first := ` \eval '` + strings.ReplaceAll(introduction, "KEY", key) + `'\`
	second := "'" + strings.ReplaceAll(farHooks, "KEY", key) + "'"
	rows := (column+len(first)-1)/max(width, 1) + len(second)/max(width, 1) + 2
	return first + "\r" + strings.Replace(second, "ROWS", fmt.Sprintf("%04d", rows), 1)
}

// Identity is a far shell's answer to its introduction.
type Identity struct {
	Key     string
	Dialect Dialect
	Host    string // user@host
}

var identityMark = lazy.Regexp(`^=(\w+);(bash|zsh|sh);([[:graph:]]{1,200})$`)

// ParseIdentity reads "=KEY;SHELL;USER@HOST".
func ParseIdentity(payload string) (Identity, bool) {
	fields := identityMark().FindStringSubmatch(strings.ReplaceAll(payload, " ", "_"))
	if fields == nil {
		return Identity{}, false
	}
	return Identity{fields[1], dialectOf(fields[2]), fields[3]}, true
}

// inert is a printf format that has no quote, comment or expansion. So the rest of a line, which is what the shell
// outside gets if a link drops halfway, leaves a quote open and runs nothing.
var inert = spelling{"'", func(c byte) (string, bool) {
	if strings.IndexByte("'\"`#%\\", c) >= 0 {
		return fmt.Sprintf(`\%03o`, c), true
	}
	return backslashEscape(c), true
}}

// WrapFar is [Wrap] for a far shell. In any other shell its text runs nothing, and [Strayed] finds the complaint.
// A command that [OnlyExits] does end that shell.
func WrapFar(to Identity, c WrapRequest) (w Wrapped, err error) {
	e, returning := effects{}, false
	if exit := loneExit(c.Text); exit != "" {
		c.Text = exit
	} else if e, returning, w.Subshell, err = c.contain(to.Dialect); err != nil {
		return w, err
	}
	if c.LeaveFullScreen {
		c.Text = `printf '\33[?1049l';` + c.Text
	}
	pieces, size := inert.pieces(c.Text+"\n"), 0
	for _, piece := range pieces {
		size += len(piece) - len("''")
	}
	name := farPrefix + to.Key
	around := "%s;{ __pwe;} 2>&-"
	if to.Dialect == Zsh {
		around = "{ %s;} always { { __pwe;} 2>&-;}"
	}
	run := evalLine(to.Dialect, `"${`+name+`?}"`, e, returning)
	if e.redirects {
		run = "{ " + run + ";} >&0 2>&0" // The shell undoes these at the end, and so "exec >log" too.
	}
	run = fmt.Sprintf(around, run)
	w.Text = fmt.Sprintf(" %s %s %d %s;%s", name, c.ID, size, strings.Join(pieces, "\\\r$__pw_"), run)
	return w, nil
}

// farEcho is what [WrapFar] puts around a command.
var farEcho = lazy.Regexp(` __pw\w+ \d+ \d+ '|\\n';[^']*__pwe;} 2>&-(;})?$`)

// Strayed reports that output holds what another shell says to the text of [WrapFar].
func Strayed(output, key string) bool { return strings.Contains(output, farPrefix+key+": ") }
