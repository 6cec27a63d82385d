package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// Statuses that no program can have.
const (
	statusNotFound      = 901
	statusNotExecutable = 902
)

const missingProgramNotice = "panewire: no such program <"

// locateFunction sets $s to 0 if program $1 can be run with PATH $2, or else to
// one of the statuses above. `command -v` would accept builtins too.
const locateFunction = `locate() {
	s=901
	case $1 in */*) rest=: ;; *) rest=$2: ;; esac
	while [ -n "$rest" ]; do
		file=${rest%%:*} rest=${rest#*:}
		file=${file:+$file/}$1
		if [ -f "$file" ] && [ -x "$file" ]; then s=0; return; fi
		if [ -e "$file" ]; then s=902; fi
	done
}
`

func quoteAll(texts []string) string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = controlmode.ShellWord(text)
	}
	return strings.Join(words, " ")
}

// octal makes a printf format that prints data, from characters that no shell
// treats specially inside quotes.
func octal(data []byte) string {
	var format strings.Builder
	for _, c := range data {
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if alphanumeric || strings.IndexByte(" /._=:,", c) >= 0 {
			format.WriteByte(c)
		} else {
			format.Write([]byte{'\\', '0' + c>>6, '0' + c>>3&7, '0' + c&7})
		}
	}
	return format.String()
}

// loginLine hands script to sh through any login shell. fish and csh have rules
// of their own for quotes, backslashes, newlines and !, but agree on this much.
func loginLine(script string) string {
	return `exec /bin/sh -c 'eval "$(printf "` + octal([]byte(script)) + `")"'`
}

// commandScript ends the line that start-up files may have left unfinished, and
// runs the program. Its output is read to the end even once ssh has gone: tmux
// keeps for ever a control client whose output it could not write.
func commandScript(env, argv []string) string {
	script := locateFunction
	if len(env) > 0 {
		script += "export " + quoteAll(env) + "\n"
	}
	return script + fmt.Sprintf(
		`(locate %[1]s "$PATH"; [ $s != %[2]d ]) || { printf '%[3]s%%s>\n' %[1]s >&2; exit 127; }
echo; exec 4>&1
exit $({ { (exec %[4]s 3>&- 4>&-); echo $? >&3; } | { cat -u >&4; cat >/dev/null; } 2>/dev/null 3>&-; } 3>&1)`,
		controlmode.ShellWord(argv[0]), statusNotFound, missingProgramNotice, quoteAll(argv))
}

// runScript runs a program beside a watcher. Without a terminal, sshd tells a
// session that we have gone only by ending its input; the watcher then ends the
// session's process group. It is in that group, so the id cannot be recycled.
func runScript(stdin []byte, argv []string) string {
	var feed strings.Builder
	// Pieces, for a shell whose printf is a program with a limit on its arguments.
	for piece := range slices.Chunk(stdin, 16<<10) {
		feed.WriteString("printf '" + octal(piece) + "'\n")
	}
	return locateFunction + fmt.Sprintf(`locate %s "$PATH"
if [ $s = 0 ]; then {
	(trap '' TERM; read -r line; kill -TERM -$$; sleep 1; kill -KILL -$$) <&3 >/dev/null 4>&- &
	{ %s:; } | (exec %s 2>&4 3<&- 4>&-)
	s=$?
	kill -KILL $!; wait $!
} 3<&0 4>&2 2>/dev/null; fi`, controlmode.ShellWord(argv[0]), feed.String(), quoteAll(argv))
}

// queryPrelude defines what every query may use: put reports a named value, and
// slurp reads a file into $v without starting a process.
const queryPrelude = `LC_ALL=C TZ=UTC0; export LC_ALL TZ; unset CDPATH
put() { printf '%s\000%s\000' "$1" "$2"; }
slurp() { v= l=; while IFS= read -r l || [ -n "$l" ]; do v=${v:+$v }$l l=; done <"$1"; }
`

// answer holds what a query put, by name.
type answer map[string][]string

func (a answer) first(name string) string {
	if len(a[name]) == 0 {
		return ""
	}
	return a[name][0]
}

// query runs a short script, with variables set from pairs of name and value. It
// runs in a subshell, so it changes nothing for the next, and a terminal that it
// opens cannot become the session's own.
func (r *remote) query(ctx context.Context, script string, variables ...string) (answer, error) {
	var assignments strings.Builder
	for pair := range slices.Chunk(variables, 2) {
		assignments.WriteString(pair[0] + "=" + controlmode.ShellWord(pair[1]) + "\n")
	}
	script = "(\n" + queryPrelude + assignments.String() + script + "\nexit 0\n) </dev/null 2>/dev/null; s=$?"
	out, err := r.exchange(ctx, script, false)
	if err != nil {
		return nil, err
	}
	if out.Status != 0 {
		return nil, fmt.Errorf("/bin/sh%s failed with status %d; "+
			"check that it is a POSIX shell and can start processes", r.Where(), out.Status)
	}
	values := answer{}
	for fields := strings.Split(out.Stdout, "\x00"); len(fields) > 2; fields = fields[2:] {
		values[fields[0]] = append(values[fields[0]], fields[1])
	}
	return values, nil
}
