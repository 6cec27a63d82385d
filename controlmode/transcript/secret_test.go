package transcript

import (
	"strings"
	"testing"
	"time"
)

func TestNoCutShowsPartOfASecret(t *testing.T) {
	// Nothing else that is printed has a capital.
	const secret = "QWERTY UIOPASDF"
	for name, printed := range map[string]string{
		"plain":         "a " + secret + " b\r\n",
		"two lines":     "a QW\r\nERTY UIOPASDF b\r\n",
		"three lines":   "a QWERTY\r\nUIOPASD\r\nF b\r\n",
		"coloured":      "a QWE\x1b[7mRTY UIOPASDF\x1b[m b\r\n",
		"rewritten":     "a QWERTY UI\ra " + secret + " b\r\n",
		"half printed":  "a QWERTY U",
		"scrolled away": "a QW\r\nERTY UIOPASDF b\r\n\r\n",
		"long ago":      strings.Repeat("x\r\n", redactStep/2-3) + "a QW\r\nERTY UIOPASDF b\r\n" + strings.Repeat("y\r\n", 9),
	} {
		t.Run(name, func(t *testing.T) {
			text := New(Options{Width: 12, Height: 4})
			text.Withhold(typed(secret))
			text.Write([]byte(printed), time.Now())
			see := func(lines ...string) {
				t.Helper()
				if all := strings.Join(lines, "\n"); all != strings.ToLower(all) {
					t.Fatalf("shown: %q", all)
				}
			}
			if all := strings.Join(text.Read(Query{}).Lines, "\n"); !strings.Contains(all, "a "+Redacted) {
				t.Fatalf("read: %q", all)
			}
			see(text.CursorLine())
			for _, line := range text.Screen() {
				see(line.Text)
			}
			end := text.Now().Pos
			for at := end - min(end, 45); at < end; at++ {
				for _, n := range []int{1, 2, 7, 17} {
					data, _ := text.Journal(nil, at, n)
					see(string(data))
					see(text.Read(Query{From: text.CursorAt(at), MaxBytes: n}).Lines...)
					see(text.Read(Query{To: at, MaxLines: n}).Lines...)
				}
				for page := (Page{Next: text.CursorAt(at), More: true}); page.More; {
					page = text.Read(Query{From: page.Next, Head: true, MaxBytes: 9})
					see(page.Lines...)
				}
			}
			text.Scan(Cursor{}, 0, func(line []byte, _ Cursor) bool { see(string(line)); return true })
		})
	}
}

func TestRedactLeavesTheRest(t *testing.T) {
	for text, want := range map[string]string{
		"enter password":            "enter password",
		"password123 password123 x": "[secret] [secret] x",
		"ababab":                    "[secret]",
		"a secret, a [secret]":      "a [secret], a [secret]",
		"pass\x1b[1mword123\x1b[m!": "[secret]\x1b[1m\x1b[m!",
		"cut \x1b[":                 "cut \x1b[",
	} {
		if got := typed("password123", "abab", "secret", "    ").Redact(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func typed(texts ...string) (secrets Secrets) {
	for _, text := range texts {
		secrets = append(secrets, NewSecret("", "", text, ""))
	}
	return secrets
}

func TestANamedSecretLeavesWordsAndItsContextAlone(t *testing.T) {
	secrets := Secrets{
		NewSecret("KEY", "", "development-key-0123456789", ""), NewSecret("TOKEN", "", "ghp_MadeUp0123456789", ""),
		NewSecret("URL", ":", "postgres", "@"), NewSecret("", "", "secret", ""),
	}
	for text, want := range map[string]string{
		"mode development":                  "mode development",
		"a development-key-0":               "a [secret:KEY]",
		"so far ghp_Mad":                    "so far ghp_Mad",
		"so far ghp_Made":                   "so far [secret:TOKEN]",
		"postgres://postgres:postgres@db/x": "postgres://postgres:[secret:URL]@db/x",
		"again [secret:TOKEN] and [secret]": "again [secret:TOKEN] and [secret]",
		"<ghp_MadeUp0123456789secret>":      "<[secret:TOKEN][secret]>",
	} {
		if got := secrets.RedactLines("", []string{text}, "")[0]; got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestOutputIsMaskedHoweverItIsDivided(t *testing.T) {
	const printed = "a \x1b[1mb\x1b[m QWERTYUIOP0123456789 c\r\n"
	for at := range len(printed) {
		text := New(Options{})
		text.Withhold(Secrets{NewSecret("key", "", "QWERTYUIOP0123456789", "")})
		text.Write([]byte(printed[:at]), time.Now())
		middle := text.Now().Pos
		begun := at - strings.IndexByte(printed, 'Q')
		if want := begun > 0 && begun < leastNamedPiece; text.Undecided(middle) != want {
			t.Errorf("after %q, Undecided is not %v", printed[:at], want)
		}
		text.Write([]byte(printed[at:]), time.Now())
		shown := string(text.MaskOutput([]byte(printed[:at]), 0, middle)) + string(text.MaskOutput([]byte(printed[at:]), middle, text.Now().Pos))
		if shown != strings.ToLower(shown) || !strings.Contains(shown, "[secret:key] c") && begun < 20 {
			t.Errorf("divided at %d: %q", at, shown)
		}
	}
}
