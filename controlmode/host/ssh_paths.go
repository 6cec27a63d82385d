package host

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// followFunction replaces $p, a symlink, by its target.
const followFunction = `follow() {
	links=$((${links:-0} + 1))
	[ -h "$p" ] && [ $links -le 40 ] && target=$(readlink -n "$p" && echo .) || return
	case $target in /*) p=${target%.} ;; *) p=${p%/*}/${target%.} ;; esac
}
`

const resolveScript = followFunction + `
case $p in /*) ;; *) p=$PWD/$p ;; esac
rest=
until cd -P "$p/"; do
	[ -n "$p" ] || exit 1
	if [ -e "$p" ] && follow; then continue; fi
	rest=${p##*/}/$rest p=${p%/*}
done
put path "$PWD/$rest"`

func (r *remote) resolved(ctx context.Context, key, script string) (string, error) {
	return r.paths.get(key, func() (string, error) {
		got, err := r.query(ctx, script, "p", key)
		return path.Clean(got.first("path")), err
	})
}

func (r *remote) SocketDir(ctx context.Context) (string, error) {
	return r.resolved(ctx, "", `p=$TMUX_TMPDIR; [ -e "$p" ] || p=/tmp; p=$p/tmux-$(id -u) || exit 1`+"\n"+resolveScript)
}

func (r *remote) resolve(ctx context.Context, name string) (string, error) {
	return r.resolved(ctx, name, resolveScript)
}

func (r *remote) sockets(ctx context.Context, dir string) ([]string, error) {
	got, err := r.query(ctx, `
if [ -e "$dir" ] && ! { [ -d "$dir" ] && [ -r "$dir" ] && [ -x "$dir" ]; }; then put refused yes; fi
for file in "$dir"/* "$dir"/.*; do
	if [ -S "$file" ]; then put socket "$file"; fi
done`, "dir", dir)
	if got.first("refused") != "" {
		return nil, fmt.Errorf("cannot list tmux's sockets%s; check the permissions of %q", r.Where(), dir)
	}
	return slices.Sorted(slices.Values(got["socket"])), err
}

// expandScript makes $p absolute, below the home that $tilde names if it is set,
// and sets $known to the nearest thing above it that can be seen.
const expandScript = `
refuse() { put fault "$1"; exit 0; }
case $tilde in
'') case $p in /*) ;; *) p=$PWD/$p ;; esac ;;
?*[!A-Za-z0-9._-]* | ?[+-]*) refuse noHome ;;
*) eval "home=$tilde"; case $home in /*) p=$home/$p ;; *) refuse noHome ;; esac ;;
esac
put path "$p"
nearest() { known=${p%/*}; while [ -n "$known" ] && [ ! -e "$known" ]; do known=${known%/*}; done; known=${known:-/}; }
hidden() { nearest; [ -d "$known" ] && [ ! -x "$known" ]; }
`

var faults = map[string]fault{
	"noDirectory": noDirectory, "notDirectory": notDirectory, "cannotEnter": cannotEnter, "noHome": noHome,
	"isDirectory": isDirectory, "noParent": noParent, "cannotWrite": cannotWrite, "unknownReader": unknownReader,
}

func (r *remote) checkPath(ctx context.Context, asked, script string) (string, error) {
	tilde, rest := "", asked
	if strings.HasPrefix(asked, "~") {
		tilde, rest, _ = strings.Cut(asked, "/")
	}
	got, err := r.query(ctx, expandScript+script, "tilde", tilde, "p", path.Clean(rest), "asked", asked)
	if err != nil {
		return "", err
	}
	absolute := asked
	if found := got.first("path"); found != "" {
		absolute = path.Clean(found)
	}
	if why, refused := faults[got.first("fault")]; refused {
		return "", why.at(absolute, r.Where())
	}
	return absolute, nil
}

func (r *remote) checkDir(ctx context.Context, dir string) (string, error) {
	return r.checkPath(ctx, dir, `
hidden && refuse cannotEnter
[ -e "$p" ] || refuse noDirectory
[ -d "$p" ] || refuse notDirectory
cd "$p" || refuse cannotEnter`)
}

func (r *remote) checkWritable(ctx context.Context, file string) (string, error) {
	return r.checkPath(ctx, file, followFunction+`
case $asked in */) refuse isDirectory ;; esac
[ -d "$p" ] && refuse isDirectory
[ -p "$p" ] && refuse unknownReader
if [ -e "$p" ]; then
	[ -w "$p" ] && [ ! -S "$p" ] || refuse cannotWrite
else
	while follow; do :; done
	if [ -h "$p" ] || hidden; then refuse cannotWrite; fi
	[ -d "${p%/*}/" ] || refuse noParent
	[ -w "${p%/*}/" ] || refuse cannotWrite
fi`)
}

func (r *remote) checkProgram(ctx context.Context, name, dir, pathVar string) error {
	got, err := r.query(ctx, locateFunction+`
[ -z "$dir" ] || cd "$dir" || cd /
locate "$name" "${search:-$PATH}"
put status $s`, "name", name, "dir", dir, "search", pathVar)
	switch number(got.first("status")) {
	case statusNotFound:
		return programNotFound(name, r.Where())
	case statusNotExecutable:
		return notExecutable.at(name, r.Where())
	}
	return err
}
