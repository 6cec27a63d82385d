package history

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The ends of the names of a command's files. The last becomes the one before it when it is full.
const headFile, olderFile, newestFile = ".gz", ".1.gz", ".2.gz"

var outputFiles = [...]string{headFile, olderFile, newestFile}

// longestEvent keeps a damaged length from being allocated.
const longestEvent = 1 << 30

// event is output at one time or, without data, a place where some is missing.
type event struct {
	time    time.Duration // since the command's start
	data    []byte
	offset  int64 // in the command's output; set when it is written
	missing int64 // bytes; 0 if that is not known
}

// length is how far it moves the offset.
func (e event) length() int64 { return max(int64(len(e.data))+e.missing, 1) }

// encode writes to a writer that keeps its first error.
func (e event) encode(w io.Writer) {
	fmt.Fprintf(w, "%d %d %d\n", e.time.Milliseconds(), e.offset, len(e.data))
	_, _ = w.Write(e.data)
}

func (r Record) outputPath(e Entry, suffix string) string {
	return r.path(e.Machine, filepath.Base(e.ID+suffix))
}

// events visits a command's output from an offset on, and moves that. The entry must come from a query with ID or Grep.
func (r Record) events(e Entry, offset *int64, visit func(event) error) error {
	if e.inline != "" {
		return decode(strings.NewReader(e.inline), offset, visit)
	}
	// Last first, since a writer may rename it meanwhile. Offsets tell what is then read twice.
	var files [len(outputFiles)]*os.File
	for i := len(files) - 1; i >= 0 && (e.fileBytes > 0 || e.Open()); i-- {
		file, err := os.Open(r.outputPath(e, outputFiles[i]))
		if err == nil {
			defer file.Close()
			files[i] = file
		} else if !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	for _, file := range files {
		if file == nil {
			continue
		}
		plain, err := gzip.NewReader(file)
		if err == nil {
			err = decode(plain, offset, visit)
		}
		if _, fromVisit := errors.AsType[visitError](err); fromVisit {
			return err
		} else if err != nil && !isCutOff(err) {
			return fmt.Errorf("%s is damaged: %w", file.Name(), err)
		}
	}
	if missing := e.OutputBytes - *offset; missing > 0 && e.Outcome != Running {
		*offset = e.OutputBytes
		return visit(event{missing: missing})
	}
	return nil
}

// visitError is the failure of whoever takes the events, and no fault of the file.
type visitError struct{ error }

func (e visitError) Unwrap() error { return e.error }

// isCutOff reports the end of a file, which is still being written or whose writer was killed if it comes early.
func isCutOff(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

func decode(from io.Reader, offset *int64, visit func(event) error) error {
	for in := bufio.NewReader(from); ; {
		var milliseconds, at, length int64
		header, err := in.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if n, _ := fmt.Sscan(string(header), &milliseconds, &at, &length); n != 3 || uint64(length) > longestEvent {
			return errors.New("an event has no valid header")
		}
		e := event{time: time.Duration(milliseconds) * time.Millisecond, data: make([]byte, length)}
		if _, err := io.ReadFull(in, e.data); err != nil {
			return err
		}
		if at > *offset {
			err = visit(event{time: e.time, missing: at - *offset})
		}
		if at >= *offset && err == nil {
			*offset, err = at+e.length(), visit(e)
		}
		if err != nil {
			return visitError{err}
		}
	}
}
