package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// entryName is the key of panewire's entry among a host's servers.
const entryName = "panewire"

// object is a decoded table of a host's settings, most of whose keys are unknown here.
type object = map[string]any

// field is a setting that panewire owns in its entry. The path is keys joined by dots.
type field struct {
	path  string
	value any
}

// format edits the text of a settings file in place. Only decode is given text that may be malformed.
type format interface {
	decode(text string) (object, error)
	set(text string, path []string, value any) (string, error)
	remove(text string, path []string) (string, error)
}

const byteOrderMark = "\uFEFF"

// split decodes text into panewire's entry, which is nil if there is none, and everything else.
func (h Host) split(text string) (entry, rest object, err error) {
	if rest, err = h.format.decode(strings.TrimPrefix(text, byteOrderMark)); err != nil {
		return nil, nil, err
	}
	servers, isTable := rest[h.servers].(object)
	if _, present := rest[h.servers]; present && !isTable {
		return nil, nil, fmt.Errorf("%s does not hold servers by name", h.servers)
	}
	entry, isTable = servers[entryName].(object)
	if _, present := servers[entryName]; present && !isTable {
		return nil, nil, fmt.Errorf("%s.%s does not hold a server's settings", h.servers, entryName)
	}
	if delete(servers, entryName); len(servers) == 0 {
		delete(rest, h.servers)
	}
	return entry, rest, nil
}

// edit returns text with an entry that starts argv, or with no entry if argv is nil. It reads the
// result back, so that a layout which the editors do not foresee is refused instead of damaged.
func (h Host) edit(text string, argv []string) (string, error) {
	old, rest, err := h.split(text)
	if err != nil {
		return "", err
	}
	edited, marked := strings.CutPrefix(text, byteOrderMark)
	var fields []field
	if argv != nil {
		fields = h.fields(argv, old)
	} else if old != nil {
		edited, err = h.format.remove(edited, []string{h.servers, entryName})
		if format, isJSON := h.format.(jsonFormat); isJSON && err == nil {
			edited, err = format.removeAdded(edited, []string{h.servers})
		}
	}
	for _, f := range fields {
		if err == nil && !f.isIn(old) {
			edited, err = h.format.set(edited, strings.Split(h.servers+"."+entryName+"."+f.path, "."), f.value)
		}
	}
	if err != nil {
		return "", err
	}
	entry, restAfter, err := h.split(edited)
	faithful := err == nil && reflect.DeepEqual(rest, restAfter) && (entry == nil) == (argv == nil)
	for _, f := range fields {
		faithful = faithful && f.isIn(entry)
	}
	if !faithful {
		return "", fmt.Errorf("%s is written in a way that panewire cannot edit safely, such as inline or twice",
			h.servers)
	}
	if text != "" && !strings.HasSuffix(text, "\n") { // It ends as it did.
		edited = strings.TrimSuffix(edited, newline(text))
	}
	if marked {
		edited = byteOrderMark + edited
	}
	return edited, nil
}

func (f field) isIn(entry object) bool {
	have, haveErr := json.Marshal(lookup(entry, strings.Split(f.path, ".")...))
	want, wantErr := json.Marshal(f.value)
	return errors.Join(haveErr, wantErr) == nil && bytes.Equal(have, want)
}

func lookup(value any, path ...string) any {
	for _, key := range path {
		table, _ := value.(object)
		value = table[key]
	}
	return value
}

// newline returns the line ending that text uses.
func newline(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
