package conn

import (
	"testing"

	"github.com/panewire/panewire/controlmode/internal/assert"
)

func TestWhichSessionsEndWhenNobodyIsAttached(t *testing.T) {
	for option, want := range map[string]bool{
		"off\t": false, "0\t": false, "1\t": true, "on\t2": true,
		"keep-last\t": false, "keep-last\t1": false, "keep-last\t2": true,
		"keep-group\t": true, "keep-group\t1": false, "keep-group\t2": true,
	} {
		rows := attachments([]string{"a hook prints", "$0\t" + option + "\txterm\t/dev/pts/1\troot\t42\t100"})
		assert.Equal(t, option, len(rows) == 1 && rows[0].endsUnattached(), want)
	}
}
