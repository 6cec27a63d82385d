package history

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/sys/unix"
)

const (
	// inlineBytes is the most output that goes into the index, if it comes all at once and the command has ended.
	inlineBytes = 8 << 10
	// A running command's entry is written again after this much more output.
	rewriteBytes  = 1 << 20
	mostUnwritten = 256
)

// Writer is one process's writing to the record. It is not safe for concurrent use.
type Writer struct {
	Record

	name       string
	lock       *os.File
	unwritten  []*Recording // they ended when a write failed, and go with the next
	prunedAt   time.Time
	sincePrune int64 // bytes
}

// Close leaves the commands that still run as incomplete.
func (w *Writer) Close() {
	if w.lock != nil {
		_ = os.Remove(w.lock.Name())
		_ = w.lock.Close()
	}
}

// prepare makes whatever is missing of the directories, the lock and the index's file.
func (w *Writer) prepare() error {
	for _, dir := range []string{filepath.Dir(w.Dir), w.Dir, w.path(thisMachine(), "")} {
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	if w.name == "" {
		w.name = strings.ToLower(rand.Text()[:16])
		_ = os.Chmod(w.Dir, 0o700) // The files are private too.
	}
	if !w.alive(w.name) {
		w.Close()
		lock, err := os.OpenFile(filepath.Join(w.Dir, w.name+lockSuffix), os.O_RDWR|os.O_CREATE, 0o600)
		if w.lock = lock; err != nil {
			return err
		}
		_ = unix.Flock(int(w.lock.Fd()), unix.LOCK_EX) // Where there are no locks, SQLite says so.
	}
	file, err := os.OpenFile(w.path(thisMachine(), indexFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// Write writes what is new of some recordings, and that some jobs' ends have been read, in one transaction.
// Output that cannot be written is dropped, and is later told as missing.
func (w *Writer) Write(recordings []*Recording, read []string) (err error) {
	recordings, w.unwritten = append(w.unwritten, recordings...), nil
	committed := false
	defer func() {
		for _, r := range recordings {
			for _, e := range r.ready {
				r.files.skip(e)
			}
			if r.ready = nil; committed {
				continue
			}
			if r.written = (Entry{}); !r.Entry.Ended.IsZero() && len(w.unwritten) < mostUnwritten {
				r.text, w.unwritten = nil, append(w.unwritten, r)
			}
		}
		err = w.explain(thisMachine(), err)
	}()
	if err := w.prepare(); err != nil {
		return err
	}
	db, err := w.open(thisMachine(), true)
	if err != nil {
		return err
	}
	defer db.Close() // It rolls back what was not committed.
	if err := db.Exec(`PRAGMA secure_delete = ON; BEGIN IMMEDIATE`); err != nil {
		return err
	}
	put, _, err := db.Prepare(`REPLACE INTO commands (` + columns + `)
		VALUES (?` + strings.Repeat(`, ?`, strings.Count(columns, ",")) + `)`)
	if err != nil {
		return err
	}
	defer put.Close()
	putOutput, _, err := db.Prepare(`REPLACE INTO outputs (id, events) VALUES (?, ?)`)
	if err != nil {
		return err
	}
	defer putOutput.Close()
	var filesErr error // An entry is worth having without its output.
	for _, r := range recordings {
		inline, failure := w.writeOutput(r)
		if filesErr = cmp.Or(filesErr, failure); err == nil {
			err = w.writeEntry(r, inline, put, putOutput)
		}
	}
	for _, id := range read {
		if err == nil {
			err = db.run(`UPDATE commands SET was_read = 1 WHERE id = ?`, []any{&id}, nil, nil)
		}
	}
	if err == nil {
		err = w.pruneIfDue(db)
	}
	if err == nil {
		err = db.Exec(`COMMIT`)
		committed = err == nil
	}
	return cmp.Or(err, filesErr)
}

// writeOutput writes the output that is ready to the command's files, or returns it for the index.
func (w *Writer) writeOutput(r *Recording) (inline []byte, err error) {
	r.Entry.Machine = thisMachine()
	ended := !r.Entry.Ended.IsZero()
	if r.resumed || r.stale && ended {
		w.reload(r)
	}
	events, size := r.ready, int64(0)
	r.ready = nil
	for _, e := range events {
		size += e.length()
	}
	w.sincePrune += size + entryBytes
	if !ended || r.files.offset > 0 || size > min(inlineBytes, w.CommandBytes) {
		return nil, r.files.append(w.Record, r.Entry, events)
	}
	var encoded bytes.Buffer
	for _, e := range events {
		e.offset = r.files.offset
		e.encode(&encoded)
		r.files.offset, r.files.lost = r.files.offset+e.length(), r.files.lost || len(e.data) == 0
	}
	return encoded.Bytes(), nil
}

// reload takes back what has been written of a command, and masks it again.
func (w *Writer) reload(r *Recording) {
	earlier := Recording{Entry: r.Entry, secrets: r.secrets}
	earlier.Entry.Ended = time.Now()
	var events []event
	written := Entry{ID: r.Entry.ID, Machine: thisMachine(), Outcome: Running}
	if w.events(written, new(int64), func(e event) error { events = append(events, e); return nil }) != nil {
		events = append(events, event{})
	}
	earlier.mask(events)
	w.removeFiles(written)
	r.ready, r.files, r.stale, r.resumed = append(earlier.ready, r.ready...), files{}, false, false
}

func (w *Writer) writeEntry(r *Recording, inline []byte, put, putOutput *sqlite3.Stmt) error {
	e, was := r.maskedEntry(), r.written
	e.writer, e.Incomplete = w.name, r.files.lost
	e.OutputBytes, e.MissingBytes, e.fileBytes = was.OutputBytes, r.files.missing, was.fileBytes
	if e == was && r.files.offset-was.OutputBytes < min(rewriteBytes, w.CommandBytes) {
		return nil
	}
	if e.OutputBytes, e.fileBytes = r.files.offset, 0; inline == nil && e.OutputBytes > 0 {
		e.fileBytes = w.filesSize(e)
	}
	r.written = e
	if err := step(put, e.fields(), nil, nil); err != nil || inline == nil {
		return err
	}
	return step(putOutput, []any{&e.ID, &inline}, nil, nil)
}

// Changed reports whether there is anything to write.
func (r *Recording) Changed() bool {
	return len(r.ready) > 0 || r.written.ID == "" || r.resumed || !r.Entry.Ended.IsZero()
}
