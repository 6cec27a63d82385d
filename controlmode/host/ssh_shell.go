package host

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

const (
	// loginPatience covers what ConnectTimeout does not: authentication and the
	// login shell's start-up files.
	loginPatience = 30 * time.Second
	statusDigits  = 3
)

// shell is an sh on the far machine that runs scripts from its standard input,
// one at a time.
type shell struct {
	stdin, stdout, stderr *os.File
	stop                  context.CancelFunc
	exited                chan struct{}
	link                  *link
}

func (r *remote) openShell(ctx context.Context, controlMaster string) (*shell, error) {
	s, err := r.startShell(controlMaster)
	if err != nil {
		return nil, err
	}
	login, cancel := context.WithTimeout(ctx, loginPatience)
	defer cancel()
	_, err = r.ask(login, s, "s=0")
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = r.linkError(errNoShell, fmt.Sprintf("no answer in %v", loginPatience))
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (r *remote) startShell(controlMaster string) (*shell, error) {
	life, stop := context.WithCancel(r.children.Context())
	s := &shell{stop: stop, exited: make(chan struct{})}
	var stdin, stdout, stderr *os.File
	var failures [3]error
	stdin, s.stdin, failures[0] = os.Pipe()
	s.stdout, stdout, failures[1] = os.Pipe()
	s.stderr, stderr, failures[2] = os.Pipe()
	defer closeFiles(stdin, stdout, stderr)
	err := errors.Join(failures[:]...)
	if err == nil {
		cmd := r.ssh(life, controlMaster, "exec /bin/sh")
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
		started := make(chan error)
		if err = errClosed; r.children.Go(func() {
			_ = supervise(cmd, func(err error) { started <- err })
			s.noteExit()
		}) {
			err = <-started
		}
	}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("cannot start ssh: %w", err)
	}
	return s, nil
}

// noteExit bounds the wait for the pipes, which the master or a proxy command
// may still hold.
func (s *shell) noteExit() {
	for _, pipe := range []*os.File{s.stdin, s.stdout, s.stderr} {
		_ = pipe.SetDeadline(time.Now().Add(killDelay))
	}
	close(s.exited)
}

func (s *shell) close() {
	closeFiles(s.stdin, s.stdout, s.stderr)
	s.stop()
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// drain discards what a master logs, which would block it, until it ends.
func (s *shell) drain() {
	_, _ = io.Copy(io.Discard, s.stderr)
	s.close()
}

// ask runs script, which leaves its status in $s. On an error s is closed.
// Random marks fence the answer off from what the login shell and ssh print.
func (r *remote) ask(ctx context.Context, s *shell, script string) (Output, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	keepOpen := context.AfterFunc(ctx, s.close)

	mark := rand.Text()
	var stdout, stderr fenced
	var tasks sync.WaitGroup
	read := func(f *fenced, pipe *os.File) {
		if err := f.read(pipe, mark); errors.Is(err, errTooMuchOutput) {
			fail(err)
		}
	}
	tasks.Go(func() { read(&stdout, s.stdout) })
	tasks.Go(func() { read(&stderr, s.stderr) })
	// The braces make sh read all of it first, so a request cut short runs nothing.
	// A failed write shows as a missing answer.
	_, _ = fmt.Fprintf(s.stdin, "{ printf '%[1]s<'; printf '%[1]s<' >&2\n%[2]s\n"+
		"printf '%[1]s>%%03d' \"$s\"; printf '%[1]s>000' >&2; }\n", mark, script)
	tasks.Wait()

	if keepOpen() && stdout.complete && stderr.complete {
		return Output{Stdout: stdout.text, Stderr: stderr.text, Status: stdout.status}, nil
	}
	s.close()
	switch {
	case r.children.Context().Err() != nil:
		return Output{}, errClosed
	case ctx.Err() != nil:
		return Output{}, interrupted(ctx)
	}
	return Output{}, r.lostShell(stdout, stderr)
}

// fenced is one stream's share of an answer.
type fenced struct {
	text     string // everything that arrived, if not complete
	status   int
	begun    bool
	complete bool
}

func (f *fenced) read(pipe io.Reader, mark string) error {
	opening, closing := []byte(mark+"<"), []byte(mark+">")
	var data []byte
	chunk := make([]byte, 16<<10)
	for {
		n, err := pipe.Read(chunk)
		from := max(0, len(data)-len(closing)-statusDigits)
		data = append(data, chunk[:n]...)
		if i := bytes.Index(data[from:], closing); i >= 0 && len(data) >= from+i+len(closing)+statusDigits {
			_, body, _ := bytes.Cut(data[:from+i], opening)
			status := data[from+i+len(closing):][:statusDigits]
			*f = fenced{text: string(body), status: number(string(status)), begun: true, complete: true}
			return nil
		}
		if len(data) > maxOutput {
			return errTooMuchOutput
		}
		if err != nil {
			before, after, begun := bytes.Cut(data, opening)
			*f = fenced{text: string(before) + string(after), begun: begun}
			return err
		}
	}
}
