package stream

import (
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
)

const (
	namedKey = `Enter|Escape|Tab|BTab|Space|BSpace|Up|Down|Left|Right|Home|End|IC|Insert|DC|Delete|` +
		`NPage|PageDown|PgDn|PPage|PageUp|PgUp|F[1-9]|F1[0-2]|KP[-+*/.0-9]|KPEnter`
	keyModifier = `(?:[CMS]-)`
)

var keyName = lazy.Regexp(`^(?i:(?:\^|` + keyModifier + `*)(?:` + namedKey + `)|` + keyModifier + `+[!-~]|\^[@-_])$`)

// IsKeyName reports whether tmux knows text as the name of a key, such as Enter, Up or C-c.
func IsKeyName(text string) bool {
	return len(text) < 20 && keyName().MatchString(text)
}

// keyBytes gives what keys send, if all of them send the same in every terminal mode.
func keyBytes(keys []string) (string, bool) {
	var sent strings.Builder
	for _, key := range keys {
		lower := strings.ToLower(key)
		switch {
		case len(key) == 1:
			sent.WriteString(key)
		case len(lower) == 3 && strings.HasPrefix(lower, "c-") && lower[2] >= 'a' && lower[2] <= 'z':
			sent.WriteByte(lower[2] - 'a' + 1)
		case plainKeys[lower] != "":
			sent.WriteString(plainKeys[lower])
		default:
			return "", false
		}
	}
	return sent.String(), true
}

var plainKeys = map[string]string{"enter": "\r", "tab": "\t", "escape": "\x1b", "space": " ", "bspace": "\x7f"}
