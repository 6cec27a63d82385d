package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// builtins are the names that bash, zsh, dash or fish runs without a program.
var builtins = strings.Fields(`
	. : [ abbr alias and argparse autoload begin bg bind bindkey block break builtin bye caller cd chdir
	command commandline compgen complete compopt contains continue coproc count declare dirs disable disown
	echo emit emulate enable eval exec exit export false fc fg float foreach function functions getopts hash
	help history integer jobs kill let limit local logout mapfile math nocorrect noglob not or path popd print
	printf pushd pwd random read readarray readonly realpath rehash repeat return sched set set_color setopt
	shift shopt source status string suspend switch test time times trap true type typeset ulimit umask
	unalias unfunction unhash unlimit unset unsetopt vared wait whence where which zle zmodload zstyle`)

// Program returns the external program that command would run first, when that
// is certain and the shell would look for it on an unchanged PATH.
func Program(command string) (name string, ok bool) {
	file, err := parse(Bash, command)
	if err != nil || len(file.Stmts) == 0 {
		return "", false
	}
	call := firstCall(file.Stmts[0])
	if call == nil || slices.ContainsFunc(call.Assigns, setsPath) {
		return "", false
	}
	words := wordValues(call.Args)
	if len(words) > 0 && words[0] == "exec" {
		words = words[1:]
	}
	if len(words) > 1 && (words[0] == "env" || words[0] == "nohup") {
		words = words[1:]
		for len(words) > 0 && strings.Contains(words[0], "=") && !strings.HasPrefix(words[0], "PATH=") && words[0][0] != '-' {
			words = words[1:]
		}
	}
	if len(words) == 0 {
		return "", false
	}
	name = words[0]
	if name == "" || name[0] == '-' || strings.ContainsAny(name, "$*?[{~=\uFFFD") || slices.Contains(builtins, name) {
		return "", false
	}
	return name, true
}

// firstCall returns nil where the command allows for a missing program, as
// "a || b" and "! a" do.
func firstCall(stmt *syntax.Stmt) *syntax.CallExpr {
	if stmt.Negated {
		return nil
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return cmd
	case *syntax.BinaryCmd:
		if cmd.Op != syntax.OrStmt {
			return firstCall(cmd.X)
		}
	}
	return nil
}

func setsPath(assign *syntax.Assign) bool {
	return assign.Name != nil && strings.EqualFold(assign.Name.Value, "PATH")
}
