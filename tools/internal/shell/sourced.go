package shell

import (
	"path"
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
