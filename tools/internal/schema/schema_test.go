package schema

import (
	"encoding/json"
	"flag"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Every run tries the same cases, unless -rapid.seed names others.
var _ = flag.Set("rapid.seed", "1")

type loose string

func (loose) TakesNumber() {}

type shared struct {
	Socket string `json:"socket_name"`
	Host   string `json:"host" hidden:"true"`
}

type step struct {
	Keys  string `json:"keys" required:"true" private:"true"`
	Enter bool   `json:"enter" default:"true"`
}

type input struct {
	shared
	Timeout  float64           `json:"timeout" default:"30" min:"0" doc:"Seconds"`
	Lines    *int              `json:"max_lines" min:"1" max:"9"`
	Keep     string            `json:"keep" enum:"head,tail" default:"tail"`
	Size     loose             `json:"size"`
	Patterns []string          `json:"patterns" max:"2"`
	Env      map[string]string `json:"environment" private:"true"`
	Steps    []step            `json:"steps"`
}

func TestDecodeIsLenientAboutForm(t *testing.T) {
	for arguments, want := range map[string]input{
		``:                                  {Timeout: 30, Keep: "tail"},
		`{"timeout":null,"max_lines":null}`: {Timeout: 30, Keep: "tail"},
		` { "timeout" : 0 , "max_lines":5.0,"size":20,"patterns":"a,b","host":"h"}`: {
			shared: shared{Host: "h"}, Lines: new(5), Keep: "tail", Size: "20", Patterns: []string{"a,b"},
		},
		`{"environment":"{\"A\":1,\"B\":\"}\"}","steps":[{"keys":"\\\"\u00e9"},{"keys":"","enter":false}]}`: {
			Timeout: 30, Keep: "tail", Env: map[string]string{"A": "1", "B": "}"}, Steps: []step{{`\"é`, true}, {}},
		},
		`{"timeout":" 5 ","max_lines":"3","keep":"HEAD","socket_name":0,"patterns":"[\"a\", \"b\"]"}`: {
			shared: shared{Socket: "0"}, Timeout: 5, Lines: new(3), Keep: "head", Patterns: []string{"a", "b"},
		},
		`{"timeout":"1m30s","steps":"[{\"keys\":\"5\",\"enter\":\"False\"}]"}`: {Timeout: 90, Keep: "tail", Steps: []step{{Keys: "5"}}},
		`{"timeout":"2 Seconds","patterns":"[1]"}`:                             {Timeout: 2, Keep: "tail", Patterns: []string{"[1]"}},
		`{"env":{"A":"b"},"limit":2}`:                                          {Timeout: 30, Keep: "tail", Lines: new(2), Env: map[string]string{"A": "b"}},
		`{"timeout":"500ms","patterns":"[]"}`:                                  {Timeout: 0.5, Keep: "tail", Patterns: []string{"[]"}},
	} {
		var got input
		if err := Decode([]byte(arguments), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", arguments, got, err, want)
		}
	}
}

func TestDecodeNamesTheArgument(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"timout":1}`:                       `argument "timout" is unknown; did you mean timeout?`,
		`{"socketName":"a"}`:                 `argument "socketName" is unknown; did you mean socket_name?`,
		`{"zzz":1}`:                          `argument "zzz" is unknown; the arguments are socket_name, timeout, max_lines, keep, size, patterns, environment, steps`,
		`{"timeout":"soon"}`:                 `argument "timeout" must be a number, not a string`,
		`{"timeout":1e999}`:                  `argument "timeout" is too large`,
		`{"timeout":1,"timeout":2}`:          `argument "timeout" is given twice`,
		`{"max_lines":1.5}`:                  `argument "max_lines" must be an integer, not a fraction`,
		`{"max_lines":1e30}`:                 `argument "max_lines" is out of range`,
		`{"max_lines":0}`:                    `argument "max_lines" must be at least 1, not 0`,
		`{"keep":"haed"}`:                    `argument "keep" must be one of head, tail; did you mean head?`,
		`{"max_lines":"5s"}`:                 `argument "max_lines" must be an integer, not a string`,
		`{"timeout":"-1s"}`:                  `argument "timeout" must be at least 0, not -1`,
		`{"timeout":"NaN"}`:                  `argument "timeout" must be a number, not a string`,
		`{"keep":"up"}`:                      `argument "keep" must be one of head, tail`,
		`{"patterns":"[\"a\",\"b\",\"c\"]"}`: `argument "patterns" must be at most 2 items, not 3`,
		`{"socket_name":1.10}`:               `argument "socket_name" must be a string, not a number`,
		`{"patterns":["a","b","c"]}`:         `argument "patterns" must be at most 2 items, not 3`,
		`{"patterns":["a",null]}`:            `argument "patterns[1]" must be a string, not null`,
		`{"environment":""}`:                 `argument "environment" must be an object, not a string`,
		`{"environment":{"A":[]}}`:           `argument "environment.A" must be a string, not a list`,
		`{"steps":[{"keys":""},{}]}`:         `argument "steps[1].keys" is required`,
		`{"steps":[{"key":"x"}]}`:            `argument "steps[0].key" is unknown; did you mean keys?`,
		`[]`:                                 `the arguments must be an object, not a list`,
		`{`:                                  `the arguments are not valid JSON`,
	} {
		if err := Decode([]byte(arguments), new(input)); err == nil || err.Error() != want {
			t.Errorf("%s:\n got %v\nwant %s", arguments, err, want)
		}
	}
}

func TestJSONTextIsRedactedAsItsValue(t *testing.T) {
	arguments := []byte(`{"timeout":"5s","steps":"[{\"keys\":\"hunter2\",\"\\u0073ecret\":true}]"}`)
	rest, taken := Withhold(reflect.TypeFor[input](), arguments)
	if want := `{"timeout":5,"steps":[{"keys":"[withheld]","secret":"[withheld]"}]}`; string(rest) != want || !HasSecret(arguments) ||
		!reflect.DeepEqual(taken, []string{"hunter2"}) {
		t.Errorf("left %s and took %q; want %s", rest, taken, want)
	}
}

func TestInputSchema(t *testing.T) {
	const want = `{"type":"object","properties":{"socket_name":{"type":"string"},"host":{"type":"string","enum":["a","b"]},` +
		`"timeout":{"type":"number","description":"Seconds","default":30,"minimum":0},"max_lines":{"type":"integer","minimum":1,"maximum":9},` +
		`"keep":{"type":"string","enum":["head","tail"],"default":"tail"},"size":{"type":"string"},` +
		`"patterns":{"type":"array","maxItems":2,"items":{"type":"string"}},"environment":{"type":"object"},` +
		`"steps":{"type":"array","items":{"type":"object","properties":{"keys":{"type":"string"},"enter":{"type":"boolean","default":true}},"required":["keys"]}}}}`
	if got := string(Input(reflect.TypeFor[input](), map[string][]string{"host": {"a", "b"}})); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	if got := string(Input(reflect.TypeFor[input](), nil)); strings.Contains(got, "host") {
		t.Errorf("host is published without choices: %s", got)
	}
}

type row struct {
	ID    string   `json:"id"`
	Lines []string `json:"lines,omitempty"`
}

type output struct {
	Status *int              `json:"status"`
	Hint   *string           `json:"hint,omitempty"`
	Title  string            `json:"title"`
	Lines  []string          `json:"lines"`
	Rows   []row             `json:"rows"`
	Vars   map[string]string `json:"vars"`
}

func TestResultForms(t *testing.T) {
	if got, want := string(Encode(nil, output{})), `{"status":null,"title":"","lines":[],"rows":[],"vars":{}}`; got != want {
		t.Errorf("encoded as %s, want %s", got, want)
	}
	full := output{
		Status: new(3), Title: `a "b" \ <c>`, Lines: []string{"\tone \"1\"", ""},
		Rows: []row{{ID: "x\nid=forged"}, {"%2", []string{"hit"}}}, Vars: map[string]string{"B": "1\n2", "A": ""},
	}
	const want = "status=3 title='a \"b\" \\ <c>'\nlines:\n\tone \"1\"\n\nrows:\n\n id:\n  x\n  id=forged\nid=%2\n lines:\n  hit\nvars:\nA=\"\"\nB=\"1\\n2\""
	if got := Text(full); got != want {
		t.Errorf("rendered as\n%s\nwant\n%s", got, want)
	}
	published := string(Output(reflect.TypeFor[output]()))
	for _, fragment := range []string{`"status":{"type":["integer","null"]}`, `"hint":{"type":"string"}`, `"required":["status","title","lines","rows","vars"]`} {
		if !strings.Contains(published, fragment) {
			t.Errorf("%s is missing from %s", fragment, published)
		}
	}
}

func TestAnyTextSurvivesEncodingAndDecoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })).Draw(t, "text")
		want := string([]rune(text))
		encoded := Encode(nil, step{Keys: text})
		var ours, standard step
		if err := Decode(encoded, &ours); err != nil || ours.Keys != want {
			t.Fatalf("%q came back as %q, %v", text, ours.Keys, err)
		}
		if err := json.Unmarshal(encoded, &standard); err != nil || standard.Keys != want {
			t.Fatalf("encoding/json reads %q as %q, %v", text, standard.Keys, err)
		}
	})
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{`{"steps":[{"keys":"a","secret":1}],"size":1}`, `"{\"environment\":\"{}\"}"`, ` [ {"a":{}} , "\\" ] `, `""`, `{"steps":[""]}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, arguments []byte) {
		_ = Decode(arguments, new(input))
		HasSecret(arguments)
		withheld, _ := Withhold(reflect.TypeFor[input](), arguments)
		if digest := Digest(reflect.TypeFor[input](), arguments); !json.Valid(digest) || !json.Valid(withheld) {
			t.Fatalf("%q is redacted as %q and %q", arguments, digest, withheld)
		}
	})
}
