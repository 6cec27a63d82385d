package controlmode_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	cm "github.com/panewire/panewire/controlmode"
)

// script plays tmux's side of a connection, for timing that tmux cannot be told to keep.
type script struct {
	*cm.Conn
	in  *bufio.Scanner
	out io.WriteCloser
}

func newScript(t *testing.T, opts cm.Options) *script {
	r, out := io.Pipe()
	in, w := io.Pipe()
	s := &script{cm.NewConn(r, w, opts), bufio.NewScanner(in), out}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func (s *script) receive() (line, sentinel string) {
	s.in.Scan()
	line = s.in.Text()
	s.in.Scan()
	return line, s.in.Text()
}

func (s *script) say(text string) { _, _ = io.WriteString(s.out, text) }

func block(number int, body string) string {
	return fmt.Sprintf("%%begin 1 %d 1\n%s%%end 1 %[1]d 1\n", number, body)
}

func rejection(sentinel string) string {
	return "%begin 1 99 1\nparse error: unknown command: " + sentinel + "\n%error 1 99 1\n"
}

func TestOnReplyKeepsItsPlaceAmongEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []string
		s := newScript(t, cm.Options{OnEvent: func(e cm.Event) { order = append(order, e.String()) }})
		s.Send(cm.Request{Commands: []cm.Command{echo("a"), echo("b")}, OnReply: func(r cm.Reply, _ error) {
			order = append(order, r.Lines()...)
			s.Send(request(echo("again")))
		}})
		_, sentinel := s.receive()
		s.say("%output %1 before\n" + block(1, "a\n") + "bare\n%begin 1 2 0\nhook\n%end 1 2 0\n" + block(3, "b\n") + "%output %1 after\n" + rejection(sentinel))
		line, _ := s.receive()
		synctest.Wait()
		wantLines(t, append(order, line), "%output %1 before", "bare", "%begin 1 2 0", "%end 1 2 0", "a", "b", "%output %1 after", "display-messag -p -- again")
	})
}

func TestTimeBehindAnsweredRequestsIsNotSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScript(t, cm.Options{})
		var last *cm.Pending
		for range 4 {
			last = s.Send(request(echo("x")))
		}
		go func() {
			for range 4 {
				_, sentinel := s.receive()
				time.Sleep(9 * time.Second)
				s.say(block(1, "x\n") + rejection(sentinel))
			}
		}()
		if _, err := last.Wait(t.Context()); err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		if _, err := s.Do(t.Context(), echo("x")); !errors.Is(err, cm.ErrTimeout) || time.Since(start) != 10*time.Second {
			t.Errorf("%v after %v", err, time.Since(start))
		}
	})
}

func TestRequestsGivenUpDuringAStallAreNeverWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScript(t, cm.Options{})
		first := s.Send(request(echo("first")))
		_, sentinel := s.receive()
		if _, err := first.Wait(t.Context()); !errors.Is(err, cm.ErrTimeout) {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := s.Do(ctx, echo("cancelled")); !errors.Is(err, context.DeadlineExceeded) || !errors.Is(err, cm.ErrNotSent) {
			t.Error(err)
		}
		s.Send(request(echo("kept")))
		s.say(block(1, "") + rejection(sentinel))
		line, _ := s.receive()
		wantLines(t, []string{line}, "display-messag -p -- kept")
	})
}

func TestQueueIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScript(t, cm.Options{})
		for range 16384 {
			s.Send(request())
		}
		if _, err := s.Do(t.Context()); !errors.Is(err, cm.ErrNotSent) || !strings.Contains(err.Error(), "16384 requests") {
			t.Error(err)
		}
	})
}

func TestReplyWithoutSentinel(t *testing.T) {
	two := []cm.Command{echo("a"), cm.Cmd("kill-session")}
	for name, test := range map[string]struct {
		cmds   []cm.Command
		stream string
		want   error
	}{
		"whole":         {two, block(1, "") + block(2, "") + "%exit\n", nil},
		"a block short": {two, block(1, "") + "%exit\n", cm.ErrClosed},
		"crash":         {two, block(1, "") + block(2, "") + "%exit server exited unexpectedly\n", cm.ErrClosed},
		"if-shell":      {[]cm.Command{cm.Cmd("if-shell", "true", "x")}, block(1, "") + "%exit\n", cm.ErrClosed},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newScript(t, cm.Options{})
			pending := s.Send(request(test.cmds...))
			s.receive()
			s.say(test.stream)
			_ = s.out.Close()
			if _, err := pending.Wait(t.Context()); !errors.Is(err, test.want) {
				t.Errorf("%s: got %v, want %v", name, err, test.want)
			}
		})
	}
}
