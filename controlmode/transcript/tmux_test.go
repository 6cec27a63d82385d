package transcript_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/tmuxtest"
	"github.com/panewire/panewire/controlmode/transcript"
)

var (
	record = flag.String("record", "", "write what real programs print to this directory, as fuzz seeds")
	cases  = flag.Int("cases", 40, "how many random streams to compare with tmux")
)

const tmuxConf = "set -g status off"

// mirror is a real pane and a transcript that follows it through pipe-pane.
type mirror struct {
	pane
	t        *testing.T
	tmux     *tmuxtest.Server
	id, pipe string
	fed      []byte
}

func startMirror(t *testing.T, tmux *tmuxtest.Server, width, height int, command string) *mirror {
	m := &mirror{t: t, tmux: tmux, pipe: filepath.Join(t.TempDir(), "pipe")}
	m.id = tmux.Session(filepath.Base(filepath.Dir(m.pipe)), "sh", "-c",
		fmt.Sprintf(`cd; tmux wait-for "$TMUX_PANE"; until [ "$(stty size)" = "%d %d" ]; do sleep .01; done; %s`, height, width, command))
	// The command waits until the pipe is open and the pane has its size.
	tmux.Run("resize-window", "-t", m.id, "-x", strconv.Itoa(width), "-y", strconv.Itoa(height))
	tmux.Run("pipe-pane", "-t", m.id, "cat >'"+m.pipe+"'")
	tmux.Run("wait-for", "-S", m.id)
	m.pane = newPane(width, height)
	return m
}

func (m *mirror) number(variable string) int {
	n, err := strconv.Atoi(m.tmux.Show(m.id, variable))
	if err != nil {
		m.t.Fatal(err)
	}
	return n
}

func (m *mirror) feed() {
	if data, err := os.ReadFile(m.pipe); err == nil {
		m.Write(data[len(m.fed):], epoch)
		m.fed = data
	}
}

func (m *mirror) capture(args ...string) []string {
	return strings.Split(m.tmux.Run(append([]string{"capture-pane", "-pJ", "-t", m.id}, args...)...), "\n")
}

// normalise drops what differs between versions of tmux: padding at the end
// of a line and, in lines that have tabs, the form of white space.
func normalise(ours, theirs []string) (got, want string) {
	for i := range min(len(ours), len(theirs)) {
		ours[i], theirs[i] = strings.TrimRight(ours[i], " \t"), strings.TrimRight(theirs[i], " \t")
		// tmux 3.2a captures the column that a wide character skips at the margin.
		theirs[i] = strings.NewReplacer("0 日", "0日", "日 本", "日本").Replace(theirs[i])
		if strings.Contains(ours[i]+theirs[i], "\t") {
			ours[i], theirs[i] = strings.Join(strings.Fields(ours[i]), ""), strings.Join(strings.Fields(theirs[i]), "")
		}
	}
	return strings.TrimRight(barred(ours), "| "), strings.TrimRight(barred(theirs), "| ")
}

func (m *mirror) screens() (got, want string) {
	var ours []string
	for _, l := range m.Screen() {
		ours = append(ours, l.Text)
	}
	theirs := m.capture()
	// The transcript gives the top line whole even if it began above the screen.
	if top := strings.TrimRight(theirs[0], " "); !m.Alternate() && len(ours[0]) > len(top) && top != "" && strings.HasSuffix(strings.TrimRight(ours[0], " "), top) {
		ours[0] = top
	}
	return normalise(ours, theirs)
}

// agree waits until the transcript's screen shows text and equals tmux's.
func (m *mirror) agree(text string) {
	m.t.Helper()
	var got, want string
	defer func() { equal(m.t, "screen", got, want) }()
	tmuxtest.Eventually(m.t, "the same screen, with "+text, func() bool {
		m.feed()
		got, want = m.screens()
		return got == want && strings.Contains(got, text)
	})
}

func (m *mirror) keys(until string, keys ...string) {
	m.t.Helper()
	m.tmux.Run(append([]string{"send-keys", "-t", m.id}, keys...)...)
	m.agree(until)
}

func (m *mirror) resize(width, height int) {
	m.tmux.Run("resize-window", "-t", m.id, "-x", strconv.Itoa(width), "-y", strconv.Itoa(height))
	m.Resize(m.number("pane_width"), m.number("pane_height"))
}

// finish compares the lines with tmux's history and screen.
func (m *mirror) finish() {
	m.t.Helper()
	got, want := normalise(m.Read(transcript.Query{}).Lines, m.capture("-S", "-"))
	equal(m.t, "lines", got, want)
	if *record != "" {
		width, height := m.Dimensions()
		seed := fmt.Sprintf("go test fuzz v1\n[]byte(%q)\nuint8(%d)\nuint8(%d)\nuint8(7)\n", m.fed, width-1, height-1)
		if err := os.WriteFile(filepath.Join(*record, filepath.Base(m.t.Name())), []byte(seed), 0o600); err != nil {
			m.t.Fatal(err)
		}
	}
}

func (m *mirror) editLines() {
	m.agree("$")
	m.keys("six seven", "echo one two three four five six seven eight nine")
	m.keys("echo zero one", "C-a", "C-f", "C-f", "C-f", "C-f", " zero")
	m.keys("echo zero two", "M-d")
	m.keys("eight 日本語", "C-e", "C-w", "日本語")
	m.keys("|zero two three four five six seven eight 日本語|$", "Enter")
	m.keys("|$ echo zero", "Up")
	m.keys("|$ seq 20", "C-u", "seq 20")
	m.keys("|20|$", "Enter")
	m.keys("|20|$ echo zero", "Up", "Up")
	m.keys("|short|$", "C-u", "echo short", "Enter")
}

// script runs shell text that ends by printing "end".
func script(text string) string { return text + "; printf end; exec cat" }

func TestRealPrograms(t *testing.T) {
	ended := func(m *mirror) { m.agree("end") }
	for _, c := range []struct {
		name, needs, command string
		drive                func(*mirror)
	}{
		{"bash", "bash", "bash", (*mirror).editLines},
		{"zsh", "zsh", "zsh -o emacs", (*mirror).editLines},
		{"progress", "sh", script(`for i in $(seq 100 -7 0); do printf '\r%d%% left\033[K' $i; done; echo`), ended},
		{"progress-lines", "sh", script(`seq 12; for i in 100 50 7; do printf '\033[3A'; printf '\033[2K%s '$i'\n' a b c; done`), ended},
		{"status-line", "sh", script(`printf '\033[1;7r'; for i in $(seq 20); do printf 'line %d\n\0337\033[8Hat %d\0338' $i $i; done`), ended},
		{"wide", "sh", script(`for i in 27 28 29 30; do printf '%0'$i'd日本語é😀\n' 0; done; printf 'a\tb\n'`), ended},
		{"resize", "sh", script(`seq 9; printf '%050d\n' 1 2`), func(m *mirror) {
			m.agree("end")
			for i, size := range [][2]int{{17, 8}, {60, 8}, {60, 4}, {30, 12}} {
				m.resize(size[0], size[1])
				m.keys(fmt.Sprintf("size%d|size%d", i, i), fmt.Sprint("size", i), "Enter")
			}
		}},
		{"vim", "vim", script(`seq 100 >file; echo before; vim -u NONE -i NONE -N -n file`), func(m *mirror) {
			m.agree("1|2|3")
			m.keys("49|50|51", "50G")
			m.keys("50|日本語 and a line that is wider than the pane", "o日本語 and a line that is wider than the pane", "Escape")
			m.keys("49|日本語", "kdd")
			m.keys("99|100", "G")
			m.keys("92|93", "C-y", "C-y", "C-y")
			m.keys("before|end", ":q!", "Enter")
		}},
		{"less", "less", script(`seq 100 >file; echo before; less file`), func(m *mirror) {
			m.agree("1|2|3")
			m.keys("9|10|11", "Space")
			m.keys("6|7|8", "kk")
			m.keys("77|78", "/77", "Enter")
			m.resize(20, 12)
			m.agree("86|87") // less drops keys that come with the signal
			m.keys("100|(END)", "G")
			m.keys("before|end", "q")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			tmuxtest.Need(t, c.needs)
			m := startMirror(t, tmuxtest.New(t, tmuxConf), 30, 8, c.command)
			c.drive(m)
			m.finish()
		})
	}
}

// randomStream makes text and the sequences on which all versions of tmux agree.
// It inserts one cell or row at a time: tmux forgets to blank some of a larger
// insertion near the edge, and the transcript does not copy that.
func randomStream(r *rand.Rand) string {
	var b strings.Builder
	for range 5 + r.IntN(40) {
		switch n := r.IntN(20); {
		case n < 7:
			from := r.IntN(26)
			b.WriteString("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"[from : from+1+r.IntN(20)])
		case n < 10:
			b.WriteString([]string{"\r\n", "\r\n", "\r", "\n", "\b", "é"}[r.IntN(6)])
		case n < 14:
			fmt.Fprintf(&b, "\x1b[%d%c", r.IntN(4), "ABCDEFGdZXPMST"[r.IntN(14)])
		case n < 16:
			fmt.Fprintf(&b, "\x1b[%d;%d%c", r.IntN(8), 1+r.IntN(8), "HHr"[r.IntN(3)])
		case n < 18:
			fmt.Fprintf(&b, "\x1b[%d%c", r.IntN(3), "KKJ"[r.IntN(3)])
		default:
			others := []string{"7", "8", "D", "E", "M", "c", "[@", "[L", "[31m", "[?6h", "[?6l", "[?1049h", "[?1049l", "]0;t\a", "(B"}
			b.WriteString("\x1b" + others[r.IntN(len(others))])
		}
	}
	return b.String()
}

func TestRandomSequencesAgainstTmux(t *testing.T) {
	const width, height = 12, 6
	tmux := tmuxtest.New(t, tmuxConf)
	tmux.Session("keep", "cat")
	file := filepath.Join(tmux.Dir, "stream")
	for seed := range uint64(tmuxtest.Rounds(*cases)) {
		stream := randomStream(rand.New(rand.NewPCG(seed, 0))) + "@"
		if err := os.WriteFile(file, []byte(stream+"\x1b]2;finished\a"), 0o600); err != nil {
			t.Fatal(err)
		}
		m := startMirror(t, tmux, width, height, "stty raw -echo; cat stream; exec cat")
		tmuxtest.Eventually(t, "the end of the stream", func() bool { return tmux.Show(m.id, "pane_title") == "finished" })
		m.print(stream)
		rows := strings.Split(tmux.Run("capture-pane", "-p", "-t", m.id), "\n")
		got, want := normalise(m.Rows(), rows)
		equal(t, fmt.Sprintf("rows of %q", stream), got, want)
		tmux.Run("kill-session", "-t", m.id)
	}
}

func (m *mirror) snapshot() transcript.Snapshot {
	return snapshot(m.number("pane_width"), m.number("pane_height"), m.number("cursor_x"), m.number("cursor_y"), m.capture("-S", "-")...)
}

func TestSeedFromTmux(t *testing.T) {
	tmuxtest.Need(t, "bash")
	m := startMirror(t, tmuxtest.New(t, tmuxConf), 30, 8, "bash")
	m.agree("$")
	m.keys("|日本|$", `seq 20; printf 'a\tb\n\n%040d\n日本\n' 1`, "Enter")
	late := newPane(80, 24)
	late.Seed(m.snapshot(), epoch)
	c := late.Now()
	m.keys("|59|60|$", "seq 51 60", "Enter")
	late.Seed(m.snapshot(), epoch)
	equal(t, "recovered", late.since(c), "$ seq 51 60|51|52|53|54|55|56|57|58|59|60|$ |")
	equal(t, "screen", late.screen(), m.screen())
	got, want := normalise(late.Read(transcript.Query{}).Lines, m.Read(transcript.Query{}).Lines)
	equal(t, "lines", got, want)
}
