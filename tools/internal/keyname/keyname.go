// Package keyname translates the names that people give keys into tmux's.
package keyname

import (
	"cmp"
	"strings"
)

var (
	modifiers = map[string]string{
		"ctrl": "C-", "control": "C-", "ctl": "C-", "alt": "M-", "meta": "M-", "option": "M-", "shift": "S-",
	}
	aliases = map[string]string{
		"esc": "Escape", "backspace": "BSpace", "return": "Enter",
		"del": "Delete", "ins": "Insert", "spacebar": "Space",
		"arrowup": "Up", "arrowdown": "Down", "arrowleft": "Left", "arrowright": "Right",
		"page_up": "PageUp", "page_down": "PageDown", "page up": "PageUp", "page down": "PageDown",
	}
)

// Translate spells Ctrl+C as C-c and Esc as Escape, and leaves other text as it is.
// It does not check that the key exists.
// couldBeText reports that it translated a plain word, which may have been meant as that word.
func Translate(text string) (key string, couldBeText bool) {
	const longestName = 40
	if len(text) > longestName {
		return text, false
	}
	prefix, rest := "", text
	for {
		at := strings.IndexAny(rest, "+-")
		modifier := modifiers[strings.ToLower(rest[:max(at, 0)])]
		if modifier == "" {
			break
		}
		prefix, rest = prefix+modifier, rest[at+1:]
	}
	rest = cmp.Or(aliases[strings.ToLower(rest)], rest)
	switch {
	case prefix == "":
		return rest, rest != text
	case prefix == "S-" && strings.EqualFold(rest, "Tab"):
		return "BTab", false
	case len(rest) == 1:
		rest = strings.ToLower(rest) // Ctrl+C is written with a capital, but has no Shift.
	}
	return prefix + rest, false
}
