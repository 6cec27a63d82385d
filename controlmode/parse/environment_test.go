package parse

import (
	"testing"

	"github.com/panewire/panewire/controlmode/internal/assert"
)

func TestReadEnvironment(t *testing.T) {
	env, err := ReadEnvironment(assert.Blocks("A=\"1\"; export A;\nunset B;\nC=\"x;\nunset D;\n\\\"; export C;\"; export C;")[0].Lines)
	assert.Equal(t, "error", err, nil)
	assert.Equal(t, "environment", env, Environment{Variables: map[string]string{"A": "1", "C": "x;\nunset D;\n\"; export C;"}, Removed: []string{"B"}})
	if _, err := ReadEnvironment(assert.Blocks(`A="cut`)[0].Lines); err == nil {
		t.Error("a value with no end was read")
	}
}
