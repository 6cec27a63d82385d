package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon"
	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/tools"
)

// longestArguments bounds what call reads from standard input.
const longestArguments = 64 << 20

type callCommand struct {
	Text      bool     `help:"Print the compact text that a model reads instead."`
	Agent     string   `placeholder:"NAME" env:"PANEWIRE_AGENT" help:"Keep the shell, its directory and its variables under this name, and not by the current directory."`
	Tool      string   `arg:"" help:"The tool's name; panewire tools lists them."`
	Arguments string   `arg:"" optional:"" name:"json" help:"The arguments as a JSON object, or - to read it from standard input."`
	Pairs     []string `arg:"" optional:"" name:"key=value" help:"The arguments one by one, in place of the JSON. Repeat a key for a list."`
}

func (*callCommand) Help() string {
	return `The call passes the same safety gate and audit log as one made through MCP. The exit status is 0, or 1 if
the tool failed or was refused, or 2 for bad usage such as an unknown tool or argument.

Cursors and command ids carry over to later calls through the daemon, and so do wait positions within one directory or
for one --agent. With --own-pane, so do the shell's directory and exported variables.

Examples:

  panewire call list_panes
  panewire call run_command '{"pane_id": "%1", "command": "make test"}'
  panewire call wait_for_text pane_id=%1 patterns=ready patterns=listening timeout=2m
  echo '{"session_name": "work"}' | panewire call create_session -`
}

// Run makes the call and prints its result.
func (c *callCommand) Run(ctx context.Context, o *options) error {
	arguments, err := c.readArguments(ctx)
	if err != nil {
		return err
	}
	result, err := o.call(ctx, daemon.Request{Tool: c.Tool, Arguments: arguments, Stay: true, Notices: true})
	if err != nil {
		return err
	}
	for _, notice := range result.Notices { // Standard output is for scripts.
		fmt.Fprintln(os.Stderr, "notice:", notice)
	}
	switch result.Notices = nil; {
	case result.Outcome == tools.OutcomeUnknownTool || result.Outcome == tools.OutcomeInvalid:
		return usageErrorf("%s (see panewire tools)", result.Text)
	case result.Failed():
		return errors.New(result.Text)
	case !c.Text && result.Structured == nil && result.Images != nil:
		_, err = fmt.Printf("{%s}\n", result.AppendMembers(nil))
	case c.Text || result.Structured == nil:
		_, err = fmt.Println(result.Text)
	default:
		_, err = fmt.Printf("%s\n", result.Structured)
	}
	return err
}

func (c *callCommand) readArguments(ctx context.Context) (json.RawMessage, error) {
	if len(c.Pairs) > 0 || pairStart().MatchString(c.Arguments) {
		return fromPairs(append([]string{c.Arguments}, c.Pairs...))
	}
	text := []byte(c.Arguments)
	switch c.Arguments {
	case "":
		return json.RawMessage("{}"), nil
	case "-":
		var err error
		if text, err = readStandardInput(ctx); err != nil {
			return nil, err
		}
	}
	if err := json.Unmarshal(text, new(map[string]json.RawMessage)); err != nil {
		if _, malformed := errors.AsType[*json.SyntaxError](err); !malformed {
			err = errors.New("this is another kind of value")
		}
		return nil, usageErrorf("the arguments must be key=value pairs or one JSON object, "+
			`such as '{"pane_id": "%%1"}': %w`, err)
	}
	return text, nil
}

var pairStart = lazy.Regexp(`^[\w-]+=`)

// fromPairs leaves every value a string, which the tool reads as its argument's type.
func fromPairs(pairs []string) (json.RawMessage, error) {
	values := map[string][]string{}
	for i, pair := range pairs {
		if !pairStart().MatchString(pair) {
			return nil, usageErrorf("argument %d of the tool is not key=value; quote a value that has spaces, "+
				"and do not mix pairs with JSON", i+1)
		}
		key, value, _ := strings.Cut(pair, "=")
		values[key] = append(values[key], value)
	}
	arguments := map[string]any{}
	for key, list := range values {
		if arguments[key] = list; len(list) == 1 {
			arguments[key] = list[0]
		}
	}
	return json.Marshal(arguments)
}

// readStandardInput gives way to a signal. The read itself then ends with the process.
func readStandardInput(ctx context.Context) ([]byte, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = io.ReadAll(io.LimitReader(os.Stdin, longestArguments+1))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-done:
		if len(text) > longestArguments {
			return nil, usageErrorf("the arguments are longer than %d MiB", longestArguments>>20)
		}
		return text, err
	}
}

type toolsCommand struct {
	JSON bool   `name:"json" help:"Print the declarations with their schemas, as MCP's tools/list gives them."`
	Tool string `arg:"" optional:"" help:"Print this tool's declaration, with the schemas of its arguments and result."`
}

func (*toolsCommand) Help() string {
	return `It lists what an agent would be offered with the same --safety and --toolset.

Examples:

  panewire tools
  panewire --safety destructive tools
  panewire tools run_command`
}

// Run lists the tools, or describes one.
func (c *toolsCommand) Run(o *options) error {
	if c.Tool != "" {
		o.Safety, o.Toolset, o.PromptsAsTools = tools.Destructive, tools.ToolsetAll, true
	}
	service, closeService, err := o.openService()
	if err != nil {
		return err
	}
	defer closeService()
	listed := service.Tools()
	switch at := slices.IndexFunc(listed, func(tool tools.Info) bool { return tool.Name == c.Tool }); {
	case at >= 0 && c.JSON:
		return printJSON(os.Stdout, listed[at])
	case at >= 0:
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(listed[at])
	case c.Tool != "":
		return usageErrorf("unknown tool %q; panewire tools lists them", c.Tool)
	case c.JSON:
		return printJSON(os.Stdout, listed)
	}
	table := newTable(os.Stdout)
	for _, tool := range listed {
		summary, _, _ := strings.Cut(strings.TrimSuffix(tool.Description, "."), ". ")
		table.row(tool.Name, tool.Tier.String(), summary)
	}
	return table.Flush()
}
