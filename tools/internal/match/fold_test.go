package match

import "testing"

func TestFoldLowersOnlyASCIICapitals(t *testing.T) {
	if got := string(fold(nil, []byte("@AZ[É\xc1"))); got != "@az[É\xc1" {
		t.Errorf("got %q", got)
	}
}
