package compat

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type listing struct {
	Tools []struct {
		Name                      string
		InputSchema, OutputSchema schema
	}
	ResourceTemplates []struct{ URITemplate, MIMEType string }
	Prompts           []struct {
		Name      string
		Arguments []struct {
			Name     string
			Required bool
		}
	}
}

func list(t *testing.T, p program, method string, flags ...string) listing {
	t.Helper()
	output, ok := p(`{"jsonrpc":"2.0","id":1,"method":"`+method+`"}`+"\n", flags...)
	var response struct{ Result *listing }
	if err := json.Unmarshal([]byte(output), &response); !ok || err != nil || response.Result == nil {
		t.Fatalf("%s with %q failed: %v\n%.500s", method, flags, err, output)
	}
	return *response.Result
}

// offer is what a binary lists. A prompt's arguments are a schema like a tool's.
type offer struct {
	facts           facts
	inputs, outputs map[string]schema
}

func offerOf(t *testing.T, p program) offer {
	o := offer{facts{}, map[string]schema{}, map[string]schema{}}
	// The last lists every tool, and with hosts every argument.
	for _, flags := range []string{"", "--safety=readonly", "--toolset=core", "--safety=destructive --ssh=a.invalid,b.invalid"} {
		for _, tool := range list(t, p, "tools/list", strings.Fields(flags)...).Tools {
			o.facts.add("tool %s is listed with [%s]", tool.Name, flags)
			o.inputs["tool "+tool.Name], o.outputs["result of "+tool.Name] = tool.InputSchema, tool.OutputSchema
		}
	}
	for _, template := range list(t, p, "resources/templates/list").ResourceTemplates {
		path, query, _ := strings.Cut(strings.TrimSuffix(template.URITemplate, "}"), "{?")
		for parameter := range strings.SplitSeq(","+query, ",") {
			o.facts.add("resource %s?%s gives %s", strings.TrimSuffix(path, "}"), parameter, template.MIMEType)
		}
	}
	for _, prompt := range list(t, p, "prompts/list").Prompts {
		o.facts.add("prompt %s is listed", prompt.Name)
		input := schema{Properties: map[string]schema{}}
		for _, argument := range prompt.Arguments {
			input.Properties[argument.Name] = schema{}
			if argument.Required {
				input.Required = append(input.Required, argument.Name)
			}
		}
		o.inputs["prompt "+prompt.Name] = input
	}
	return o
}

func mcpBreaks(t *testing.T, released, current program) []string {
	was, now := offerOf(t, released), offerOf(t, current)
	breaks := missing(was.facts, now.facts)
	for name, input := range now.inputs {
		if old, ok := was.inputs[name]; ok {
			breaks = append(breaks, schemaBreaks(name, old, input, true)...)
		}
	}
	for name, output := range now.outputs {
		if old, ok := was.outputs[name]; ok {
			breaks = append(breaks, schemaBreaks(name, old, output, false)...)
		}
	}
	slices.Sort(breaks)
	return breaks
}

type schema struct {
	Type, Default              any
	Enum                       []any
	Minimum, Maximum, MaxItems *float64
	Required                   []string
	Properties                 map[string]schema
	Items                      *schema
	AdditionalProperties       json.RawMessage
}

// values returns the schema of an array's items or a map's values.
func (s schema) values() (values schema) {
	if s.Items != nil {
		return *s.Items
	}
	_ = json.Unmarshal(s.AdditionalProperties, &values) // absent or a boolean, it describes none
	return values
}

func schemaBreaks(path string, was, now schema, input bool) (breaks []string) {
	note := func(broken bool, format string, args ...any) {
		if broken {
			breaks = append(breaks, path+": "+fmt.Sprintf(format, args...))
		}
	}
	note(!reflect.DeepEqual(was.Type, now.Type), "type changed from %v to %v", was.Type, now.Type)
	note(was.Default != nil && !reflect.DeepEqual(was.Default, now.Default), "default changed from %v to %v", was.Default, now.Default)
	for _, value := range was.Enum {
		note(now.Enum != nil && !slices.Contains(now.Enum, value), "value %v is gone", value)
	}
	if input {
		note(was.Enum == nil && now.Enum != nil, "takes only %v now", now.Enum)
		note(now.Minimum != nil && (was.Minimum == nil || *now.Minimum > *was.Minimum), "minimum rose")
		note(now.Maximum != nil && (was.Maximum == nil || *now.Maximum < *was.Maximum), "maximum fell")
		note(now.MaxItems != nil && (was.MaxItems == nil || *now.MaxItems < *was.MaxItems), "takes fewer items")
		for _, name := range now.Required {
			note(!slices.Contains(was.Required, name), "%s became required", name)
		}
	} else {
		for _, name := range was.Required {
			note(!slices.Contains(now.Required, name), "%s may be absent now", name)
		}
	}
	for name, old := range was.Properties {
		property, ok := now.Properties[name]
		if note(!ok, "%s is gone", name); ok {
			breaks = append(breaks, schemaBreaks(path+"."+name, old, property, input)...)
		}
	}
	if old := was.values(); old.Type != nil {
		breaks = append(breaks, schemaBreaks(path+"[]", old, now.values(), input)...)
	}
	return breaks
}

func TestMCPCheckTellsBreaksFromAdditions(t *testing.T) {
	released := firstRelease(t).program(t)
	for _, c := range []struct{ name, from, to, want string }{
		{"tool added", `"tools":\[`, `$0{"name":"new","inputSchema":{"required":["a"]}},`, ""},
		{"argument and field added", `"properties":\{"`, `"properties":{"new":{"type":"string"},"`, ""},
		{"enum value added", `"enum":\[`, `$0"new",`, ""},
		{"argument made optional", `"required":\["command"\]`, `"required":[]`, ""},
		{"resource parameter added", `\{\?`, `{?new,`, ""},
		{"tool gone", `"name":"kill_pane"`, `"name":"x"`, "tool kill_pane is listed"},
		{"argument gone", `"max_lines":`, `"x":`, "tool run_command: max_lines is gone"},
		{"host argument gone", `"host":`, `"x":`, "tool run_command: host is gone"},
		{"argument retyped", `"force":\{"type":"boolean"`, `"force":{"type":"string"`, "run_command.force: type changed"},
		{"argument required", `"required":\["command"`, `$0,"pane_id"`, "run_command: pane_id became required"},
		{"default changed", `"default":500`, `"default":50`, "run_command.max_lines: default changed from 500 to 50"},
		{"enum value gone", `"next"`, `"x"`, "direction: value next is gone"},
		{"enum imposed", `"command":\{`, `$0"enum":["x"],`, "run_command.command: takes only"},
		{"minimum raised", `"minimum":1\b`, `"minimum":2`, "max_lines: minimum rose"},
		{"maximum imposed", `"default":500`, `$0,"maximum":900`, "max_lines: maximum fell"},
		{"fewer items", `"maxItems":10000`, `"maxItems":10`, "keys: takes fewer items"},
		{"map values retyped", `"additionalProperties":\{"type":"string"`, `"additionalProperties":{"type":"number"`, "variables[]: type changed"},
		{"field gone", `"hint":`, `"x":`, "result of run_command: hint is gone"},
		{"field nullable", `"outcome":\{"type":"string"`, `"outcome":{"type":["string","null"]`, "result of run_command.outcome: type changed"},
		{"field optional", `"required":\["exit_status",`, `"required":[`, "exit_status may be absent"},
		{"nested field gone", `"pane_width":`, `"x":`, "[]: pane_width is gone"},
		{"resource gone", `tmux://panes`, `tmux://x`, "resource tmux://panes"},
		{"resource parameter gone", `\{\?socket_name`, `{?x`, "?socket_name gives"},
		{"resource retyped", `text/plain`, `text/html`, "gives text/plain"},
		{"prompt gone", `"name":"run_and_wait"`, `"name":"x"`, "prompt run_and_wait is listed"},
		{"prompt argument gone", `"name":"command"`, `"name":"x"`, "prompt run_and_wait: command is gone"},
		{"prompt argument required", `"arguments":\[`, `$0{"name":"new","required":true},`, "prompt run_and_wait: new became required"},
	} {
		t.Run(c.name, func(t *testing.T) { wantBreak(t, mcpBreaks(t, released, released.replacing(t, c.from, c.to)), c.want) })
	}
}
