package controlmode_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	cm "github.com/panewire/panewire/controlmode"
)

func parse(stream, sentinel string, limit int) (events []cm.Event) {
	p := cm.Parser{
		OnEvent:  func(e cm.Event) { events = append(events, cm.Clone(e)) },
		Sentinel: func() string { return sentinel },
		Limit:    limit,
	}
	for chunk := range slices.Chunk([]byte(stream), 100) {
		_, _ = p.Write(chunk)
	}
	_ = p.Close()
	return events
}

func TestNotifications(t *testing.T) {
	for line, want := range map[string]cm.Event{
		`%output %1 a\015\134\9 b\40`:               &cm.Output{Pane: "%1", Data: []byte("a\r\\\\9 b\\40")},
		"%extended-output %2 15 new : a : b":        &cm.Output{Pane: "%2", Data: []byte("a : b"), Age: 15 * time.Millisecond},
		"%pause %1":                                 &cm.Notification{Kind: cm.Pause, Pane: "%1"},
		"%continue %1":                              &cm.Notification{Kind: cm.Continue, Pane: "%1"},
		"%pane-mode-changed %1":                     &cm.Notification{Kind: cm.PaneModeChanged, Pane: "%1"},
		"%layout-change @1 a b *Z":                  &cm.Notification{Kind: cm.LayoutChange, Window: "@1", Layout: "b", Text: "*Z"},
		"%window-add @1":                            &cm.Notification{Kind: cm.WindowAdd, Window: "@1"},
		"%unlinked-window-add @1":                   &cm.Notification{Kind: cm.WindowAdd, Window: "@1"},
		"%window-close @1":                          &cm.Notification{Kind: cm.WindowClose, Window: "@1"},
		"%unlinked-window-close @1":                 &cm.Notification{Kind: cm.WindowClose, Window: "@1"},
		"%unlinked-window-renamed @1 a b":           &cm.Notification{Kind: cm.WindowRenamed, Window: "@1", Text: "a b"},
		"%window-pane-changed @1 %2":                &cm.Notification{Kind: cm.WindowPaneChanged, Window: "@1", Pane: "%2"},
		"%session-changed $1 a b":                   &cm.Notification{Kind: cm.SessionChanged, Session: "$1", Text: "a b"},
		"%session-renamed $1 a b":                   &cm.Notification{Kind: cm.SessionRenamed, Session: "$1", Text: "a b"},
		"%session-window-changed $1 @2":             &cm.Notification{Kind: cm.SessionWindowChanged, Session: "$1", Window: "@2"},
		"%sessions-changed":                         &cm.Notification{Kind: cm.SessionsChanged},
		"%client-session-changed /dev/pts/1 $1 a b": &cm.Notification{Kind: cm.ClientSessionChanged, Client: "/dev/pts/1", Session: "$1", Text: "a b"},
		"%client-detached c":                        &cm.Notification{Kind: cm.ClientDetached, Client: "c"},
		"%paste-buffer-changed a b":                 &cm.Notification{Kind: "paste-buffer-changed", Text: "a b"},
		"%paste-buffer-deleted a":                   &cm.Notification{Kind: "paste-buffer-deleted", Text: "a"},
		"%subscription-changed n $1 @2 3 - : a : b": &cm.Notification{Kind: cm.SubscriptionChanged, Text: "n $1 @2 3 - : a : b"},
		"%config-error f:1: bad":                    &cm.Notification{Kind: "config-error", Text: "f:1: bad"},
		"%message a b":                              &cm.Notification{Kind: "message", Text: "a b"},
		"%exit":                                     &cm.Notification{Kind: cm.Exit},
		"%exit too far behind":                      &cm.Notification{Kind: cm.Exit, Text: "too far behind"},
		"%novel 1":                                  &cm.Notification{Kind: cm.Unknown},
		"%window-add 1":                             &cm.Notification{Kind: cm.Unknown},
		"%end 1 2 1":                                &cm.Notification{Kind: cm.Unknown},
		"bare":                                      &cm.Notification{Kind: cm.Text, Text: "bare"},
	} {
		n, isNotification := want.(*cm.Notification)
		if isNotification {
			n.Line = line
		}
		got := parse(line+"\n", "", 0)
		if !reflect.DeepEqual(got, []cm.Event{want}) {
			t.Errorf("%s: got %#v", line, got)
		} else if isNotification && got[0].String() != line {
			t.Errorf("%s: prints as %s", line, got[0])
		}
	}
}

func kinds(events []cm.Event) (names []string) {
	for _, e := range events {
		names = append(names, strings.Trim(strings.Fields(e.String())[0], "%:"))
	}
	return names
}

func TestImitatedFraming(t *testing.T) {
	for name, test := range map[string]struct{ stream, want string }{
		"its own end":       {block(1, "%end 1 1 1\n%exit\n"), "begin end answered"},
		"its own two edges": {block(1, "%end 1 1 1\n%exit\n%begin 1 1 1\n"), "begin end answered"},
		"an earlier end":    {block(1, "") + block(2, "%end 1 1 1\n%exit\n"), "begin end begin end answered"},
		"a whole block":     {block(1, block(2, "")+"%exit\n") + block(2, ""), "begin end begin end answered"},
		"a sentinel":        {block(1, "%end 1 1 1\n"+rejection("guess")+"%exit\n"), "begin end answered"},
		"two readings":      {block(1, "") + block(2, "%end 1 1 1\n%exit\n%begin 1 2 1\n"), "gap answered"},
	} {
		if got := strings.Join(kinds(parse(test.stream+rejection("word")+"%pause %1\n", "word", 0)), " "); got != test.want+" pause" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestLimits(t *testing.T) {
	long := strings.Repeat(`ab\033`, 500)
	var data []byte
	for _, e := range parse("%output %1 "+long+"\n", "", 300) {
		data = append(data, e.(*cm.Output).Data...)
	}
	wantLines(t, []string{string(data)}, strings.Repeat("ab\x1b", 500))
	wantLines(t, kinds(parse(long+"\n%exit\n", "", 300)), "gap", "exit")
	wantLines(t, kinds(parse(block(1, long+"\n%pause %1\n")+"%exit\n", "", 300)), "gap", "exit")
	wantLines(t, kinds(parse(block(1, strings.Repeat("\n", 100))+rejection("w")+"%exit\n", "w", 1000)), "gap", "answered", "exit")
}

// outputStream returns 1 MB of %output from three panes.
func outputStream(perLine int, text func(int) string) []byte {
	var stream bytes.Buffer
	for i := 0; stream.Len() < 1<<20; {
		fmt.Fprintf(&stream, "%%output %%%d ", stream.Len()%3)
		for range perLine {
			i++
			stream.WriteString(text(i) + `\015\012`)
		}
		stream.WriteByte('\n')
	}
	return stream.Bytes()
}

func number(i int) string { return fmt.Sprint(100000 + i) }

func logLine(i int) string {
	return fmt.Sprintf(`\033[32mok\033[0m  example.com/project/internal/package%d\0110.013s coverage: 81.2%% of statements`, i)
}

func TestOutputDoesNotAllocate(t *testing.T) {
	stream, p := outputStream(5, number), cm.Parser{OnEvent: func(cm.Event) {}}
	if n := testing.AllocsPerRun(3, func() { _, _ = p.Write(stream[:1000]); _, _ = p.Write(stream[1000:]) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkParserOutput(b *testing.B) {
	for name, stream := range map[string][]byte{
		"seq": outputStream(200, number), "log": outputStream(20, logLine), "one-row-lines": outputStream(1, logLine),
	} {
		b.Run(name, func(b *testing.B) {
			p := cm.Parser{OnEvent: func(cm.Event) {}}
			b.SetBytes(int64(len(stream)))
			b.ReportAllocs()
			for b.Loop() {
				for chunk := range slices.Chunk(stream, 64<<10) {
					_, _ = p.Write(chunk)
				}
			}
		})
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	f := connect(b, "", cm.Options{})
	b.ReportAllocs()
	for b.Loop() {
		if _, err := f.Do(b.Context(), cm.Cmd("capture-pane", "-p", "-t", f.pane)); err != nil {
			b.Fatal(err)
		}
	}
}
