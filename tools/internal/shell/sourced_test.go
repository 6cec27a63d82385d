package shell

import (
	"strings"
	"testing"
)

func TestSourced(t *testing.T) {
	for command, want := range map[string]string{
		`source .env; env`:                       "/p/.env",
		`set -a && . "./a b" && (. ~/.x; . /y)`:  "/p/a b,~/.x,/y",
		`cd api && source ../.env && cd /; . z`:  "/p/.env,/z",
		`. $FILE; cd "$X" && . .env; echo . foo`: "",
		`source (`:                               "",
	} {
		if got := strings.Join(Sourced(command, "/p"), ","); got != want {
			t.Errorf("%s reads %q, want %q", command, got, want)
		}
	}
}
