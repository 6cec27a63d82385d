package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// ReadsTerminal says whether command uses the shell's own read, vared or
// select on the terminal. A shell waiting in those can look like one at its prompt.
func ReadsTerminal(command string) bool {
	// The caller may not know the dialect, and "read" may be in fish's syntax,
	// which fails to parse and is then read word by word.
	return effectsOf(Bash, command).readsTerminal
}

// effects is what a command could do to the shell, whichever branches it takes.
type effects struct {
	endsShell     bool
	readsTerminal bool
	sources       bool // it reads a file, which may do anything, such as set -e
	redirects     bool // its exec changes the shell's own descriptors
	lateOutput    bool // a process substitution may print after it has ended
	opens         opening

	// These are for a shell that panewire started, which undoes the rest itself.
	lasting    string // what it does that could not be undone
	unsetFails bool   // a variable that is not set is an error
	forks      bool   // it starts a job in the background
	errTrace   bool   // its ERR trap is to run in functions too
	anyProgram bool   // it runs one that might leave the terminal's modes changed
	defines    bool   // it may make a variable or a function
	assigns    string // the variables that it plainly sets, each after a space
}

// leaveTerminal are quick and common commands that never change the terminal's modes.
var leaveTerminal = strings.Fields(`: true [ test cd pwd echo printf export unset set exit ls cat head tail wc grep rg
	sed cut tr sort uniq diff tee mkdir touch rm cp mv ln chmod stat which`)

// scope is where in a command a piece of it runs.
type scope struct {
	inChild    bool // a subshell, whose end is harmless
	inFunction bool
	background bool
	redirected bool // standard input is a file or a pipe
	evalDepth  int
}

// maxEvalDepth bounds the work on eval within eval.
const maxEvalDepth = 8

// visit is a function's body read in one scope, which need not be done twice.
type visit struct {
	name string
	in   scope
}

type analysis struct {
	effects
	dialect   Dialect
	functions map[string][]func(scope) // each definition reads its body
	visited   map[visit]bool
}

func newAnalysis(d Dialect) *analysis {
	return &analysis{dialect: d, functions: map[string][]func(scope){}, visited: map[visit]bool{}}
}

func effectsOf(d Dialect, command string) effects {
	a := newAnalysis(d)
	a.script(command, scope{})
	return a.effects
}

func (a *analysis) script(text string, in scope) {
	if in.evalDepth++; in.evalDepth > maxEvalDepth {
		return
	}
	if a.dialect != Fish {
		if file, err := parse(a.dialect, text); err == nil {
			a.walk(file, in)
			return
		}
	}
	a.defines = true
	a.wordByWord(splitCommands(text, a.dialect == Fish), in)
}

func (a *analysis) walk(root syntax.Node, in scope) {
	child := in
	child.inChild = true
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			a.statement(node, in)
		case *syntax.Subshell:
			a.statements(node.Stmts, child)
		case *syntax.CmdSubst:
			a.statements(node.Stmts, child)
		case *syntax.ProcSubst:
			a.lateOutput = a.lateOutput || node.Op == syntax.CmdOut
			a.statements(node.Stmts, child)
		case *syntax.CoprocClause:
			a.statement(node.Stmt, child)
		case *syntax.FuncDecl:
			a.function(node, in)
		case *syntax.BinaryCmd:
			a.binary(node, in)
		default:
			a.simpleNode(node, in)
			return true
		}
		return false
	})
}

func (a *analysis) simpleNode(node syntax.Node, in scope) {
	switch node := node.(type) {
	case *syntax.CallExpr:
		words := make([]string, len(node.Args))
		for i, word := range node.Args {
			words[i] = partsValue(withShellNamed(word.Parts), false)
		}
		a.call(words, in)
		a.defines = a.defines || len(node.Args) == 0
		for _, assign := range node.Assigns {
			if len(node.Args) == 0 && assign.Name != nil && Portable(assign.Name.Value) {
				a.assigns += " " + assign.Name.Value
			}
		}
	case *syntax.DeclClause, *syntax.LetClause, *syntax.BinaryArithm, *syntax.UnaryArithm:
		a.defines = true
	case *syntax.ForClause:
		a.defines = true
		a.readsTerminal = a.readsTerminal || node.Select && !in.redirected
	case *syntax.ParamExp:
		a.defines = a.defines || node.Exp != nil
		if node.Exp == nil || node.Exp.Op != syntax.ErrorUnset && node.Exp.Op != syntax.ErrorUnsetOrNull {
			return
		}
		// After ${x?} zsh abandons the line, end mark included, unless its own wrapper is used.
		if a.unsetFails = true; a.dialect == Unknown {
			a.end(in)
		}
	}
}

// withShellNamed returns a copy with a shell's name in place of $SHELL, as in ssh -t box 'cd /srv; exec $SHELL -l'.
func withShellNamed(parts []syntax.WordPart) []syntax.WordPart {
	parts = slices.Clone(parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.DblQuoted:
			parts[i] = &syntax.DblQuoted{Parts: withShellNamed(part.Parts)}
		case *syntax.ParamExp:
			if part.Param != nil && part.Param.Value == "SHELL" &&
				(part.Exp == nil || part.Exp.Op == syntax.DefaultUnsetOrNull) {
				parts[i] = &syntax.Lit{Value: "sh"}
			}
		}
	}
	return parts
}

func (a *analysis) statements(stmts []*syntax.Stmt, in scope) {
	for _, stmt := range stmts {
		a.statement(stmt, in)
	}
}

func (a *analysis) statement(stmt *syntax.Stmt, in scope) {
	if stmt == nil || stmt.Cmd == nil {
		return
	}
	in.background = in.background || stmt.Background || stmt.Coprocess || stmt.Disown
	in.inChild, a.forks = in.inChild || in.background, a.forks || in.background
	for _, redirect := range stmt.Redirs {
		a.walk(redirect, in)
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		forGood := ok && slices.Equal(withoutPrefixes(wordValues(call.Args)), []string{"exec"})
		a.redirects = a.redirects || forGood && !in.inChild
		if !replacesStdin(redirect) {
			continue
		}
		in.redirected = redirect.Word == nil || !strings.HasPrefix(redirect.Word.Lit(), "/dev/tty")
		// A shell whose input is replaced for good reads to its end and exits.
		if forGood {
			a.end(in)
		}
	}
	a.walk(stmt.Cmd, in)
}

func replacesStdin(redirect *syntax.Redirect) bool {
	if redirect.N != nil {
		return redirect.N.Value == "0"
	}
	return strings.HasPrefix(redirect.Op.String(), "<")
}

func (a *analysis) binary(cmd *syntax.BinaryCmd, in scope) {
	left, right := in, in
	if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
		left.inChild = true
		right.redirected = true
		// zsh and ksh run the last command of a pipeline in the shell itself.
		right.inChild = in.inChild || a.dialect == Bash
	}
	a.statement(cmd.X, left)
	a.statement(cmd.Y, right)
}

func (a *analysis) function(decl *syntax.FuncDecl, in scope) {
	body := func(in scope) { a.statement(decl.Body, in) }
	names := decl.Names
	if decl.Name != nil {
		names = []*syntax.Lit{decl.Name}
	}
	for _, name := range names {
		if a.define(name.Value, body); !in.inChild &&
			slices.Contains([]string{"builtin", "command", ".", "local", "return"}, name.Value) {
			a.lasting = "its function " + name.Value + " would have broken the shell"
		}
	}
	if len(names) == 0 { // zsh runs an anonymous function at once
		in.inFunction = true
		body(in)
	}
}

func (a *analysis) define(name string, body func(scope)) {
	a.functions[name], a.defines = append(a.functions[name], body), true
}

func (a *analysis) end(in scope) {
	a.endsShell = a.endsShell || !in.inChild
}

// call notes the effects of one simple command.
func (a *analysis) call(words []string, in scope) {
	withPrefixes := len(words)
	if words = withoutPrefixes(words); len(words) == 0 {
		return
	}
	name, args := words[0], words[1:]
	a.opens = max(a.opens, opens(words).when(!in.redirected && !in.background))
	a.defines = a.defines || slices.Contains([]string{"eval", "read", "mapfile", "readarray", "getopts"}, name) ||
		name == "printf" && slices.Contains(args, "-v")
	a.anyProgram = a.anyProgram || !slices.Contains(leaveTerminal, name)
	a.errTrace = a.errTrace || name == "set" && setsOption(args, "E", "errtrace")
	if !in.inChild {
		a.lasting = cmp.Or(a.lasting, lastingEffect(name, args, len(words) < withPrefixes))
		a.unsetFails = a.unsetFails || name == "set" && setsOption(args, "u", "nounset")
	}
	a.callFunction(name, in)
	switch name {
	case "eval":
		if len(args) > 0 && args[0] == "--" {
			args = args[1:]
		}
		a.script(strings.Join(args, " "), in)
	case "trap":
		// An action for EXIT alone runs only when the shell ends anyway.
		if len(args) > 1 && !slices.Equal(args[1:], []string{"EXIT"}) && !slices.Equal(args[1:], []string{"0"}) {
			in.inFunction = true
			a.script(args[0], in)
		}
	case "read", "select":
		a.readsTerminal = a.readsTerminal || !in.redirected
	case "source", ".":
		a.sources = a.sources || !in.inChild
	case "vared":
		a.readsTerminal = true
	case "return":
		// Outside a function, dash takes it for exit.
		if !in.inFunction && (a.dialect == Dash || a.dialect == Unknown) {
			a.end(in)
		}
	default:
		if builtinEndsShell(a.dialect, name, args) {
			a.end(in)
		}
	}
}

func (a *analysis) callFunction(name string, in scope) {
	in.inFunction = true
	bodies, key := a.functions[name], visit{name, in}
	if len(bodies) == 0 || a.visited[key] {
		return
	}
	a.visited[key] = true
	for _, body := range bodies {
		body(in)
	}
}
