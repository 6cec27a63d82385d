package shell

import (
	"slices"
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

func TestComputed(t *testing.T) {
	for command, want := range map[string][]string{
		`export TOKEN=$(vault read x); n=1; serve`:          {"TOKEN"},
		"KEY=\"a`cat key`\" serve":                          {"KEY"},
		`eval "$(sso login)"; . <(env); export $(cat .env)`: {"", "", ""},
		`echo $(date); eval ls; (A=$B)`:                     nil,
	} {
		if got := Computed(command); !slices.Equal(got, want) {
			t.Errorf("%s computes %q, want %q", command, got, want)
		}
	}
}
