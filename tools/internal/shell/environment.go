package shell

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Variables are exported variables, by name. Those of a [Report] also hold the code that defines each other variable
// and each function that commands have made, under ":v NAME" and ":f NAME".
type Variables map[string]string

// Changes gives variables a value, or with nil removes them.
type Changes map[string]*string

// perShell are the variables that describe one terminal or one shell, and so never go from one to another.
var perShell = strings.Fields(`TERM TERM_PROGRAM TERM_PROGRAM_VERSION TMUX TMUX_PANE COLUMNS LINES GPG_TTY SSH_TTY STY
	PWD OLDPWD SHLVL _ SHELL SHELLOPTS BASHOPTS IFS OPTIND PS0 PS1 PS2 PROMPT_COMMAND
	SECONDS RANDOM SRANDOM LINENO HISTCMD EPOCHSECONDS EPOCHREALTIME GROUPS DIRSTACK FUNCNAME PIPESTATUS`)

// Portable reports a variable that a shell can be given by another process.
func Portable(name string) bool {
	return syntax.ValidName(name) && !slices.Contains(perShell, name) && !strings.HasPrefix(name, "__pw_")
}

// VariablesOf returns the portable ones of NAME=value entries.
func VariablesOf(entries []string) Variables {
	variables := Variables{}
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok && Portable(name) {
			variables[name] = value
		}
	}
	return variables
}

// Entries returns each exported one as NAME=value.
func (v Variables) Entries() (entries []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if syntax.ValidName(name) {
			entries = append(entries, name+"="+v[name])
		}
	}
	return entries
}

// Since returns the changes that lead here from earlier.
func (v Variables) Since(earlier Variables) Changes {
	changes := Changes{}
	for name, value := range v {
		if was, had := earlier[name]; !had || was != value {
			changes[name] = &value
		}
	}
	for name := range earlier {
		if _, has := v[name]; !has {
			changes[name] = nil
		}
	}
	return changes
}

// Apply makes the changes.
func (v Variables) Apply(changes Changes) {
	for name, value := range changes {
		if delete(v, name); value != nil {
			v[name] = *value
		}
	}
}

func (c Changes) write(b *strings.Builder) {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if value := c[name]; !syntax.ValidName(name) {
			continue
		} else if value == nil {
			fmt.Fprintf(b, "__pw_unset %s\n", name)
		} else {
			fmt.Fprintf(b, "__pw_final %s %s\n", name, word(*value))
		}
	}
}

// writeDefinitions writes those that are made, or else those that are removed.
func (c Changes) writeDefinitions(b *strings.Builder, made bool) {
	for _, key := range slices.Sorted(maps.Keys(c)) {
		if kind, name, ok := strings.Cut(key, " "); ok && made == (c[key] != nil) {
			fmt.Fprintf(b, "__pw_define %s %s %s\n", word(kind[1:]), word(name), word(*cmp.Or(c[key], new(""))))
		}
	}
}

// Definitions is the text of a job's [DefinitionsFile], or empty if it needs none.
func (c Changes) Definitions() (text []byte) {
	for _, key := range slices.Sorted(maps.Keys(c)) {
		if key[0] == ':' && c[key] != nil {
			text = append(text, *c[key]...)
		}
	}
	return text
}

// zshHabits are the options with which zsh reads a command as a model expects of bash.
const zshHabits = "interactive_comments sh_option_letters no_nomatch no_null_glob no_equals sh_word_split ksh_arrays " +
	"no_extended_glob no_bad_pattern bsd_echo clobber no_multios no_rc_quotes no_auto_cd rm_star_silent no_bang_hist " +
	"bash_rematch"

// systemPath holds the directories of a PATH that no profile has added to.
var systemPath = strings.Fields("/usr/local/sbin /usr/local/bin /usr/sbin /usr/bin /sbin /bin " +
	"/usr/games /usr/local/games /snap/bin")

// Environment is what a new pane's program starts with.
type Environment struct {
	Base  Variables // wins over the person's files, and its PATH is merged with theirs
	Final Changes   // wins over their prompt's hooks too

	// These are for an agent's own shell and its jobs, which are never in fish.
	Agent    bool
	Held     bool   // the shell waits for one Ctrl-D before it starts
	Tmux     string // the program with which it leaves notes on its pane
	JobShell string
}

// Script is the text of the pane's [EnvironmentFile]. Its commands are those of hooks/environment.sh.
func (e Environment) Script() []byte {
	var b strings.Builder
	if e.Agent {
		fmt.Fprintf(&b, "__pw_agent=1 __pw_held=%s __pw_tmux=%s __pw_job_shell=%s __pw_habits=%s\n",
			flag(e.Held), word(e.Tmux), word(e.JobShell), word(zshHabits))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Base)) {
		if name != "PATH" {
			fmt.Fprintf(&b, "__pw_set %s %s\n", name, word(e.Base[name]))
		}
	}
	if path := e.Base["PATH"]; path != "" {
		// A desktop host has only the system's directories, which must not shadow those of the profile.
		order := "last"
		custom := func(dir string) bool { return !slices.Contains(systemPath, dir) }
		if slices.ContainsFunc(strings.Split(path, ":"), custom) {
			order = "first"
		}
		fmt.Fprintf(&b, "__pw_path %s %s\n", order, word(path))
	}
	e.Final.write(&b)
	return []byte(b.String())
}

func flag(on bool) string {
	if on {
		return "1"
	}
	return ""
}

// Report is the directory and the exported variables that an agent's shell had at its last prompt.
type Report struct {
	Dir       string
	Left      string // after a typed command, where the last one that was handed over had left the shell
	Variables Variables
}

// ParseReport reads a [ReportFile], unless it is only half written. Its fields end in NUL: the two directories; from
// zsh each NAME=value, or from bash the output of declare; each definition as KEY=code; and an empty one.
func ParseReport(text string) (Report, bool) {
	body, whole := strings.CutSuffix(text, "\x00\x00")
	fields := strings.Split(body, "\x00")
	if !whole || len(fields) < 3 {
		return Report{}, false
	}
	report := Report{fields[0], fields[1], VariablesOf(fields[2:])}
	if strings.HasPrefix(fields[2], "declare -") {
		report.Dir = strings.TrimSuffix(report.Dir, "\n")
		if !report.Variables.readDeclared(fields[2]) {
			return Report{}, false
		}
	}
	for _, field := range fields[2:] {
		key, code, _ := strings.Cut(field, "=")
		name, isVariable := strings.CutPrefix(key, ":v ")
		if _, exported := report.Variables[name]; code == "" || exported {
			continue
		}
		if rest, ok := strings.CutPrefix(code, "declare "); ok && isVariable {
			code = "declare -g " + rest // It is run inside a function.
		}
		if isVariable && Portable(name) || strings.HasPrefix(key, ":f ") {
			report.Variables[key] = code
		}
	}
	return report, true
}

// readDeclared adds the variables that bash's "declare -px" has printed.
func (v Variables) readDeclared(text string) bool {
	file, err := parseAs(syntax.LangBash, text)
	if err != nil {
		return false
	}
	for _, stmt := range file.Stmts {
		declared, ok := stmt.Cmd.(*syntax.DeclClause)
		if !ok || len(declared.Args) == 0 {
			continue
		}
		// An array is exported to no program.
		last := declared.Args[len(declared.Args)-1]
		if last.Name != nil && last.Value != nil && Portable(last.Name.Value) {
			v[last.Name.Value], _ = expand.Literal(&expand.Config{}, last.Value) // A nil one is shared.
		}
	}
	return true
}
