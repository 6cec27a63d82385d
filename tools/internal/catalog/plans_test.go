package catalog

import "testing"

func TestEachToolThatCanRunAProgramSaysWhich(t *testing.T) {
	for _, tool := range Tools {
		if runs := tool.OpenWorld && tool.Destructive; runs != tool.Plans() {
			t.Errorf("%s: its annotations say that it can run a program: %v; its arguments have a Plan for the policy: %v", tool.Name, runs, tool.Plans())
		}
	}
}
