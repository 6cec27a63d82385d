package shell

import (
	"slices"
	"strings"
)

// OpensShell reports that a command may leave its terminal to another shell, as ssh, docker exec or sudo -i do.
func OpensShell(command string) bool { return effectsOf(Bash, command).opensShell }

// OnlyExits reports a command that can only be meant to leave its shell.
func OnlyExits(command string) bool {
	words := strings.Fields(command)
	return len(words) > 0 && len(words) <= 2 && (words[0] == "exit" || words[0] == "logout")
}

// valueOptions are the short options that take a value, of the programs whose operands matter here.
var valueOptions = map[string]string{
	"ssh": "BbcDEeFIiJLlmOoPpQRSWw", "sudo": "CDghpRrTtUu", "doas": "Cu", "env": "uCS", "exec": "a",
}

// IsShellOpener is OpensShell for the words of one simple command.
func IsShellOpener(argv []string) bool {
	if len(argv) == 0 {
		return false
	}
	name, args := programName(argv[0]), argv[1:]
	has := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
	}
	flags, rest := splitOptions(name, args)
	switch name {
	case "ssh":
		more, command := splitOptions(name, rest[min(1, len(rest)):])
		flags += more
		return len(rest) > 0 && !strings.ContainsAny(flags, "NfGOVW") &&
			(len(command) == 0 || strings.Contains(flags, "t") || IsShellOpener(command))
	case "sudo", "doas":
		return len(rest) == 0 && (strings.ContainsAny(flags, "is") || has("--login", "--shell")) || IsShellOpener(rest)
	case "env", "exec":
		return IsShellOpener(slices.DeleteFunc(slices.Clone(rest), func(arg string) bool {
			return strings.Contains(arg, "=")
		}))
	case "su", "nix-shell":
		return !has("-c", "--run", "--help", "--version")
	case "mosh", "mosh-client", "et", "telnet":
		return true
	case "docker", "podman", "nerdctl", "kubectl", "oc", "docker-compose":
		terminal := has("-it", "-ti", "-t", "--tty") || name == "docker-compose" || has("compose")
		return has("attach") || has("exec", "run", "debug") && terminal && !has("-d", "--detach", "-T")
	case "nix", "pipenv", "poetry", "vagrant", "gcloud", "limactl", "multipass", "adb", "toolbox", "distrobox":
		return len(args) > 0 && slices.Contains([]string{"shell", "develop", "ssh", "enter"}, args[len(args)-1])
	}
	_, isShell, interactive := Detect(name, argv)
	return isShell && interactive || Foreign(name, argv) != "" && len(args) == 0
}

// splitOptions returns the letters of the short options at the start of args, and what follows the options.
func splitOptions(program string, args []string) (letters string, rest []string) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0][1:]
		if args = args[1:]; strings.HasPrefix(option, "-") {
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
