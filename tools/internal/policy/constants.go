package policy

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/panewire/panewire/controlmode/lazy"
)

// token is a word with the sign before it, so that $f, ${f}, -f and a.f do not count as the name f.
var token = lazy.Regexp(`[-${/.]?\w+`)

func countTokens(text string) map[string]int {
	counts := map[string]int{}
	for _, word := range token().FindAllString(text, -1) {
		counts[word]++
	}
	return counts
}

// define notes the constants with which a statement of the line opens: variables that it sets whatever happens, to
// one plain word, and that the line names nowhere else, as a second assignment, read or unset would.
func (j judge) define(stmt *syntax.Stmt, tokens func() map[string]int) {
	var assigns []*syntax.Assign
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if !stmt.Background && (cmd.Op == syntax.AndStmt || cmd.Op == syntax.OrStmt) {
			j.define(cmd.X, tokens)
		}
	case *syntax.CallExpr:
		if len(cmd.Args) == 0 {
			assigns = cmd.Assigns
		}
	case *syntax.DeclClause:
		if cmd.Variant.Value == "export" {
			assigns = cmd.Args
		}
	}
	for _, a := range assigns {
		if stmt.Background || a.Name == nil || a.Append || a.Index != nil {
			return
		}
		// A later cd would change what $PWD stands for.
		value := j.value(a.Value)
		if value != "" && known(value) && !strings.ContainsAny(value, " \t\n*?[") && !strings.Contains(value, "$PWD") &&
			tokens()[a.Name.Value] == 1 {
			j.constants[a.Name.Value] = value
		}
	}
}

// hereDocument is the text that a statement reads, if that is one here-document which the shell leaves as it is.
func hereDocument(stmt *syntax.Stmt) (text string) {
	inputs := 0
	for _, r := range stmt.Redirs {
		if !feeds(r) {
			continue
		}
		if inputs++; inputs > 1 || r.Hdoc == nil || r.N != nil {
			return ""
		}
		text = r.Hdoc.Lit()
		if unquoted := r.Word.Lit() != ""; unquoted && strings.Contains(text, `\`) {
			return ""
		}
	}
	return text
}
