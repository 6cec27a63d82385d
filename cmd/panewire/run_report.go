package main

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/panewire/panewire/tools"
)

// runReport is one of the two forms of what run prints. A failure to finish is left in its writer.
type runReport interface {
	tools.Listener
	finish(runResult)
}

// textReport keeps standard output for the command's own lines.
type textReport struct{ out io.Writer }

func (*textReport) Started(string) error { return nil }

func (r *textReport) Output(lines []byte) error {
	_, err := r.out.Write(lines)
	return err
}

func (r *textReport) Missed(lines int) error {
	if lines == 0 {
		return r.Notice("Some lines may have been lost here: the connection to tmux had a gap, " +
			"or they were not read in time.")
	}
	return r.Notice(fmt.Sprintf("%d lines were lost here because they were not read in time; "+
		"a larger --transcript-bytes holds more.", lines))
}

func (*textReport) Notice(text string) error {
	fmt.Fprintln(os.Stderr, "panewire:", text)
	return nil
}

func (r *textReport) finish(result runResult) {
	if result.Message != "" {
		_ = r.Notice(result.Message)
	}
}

type runStarted struct {
	header
	PaneID string `json:"pane_id"`
}

type runOutput struct {
	header
	Line       string `json:"line"`
	Unfinished bool   `json:"unfinished,omitempty"`
}

type runGap struct {
	header
	Missed int `json:"missed,omitempty"`
}

type runNotice struct {
	header
	Message string `json:"message"`
}

type runResult struct {
	header
	ExitStatus     int     `json:"exit_status"`
	Outcome        string  `json:"outcome"`
	LinesMissed    bool    `json:"lines_missed"`
	ElapsedSeconds float64 `json:"elapsed_seconds"`
	Message        string  `json:"message,omitempty"`
}

type jsonReport struct {
	events *eventWriter
	missed bool
}

func (r *jsonReport) Started(paneID string) error {
	return r.events.write(&runStarted{header{Type: "started"}, paneID})
}

func (r *jsonReport) Output(lines []byte) error {
	const perWrite = 1024
	var batch []event
	for len(lines) > 0 {
		line, rest, finished := bytes.Cut(lines, []byte{'\n'})
		lines, batch = rest, append(batch, &runOutput{header{Type: "output"}, string(line), !finished})
		if len(batch) == perWrite || len(lines) == 0 {
			if err := r.events.write(batch...); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return nil
}

func (r *jsonReport) Missed(lines int) error {
	r.missed = true
	return r.events.write(&runGap{header{Type: "gap"}, lines})
}

func (r *jsonReport) Notice(text string) error {
	return r.events.write(&runNotice{header{Type: "notice"}, text})
}

func (r *jsonReport) finish(result runResult) {
	result.Type, result.LinesMissed = "result", r.missed
	_ = r.events.write(&result)
}
