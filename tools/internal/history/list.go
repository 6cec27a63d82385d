package history

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// pageRows is how many entries are read at a time. No lock is held between pages.
const pageRows = 128

const isRunning = `(ended IS NULL AND alive(writer))`

// Query chooses entries. The zero value is all of them, newest first.
type Query struct {
	ID, Name, Project string
	Under             string // a directory that is its project, or that it ran in or below
	Grep              string // text in its command or its output
	Since             time.Time
	Sockets           [2]string // either, unless the first is empty
	Running           *bool
	Failed, Jobs      bool
	Unread            bool // a job whose writer has gone, and whose end no client has been told of
	Local             bool // only this machine's
	OldestFirst       bool
}

// where leaves out Grep.
func (q Query) where() (sql string, args []any) {
	// Without statistics, SQLite would read all of a project for its few jobs.
	switch {
	case q.Unread:
		sql = ` INDEXED BY unread`
	case q.Running != nil && *q.Running:
		sql = ` INDEXED BY unfinished`
	case q.Jobs || q.Name != "":
		sql = ` INDEXED BY jobs`
	}
	sql += ` WHERE 1`
	add := func(wanted bool, condition string, values ...any) {
		if wanted {
			sql, args = sql+" AND "+condition, append(args, values...)
		}
	}
	below := strings.TrimSuffix(q.Under, "/")
	add(q.ID != "", `id = ?`, &q.ID)
	add(q.Name != "", `name = ?`, &q.Name)
	add(q.Project != "", `project = ?`, &q.Project)
	add(q.Under != "", `(? IN (project, directory) OR directory >= ? AND directory < ?)`,
		&q.Under, new(below+"/"), new(below+"0"))
	add(q.Sockets[0] != "", `socket IN (?, ?)`, &q.Sockets[0], &q.Sockets[1])
	add(!q.Since.IsZero(), `started >= ?`, &q.Since)
	add(q.Running != nil && *q.Running, isRunning)
	add(q.Failed || q.Running != nil && !*q.Running, `NOT `+isRunning)
	add(q.Failed, `exit_status IS NOT 0`)
	add(q.Jobs || q.Unread || q.Name != "", `job`)
	add(q.Unread, `NOT was_read AND NOT alive(writer)`)
	return sql, args
}

// openAll opens the indexes that a query is about, and reports those that it cannot.
func (r Record) openAll(q Query) (open []index, closeAll func(), err error) {
	machines, err := r.machines()
	for _, machine := range machines {
		if q.Local && machine != thisMachine() {
			continue
		}
		db, failure := r.open(machine, false)
		if err = errors.Join(err, r.explain(machine, failure)); failure == nil {
			open = append(open, db)
		}
	}
	return open, func() {
		for _, db := range open {
			_ = db.Close()
		}
	}, err
}

// Count counts the entries of a query without Grep. With an error, it counts those of the indexes that can be read.
func (r Record) Count(q Query) (total int, err error) {
	open, closeAll, err := r.openAll(q)
	defer closeAll()
	where, args := q.where()
	for _, db := range open {
		var n int
		failure := db.run(`SELECT count(*) FROM commands`+where, args, []any{&n}, nil)
		total, err = total+n, errors.Join(err, r.explain(db.machine, failure))
	}
	return total, err
}

// First returns the first n entries of a query, and what kept any from being read.
func (r Record) First(q Query, n int) (entries []Entry, err error) {
	for entry, failure := range r.List(context.Background(), q) {
		if failure != nil {
			err = errors.Join(err, failure)
		} else if entries = append(entries, entry); len(entries) >= n {
			break
		}
	}
	return entries, err
}

// List yields the entries of all machines, by their start. It goes on after an error.
func (r Record) List(ctx context.Context, q Query) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		open, closeAll, err := r.openAll(q)
		defer closeAll()
		if err != nil && !yield(Entry{}, err) {
			return
		}
		var pages [][]Entry
		read := func(db index, after *Entry) bool {
			page, err := db.page(q, after)
			if len(page) > 0 {
				pages = append(pages, page)
			}
			return err == nil || yield(Entry{}, r.explain(db.machine, err))
		}
		for _, db := range open {
			if !read(db, nil) {
				return
			}
		}
		for len(pages) > 0 {
			if ctx.Err() != nil {
				yield(Entry{}, ctx.Err())
				return
			}
			slices.SortFunc(pages, func(a, b []Entry) int { return q.compare(&a[0], &b[0]) })
			entry := pages[0][0]
			if found, err := r.mentions(entry, q.Grep); (found || err != nil) && !yield(entry, err) {
				return
			}
			if pages[0] = pages[0][1:]; len(pages[0]) > 0 {
				continue
			}
			pages = pages[1:]
			if !read(open[slices.IndexFunc(open, func(db index) bool { return db.machine == entry.Machine })], &entry) {
				return
			}
		}
	}
}

func (q Query) compare(a, b *Entry) int {
	if !q.OldestFirst {
		a, b = b, a
	}
	return cmp.Or(a.Started.Compare(b.Started), strings.Compare(a.ID, b.ID))
}

func (db index) page(q Query, after *Entry) (page []Entry, err error) {
	beyond, order, inline := `<`, ` ORDER BY started DESC, id DESC`, `''`
	if q.OldestFirst {
		beyond, order = `>`, ` ORDER BY started, id`
	}
	if q.ID != "" || q.Grep != "" {
		inline = `(SELECT events FROM outputs WHERE id = commands.id)`
	}
	where, args := q.where()
	if after != nil {
		where, args = where+` AND (started, id) `+beyond+` (?, ?)`, append(args, &after.Started, &after.ID)
	}
	var running bool
	e := Entry{Machine: db.machine}
	err = db.run(`SELECT `+columns+`, `+inline+`, `+isRunning+` FROM commands`+where+order, args,
		append(e.fields(), &e.inline, &running), func() bool {
			entry := e
			if entry.Ended.IsZero() && !running {
				entry.abandon()
			}
			if !q.Failed || entry.Failed() {
				page = append(page, entry)
			}
			return len(page) < pageRows
		})
	return page, err
}

// mentions searches the command, and the output without its escape sequences.
func (r Record) mentions(e Entry, text string) (found bool, err error) {
	if strings.Contains(e.Command, text) {
		return true, nil
	}
	var recent []byte
	err = r.events(e, new(int64), func(event event) error {
		if !found {
			recent = append(recent[max(0, len(recent)-len(text)):], ansi.Strip(string(event.data))...)
			found = bytes.Contains(recent, []byte(text))
		}
		return nil
	})
	return found, err
}
