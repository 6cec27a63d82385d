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
// is certain and the shell would look for it on an unchanged PATH. The name may start with "~/".
func Program(command string) (name string, ok bool) {
	file, err := parse(Bash, command)
	if err != nil || len(file.Stmts) == 0 {
		return "", false
	}
	call, moved := firstCall(file.Stmts[0])
	if call == nil || slices.ContainsFunc(call.Assigns, setsPath) {
		return "", false
	}
	words := wordValues(call.Args)
	if len(words) > 0 && words[0] == "exec" {
		words = words[1:]
	}
	if len(words) > 1 && (words[0] == "env" || words[0] == "nohup") {
		words = words[1:]
		for len(words) > 0 && strings.Contains(words[0], "=") &&
			!strings.HasPrefix(words[0], "PATH=") && words[0][0] != '-' {
			words = words[1:]
		}
	}
	if len(words) == 0 {
		return "", false
	}
	name = words[0]
	if name == "" || name[0] == '-' || strings.ContainsAny(strings.TrimPrefix(name, "~/"), "$*?[{~=\uFFFD") ||
		slices.Contains(builtins, name) {
		return "", false
	}
	if moved && strings.Contains(name, "/") && name[0] != '/' && name[0] != '~' {
		return "", false
	}
	return name, true
}

// firstCall returns nil where the command allows for a missing program, as
// "a || b" and "! a" do. It looks past "cd x &&", and says so with moved.
func firstCall(stmt *syntax.Stmt) (call *syntax.CallExpr, moved bool) {
	if stmt.Negated {
		return nil, false
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return cmd, false
	case *syntax.BinaryCmd:
		left, ok := cmd.X.Cmd.(*syntax.CallExpr)
		if ok && cmd.Op == syntax.AndStmt && len(left.Args) > 0 && left.Args[0].Lit() == "cd" {
			call, _ = firstCall(cmd.Y)
			return call, true
		}
		if cmd.Op != syntax.OrStmt {
			return firstCall(cmd.X)
		}
	}
	return nil, false
}

func setsPath(assign *syntax.Assign) bool {
	return assign.Name != nil && strings.EqualFold(assign.Name.Value, "PATH")
}

// Assignments returns, as NAME=value, the variables to which a command gives a value that stands in its text.
func Assignments(command string) (variables []string) {
	if !strings.Contains(command, "=") {
		return nil
	}
	file, err := parse(Bash, command)
	if err != nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil {
				variables = append(variables, node.Name.Value+"="+partsValue(node.Value.Parts, false))
			}
		case *syntax.CallExpr:
			if words := wordValues(node.Args); len(words) > 0 && words[0] == "env" {
				variables = append(variables, words[1:]...)
			}
		}
		return true
	})
	return slices.DeleteFunc(variables, func(variable string) bool { return strings.Contains(variable, expansion) })
}
