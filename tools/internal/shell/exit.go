package shell

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

var fishGuard = lazily(`(\|\||&&|\bor|\band)\s+exit\b`)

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
