package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon"
)

type screenshotCommand struct {
	Target string `arg:"" name:"pane" help:"A pane's id, such as %3, or a window's, such as @1, for its whole layout."`
	Output string `short:"o" required:"" placeholder:"FILE" help:"The file to write, or - for standard output."`
}

// Run calls screenshot_pane and saves its picture.
func (c *screenshotCommand) Run(ctx context.Context, o *options) error {
	if c.Output == "-" && term.IsTerminal(os.Stdout.Fd()) {
		return usageErrorf("a PNG would garble the terminal; redirect standard output, or give -o a file")
	}
	argument := "pane_id"
	if strings.HasPrefix(c.Target, "@") {
		argument = "window_id"
	}
	arguments, _ := json.Marshal(map[string]string{argument: c.Target}) // Strings always encode.
	result, err := o.call(ctx, daemon.Request{Tool: "screenshot_pane", Arguments: arguments})
	if err != nil {
		return err
	}
	if result.Failed() {
		return errors.New(result.Text)
	}
	if c.Output == "-" {
		_, err = os.Stdout.Write(result.Images[0])
	} else {
		err = os.WriteFile(c.Output, result.Images[0], 0o600)
	}
	if err == nil {
		fmt.Fprintln(os.Stderr, result.Text)
	}
	return err
}
