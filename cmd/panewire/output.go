package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// table prints rows in columns, once it is flushed.
type table struct{ *tabwriter.Writer }

func newTable(out io.Writer) table { return table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = oneLine(cmp.Or(cell, "-"))
	}
	fmt.Fprintln(t, strings.Join(cells, "\t"))
}

// oneLine keeps an agent's text from breaking the table, or from speaking to the person's terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// printJSON writes one line. It also escapes the controls that JSON lets through, since a terminal may act on them.
func printJSON(out io.Writer, value any) error {
	var encoded, line strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r != '\n' && unicode.IsControl(r) {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	_, err := io.WriteString(out, line.String())
	return err
}

func shortPath(path string) string {
	if rest, ok := strings.CutPrefix(path+"/", os.Getenv("HOME")+"/"); ok && path != "" && os.Getenv("HOME") != "" {
		return strings.TrimSuffix("~/"+rest, "/")
	}
	return path
}

func wholeSeconds(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}
