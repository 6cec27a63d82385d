package history

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode/transcript"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWriter(t testing.TB) *Writer {
	w := &Writer{Record: Record{
		Dir: filepath.Join(t.TempDir(), "history"), Age: 30 * 24 * time.Hour, Bytes: 1 << 30, CommandBytes: 64 << 20,
	}}
	t.Cleanup(w.Close)
	return w
}

func begin(id string) *Recording {
	return &Recording{Entry: Entry{ID: id, Command: "make " + id, Started: time.Now(), Outcome: Running, Width: 80, Height: 24}}
}

func (r *Recording) end(status int) *Recording {
	r.Entry.Ended, r.Entry.Outcome, r.Entry.ExitStatus = r.Entry.Started.Add(time.Second), "exited", &status
	return r
}

func (r *Recording) with(output string, secrets ...transcript.Secret) *Recording {
	var pieces []transcript.Piece
	if output != "" {
		pieces = append(pieces, transcript.Piece{Time: time.Now(), Data: []byte(strings.ReplaceAll(output, "\n", "\r\n"))})
	}
	r.Add(pieces, secrets)
	return r
}

func write(t testing.TB, w *Writer, recordings ...*Recording) {
	t.Helper()
	check(t, w.Write(recordings, nil))
}

func find(t testing.TB, r Record, id string) Entry {
	t.Helper()
	e, found, err := r.Find(id)
	if check(t, err); !found {
		t.Fatalf("%s is not in the record", id)
	}
	return e
}

// printedBy is a command's output, with each gap in angle brackets.
func printedBy(t testing.TB, r Record, id string) string {
	t.Helper()
	var out strings.Builder
	_, err := r.Print(t.Context(), find(t, r, id), false, &out, func(gap string) { out.WriteString("<" + gap + ">") })
	check(t, err)
	return out.String()
}

func ids(t testing.TB, r Record, q Query) (found []string) {
	t.Helper()
	for e, err := range r.List(t.Context(), q) {
		check(t, err)
		found = append(found, e.ID)
	}
	return found
}

func wantEqual[T any](t testing.TB, got, want T) {
	t.Helper()
	if got, want := fmt.Sprint(got), fmt.Sprint(want); got != want {
		t.Fatalf("got %.600q, want %.600q", got, want)
	}
}

// onDisk is all that the record's files hold, unpacked, and their size.
func onDisk(t testing.TB, r Record) (content string, size int) {
	check(t, filepath.WalkDir(r.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		size += len(data)
		if plain, notPacked := gzip.NewReader(bytes.NewReader(data)); notPacked == nil {
			data, err = io.ReadAll(plain)
		}
		content += string(data)
		return err
	}))
	return content, size
}

func numbered(from, to int) string {
	var out strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&out, "%06d\n", n)
	}
	return out.String()
}

func TestALongOutputKeepsItsStartAndItsEnd(t *testing.T) {
	w := newWriter(t)
	w.CommandBytes = 64 << 10
	write(t, w, begin("fits").end(0).with(numbered(0, 8000)))
	wantEqual(t, printedBy(t, w.Record, "fits"), numbered(0, 8000))

	long := begin("long")
	for n := 0; n < 50000; n += 10000 {
		write(t, w, long.with(numbered(n, n+10000)))
	}
	write(t, w, long.end(0).with(""))
	e := find(t, w.Record, "long")
	head, rest, _ := strings.Cut(printedBy(t, w.Record, "long"), "<")
	gap, tail, _ := strings.Cut(rest, ">")
	const line = len("000000\n")
	wantEqual(t, head, numbered(0, 4096))
	wantEqual(t, tail, numbered(50000-len(tail)/line, 50000))
	missing := int64(50000-len(head+tail)/line) * int64(line+1)
	wantEqual(t, []any{gap, e.MissingBytes, e.OutputBytes}, []any{fmt.Sprint(missing, " bytes of output are missing here"), missing, 400000})
	if kept := e.OutputBytes - missing; kept > w.CommandBytes || kept < w.CommandBytes*3/4 {
		t.Errorf("%d bytes are kept", kept)
	}
}

func TestOutputBeyondOnePageIsPrintedOnce(t *testing.T) {
	w, r := newWriter(t), begin("large")
	for n := 0; n < 400000; n += 5000 {
		r.with(numbered(n, n+5000))
	}
	write(t, w, r.end(0))
	wantEqual(t, printedBy(t, w.Record, "large"), numbered(0, 400000))
}

const token = "ghp_A1b2C3d4E5f6G7h8I9j0"

var secret = transcript.NewSecret("TOKEN", "", token, "")

func TestNoPartOfASplitSecretIsWritten(t *testing.T) {
	w := newWriter(t)
	var recordings []*Recording
	for at := 1; at < len(token); at++ {
		r := begin(fmt.Sprint("c", at))
		r.Entry.Command = "curl -H " + token
		recordings = append(recordings, r.with("first\nkey="+token[:at], secret))
	}
	write(t, w, recordings...)
	wantEqual(t, printedBy(t, w.Record, "c3"), "first\n")
	for i, r := range recordings {
		r.end(0).with("\x1b[01;31m\x1b[K"+token[i+1:]+" last\n", secret)
	}
	write(t, w, recordings...)
	for _, r := range recordings {
		wantEqual(t, printedBy(t, w.Record, r.Entry.ID), "first\nkey=[secret:TOKEN] last\n")
	}
	wantEqual(t, find(t, w.Record, "c1").Command, "curl -H [secret:TOKEN]")
	if content, _ := onDisk(t, w.Record); strings.Contains(content, "=g") || strings.Contains(content, "j0") {
		t.Error("a part of the secret is on the disk")
	}
}

func TestASecretThatIsLearntLateIsRemoved(t *testing.T) {
	w, r := newWriter(t), begin("late")
	r.Entry.Command = "echo " + token
	write(t, w, r.with("\x1b[?1049hmenu").with(token+"\x1b[?1049l").with(token[:5]).with(token[5:]+"\n"))
	write(t, w, r.end(0).with("done\n", secret))
	wantEqual(t, strings.Fields(printedBy(t, w.Record, "late")), []string{"[secret:TOKEN]", "[secret:TOKEN]", "done"})
	if content, _ := onDisk(t, w.Record); strings.Contains(content, "ghp_") || strings.Contains(content, token[5:]) {
		t.Error("the secret is still on the disk")
	}
}

func TestTheOldestGoFirst(t *testing.T) {
	w := newWriter(t)
	w.Bytes = 1 << 20
	expired, running := begin("expired"), begin("running")
	expired.Entry.Started, running.Entry.Started = time.Now().Add(-w.Age-time.Hour), time.Now().Add(-2*w.Age)
	write(t, w, expired.end(0).with(numbered(0, 2000)), running.with("up\n"))
	wantEqual(t, ids(t, w.Record, Query{}), []string{"running"})

	random, all := rand.NewChaCha8([32]byte{}), []string{}
	for n := range 20 {
		data := make([]byte, 100<<10)
		_, _ = random.Read(data)
		all = append(all, fmt.Sprint("c", n))
		write(t, w, begin(all[n]).end(0).with(fmt.Sprintf("%x", data)))
	}
	kept := ids(t, w.Record, Query{OldestFirst: true})
	wantEqual(t, kept, append([]string{"running"}, all[len(all)-len(kept)+1:]...))
	if _, size := onDisk(t, w.Record); size > 1<<20 || size < 3<<18 {
		t.Errorf("the record has %d bytes", size)
	}

	check(t, w.Clear())
	wantEqual(t, ids(t, w.Record, Query{}), nil)
	write(t, w, running.end(0).with("down\n"))
	wantEqual(t, printedBy(t, w.Record, "running"), "<4 bytes of output are missing here>down\n")
}

func TestWritersAndMachinesAreReadTogether(t *testing.T) {
	first, start := newWriter(t), time.Now()
	nth := func(n int) *Recording {
		r := begin(fmt.Sprintf("c%03d", n))
		r.Entry.Started = start.Add(time.Duration(n/2) * time.Millisecond)
		return r.end(0)
	}
	var want []string
	var elsewhere []*Recording
	for n := range 400 {
		if want = append(want, nth(n).Entry.ID); n%4 == 0 {
			elsewhere = append(elsewhere, nth(n))
		}
	}
	write(t, first, elsewhere...)
	check(t, os.Rename(first.path(thisMachine(), ""), first.path("elsewhere", "")))
	var writers sync.WaitGroup
	for lane := 1; lane < 4; lane++ {
		writers.Go(func() {
			w := Writer{Record: first.Record}
			defer w.Close()
			for n := lane; n < 400; n += 80 {
				var batch []*Recording
				for i := range 20 {
					batch = append(batch, nth(n+4*i))
				}
				if err := w.Write(batch, nil); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	wantEqual(t, ids(t, first.Record, Query{OldestFirst: true}), want)
	slices.Reverse(want)
	wantEqual(t, ids(t, first.Record, Query{}), want)
	wantEqual(t, len(ids(t, first.Record, Query{Local: true})), 300)
}

func TestAJobIsResumedAfterItsWriterWasKilled(t *testing.T) {
	for _, c := range []struct {
		screen  string
		partial bool
		want    string
	}{
		{"a\nb\nb\nc done\nd\n", false, "a\nb\nb\nc done\nd\n"},
		{"b\nc done\n", true, "a\nb\nb\nc done\n"},
		{"b\nb\nb\n", true, "a\nb\nb\nc\n<some output may be missing here>b\nb\nb\n"},
		{"y\nz", true, "a\nb\nb\nc\n<some output may be missing here>y\nz\n"},
	} {
		w := newWriter(t)
		write(t, w, begin("job").with("a\nb\nb\nc"))
		wantEqual(t, find(t, w.Record, "job").State(), "running")
		file, err := os.OpenFile(w.path(thisMachine(), "job.gz"), os.O_WRONLY|os.O_APPEND, 0)
		check(t, err)
		_, err = file.WriteString("\x1f\x8b\x08\x00")
		check(t, errors.Join(err, file.Close(), w.lock.Close()))
		wantEqual(t, find(t, w.Record, "job").State(), "unknown, incomplete")

		next, job := &Writer{Record: w.Record}, begin("job")
		job.Continue()
		job.Resume(w.Record, c.screen, c.partial)
		write(t, next, job.end(3).with(""))
		next.Close()
		wantEqual(t, printedBy(t, w.Record, "job"), c.want)
		wantEqual(t, find(t, w.Record, "job").Incomplete, strings.Contains(c.want, "<"))
	}
}

func TestTheJournalIsAsPrivateAsTheIndex(t *testing.T) {
	w := newWriter(t)
	w.Dir += " a+b&c=d?e#f%20é"
	write(t, w, begin("old").end(0))
	db, err := w.open(thisMachine(), true)
	check(t, err)
	defer db.Close()
	check(t, db.Exec(`BEGIN; DELETE FROM commands`))
	info, err := os.Stat(w.path(thisMachine(), indexFile+"-journal"))
	check(t, err)
	wantEqual(t, info.Mode(), 0o600)
}

func TestWhatCannotBeUnderstoodIsLeftAlone(t *testing.T) {
	for complaint, spoil := range map[string]func([]byte){
		"a newer panewire": func(index []byte) { index[63]++ }, // SQLite's user_version
		"is damaged":       func(index []byte) { copy(index, "this is no database at all") },
	} {
		w := newWriter(t)
		write(t, w, begin("old").end(0).with(numbered(0, 2000)))
		path := w.path(thisMachine(), indexFile)
		index, err := os.ReadFile(path)
		check(t, err)
		spoil(index)
		check(t, os.WriteFile(path, index, 0o600))
		before, _ := onDisk(t, w.Record)

		_, listing := w.First(Query{}, 1)
		failures := []error{w.Write([]*Recording{begin("new").with(numbered(0, 2000))}, nil), listing, w.Check()}
		if complaint == "a newer panewire" {
			failures = append(failures, w.Clear())
		}
		for i, err := range failures {
			if err == nil || !strings.Contains(err.Error(), complaint) || !strings.Contains(err.Error(), path) {
				t.Errorf("step %d: got %v, want %q", i, err, complaint)
			}
		}
		if after, _ := onDisk(t, w.Record); after != before {
			t.Errorf("%s: the record was changed", complaint)
		}
	}
}

func TestOutputThatCouldNotBeWrittenIsToldAsMissing(t *testing.T) {
	w, r := newWriter(t), begin("job")
	write(t, w, r.with("a\n"))
	path := w.path(thisMachine(), "job.gz")
	check(t, errors.Join(os.Rename(path, path+".kept"), os.Mkdir(path, 0o700)))
	if w.Write([]*Recording{r.with("b\n")}, nil) == nil {
		t.Fatal("no error")
	}
	check(t, errors.Join(os.Remove(path), os.Rename(path+".kept", path)))
	write(t, w, r.end(0).with("c\n"))
	wantEqual(t, printedBy(t, w.Record, "job"), "a\n<3 bytes of output are missing here>c\n")
	wantEqual(t, find(t, w.Record, "job").MissingBytes, 3)

	path = w.path(thisMachine(), indexFile)
	check(t, errors.Join(os.Rename(path, path+".kept"), os.Mkdir(path, 0o700)))
	if w.Write([]*Recording{begin("meanwhile").end(1).with("d\n")}, nil) == nil {
		t.Fatal("no error")
	}
	check(t, errors.Join(os.Remove(path), os.Rename(path+".kept", path)))
	write(t, w)
	wantEqual(t, printedBy(t, w.Record, "meanwhile"), "<3 bytes of output are missing here>")
}

// BenchmarkListing has 100,000 commands in ten projects, of which one in a hundred has failed.
func BenchmarkListing(b *testing.B) {
	w := newWriter(b)
	for batch := range 100 {
		var recordings []*Recording
		for i := range 1000 {
			r := begin(fmt.Sprintf("%010x", uint32(batch*1000+i)*0x9e3779b1))
			r.Entry.Project = fmt.Sprint("/home/me/src/project", i%10)
			r.Entry.Directory, r.Entry.Job = r.Entry.Project, i%50 == 0
			recordings = append(recordings, r.end(i%100/99).with(numbered(0, 40)))
		}
		write(b, w, recordings...)
	}
	const project = "/home/me/src/project0"
	for name, q := range map[string]Query{
		"all": {}, "failed": {Failed: true}, "here": {Under: project}, "nothing here": {Under: "/srv"},
		"running": {Project: project, Running: new(true)}, "unknown name": {Project: project, Name: "dev"},
		"project": {Project: project}, "jobs": {Jobs: true},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := w.First(q, 100)
				if check(b, err); q.Project != "" || q.Jobs {
					_, err = w.Count(q)
					check(b, err)
				}
			}
		})
	}
}
