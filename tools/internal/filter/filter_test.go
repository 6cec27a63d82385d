package filter

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

type person struct {
	Name  string `json:"name"`
	Age   int    `json:"age"`
	Awake bool   `json:"awake,omitempty"`
}

var people = []person{{"Ada", 36, true}, {"adam", 7, false}, {"Grace", 85, true}}

// selected returns the names of the people that pass the one filter in filters.
func selected(t *testing.T, filters string) (string, error) {
	t.Helper()
	kind := &Kind{Row: reflect.TypeFor[person](), Aliases: map[string]string{"elder_name": "elders__name"}}
	kind.Relations = map[string]Relation{"elders": {To: kind, Follow: func(row any) (elders []any) {
		for _, other := range people {
			if other.Age > row.(person).Age {
				elders = append(elders, other)
			}
		}
		return elders
	}}}
	var operands map[string]Operand
	if err := json.Unmarshal([]byte(filters), &operands); err != nil {
		t.Fatal(err)
	}
	compiled, err := Compile(kind, operands)
	if err != nil {
		return "", err
	}
	var names []string
	for _, p := range people {
		if compiled[0].Matches(p) {
			names = append(names, p.Name)
		}
	}
	return strings.Join(names, " "), nil
}

func TestOperators(t *testing.T) {
	for filters, want := range map[string]string{
		`{"name": "Ada"}`:                    "Ada",
		`{"name__eq": "ada"}`:                "",
		`{"name__exact": "adam"}`:            "adam",
		`{"name__iexact": "ADA"}`:            "Ada",
		`{"name__contains": "Ad"}`:           "Ada",
		`{"name__icontains": "AD"}`:          "Ada adam",
		`{"name__startswith": "a"}`:          "adam",
		`{"name__istartswith": "a"}`:         "Ada adam",
		`{"name__endswith": "a"}`:            "Ada",
		`{"name__iendswith": "E"}`:           "Grace",
		`{"name__in": ["Ada", "Grace"]}`:     "Ada Grace",
		`{"name__in": "Ada, adam"}`:          "Ada adam",
		`{"name__in": "[\"adam\"]"}`:         "adam",
		`{"name__in": []}`:                   "",
		`{"age__nin": [7, "85"]}`:            "Ada",
		`{"name__regex": "^a"}`:              "adam",
		`{"name__iregex": "^a.a$"}`:          "Ada",
		`{"age": 7.0}`:                       "adam",
		`{"age__startswith": 8}`:             "Grace",
		`{"awake": "1"}`:                     "Ada Grace",
		`{"awake": false}`:                   "adam",
		`{"elders__name": "Ada"}`:            "adam",
		`{"elder_name__startswith": "G"}`:    "Ada adam",
		`{"elders__elders__awake__eq": "1"}`: "adam",
	} {
		if got, err := selected(t, filters); got != want || err != nil {
			t.Errorf("%s selected %q (%v), want %q", filters, got, err, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for filters, want := range map[string]string{
		`{"nmae": "x"}`:                        "did you mean name",
		`{"": "x"}`:                            "use one of name, age, awake, elders",
		`{"name__startwith": "x"}`:             "did you mean startswith",
		`{"name__": "x"}`:                      "unknown operator",
		`{"name__eq__eq": "x"}`:                "unknown operator",
		`{"elders": "x"}`:                      "elders__name",
		`{"elders__elders__elders__age": "1"}`: "more than 2",
		`{"name__regex": "("}`:                 "RE2",
		`{"age": "old"}`:                       "is a number",
		`{"awake__in": ["yes"]}`:               "true or false",
		`{"name": ["Ada"]}`:                    "for in and nin",
		`{"name": null}`:                       "must be a string",
		`{"name__in": [{}]}`:                   "must be a string",
	} {
		if _, err := selected(t, filters); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", filters, err, want)
		}
	}
}
