package policy

import (
	"path"
	"slices"
	"strings"
)

const kubectlOptions = "-n=--namespace --namespace: --context: --kubeconfig: -f=--filename --filename:"

// spellings has the options of the programs that the starter names, by program and subcommand.
// "a=b,c" says that a is short for b and c, "a:" that a takes a value, and "+*" stands for an operand that starts so.
var spellings = map[string]string{
	"rm":           "-r=--recursive -R=--recursive -f=--force",
	"chmod":        "-R=--recursive",
	"chown":        "-R=--recursive",
	"sed":          "-i=--in-place -e=--expression --expression: -f=--file --file:",
	"perl":         "-I: -M:",
	"sort":         "-o=--output --output: -k: -t:",
	"rsync":        "-n=--dry-run --del=--delete --delete-after=--delete --delete-before=--delete -e: --exclude:",
	"curl":         "-T=--upload-file --upload-file: -X=--request --request: -d: -F: -H: -o: -u: -w:",
	"crontab":      "-u:",
	"make":         "-C: -f:",
	"git":          "-C: -c: --git-dir: --work-tree:",
	"git push":     "-f=--force +*=--force -d=--delete :*=--delete -n=--dry-run -o:",
	"git clean":    "-f=--force -n=--dry-run -e:",
	"git checkout": "-f=--force -b: -B:",
	"git switch":   "-f=--discard-changes --force=--discard-changes",
	"git restore":  "-S=--staged -W=--worktree -s=--source --source:",
	"git branch":   "-D=--delete,--force -d=--delete -f=--force",
	"git rm":       "-f=--force",
	"git worktree": "-f=--force",
	"gh":           "-R=--repo --repo: -X=--method --method: -f: -F: -q: --jq:",
	"npm":          "-w=--workspace --workspace: --prefix:",
	"pnpm":         "-F=--filter --filter: -C=--dir --dir:",
	"docker":       "-H=--host --host: --context:",
	"docker compose": "-v=--volumes -f=--file --file: -p=--project-name --project-name: " +
		"--profile: --env-file:",
	"docker-compose": "-v=--volumes -f=--file --file: -p=--project-name --project-name:",
	"kubectl":        kubectlOptions,
	"helm":           kubectlOptions + " --kube-context:",
	"aws":            "--profile: --region: --endpoint-url: --dryrun=--dry-run",
	"tmux":           "-L: -S: -f: -t:",
	"panewire":       "-L=--socket-name --socket-name: -S=--socket-path --socket-path: --profile: --policy:",
}

// groups are the commands, as patterns, whose next word is a subcommand too.
var groups = []string{
	"gh *", "aws *", "docker compose", "docker system", "docker volume", "docker image", "docker buildx",
	"kubectl get", "git stash", "git reflog", "git worktree", "terraform state", "panewire daemon", "* run", "* exec",
}

func isGroup(words []string) bool {
	return slices.ContainsFunc(groups, func(group string) bool { return globs(group, strings.Join(words, " ")) })
}

// longestBundle is the length of -abc. For a program that is not in spellings, more is a word, as in find -delete.
const longestBundle = 4

// mostLetters bounds the work on one bundle.
const mostLetters = 64

type option struct{ name, value string }

// arguments are those of a command, with one spelling for each option.
type arguments struct {
	options  []option
	operands []string
	bare     []string // as they were written, without the options that are known to take a value, and those values
}

func parseArguments(words []string) (a arguments) {
	program := strings.ToLower(path.Base(words[0]))
	table, ended := strings.Fields(spellings[program]), false
	for i := 1; i < len(words); i++ {
		word := words[i]
		if ended || len(word) < 2 || word[0] != '-' {
			if len(a.operands) == 0 {
				table = append(strings.Fields(spellings[program+" "+word]), table...)
			} else if word != "" {
				names, _ := spell(table, word[:1]+"*")
				a.add(names, "")
			}
			a.operands, a.bare = append(a.operands, word), append(a.bare, word)
			continue
		}
		name, value, attached := strings.Cut(word, "=")
		names, takes := spell(table, name)
		if name != "-" && name[1] != '-' && (len(table) > 0 || len(name) <= longestBundle) {
			for rest := word[1:]; ; a.add(names, "") {
				names, takes = spell(table, "-"+rest[:1])
				if rest = rest[1:]; takes || rest == "" || !isLetter(rest[0]) || len(word)-len(rest) > mostLetters {
					value, attached = strings.TrimPrefix(rest, "="), rest != ""
					break
				}
			}
		}
		if takes && !attached && i+1 < len(words) {
			i++
			if value = words[i]; i+1 == len(words) && a.operands == nil && !known(value) {
				a.bare = append(a.bare, value) // As in git -C "$@", it holds the subcommand too.
			}
		} else if !takes {
			a.bare = append(a.bare, word)
		}
		a.add(names, value)
		ended = word == "--"
	}
	return a
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

func (a *arguments) add(names []string, value string) {
	for _, name := range names {
		if name[0] == '-' {
			a.options = append(a.options, option{name, value})
		}
	}
}

// spell returns what an option stands for. A long one can be abbreviated.
func spell(table []string, name string) (names []string, takesValue bool) {
	names = []string{name}
	for _, entry := range table {
		short, long, _ := strings.Cut(entry, "=")
		if short == name && long != "" || len(name) > len("--") && strings.HasPrefix(long, name) &&
			!strings.Contains(long, ",") {
			names = strings.Split(long, ",")
			break
		}
	}
	return names, slices.Contains(table, names[0]+":")
}

// has reports that all the wanted options are on, with the same value where one is wanted.
func (a arguments) has(wanted []option) bool {
	return !slices.ContainsFunc(wanted, func(w option) bool {
		return !slices.ContainsFunc(a.options, func(o option) bool {
			return o.name == w.name && (o.value == w.value || w.value == "" && o.value != "false" && o.value != "none")
		})
	})
}
