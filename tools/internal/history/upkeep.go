package history

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/sys/unix"
)

const (
	pruneInterval = time.Hour
	// entryBytes is about the room that an entry takes in the index, besides its command and output.
	entryBytes = 400
)

const sizeQuery = `SELECT page_size * (page_count - freelist_count) + (SELECT total(file_bytes) FROM commands)
	FROM pragma_page_size, pragma_page_count, pragma_freelist_count`

// pruneIfDue removes the oldest commands, until what may be written before the next time fits the bound.
func (w *Writer) pruneIfDue(db index) error {
	room := w.Bytes / 32
	if w.sincePrune < room && time.Since(w.prunedAt) < min(pruneInterval, w.Age) {
		return nil
	}
	w.prunedAt, w.sincePrune = time.Now().Round(0), 0 // The monotonic clock stands still while a laptop sleeps.
	var size, own int64
	if err := db.run(sizeQuery, nil, []any{&size}, nil); err != nil {
		return err
	}
	var old []Entry
	e, oldest := Entry{Machine: db.machine}, time.Now().Add(-w.Age)
	err := db.run(`SELECT id, started, ended, file_bytes,
			length(command) + coalesce((SELECT length(events) FROM outputs WHERE id = commands.id), 0)
		FROM commands WHERE NOT `+isRunning+` ORDER BY started`, nil,
		[]any{&e.ID, &e.Started, &e.Ended, &e.fileBytes, &own}, func() bool {
			full, expired := size > w.Bytes-room, e.Started.Before(oldest)
			if full || expired && e.Ended.Before(oldest) {
				old, size = append(old, e), size-e.fileBytes-own-entryBytes
			}
			return (full || expired) && len(old) < 16*pageRows
		})
	if len(old) == 16*pageRows {
		w.prunedAt = time.Time{} // The rest goes with the next write.
	}
	for _, e := range old {
		if err == nil {
			w.removeFiles(e)
			err = db.run(`DELETE FROM commands WHERE id = ?`, []any{&e.ID}, nil, nil)
		}
	}
	w.removeLeftovers(oldest)
	return err
}

// removeLeftovers removes the locks of killed writers, and the records of machines that have long written nothing.
func (r Record) removeLeftovers(oldest time.Time) {
	entries, _ := os.ReadDir(r.Dir) // What stays is tried again.
	for _, entry := range entries {
		name := entry.Name()
		if writer, isLock := strings.CutSuffix(name, lockSuffix); isLock && !entry.IsDir() {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Minute && !r.alive(writer) {
				_ = os.Remove(filepath.Join(r.Dir, name))
			}
		} else if info, err := os.Stat(r.path(name, indexFile)); err == nil && name != thisMachine() &&
			info.ModTime().Before(oldest) && r.checkIndex(name, false) == nil {
			_ = os.RemoveAll(r.path(name, ""))
		}
	}
}

// checkIndex opens an index and, if thorough, reads all of it.
func (r Record) checkIndex(machine string, thorough bool) error {
	db, err := r.open(machine, false)
	if err != nil {
		return err
	}
	defer db.Close()
	verdict := "ok"
	if thorough {
		err = db.run(`PRAGMA quick_check(1)`, nil, []any{&verdict}, nil)
	}
	if verdict != "ok" {
		return sqlite3.CORRUPT
	}
	return err
}

// Clear removes every machine's commands, but leaves a newer format alone. Those that run are recorded from here on.
func (r Record) Clear() error {
	machines, err := r.machines()
	for _, machine := range machines {
		if failure := r.checkIndex(machine, false); errors.Is(failure, errNewer) {
			err = errors.Join(err, r.explain(machine, failure))
		} else {
			err = errors.Join(err, os.RemoveAll(r.path(machine, "")))
		}
	}
	return err
}

// Check reports what keeps the record from being written or read. It changes nothing.
func (r Record) Check() error {
	const leastFree = 1 << 20
	machines, err := r.machines()
	for _, machine := range machines {
		err = errors.Join(err, r.explain(machine, r.checkIndex(machine, true)))
	}
	nearest := r.path(thisMachine(), indexFile)
	for errors.Is(unix.Access(nearest, unix.F_OK), os.ErrNotExist) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
	}
	var disk unix.Statfs_t
	if failure := unix.Access(nearest, unix.W_OK); failure != nil {
		return errors.Join(err, fmt.Errorf("%s cannot be written: %w", nearest, failure))
	} else if unix.Statfs(nearest, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < leastFree {
		return errors.Join(err, fmt.Errorf("the disk that holds %s is full", nearest))
	}
	return err
}
