package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const referenceIntroduction = `# Tools

<!-- Generated from the declarations: UPDATE_SNAPSHOTS=1 go test ./cmd/panewire/internal/e2e -run Snapshot -->

A tool can be called when ~--safety~ is at least its tier. A [toolset](configuration.md#the-agent-profile) lists fewer of them, and
[~--results~](configuration.md#the-agent-profile) chooses the form of their results. By default a result is ~structuredContent~ with the fields
below, and compact text beside it.

- ~*~ marks a required argument, and ~?~ a result field that is present only when it applies.
- ~socket_name~ chooses the tmux server, as ~tmux -L~ does. With several ~--ssh~ hosts, those tools also take ~host~.
- ~null~ means omitted. A list of strings also takes one string, and an object also takes its JSON text.
- ~pane_id~ wins over the other target arguments. What is left out is the first session, its current window and its active pane,
  or with ~--own-pane~ the client's [own shell](working.md#the-agents-own-shell).
  An empty id or session name is an error, unless another argument names the target.
- An unknown or ill-typed argument is an error that names it. An unknown tool is JSON-RPC error -32602.
- A batch keeps up to 64,000 bytes of its rows' answers, or ~max_bytes~ (at most 1,000,000). A row whose answer does not
  fit has still run, and is marked ~truncated~.

These arguments mean the same wherever they stand:

| Argument | Meaning |
|---|---|
| ~timeout~ | Seconds, cut to ~--max-wait~. Reaching it stops the wait, not the program |
| ~patterns~, ~stop~, ~regex~, ~match_case~, ~quiet_ms~ | What ends a wait; see [how an agent works](working.md) |
| ~max_lines~, ~max_bytes~ | Bounds on the answer, which says how much was left out |
| ~limit~, ~offset~ | One page of a listing |
| ~filters~ | Conditions that a row must all meet, such as ~{"window_name__contains": "log"}~. A key is a field of the result, then perhaps ~__~ and one of ~eq~, ~exact~, ~iexact~, ~contains~, ~icontains~, ~startswith~, ~istartswith~, ~endswith~, ~iendswith~, ~in~, ~nin~, ~regex~ and ~iregex~. It may go through a relation, as in ~active_window__window_name~ |
| ~environment~ | Variables for the new program, as an object of strings |
| ~scope~, ~target~, ~global_~ | Which of tmux's tables of options or hooks; ~global_~ is tmux's ~-g~ |
| ~on_error~ | Whether a batch stops at its first failed row |

| Tool | Tier | Core |
|---|---|---|
`

func TestToolReferenceMatchesItsSnapshot(t *testing.T) {
	anyTmux(t)
	lists := func(flags ...string) func(listedTool) bool {
		listing := toolListing(t, flags...)
		return func(tool listedTool) bool {
			return slices.ContainsFunc(listing, func(other listedTool) bool { return other.Name == tool.Name })
		}
	}
	readonly, mutating := lists("--safety", "readonly"), lists("--safety", "mutating")
	isCore := lists("--safety", "destructive", "--toolset", "core")

	var index, sections strings.Builder
	for _, tool := range toolListing(t, "--safety", "destructive") {
		tier, core := "destructive", ""
		if readonly(tool) {
			tier = "readonly"
		} else if mutating(tool) {
			tier = "mutating"
		}
		if isCore(tool) {
			core = "yes"
		}
		fmt.Fprintf(&index, "| [%s](#%[1]s) | %s | %s |\n", tool.Name, tier, core)
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n\n%sReturns %s.\n", tool.Name, tool.Description,
			argumentTable(parseSchema(t, tool.Input)), cmp.Or(resultFields(parseSchema(t, tool.Output)), "a PNG image and a caption, with no structured form"))
	}
	wantSnapshot(t, "../../../../docs/tools.md", strings.ReplaceAll(referenceIntroduction, "~", "`")+index.String()+sections.String())
}

// argumentTable gives a row to each argument that has something to say, and names the plain strings after it.
func argumentTable(input publishedSchema) string {
	var rows, plain []string
	var walk func(prefix string, s publishedSchema)
	walk = func(prefix string, s publishedSchema) {
		for _, p := range s.Properties {
			name := "`" + prefix + p.name + "`" + strings.ReplaceAll(s.star(p.name), "*", `\*`)
			if string(p.raw) == `{"type":"string"}` && s.star(p.name) == "" {
				plain = append(plain, name)
				continue
			}
			rows = append(rows, fmt.Sprintf("| %s | %s | %s | %s |\n", name, p.typeText(), p.Default, strings.ReplaceAll(p.Description, "|", `\|`)))
			if p.Items != nil {
				walk(prefix+p.name+"[].", *p.Items)
			}
		}
	}
	walk("", input)
	text := ""
	if rows != nil {
		text = "| Argument | Type | Default | Meaning |\n|---|---|---|---|\n" + strings.Join(rows, "") + "\n"
	}
	if plain != nil {
		text += "Optional strings: " + strings.Join(plain, ", ") + ".\n\n"
	}
	return text
}

func (s publishedSchema) typeText() string {
	switch {
	case s.Enum != nil:
		return strings.Join(s.Enum, ", ")
	case s.Items != nil && s.MaxItems != "":
		return fmt.Sprintf("up to %s of %s", s.MaxItems, s.Items.typeText())
	case s.Items != nil:
		return "list of " + s.Items.typeText()
	case s.Maximum != "":
		return fmt.Sprintf("%s, %s to %s", s.Type, cmp.Or(s.Minimum, "up"), s.Maximum)
	case s.Minimum != "":
		return fmt.Sprintf("%s, from %s", s.Type, s.Minimum)
	}
	return fmt.Sprint(s.Type)
}

func resultFields(s publishedSchema) string {
	var fields []string
	for _, p := range s.Properties {
		field := "`" + p.name + "`"
		if s.star(p.name) == "" {
			field += "?"
		}
		switch {
		case p.Items != nil && p.Items.Properties == nil:
			field += "[]"
		case p.Items != nil:
			field += " [" + resultFields(*p.Items) + "]"
		case p.Properties != nil:
			field += " {" + resultFields(p.publishedSchema) + "}"
		case p.Enum != nil:
			field += " (" + p.typeText() + ")"
		}
		if p.Description != "" {
			field += " (" + p.Description + ")"
		}
		fields = append(fields, field)
	}
	return strings.Join(fields, ", ")
}
