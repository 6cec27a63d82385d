// Package history is the record of agents' commands on disk, in the format that docs/dev/record.md describes.
//
// Each machine writes only to a directory of its own, and all are read together, so a home directory on NFS needs no
// working locks to stay sound. No file stays open between writes, so the record may be removed at any time.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/sys/unix"

	"github.com/panewire/panewire/controlmode/host"
)

const (
	version    = 1
	indexFile  = "index.db"
	lockSuffix = ".lock"
	busyLimit  = 20 * time.Second
)

// Columns may be added within a version, if they have a default. Any other change needs a new version.
const schema = `
CREATE TABLE commands (
	id TEXT PRIMARY KEY, started INTEGER NOT NULL, ended INTEGER,
	project TEXT NOT NULL, directory TEXT NOT NULL, job INTEGER NOT NULL, name TEXT NOT NULL,
	outcome TEXT NOT NULL, exit_status INTEGER, was_read INTEGER NOT NULL, writer TEXT NOT NULL,
	output_bytes INTEGER NOT NULL, missing_bytes INTEGER NOT NULL, file_bytes INTEGER NOT NULL,
	incomplete INTEGER NOT NULL, subshell INTEGER NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
	client TEXT NOT NULL, host TEXT NOT NULL, socket TEXT NOT NULL, pane TEXT NOT NULL, status_file TEXT NOT NULL,
	decision TEXT NOT NULL, rule TEXT NOT NULL, answer TEXT NOT NULL,
	description TEXT NOT NULL, note TEXT NOT NULL, command TEXT NOT NULL);
CREATE TABLE outputs (id TEXT PRIMARY KEY REFERENCES commands ON DELETE CASCADE, events BLOB NOT NULL);
CREATE INDEX by_time ON commands (started, id, project, directory, exit_status, file_bytes);
CREATE INDEX by_project ON commands (project, started, id);
CREATE INDEX jobs ON commands (started, id, project, name) WHERE job;
CREATE INDEX unread ON commands (started, id) WHERE job AND NOT was_read;
CREATE INDEX unfinished ON commands (project, started, id) WHERE ended IS NULL;
PRAGMA user_version = 1`

// Record is where the record is, and how much it keeps. Without a Dir it is off, and reads as empty.
type Record struct {
	Dir          string
	Age          time.Duration
	Bytes        int64 // for one machine
	CommandBytes int64 // of one command's output
}

var (
	errNewer    = errors.New("a newer panewire wrote it, and this one leaves it alone; upgrade panewire")
	errEmpty    = errors.New("nothing has been written to it")
	errNotIndex = errors.New("it is some other database")
)

// thisMachine names this machine's directory.
var thisMachine = sync.OnceValue(func() string {
	return url.PathEscape(cmp.Or(host.MachineID(), "localhost"))
})

// machines lists those that have an index.
func (r Record) machines() (names []string, err error) {
	if r.Dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(r.Dir)
	for _, entry := range entries {
		if _, err := os.Stat(r.path(entry.Name(), indexFile)); entry.IsDir() && !errors.Is(err, os.ErrNotExist) {
			names = append(names, entry.Name())
		}
	}
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return names, err
}

func (r Record) path(machine, file string) string { return filepath.Join(r.Dir, machine, file) }

// index is an open index.db.
type index struct {
	*sqlite3.Conn
	machine string
}

// open opens a machine's index. With create, it gives an empty file its tables.
func (r Record) open(machine string, create bool) (_ index, err error) {
	path, flags := r.path(machine, indexFile), sqlite3.OPEN_READONLY
	// A reader too may have to roll back what a killed writer left.
	if create || machine == thisMachine() && unix.Access(path, unix.W_OK) == nil {
		flags = sqlite3.OPEN_READWRITE
	}
	// The journal holds rows too, so it gets the index's mode. SQLite does not read + as a space.
	escaped := strings.ReplaceAll(url.QueryEscape(path), "+", "%20")
	conn, err := sqlite3.OpenFlags("file:"+escaped+"?modeof="+escaped, flags|sqlite3.OPEN_URI)
	if err != nil {
		return index{}, err
	}
	db := index{conn, machine}
	err = errors.Join(db.BusyTimeout(busyLimit), db.checkVersion(),
		db.CreateFunction("alive", 1, sqlite3.DIRECTONLY, func(ctx sqlite3.Context, args ...sqlite3.Value) {
			ctx.ResultBool(r.alive(args[0].Text()))
		}))
	if create && errors.Is(err, errEmpty) {
		err = db.create()
	}
	if err != nil {
		return index{}, errors.Join(err, db.Close())
	}
	return db, nil
}

func (db index) checkVersion() error {
	var found, tables int
	const query = `SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version`
	switch err := db.run(query, nil, []any{&found, &tables}, nil); {
	case err != nil:
		return err
	case found > version:
		return errNewer
	case tables == 0:
		return errEmpty
	case found != version:
		return errNotIndex
	}
	return nil
}

func (db index) create() error {
	if err := db.Exec(`PRAGMA auto_vacuum = FULL; BEGIN IMMEDIATE`); err != nil {
		return err
	}
	err := db.checkVersion() // Another process may have been first.
	if errors.Is(err, errEmpty) {
		err = db.Exec(schema)
	}
	if err != nil {
		return err
	}
	return db.Exec(`COMMIT`)
}

// explain names the index that an error is about, and what to do about a damaged one.
func (r Record) explain(machine string, err error) error {
	path := r.path(machine, indexFile)
	switch {
	case err == nil || errors.Is(err, errEmpty):
		return nil
	case errors.Is(err, sqlite3.CORRUPT) || errors.Is(err, sqlite3.NOTADB) || errors.Is(err, errNotIndex):
		return fmt.Errorf("%s is damaged (%w); move it away, or empty the record with `panewire log --clear`",
			path, err)
	case errors.As(err, new(*os.PathError)):
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// alive reports whether a writer still holds its lock. Unlike a pid, that holds across machines and restarts.
func (r Record) alive(writer string) bool {
	file, err := os.Open(filepath.Join(r.Dir, filepath.Base(writer)+lockSuffix))
	if err != nil {
		return false
	}
	defer file.Close()
	return unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil
}

// run runs a statement. It reads each row into the pointers of row and then calls next, if given, until that is false.
func (db index) run(sql string, args, row []any, next func() bool) error {
	stmt, _, err := db.Prepare(sql)
	if err != nil {
		return err
	}
	defer stmt.Close()
	return step(stmt, args, row, next)
}

func step(stmt *sqlite3.Stmt, args, row []any, next func() bool) error {
	for i, arg := range args {
		if err := bind(stmt, i+1, arg); err != nil {
			return err
		}
	}
	for more := true; more && stmt.Step(); more = next == nil || next() {
		for i, into := range row {
			scan(stmt, i, into)
		}
	}
	return cmp.Or(stmt.Err(), stmt.Reset())
}

func bind(stmt *sqlite3.Stmt, at int, pointer any) error {
	switch v := pointer.(type) {
	case *string:
		return stmt.BindText(at, *v)
	case *[]byte:
		return stmt.BindBlob(at, *v)
	case *bool:
		return stmt.BindBool(at, *v)
	case *int:
		return stmt.BindInt(at, *v)
	case *int64:
		return stmt.BindInt64(at, *v)
	case **int:
		if *v != nil {
			return stmt.BindInt(at, **v)
		}
	case *time.Time:
		if !v.IsZero() {
			return stmt.BindInt64(at, v.UnixMicro())
		}
	}
	return stmt.BindNull(at)
}

func scan(stmt *sqlite3.Stmt, at int, pointer any) {
	switch v := pointer.(type) {
	case *string:
		*v = stmt.ColumnText(at)
	case *bool:
		*v = stmt.ColumnBool(at)
	case *int:
		*v = stmt.ColumnInt(at)
	case *int64:
		*v = stmt.ColumnInt64(at)
	case **int:
		if *v = nil; stmt.ColumnType(at) != sqlite3.NULL {
			*v = new(stmt.ColumnInt(at))
		}
	case *time.Time:
		if *v = (time.Time{}); stmt.ColumnType(at) != sqlite3.NULL {
			*v = time.UnixMicro(stmt.ColumnInt64(at)).UTC()
		}
	}
}
