package shell

import (
	"slices"
	"strings"
)

// opening is what a command may do with its terminal.
type opening int

const (
	opensNothing  opening = iota
	opensTerminal         // it gives it to a program somewhere else, which may be or start a shell
	opensShell            // it gives it to a shell that can be introduced
)

// OpensShell reports that a command may leave its terminal to another shell, as ssh, docker exec or sudo -i do.
func OpensShell(command string) bool { return effectsOf(Bash, command).opens >= opensTerminal }

// TerminalUse is [ReadsTerminal] and [OpensShell] in one reading.
// OnlyShell says that the command names no other program than a shell to run there.
func TerminalUse(command string) (reads, opens, onlyShell bool) {
	e := effectsOf(Bash, command)
	return e.readsTerminal, e.opens >= opensTerminal, e.opens == opensShell
}

// IsShellOpener is OpensShell for the words of one simple command.
func IsShellOpener(argv []string) bool { return opens(argv) >= opensTerminal }

// valueOptions are the short options that take a value, of the programs whose operands matter here.
var valueOptions = map[string]string{
	"ssh": "BbcDEeFIiJLlmOoPpQRSWw", "sudo": "CDghpRrTtUu", "doas": "Cu", "env": "uCS", "exec": "a",
	"docker": "acefhlmnpsuvw",
}

// switches are the long options of container tools that take no value.
var switches = strings.Fields(`--rm --tty --interactive --stdin --privileged --init --read-only --quiet --command
	--attach --no-deps --service-ports --build --remove-orphans --publish-all --replace --latest`)

func opens(argv []string) opening {
	if len(argv) == 0 {
		return opensNothing
	}
	name, args := programName(argv[0]), argv[1:]
	has := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
	}
	flags, rest := splitOptions(name, args)
	switch name {
	case "ssh":
		more, command := splitOptions(name, rest[min(1, len(rest)):])
		if flags += more; len(rest) == 0 || strings.ContainsAny(flags, "NfGOVW") {
			return opensNothing
		}
		return max(opensShell.when(len(command) == 0 && !strings.ContainsAny(flags, "Tn")),
			opensTerminal.when(len(command) == 0 || strings.Contains(flags, "t")),
			effectsOf(Bash, strings.Join(command, " ")).opens)
	case "sudo", "doas":
		login := strings.ContainsAny(flags, "is") || has("--login", "--shell")
		return max(opensShell.when(len(rest) == 0 && login), opens(rest))
	case "env", "exec":
		return opens(slices.DeleteFunc(slices.Clone(rest), func(arg string) bool { return strings.Contains(arg, "=") }))
	case "su", "nix-shell":
		return opensShell.when(!has("-c", "--command", "--run", "--help", "--version"))
	case "mosh", "mosh-client", "et", "telnet":
		return opensTerminal
	case "docker", "podman", "nerdctl", "kubectl", "oc", "docker-compose":
		return max(opensTerminal.when(has("attach")), opensContainer(args, name == "docker-compose" || has("compose")))
	case "nix", "pipenv", "poetry", "vagrant", "gcloud", "limactl", "multipass", "adb", "toolbox", "distrobox":
		return opensShell.when(len(args) > 0 &&
			slices.Contains([]string{"shell", "develop", "ssh", "enter"}, args[len(args)-1]))
	}
	d, isShell, interactive := Detect(name, argv)
	return max(opensShell.when(isShell && interactive && d != Fish),
		opensTerminal.when(isShell && interactive || Foreign(name, argv) != "" && len(args) == 0))
}

func (o opening) when(so bool) opening {
	if so {
		return o
	}
	return opensNothing
}

// opensContainer reads "VERB OPTIONS TARGET OPTIONS COMMAND". Compose gives a terminal unasked.
func opensContainer(args []string, compose bool) opening {
	verb := slices.IndexFunc(args, func(arg string) bool { return arg == "exec" || arg == "run" || arg == "debug" })
	flags, rest := splitOptions("docker", args[verb+1:])
	more, command := splitOptions("docker", rest[min(1, len(rest)):])
	options := args[:len(args)-len(command)]
	terminal := compose || strings.Contains(flags+more, "t") || slices.Contains(options, "--tty")
	if verb < 0 || !terminal || strings.ContainsAny(flags+more, "dT") || slices.Contains(options, "--detach") {
		return opensNothing
	}
	for i, option := range options {
		if program, is := strings.CutPrefix(option, "--entrypoint="); is {
			command = append([]string{program}, command...)
		} else if i > 0 && options[i-1] == "--entrypoint" {
			command = append([]string{option}, command...)
		}
	}
	return max(opensTerminal, opensShell.when(len(command) == 0), opens(command))
}

// splitOptions returns the letters of the short options at the start of args, and what follows the options.
func splitOptions(program string, args []string) (letters string, rest []string) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0][1:]
		if args = args[1:]; strings.HasPrefix(option, "-") {
			if program == "docker" && option != "-" && !strings.Contains(option, "=") &&
				!slices.Contains(switches, "-"+option) {
				args = args[min(1, len(args)):]
			}
			continue
		}
		if at := strings.IndexAny(option, valueOptions[program]); at >= 0 {
			if at == len(option)-1 {
				args = args[min(1, len(args)):]
			}
			option = option[:at+1]
		}
		letters += option
	}
	return letters, args
}
