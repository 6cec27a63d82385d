package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
)

// wantSnapshot compares got with a file, or rewrites the file when UPDATE_SNAPSHOTS=1.
func wantSnapshot(t *testing.T, path, got string) {
	t.Helper()
	if os.Getenv("UPDATE_SNAPSHOTS") == "1" {
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(got), 0o644))
		return
	}
	want, err := os.ReadFile(path)
	check(t, err)
	gotLines, wantLines := strings.Split(got+"\n(end)", "\n"), strings.Split(string(want)+"\n(end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s:%d is out of date; if the change is meant, run the tests with UPDATE_SNAPSHOTS=1\n got %.500s\nwant %.500s",
				path, i+1, gotLines[i], wantLines[i])
		}
	}
}

// listedTool is an entry of tools/list, with its schemas as they were sent.
type listedTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Input       json.RawMessage `json:"inputSchema"`
	Output      json.RawMessage `json:"outputSchema,omitempty"`
	Annotations map[string]bool `json:"annotations,omitempty"`
}

func toolListing(t *testing.T, flags ...string) []listedTool {
	t.Helper()
	p := spawn(t, tmuxtest.New(t, ""), nil, flags...)
	_, err := fmt.Fprintln(p.stdin, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	check(t, err)
	stdout, _ := p.output()
	var response struct{ Result struct{ Tools []listedTool } }
	check(t, json.Unmarshal([]byte(stdout), &response))
	return response.Result.Tools
}

func TestToolListingsFitTheirBudgets(t *testing.T) {
	anyTmux(t)
	for _, budget := range []struct {
		toolset      string
		tools, bytes int
	}{{"all", 128, 34000}, {"core", 20, 14000}} {
		listing := toolListing(t, "--safety", "destructive", "--toolset", budget.toolset)
		for i := range listing {
			listing[i].Output, listing[i].Annotations = nil, nil
		}
		size := len(toJSON(t, listing))
		t.Logf("%s: %d tools in %d bytes", budget.toolset, len(listing), size)
		if len(listing) > budget.tools || size > budget.bytes {
			t.Errorf("%s is over its budget of %d tools in %d bytes", budget.toolset, budget.tools, budget.bytes)
		}
	}
}

func TestToolDeclarationsSuitEveryHost(t *testing.T) {
	anyTmux(t)
	rejected := regexp.MustCompile(`"(anyOf|oneOf|allOf|\$ref)"|"type":\[|"items":\{\}|"properties":\{"\w+":\{\}`)
	seen := map[string]bool{}
	for _, tool := range toolListing(t, "--safety", "destructive") {
		if seen[tool.Name] || tool.Description == "" || len(tool.Description) > 2000 || len(tool.Annotations) != 4 {
			t.Errorf("%s is listed twice, or lacks a short description or one of four annotations: %v", tool.Name, tool.Annotations)
		}
		seen[tool.Name] = true
		if construct := rejected.Find(tool.Input); construct != nil {
			t.Errorf("%s: some hosts reject %s in an input schema", tool.Name, construct)
		}
		if tool.Name != "screenshot_pane" {
			outputSchema(t, tool.Name)
		} else if tool.Output != nil {
			t.Error("screenshot_pane has an output schema, so clients will demand structured content")
		}
	}
}

func TestToolSchemasMatchTheirSnapshot(t *testing.T) {
	anyTmux(t)
	var snapshot strings.Builder
	for _, tool := range toolListing(t, "--safety", "destructive") {
		fmt.Fprintf(&snapshot, "%s\n  annotations %s\n", tool.Name, toJSON(t, tool.Annotations))
		for _, side := range []struct {
			name   string
			schema json.RawMessage
		}{{"in", tool.Input}, {"out", tool.Output}} {
			schema := parseSchema(t, side.schema)
			for _, p := range schema.Properties {
				fmt.Fprintf(&snapshot, "  %s %s%s %s\n", side.name, p.name, schema.star(p.name), p.raw)
			}
		}
	}
	wantSnapshot(t, "testdata/schemas.txt", snapshot.String())
}

func TestFlagsMatchTheirSnapshot(t *testing.T) {
	anyTmux(t)
	tmux := tmuxtest.New(t, "")
	help := func(arguments ...string) string {
		text, status := spawn(t, tmux, nil, append(arguments, "--help")...).output()
		if status != 0 {
			t.Fatalf("%v --help: exit status %d", arguments, status)
		}
		return text
	}
	snapshot := help()
	_, commands, _ := strings.Cut(snapshot, "\nCommands:\n")
	for _, command := range regexp.MustCompile(`(?m)^  ([\w-]+)`).FindAllStringSubmatch(commands, -1) {
		// The sections of shared flags are in the snapshot already.
		snapshot += "\n====\n"
		for section := range strings.SplitSeq(help(command[1]), "\n\n") {
			if section = strings.TrimRight(section, "\n") + "\n"; !strings.Contains(snapshot, section) {
				snapshot += "\n" + section
			}
		}
	}
	wantSnapshot(t, "testdata/help.txt", snapshot)
}

// publishedSchema is the part of JSON Schema that the tools use.
type publishedSchema struct {
	Type        any
	Description string
	Enum        []string
	Default     json.RawMessage
	Minimum     json.Number
	Maximum     json.Number
	MaxItems    json.Number
	Items       *publishedSchema
	Required    []string
	Properties  schemaProperties
}

type schemaProperty struct {
	publishedSchema
	name string
	raw  json.RawMessage
}

// schemaProperties keeps the order of declaration.
type schemaProperties []schemaProperty

func (ps *schemaProperties) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var p schemaProperty
		name, nameErr := decoder.Token()
		p.name = fmt.Sprint(name)
		err = cmp.Or(nameErr, decoder.Decode(&p.raw), json.Unmarshal(p.raw, &p.publishedSchema))
		*ps = append(*ps, p)
	}
	return err
}

func parseSchema(t *testing.T, raw json.RawMessage) (schema publishedSchema) {
	t.Helper()
	if raw != nil {
		check(t, json.Unmarshal(raw, &schema))
	}
	return schema
}

func (s publishedSchema) star(property string) string {
	if slices.Contains(s.Required, property) {
		return "*"
	}
	return ""
}
