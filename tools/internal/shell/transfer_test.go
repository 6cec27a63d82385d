package shell

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestNoInputOfATransferCanRunInAShell(t *testing.T) {
	harmless := regexp.MustCompile(`^([A-Za-z0-9+/=.-]{1,57}\x15)+$`)
	pair := regexp.MustCompile(`[a-z]{2}`)
	transfer := Transfer{ID: "1", Label: "# x", Path: "a\nb 'c' $(d)"}
	inputs := []string{LastRequest, StopRequest, ReadRequest(1), ReadRequest(999_999)}
	for _, rows := range []int{0, 7, 10_000} {
		script := transfer.Script(rows)
		if inputs = append(inputs, script); !strings.Contains(transfer.Command(), fmt.Sprintf("head -c %d|", len(script))) {
			t.Errorf("%s does not read a script of %d bytes", transfer.Command(), len(script))
		}
	}
	for _, size := range []int{1, 2, 3, 35, 36, 37, 100_000} {
		piece := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(piece)
		request := WriteRequest(piece)
		header, text := request[:8], request[8:]
		got, err := base64.StdEncoding.DecodeString(strings.NewReplacer(".", "", "\x15", "").Replace(text))
		if inputs = append(inputs, request); err != nil || !bytes.Equal(got, piece) || header != ReadRequest(len(text)) {
			t.Errorf("%d bytes were sent as %.100q: %v", size, request, err)
		}
	}
	for _, input := range inputs {
		if !harmless.MatchString(input) || pair.MatchString(input) {
			t.Errorf("%.200q is not harmless", input)
		}
	}
}

func TestAPieceIsChecked(t *testing.T) {
	good := fmt.Sprintf("%x:YWJj", sha256.Sum256([]byte("YWJj")))
	for _, c := range []struct {
		answer string
		size   int
		want   string
	}{
		{good, 10, "abc"},
		{"!" + good, 3, "abc"},
		{"!" + good, 10, "failed to read"},
		{strings.Replace(good, "YWJj", "YWJk", 1), 10, "changed on their way"},
		{strings.TrimSuffix(good, "YWJj"), 10, "changed on their way"},
		{":", 10, "changed on their way"},
	} {
		if piece, err := ParsePiece(c.answer, c.size); !strings.Contains(fmt.Sprint(string(piece), err), c.want) {
			t.Errorf("%q gave %q, %v; want %q", c.answer, piece, err, c.want)
		}
	}
}
