package shell

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/panewire/panewire/controlmode/lazy"
)

var fishGuard = lazy.Regexp(`(\|\||&&|\bor|\band)\s+exit\b`)

// withReturns lets a command with a guard such as "cd x || exit 1" run in the shell itself, by turning each
// exit into a return from a function. It reports false, and changes nothing, where that would alter what
// the command does: it always exits, declares variables, or has another way to end the shell.
func withReturns(d Dialect, command string) (string, bool) {
	if d == Fish { // Its exit only ends a file that is being read.
		return command, !effectsOf(d, fishGuard().ReplaceAllString(command, "; true")).endsShell
	}
	file, err := parse(d, command)
	if err != nil || !utf8.ValidString(command) ||
		slices.ContainsFunc(file.Stmts, func(s *syntax.Stmt) bool { return exitIn(s.Cmd) != nil }) {
		return command, false
	}
	var exits []*syntax.Word
	declares := false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			return false
		case *syntax.DeclClause:
			declares = declares || node.Variant.Value != "export"
		}
		if word := exitIn(node); word != nil {
			exits = append(exits, word)
		}
		return true
	})
	slices.SortFunc(exits, func(a, b *syntax.Word) int { return cmp.Compare(b.Pos().Offset(), a.Pos().Offset()) })
	changed := command
	for _, word := range exits {
		changed = changed[:word.Pos().Offset()] + "return" + changed[word.End().Offset():]
	}
	a := newAnalysis(d)
	if a.script(changed, scope{inFunction: true}); declares || a.endsShell || exits == nil {
		return command, false
	}
	return changed, true
}

func exitIn(node syntax.Node) *syntax.Word {
	if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "exit" {
		return call.Args[0]
	}
	return nil
}

// OnlyExits reports a command that can only be meant to leave its shell.
func OnlyExits(command string) bool { return loneExit(command) != "" }

// loneExit spells such a command for any shell, of which only some have logout. It is empty for any other.
func loneExit(command string) string {
	stmts := parseIfExits(command).Stmts
	if len(stmts) != 1 || stmts[0].Background || stmts[0].Redirs != nil {
		return ""
	}
	switch words := leaving(stmts[0].Cmd); len(words) {
	case 1:
		return "exit 0" // The last command's status is not that of leaving.
	case 2:
		var status strings.Builder
		_ = syntax.NewPrinter().Print(&status, words[1]) // A builder takes everything.
		return "exit " + status.String()
	}
	return ""
}

// HasExit reports an exit or a logout anywhere in a command.
func HasExit(command string) (has bool) {
	syntax.Walk(parseIfExits(command), func(node syntax.Node) bool {
		has = has || leaving(node) != nil
		return !has
	})
	return has
}

func parseIfExits(command string) *syntax.File {
	if strings.Contains(command, "exit") || strings.Contains(command, "logout") {
		if file, err := parse(Bash, command); err == nil {
			return file
		}
	}
	return &syntax.File{}
}

// leaving returns the words of an exit or a logout, or nil.
func leaving(node syntax.Node) []*syntax.Word {
	if call, ok := node.(*syntax.CallExpr); ok {
		for i, name := range wordValues(call.Args) {
			if name == "exit" || name == "logout" {
				return call.Args[i:]
			} else if name != "builtin" && name != "command" {
				break
			}
		}
	}
	return nil
}
