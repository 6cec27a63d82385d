package history

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/panewire/panewire/tools/internal/cut"
)

// files is how far a command's output has been written. Half of the bound is for its start, and a quarter for each of
// the two files that hold its end.
type files struct {
	offset  int64
	held    [len(outputFiles)]int64 // bytes of output
	missing int64
	lost    bool // an unknown amount is missing too
}

var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // The level is valid.
	return w
}}

// skip counts an event that is not written, or cannot be.
func (f *files) skip(e event) {
	f.offset, f.missing = f.offset+e.length(), f.missing+e.length()
}

// append adds events to a command's files.
func (f *files) append(r Record, e Entry, events []event) (err error) {
	var batch []event
	var batched int64
	at := 0
	if f.held[2] > 0 {
		at = 2
	}
	flush := func() {
		if len(batch) > 0 && err == nil {
			err = appendMember(r.outputPath(e, outputFiles[at]), batch)
		}
		if err != nil {
			f.missing, f.held[at] = f.missing+batched, f.held[at]-batched
		}
		batch, batched = batch[:0], 0
	}
	for _, whole := range events {
		if whole.missing > 0 {
			f.skip(whole)
			continue
		}
		f.lost = f.lost || len(whole.data) == 0
		for _, part := range whole.split(r.CommandBytes / 16) {
			if at == 0 && f.held[0]+part.length() > r.CommandBytes/2 {
				flush()
				at = 2
			} else if at == 2 && f.held[2]+part.length() > r.CommandBytes/4 {
				flush()
				_ = os.Rename(r.outputPath(e, newestFile), r.outputPath(e, olderFile)) // It may have been removed.
				f.missing, f.held[1], f.held[2] = f.missing+f.held[1], f.held[2], 0
			}
			part.offset = f.offset
			batch, batched = append(batch, part), batched+part.length()
			f.offset, f.held[at] = f.offset+part.length(), f.held[at]+part.length()
		}
	}
	flush()
	return err
}

// split cuts an event into parts of at most a size, between lines where it can, and else between characters.
func (e event) split(size int64) (parts []event) {
	for size = max(size, 64); int64(len(e.data)) > size; {
		n := bytes.LastIndexByte(e.data[:size], '\n') + 1
		if n == 0 {
			n = max(len(cut.First(string(e.data[:size+1]), int(size))), 1)
		}
		parts, e.data = append(parts, event{time: e.time, data: e.data[:n]}), e.data[n:]
	}
	return append(parts, e)
}

// appendMember adds a gzip member to a file, or leaves the file as it was.
func appendMember(path string, events []event) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		if err = compress(file, events); err != nil {
			_ = file.Truncate(info.Size())
		}
	}
	return errors.Join(err, file.Close())
}

// compress holds no copy of the events, which in a flood are megabytes.
func compress(to io.Writer, events []event) error {
	w, out := compressors.Get().(*gzip.Writer), bufio.NewWriterSize(to, 32<<10)
	defer compressors.Put(w)
	w.Reset(out)
	for _, e := range events {
		e.encode(w)
	}
	return cmp.Or(w.Close(), out.Flush())
}

// filesSize is the room that a command's files take.
func (r Record) filesSize(e Entry) (size int64) {
	const block = 4 << 10
	for _, suffix := range outputFiles {
		if info, err := os.Stat(r.outputPath(e, suffix)); err == nil {
			size += (info.Size()/block + 1) * block
		}
	}
	return size
}

func (r Record) removeFiles(e Entry) {
	for _, suffix := range outputFiles {
		_ = os.Remove(r.outputPath(e, suffix)) // Most have only one.
	}
}
