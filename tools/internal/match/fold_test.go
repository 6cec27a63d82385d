package match

import (
	"bytes"
	"testing"
)

func TestFoldLowersOnlyASCIICapitals(t *testing.T) {
	// Every pair of neighbours at every place in a word, since a sum could carry from one byte to the next.
	var text, want []byte
	for pair := range 1 << 16 {
		text = append(text, byte(pair>>8), byte(pair))
	}
	for _, b := range text {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		want = append(want, b)
	}
	for skip := range 8 {
		if !bytes.Equal(fold(nil, text[skip:]), want[skip:]) {
			t.Errorf("wrong from offset %d", skip)
		}
	}
	if got := string(fold(nil, []byte("@AZ[É"))); got != "@az[É" {
		t.Errorf("text shorter than a word became %q", got)
	}
}
