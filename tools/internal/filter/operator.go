package filter

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var operators = strings.Fields("eq exact iexact contains icontains startswith istartswith endswith iendswith " +
	"in nin regex iregex")

// Operand is a filter's value: a string, a number or a boolean, or a list of those.
type Operand struct{ raw json.RawMessage }

// UnmarshalJSON keeps any value, so that Compile can name the key of a wrong one.
func (o *Operand) UnmarshalJSON(data []byte) error { return o.raw.UnmarshalJSON(data) }

// MarshalJSON returns the value as it was given.
func (o Operand) MarshalJSON() ([]byte, error) { return o.raw.MarshalJSON() }

func scalar(raw json.RawMessage) (text string, err error) {
	switch {
	case len(raw) == 0, strings.IndexByte("[{n", raw[0]) >= 0:
		return "", errors.New("the value must be a string, a number or a boolean, or for in and nin a list of those")
	case raw[0] == '"':
		err = json.Unmarshal(raw, &text)
		return text, err
	}
	return string(raw), nil
}

// items reads a list, which may also come as its JSON text or with commas between the items.
func (o Operand) items() ([]string, error) {
	var list []json.RawMessage
	if json.Unmarshal(o.raw, &list) != nil || list == nil {
		text, err := scalar(o.raw)
		if err != nil {
			return nil, err
		}
		if json.Unmarshal([]byte(text), &list) != nil || list == nil {
			return strings.Split(strings.ReplaceAll(text, ", ", ","), ","), nil
		}
	}
	items := make([]string, len(list))
	for i, raw := range list {
		var err error
		if items[i], err = scalar(raw); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// canonical spells a value as Values does, so that "1" finds a true flag.
func canonical(kind reflect.Kind, text string) (string, error) {
	switch kind {
	case reflect.Bool:
		flag, err := strconv.ParseBool(text)
		if err != nil {
			return "", fmt.Errorf("the field is true or false, never %q", text)
		}
		return strconv.FormatBool(flag), nil
	case reflect.Int:
		n, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return "", fmt.Errorf("the field is a number, never %q", text)
		}
		return strconv.FormatFloat(n, 'f', -1, 64), nil
	}
	return text, nil
}

func newTest(operator string, kind reflect.Kind, operand Operand) (func(string) bool, error) {
	if !slices.Contains(operators, operator) {
		return nil, unknown("operator", operator, operators)
	}
	if operator == "in" || operator == "nin" {
		return membership(kind, operand, operator == "in")
	}
	want, err := scalar(operand.raw)
	if err != nil {
		return nil, err
	}
	operator, folded := strings.CutPrefix(operator, "i")
	if operator == "regex" {
		return matching(want, folded)
	}
	compare, partial := map[string]func(value, want string) bool{
		"contains": strings.Contains, "startswith": strings.HasPrefix, "endswith": strings.HasSuffix,
	}[operator]
	if !partial {
		compare = func(value, want string) bool { return value == want }
	}
	if !partial || kind == reflect.Bool {
		if want, err = canonical(kind, want); err != nil {
			return nil, err
		}
	}
	if folded {
		want = strings.ToLower(want)
		return func(value string) bool { return compare(strings.ToLower(value), want) }, nil
	}
	return func(value string) bool { return compare(value, want) }, nil
}

func membership(kind reflect.Kind, operand Operand, wanted bool) (func(string) bool, error) {
	items, err := operand.items()
	if err != nil {
		return nil, err
	}
	set := make(map[string]bool, len(items))
	for _, item := range items {
		if item, err = canonical(kind, item); err != nil {
			return nil, err
		}
		set[item] = true
	}
	return func(value string) bool { return set[value] == wanted }, nil
}

func matching(pattern string, folded bool) (func(string) bool, error) {
	if folded {
		pattern = "(?i)" + pattern
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("%w; the syntax is RE2", err)
	}
	return re.MatchString, nil
}
