package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

type row []string

// layout is a table without its figures.
type layout struct {
	name   string // in the markers of a Markdown file
	title  string
	header row
}

type table struct {
	*layout
	rows []row
}

type report struct {
	setting string
	tables  []table
}

func (r *report) add(to *layout, rows []row) {
	if last := len(r.tables) - 1; last >= 0 && r.tables[last].layout == to {
		r.tables[last].rows = append(r.tables[last].rows, rows...)
		return
	}
	r.tables = append(r.tables, table{to, rows})
}

func (r *report) render(markdown bool) string {
	text := r.setting + "\n"
	for _, t := range r.tables {
		if markdown {
			text += "\n### " + t.title + "\n\n" + t.markdown()
		} else {
			text += strings.ReplaceAll("\n"+t.title+"\n", "`", "") + t.plain()
		}
	}
	return text
}

func (t table) plain() string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, r := range slices.Insert(slices.Clone(t.rows), 0, t.header) {
		_, _ = fmt.Fprintln(columns, " ", strings.ReplaceAll(strings.Join(r, "\t"), "`", ""))
	}
	_ = columns.Flush() // A strings.Builder takes everything.
	return text.String()
}

func (t table) markdown() string {
	line := func(r row) string { return "| " + strings.Join(r, " | ") + " |\n" }
	text := line(t.header) + "|---|" + strings.Repeat("--:|", len(t.header)-1) + "\n"
	for _, r := range t.rows {
		text += line(r)
	}
	return text
}

// update replaces what stands between <!-- bench NAME --> and <!-- end --> in a file.
func (r *report) update(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	blocks := map[string]string{"machine": r.setting + "\n"}
	for _, t := range r.tables {
		blocks[t.name] = t.markdown()
	}
	text := string(content)
	for name, block := range blocks {
		start, end := "<!-- bench "+name+" -->\n", "<!-- end -->"
		before, rest, _ := strings.Cut(text, start)
		_, after, found := strings.Cut(rest, end)
		if !found {
			return fmt.Errorf("%s was not changed: it lacks %q and a later %q", path, start, end)
		}
		text = before + start + block + end + after
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// number has three significant digits, or all of its whole ones.
func number(x float64) string {
	decimals := 2 - int(math.Floor(math.Log10(max(x, 0.1))))
	return strconv.FormatFloat(x, 'f', max(decimals, 0), 64)
}

// millis is blank for what was not measured.
func millis(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return number(d.Seconds()*1e3) + " ms"
}

func ratio(d, reference time.Duration) string {
	switch {
	case reference == 0:
		return ""
	case d < reference/2:
		return fmt.Sprintf("1/%.1f", reference.Seconds()/d.Seconds())
	}
	return fmt.Sprintf("%.2f", d.Seconds()/reference.Seconds())
}

func mebibytes(kibibytes int) string { return fmt.Sprintf("%.1f MiB", float64(kibibytes)/1024) }
