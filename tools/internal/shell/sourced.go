package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Sourced returns the files that a command plainly has its shell read, if it starts in dir. Each cd counts as done.
func Sourced(command, dir string) (files []string) {
	if !strings.Contains(command, "source") && !strings.Contains(command, ". ") {
		return nil
	}
	file, err := parse(Bash, command)
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) < 2 {
			continue
		}
		name := Value(call.Args[1])
		if !path.IsAbs(name) && !strings.HasPrefix(name, "~") {
			name = path.Join(dir, name)
		}
		if program := Value(call.Args[0]); program == "cd" {
			dir = name
		} else if (program == "source" || program == ".") && !strings.Contains(name, expansion) {
			files = append(files, name)
		}
	}
	return files
}

// Computed returns the variables that a command sets to the output of another. A name is empty where that output
// chooses it, as under eval.
func Computed(command string) (names []string) {
	if !strings.ContainsAny(command, "(`") {
		return nil
	}
	file, err := parse(Bash, command)
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		if assign, ok := node.(*syntax.Assign); ok && substitutes(assign) {
			name := "" // as in export $(cat .env)
			if assign.Name != nil {
				name = assign.Name.Value
			}
			names = append(names, name)
		} else if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 && substitutes(call) &&
			slices.Contains([]string{"eval", "source", "."}, Value(call.Args[0])) {
			names = append(names, "")
		}
	}
	return names
}

func substitutes(within syntax.Node) bool {
	for node := range syntax.Preorder(within) {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return true
		}
	}
	return false
}
