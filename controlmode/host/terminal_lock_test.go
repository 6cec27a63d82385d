package host

import (
	"os"
	"testing"
)

func TestALockFileExcludesAndIsRemoved(t *testing.T) {
	path := t.TempDir() + "/lock"
	for range 2 {
		unlock, ok := tryLockFile(path)
		if _, twice := tryLockFile(path); !ok || twice {
			t.Fatalf("the first try gave %v and the second %v", ok, twice)
		}
		unlock()
		if _, err := os.Stat(path); err == nil {
			t.Fatal("the file is left")
		}
	}
}
