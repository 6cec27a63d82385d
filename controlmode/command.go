package controlmode

import (
	"errors"
	"fmt"
	"strings"
)

// Command is a tmux command's name and arguments, unquoted.
//
// Each argument reaches the command as it is. The command may still read it as
// a flag (put "--" first) or expand it as a format (see [EscapeFormat]).
type Command []string

// Cmd returns the command name with args.
func Cmd(name string, args ...string) Command {
	return append(append(make(Command, 0, 1+len(args)), name), args...)
}

// Line encodes commands as one line of tmux's command language, without a
// newline. The line may be sent to tmux, sourced, or be the argument of a
// command such as if-shell. Every byte but NUL can be encoded.
//
// A command-alias matches only the exact word, so Line drops the last letter of
// each full command name: the user's aliases then cannot replace the command.
func Line(cmds ...Command) (string, error) {
	line, err := appendLine(nil, cmds)
	return string(line), err
}

func appendLine(line []byte, cmds []Command) ([]byte, error) {
	for i, cmd := range cmds {
		if len(cmd) == 0 || cmd[0] == "" {
			return nil, errors.New("a tmux command needs a name")
		}
		if i > 0 {
			line = append(line, " ; "...)
		}
		for n, word := range cmd {
			if strings.IndexByte(word, 0) >= 0 {
				return nil, fmt.Errorf("argument %d of %q holds a NUL byte, which a tmux command cannot carry",
					n, cmd[0])
			}
			if n > 0 {
				line = append(line, ' ')
			} else if commandNames[word] {
				word = word[:len(word)-1]
			}
			line = appendWord(line, word)
		}
	}
	return line, nil
}

func appendWord(line []byte, word string) []byte {
	if isPlain(word) {
		return append(line, word...)
	}
	line = append(line, '"')
	for i := range len(word) {
		switch b := word[i]; {
		case b < ' ' || b > '~':
			line = appendOctal(line, b)
		case b == '"' || b == '\\' || b == '$' || b == '~':
			line = append(line, '\\', b)
		default:
			line = append(line, b)
		}
	}
	return append(line, '"')
}

func appendOctal(dst []byte, b byte) []byte {
	return append(dst, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
}

// isPlain reports whether tmux reads the word as itself without quotes.
func isPlain(word string) bool {
	for i := range len(word) {
		b := word[i]
		letter := 'a' <= b|0x20 && b|0x20 <= 'z'
		if !letter && !isDigit(b) && strings.IndexByte("-_./:@+,=", b) < 0 {
			return isID(word, '%') // any other word that starts with % is a directive
		}
	}
	return word != ""
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// isID reports whether word is the sigil and a number.
func isID[T string | []byte](word T, sigil byte) bool {
	if len(word) < 2 || len(word) > 11 || word[0] != sigil {
		return false
	}
	for i := 1; i < len(word); i++ {
		if !isDigit(word[i]) {
			return false
		}
	}
	return true
}

// commandNames holds the commands of tmux 3.2a to 3.7c. Without its last
// letter, each is a prefix of no other.
var commandNames = map[string]bool{
	"attach-session": true, "bind-key": true, "break-pane": true, "capture-pane": true, "choose-buffer": true,
	"choose-client": true, "choose-tree": true, "clear-history": true, "clear-prompt-history": true,
	"clock-mode": true, "command-prompt": true, "confirm-before": true, "copy-mode": true, "customize-mode": true,
	"delete-buffer": true, "detach-client": true, "display-menu": true, "display-message": true,
	"display-panes": true, "display-popup": true, "find-window": true, "has-session": true, "if-shell": true,
	"join-pane": true, "kill-pane": true, "kill-server": true, "kill-session": true, "kill-window": true,
	"last-pane": true, "last-window": true, "link-window": true, "list-buffers": true, "list-clients": true,
	"list-commands": true, "list-keys": true, "list-panes": true, "list-sessions": true, "list-windows": true,
	"load-buffer": true, "lock-client": true, "lock-server": true, "lock-session": true, "move-pane": true,
	"move-window": true, "new-pane": true, "new-session": true, "new-window": true, "next-layout": true,
	"next-window": true, "paste-buffer": true, "pipe-pane": true, "previous-layout": true,
	"previous-window": true, "refresh-client": true, "rename-session": true, "rename-window": true,
	"resize-pane": true, "resize-window": true, "respawn-pane": true, "respawn-window": true,
	"rotate-window": true, "run-shell": true, "save-buffer": true, "select-layout": true, "select-pane": true,
	"select-window": true, "send-keys": true, "send-prefix": true, "server-access": true, "set-buffer": true,
	"set-environment": true, "set-hook": true, "set-option": true, "set-window-option": true, "show-buffer": true,
	"show-environment": true, "show-hooks": true, "show-messages": true, "show-options": true,
	"show-prompt-history": true, "show-window-options": true, "source-file": true, "split-window": true,
	"start-server": true, "suspend-client": true, "swap-pane": true, "swap-window": true, "switch-client": true,
	"unbind-key": true, "unlink-window": true, "wait-for": true,
}
