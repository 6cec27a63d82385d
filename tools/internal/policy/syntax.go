package policy

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// These bound the work on one action, and the parser's recursion, whose overflow is fatal.
const (
	maxWork    = 1 << 20 // bytes that are parsed or matched
	maxOpeners = 10_000
	maxDepth   = 16
)

// judge takes a line apart. A copy is passed down, so that what is set holds only for that part.
type judge struct {
	rules     []rule
	pathRules []pathRule
	assumed   map[string]string
	client    Site
	fallback  Decision // for what no rule matches
	verdict   *Verdict
	budget    *int
	depth     int
	site      *Site             // cd changes it
	variables map[string]string // patterns for the few whose values are known
	constants map[string]string // the values that are certain
	input     string            // standard input, if that is known

	doubtful bool // this may be no command at all: only a rule counts, and it only asks
	fed      bool // standard input is a pipe or a file
	typed    bool // a line editor expands history in it
	open     bool // the shell waits for the rest of it
	onLinks  bool // it replaces a symbolic link, and does not write through it
}

// subshell judges commands after which the directory is what it was.
func (j judge) subshell() judge {
	j.site = new(*j.site)
	return j
}

func (j judge) perhaps() judge {
	j.doubtful = true
	return j
}

func (j judge) unknown(subject, why string) {
	if !j.doubtful {
		*j.verdict = append(*j.verdict, Finding{Decision: max(Ask, j.fallback), Subject: subject, Why: why})
	}
}

// spend reports whether there is still room for work of this size.
func (j judge) spend(size int, subject string) bool {
	const least = 16
	had := *j.budget > 0
	if *j.budget -= max(size, least); j.depth > maxDepth || *j.budget <= 0 {
		if j.doubtful = false; had {
			j.unknown(subject, "it is too long or too deeply nested to judge")
		}
		return false
	}
	return true
}

func tooNested(text string) bool {
	return len(text) >= maxWork || strings.Count(text, "(")+strings.Count(text, "{") > maxOpeners
}

func (j judge) line(text string) {
	if j.depth++; tooNested(text) {
		j.depth = maxDepth + 1
	}
	if !j.spend(len(text), text) {
		return
	}
	// The parser takes these for blanks, and a shell does not.
	if strings.ContainsAny(text, "\x00\r") {
		j.unknown(text, "it holds a carriage return or NUL, which shells read in different ways")
	}
	open := j.open
	j.open = false
	// By statement, since a shell runs those that come before a mistake. The parser refuses invalid UTF-8.
	var mistake error
	inner := j.subshell()
	// This line may itself be one that does not run, so its constants stay inside it.
	inner.constants = map[string]string{}
	maps.Copy(inner.constants, j.constants)
	tokens := sync.OnceValue(func() map[string]int { return countTokens(text) })
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(strings.ToValidUTF8(text, "\uFFFD"))) {
		if err != nil {
			mistake = err
		} else if mistake == nil {
			inner.define(stmt, tokens)
			inner.walk(stmt)
		}
	}
	if mistake != nil && !open && !j.doubtful {
		j.unknown(text, "it is not a command line that bash would read")
		(*j.verdict)[len(*j.verdict)-1].Syntax = mistake.Error()
	}
}

// script judges a word that a shell reads as a line, where an expansion could add any command.
func (j judge) script(text string) {
	if !known(text) {
		j.unknown(text, "a part of it is known only when it runs")
	}
	j.typed = false
	j.line(text)
}

func (j judge) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			if !j.fed && slices.ContainsFunc(node.Redirs, feeds) {
				j.feeding().walk(node)
				return false
			} else if call, simple := node.Cmd.(*syntax.CallExpr); simple {
				reader := j
				reader.input = hereDocument(node)
				reader.command(j.values(call.Args))
			}
		case *syntax.BinaryCmd:
			if !j.fed && (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) {
				j.walk(node.X)
				j.feeding().walk(node.Y)
				return false
			}
		case *syntax.Subshell, *syntax.CmdSubst:
			if node != root {
				j.subshell().walk(node)
				return false
			}
		case *syntax.WordIter:
			j.loop(node)
		case *syntax.ProcSubst:
			if !j.fed && node.Op == syntax.CmdOut {
				j.feeding().walk(node)
				return false
			}
		case *syntax.DeclClause:
			j.declaration(node)
		case *syntax.Assign:
			if !node.Naked && node.Name != nil {
				j.assignment(node.Name.Value, j.value(node.Value))
				j.variables[node.Name.Value] = temporary(node.Value)
			}
		case *syntax.Redirect:
			file := j.values([]*syntax.Word{node.Word})[0]
			if !feeds(node) && (node.Op != syntax.DplOut || strings.Trim(file, "0123456789-") != "") ||
				node.Op == syntax.RdrInOut {
				j.write(file)
			} else if node.Op == syntax.RdrIn {
				j.match([]string{"<", file}, Allow)
				j.touch([]string{"<", file})
			}
		case *syntax.ExtGlob:
			j.unknown(node.Op.String()+node.Pattern.Value+")", "in zsh such a pattern can run a command")
		case *syntax.Lit:
			if j.typed && expandsHistory(node.Value) {
				j.unknown(node.Value, "the shell may put an earlier command in its place")
			}
		}
		return true
	})
}

func (j judge) feeding() judge {
	j.fed = true
	return j
}

func feeds(r *syntax.Redirect) bool {
	return slices.Contains([]syntax.RedirOperator{
		syntax.RdrIn, syntax.RdrInOut, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc,
	}, r.Op)
}

func expandsHistory(text string) bool {
	for i := range len(text) - 1 {
		if text[i] == '!' && !strings.Contains(" \t\n=", text[i+1:i+2]) && (i == 0 || text[i-1] != '\\') {
			return true
		}
	}
	return false
}

// declaration judges export and its like. The walk finds their plain assignments.
func (j judge) declaration(clause *syntax.DeclClause) {
	j.match([]string{clause.Variant.Value}, Allow)
	for _, arg := range clause.Args {
		if arg.Naked && arg.Value != nil {
			if name, text, assigns := strings.Cut(j.value(arg.Value), "="); assigns || !known(name) {
				j.assignment(name, text)
			}
		}
	}
}
