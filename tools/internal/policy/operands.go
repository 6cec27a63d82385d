package policy

import (
	"path"
	"slices"
	"strings"
)

// This file knows which arguments of a few common programs are files.

// outputs has the options whose value a program writes to. "$" stands for its last argument.
var outputs = map[string]string{
	"cp": "$ -t --target-directory", "install": "$ -t --target-directory", "ln": "$ -t --target-directory",
	"rsync": "$", "dd": "of", "curl": "-o --output", "wget": "-O --output-document", "sort": "-o --output",
}

// written returns the files that a program writes to, as far as outputs knows.
func written(program string, args []string) (files []string) {
	for option := range strings.FieldsSeq(outputs[program]) {
		if option == "$" && len(parseArguments(append([]string{program}, args...)).operands) > 1 {
			files = append(files, args[len(args)-1])
		}
		for i, arg := range args {
			endsBundle := isBundle(option) && isBundle(arg) && strings.HasSuffix(arg, option[1:])
			if value, ok := strings.CutPrefix(arg, option+"="); ok {
				files = append(files, value)
			} else if (arg == option || endsBundle) && i+1 < len(args) {
				files = append(files, args[i+1])
			}
		}
	}
	return files
}

// onLinks reports a program that acts on a symbolic link itself, and not on where that leads.
func onLinks(program string) bool {
	return slices.Contains([]string{"rm", "unlink", "mv", "ln"}, program)
}

// withoutPatterns leaves out what a command excludes, and what grep or jq looks for.
func withoutPatterns(program string, words []string) []string {
	searches := slices.Contains([]string{"grep", "egrep", "fgrep", "rg", "jq"}, program) &&
		!slices.ContainsFunc(words[1:], givesPattern)
	kept := []string{words[0]}
	for i := 1; i < len(words); i++ {
		word := words[i]
		switch name, _, attached := strings.Cut(word, "="); {
		case name == "--exclude" || name == "--exclude-dir":
			if !attached && i+1 < len(words) && known(words[i+1]) {
				i++
			}
		case searches && !isOption(word) && known(word):
			searches = false
		default:
			// After any other option, the next word may be its value, as in rg -g .env.
			searches = searches && isOption(word) &&
				(attached || isBundle(word) && strings.Trim(word[1:], "EFHIPRSchilnoqrsvwx") == "")
			kept = append(kept, word)
		}
	}
	return kept
}

// givesPattern reports what may be an option such as -e or --file, after which every operand is a file.
func givesPattern(word string) bool {
	return isBundle(word) && strings.ContainsAny(word, "ef") ||
		strings.HasPrefix(word, "--f") || strings.HasPrefix(word, "--reg")
}

// checksOutFiles reports a git checkout of files, which is another spelling of git checkout --.
func (j judge) checksOutFiles(program string, a arguments) bool {
	if !namesakes(program, "git") || len(a.operands) < 2 || a.operands[0] != "checkout" {
		return false
	}
	site := *j.site
	for _, o := range a.options {
		switch o.name {
		case "-C", "--work-tree":
			site.Dir = site.resolve(o.value)
		case "-b", "-B", "--orphan":
			return false
		}
	}
	return len(a.operands) > 2 || slices.ContainsFunc(alternatives(a.operands[1]), func(word string) bool {
		if strings.ContainsAny(word, "*?[:") { // No branch has these in its name.
			return true
		} else if name := site.resolve(word); site.Follow != nil && path.IsAbs(name) && known(name) {
			_, exists := site.Follow(name)
			return exists
		}
		return strings.HasSuffix(word, "/") || globs("*.[a-z]*", path.Base(word)) && !strings.HasSuffix(word, ".x")
	})
}
