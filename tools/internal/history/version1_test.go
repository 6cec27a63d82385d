package history

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// Every later release must pass this test. Never change testdata/version1.
func TestVersion1CanBeReadAndAddedTo(t *testing.T) {
	w := newWriter(t)
	w.Age = 1 << 62
	check(t, os.CopyFS(w.Dir, os.DirFS("testdata/version1")))
	read := func() {
		t.Helper()
		wantEqual(t, ids(t, w.Record, Query{Project: "/src/shop"}), []string{"killed", "long", "small"})
		wantEqual(t, ids(t, w.Record, Query{Failed: true}), []string{"killed", "small"})
		wantEqual(t, ids(t, w.Record, Query{Name: "build", Unread: true}), []string{"long"})
		wantEqual(t, ids(t, w.Record, Query{Grep: "FAIL é", Under: "/src"}), []string{"small"})
		wantEqual(t, find(t, w.Record, "killed").State(), "unknown, incomplete")

		wantEqual(t, printedBy(t, w.Record, "small"), "FAIL é\ndone\n")
		wantEqual(t, printedBy(t, w.Record, "killed"), "before\n<some output may be missing here>after\n")
		wantEqual(t, printedBy(t, w.Record, "long"),
			numbered(0, 256)+"<4096 bytes of output are missing here>"+numbered(768, 1000))

		small := find(t, w.Record, "small")
		var cast strings.Builder
		check(t, w.Cast(small, &cast))
		wantEqual(t, cast.String(),
			`{"version":2,"width":80,"height":24,"timestamp":1767323045,"command":"make small","title":"Run the tests"}
[0.25,"o","\u001b[31mFAIL\u001b[0m é\r\n"]
[0.5,"o","50%\r\u001b[Kdone\r\n"]
`)
		encoded, err := json.Marshal(small)
		check(t, err)
		for field := range strings.SplitSeq(`"command_id":"small","name":"","job":false,"command":"make small",`+
			`"client":"agent","project":"/src/shop","directory":"/src/shop/api","host":"me@box",`+
			`"started":"2026-01-02T03:04:05.000006Z","ended":"2026-01-02T03:04:06.000006Z","outcome":"exited",`+
			`"exit_status":3,"decision":"ask","rule":"make","answer":"once","output_bytes":31,"missing_bytes":0,`+
			`"incomplete":false,"note":"A note."`, ",") {
			if !strings.Contains(string(encoded), field) {
				t.Errorf("%s is not in %s", field, encoded)
			}
		}
	}
	read()
	check(t, os.Rename(w.path("a.laptop.example", ""), w.path(thisMachine(), "")))
	write(t, w, begin("new").end(0).with("hello\n"))
	wantEqual(t, printedBy(t, w.Record, "new"), "hello\n")
	read()
	check(t, w.Check())
}
