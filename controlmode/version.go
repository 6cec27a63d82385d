package controlmode

import (
	"fmt"
	"strings"

	goversion "github.com/hashicorp/go-version"

	"github.com/panewire/panewire/controlmode/lazy"
)

// Version is a tmux version. The zero value is older than every release.
type Version struct {
	text    string
	ordered *goversion.Version
}

var releasePattern = lazy.Regexp(`^(next-)?(\d+\.\d+)([a-z])?(-rc\d*)?$`)

// ParseVersion reads the output of `tmux -V` or the value of #{version}.
//
// 3.3a comes after 3.3; next-3.8 and 3.8-rc come before 3.8 and after every 3.7;
// master comes last. OpenBSD's tmux counts as the release that it surely includes.
func ParseVersion(text string) (Version, error) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "tmux ")
	ordered, err := goversion.NewVersion(normalise(text))
	if err != nil {
		return Version{}, fmt.Errorf("%q is not a tmux version such as 3.3a", text)
	}
	return Version{text, ordered}, nil
}

// normalise turns tmux's letter into a patch number, which go-version would
// read as a prerelease. It returns "" for what is no version.
func normalise(text string) string {
	if text == "master" {
		return "9999"
	}
	if system, ok := strings.CutPrefix(text, "openbsd-"); ok {
		text = releaseInOpenBSD(system)
	}
	m := releasePattern().FindStringSubmatch(text)
	if m == nil {
		return ""
	}
	patch, prerelease := 0, m[4]
	if m[3] != "" {
		patch = int(m[3][0]-'a') + 1
	}
	if m[1] != "" {
		prerelease = "-next"
	}
	return fmt.Sprintf("%s.%d%s", m[2], patch, prerelease)
}

func releaseInOpenBSD(system string) string {
	v, err := goversion.NewVersion(system)
	if err != nil {
		return ""
	}
	releases := [][2]string{{"7.9", "3.6"}, {"7.7", "3.5a"}, {"7.5", "3.4"}, {"7.2", "3.3a"}, {"7.0", "3.2a"}}
	for _, pair := range releases {
		if v.GreaterThanOrEqual(goversion.Must(goversion.NewVersion(pair[0]))) {
			return pair[1]
		}
	}
	return "3.0" // the first to name OpenBSD's version as its own
}

// AtLeast reports whether v is release, such as "3.3a", or later. It is false
// when release is no version.
func (v Version) AtLeast(release string) bool {
	other, err := ParseVersion(release)
	return err == nil && v.ordered != nil && v.ordered.GreaterThanOrEqual(other.ordered)
}

// String returns the version as tmux spells it, without "tmux ".
func (v Version) String() string { return v.text }
