package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/tools/internal/nearmiss"
	"github.com/panewire/panewire/tools/internal/rawjson"
)

// unquote returns the value that a string spells as JSON, if that is of the kind wanted.
// Other data is returned as it is.
func (s *shape) unquote(data []byte) []byte {
	if data[0] != '"' || s.kind == kindString || s.kind == kindPointer || s.kind == kindOpaque {
		return data
	}
	inner := bytes.TrimSpace([]byte(rawjson.String(data)))
	if s.kind == kindBool {
		inner = bytes.ToLower(inner)
	}
	if json.Valid(inner) && s.fits(inner) {
		return inner
	}
	return data
}

func (s *shape) fits(data []byte) bool {
	switch s.kind {
	case kindBool:
		return isBool(data)
	case kindInteger, kindNumber:
		return isNumber(data)
	case kindList:
		// A lone string stands for a list of itself, and [1] and [] are things that programs print.
		return data[0] == '[' && (s.elem.kind != kindString || bytes.HasPrefix(bytes.TrimSpace(data[1:]), []byte(`"`)))
	}
	return data[0] == '{'
}

var unitWords = strings.NewReplacer(" ", "", "milliseconds", "ms", "seconds",
	"s", "second", "s", "secs", "s", "sec", "s",
	"minutes", "m", "minute", "m", "mins", "m", "min", "m")

// inUnits turns a duration such as "30s" into a number, for a field whose name says what it counts.
func (f *field) inUnits(data []byte) []byte {
	if data[0] != '"' || f.value().kind == kindString {
		return data
	}
	unit := time.Second
	if strings.HasSuffix(f.name, "_ms") {
		unit = time.Millisecond
	} else if f.name != "timeout" && f.name != "interval" && !strings.HasSuffix(f.name, "_seconds") {
		return data
	}
	d, err := time.ParseDuration(unitWords.Replace(strings.ToLower(rawjson.String(data))))
	if err != nil {
		return data
	}
	return []byte(formatNumber(float64(d) / float64(unit)))
}

// otherNames are what other shell tools, and others of ours, call an argument.
var otherNames = map[string][]string{
	"cwd": {"workdir", "start_directory"}, "start_directory": {"cwd", "workdir"}, "environment": {"env"},
	"command": {"cmd"}, "run_in_background": {"background", "is_background"}, "path": {"file_path"},
	"start_line": {"offset"}, "max_lines": {"limit"}, "pane_id": {"command_id"},
}

// argumentIndex is fieldIndex that also knows those.
func (s *shape) argumentIndex(name string) int {
	if i := s.fieldIndex(name); i >= 0 {
		return i
	}
	return slices.IndexFunc(s.fields, func(f *field) bool { return slices.Contains(otherNames[f.name], name) })
}

var synonyms = map[string]string{"up": "above", "above": "up", "down": "below", "below": "down", "prev": "previous"}

// respell finds the choice that differs from text only in case and separators, or is its synonym.
func respell(text string, choices []string) (meant string, ok bool) {
	text = nearmiss.Fold(text)
	for _, wanted := range []string{text, synonyms[text]} {
		for _, choice := range choices {
			if nearmiss.Fold(choice) == wanted {
				return choice, true
			}
		}
	}
	return "", false
}
