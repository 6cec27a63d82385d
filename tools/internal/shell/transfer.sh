# One end of a file transfer, for any POSIX sh with the programs of BusyBox. transfer.go sets its variables and has the
# protocol. $modes is from the command that has read this script.

fail() { printf '%s\n' "$*"; exit 1; }
# What is still on its way must not reach the shell.
drain() { stty time 10 2>/dev/null; cat >/dev/null; }
say() { printf '\033]7771;%s\a' "$@" ,; }
encode() { base64 | fold; }
checksum() { set -- $(sha256sum 2>/dev/null || shasum -a 256); echo "$1"; }
attributes() { set -- $(ls -dn "$1"); echo "$1 $2 $3 $4"; }
name() { printf %s "$1" | encode; }
describe() {
	data=$(cd -P "${file%/*}/" && pwd -P) || exit 1
	set -- $(ls -dnL "$file" 2>/dev/null)
	say $(name "$named") : "$1" : "$5" : $(name "${data%/}/${file##*/}") : $(name "$(pwd -P 2>/dev/null)")
}

follow_links() {
	for n in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16; do
		[ -h "$file" ] || break
		data=$(readlink "$file") || exit 1
		case $data in /*) file=$data ;; *) file=${file%/*}/$data ;; esac
	done
	[ ! -h "$file" ] || fail "$file is a loop of symbolic links"
}

# Sets n to the size in the next request, and fails for the last.
request() {
	n=$(dd bs=1 count=8 2>/dev/null)
	n=${n%%.*}
	case $n in
	0) return 1 ;;
	-) fail 'the transfer was stopped' ;;
	'') fail 'nothing more arrived' ;;
	*[!0-9]*) drain; fail 'other input reached the pane' ;;
	esac
}

piece() {
	if [ "$line" = 0 ]; then
		dd bs="$n" count=1 <&3 || printf '\033]7771;!\a' >&0
	else
		{ tail -n "+$line" <&3 || printf '\033]7771;!\a' >&0; } | head -c "$n"
	fi 2>/dev/null
}

read_file() {
	[ -e "$file" ] || fail "$file does not exist, or its directory cannot be entered"
	[ -r "$file" ] || fail "$file may not be read by this user"
	exec 3<"$file"
	describe
	while request; do
		data=$(piece | encode)
		say "$(printf %s $data | checksum)" : $data
	done
	say read
}

create() { (set -C; : >"$1") 2>/dev/null && staged=$1; }

write_file() {
	[ "$masks" = 0 ] || [ "$(grep -cF '[secret' "$file" 2>/dev/null)" -ge "$masks" ] 2>/dev/null ||
		fail 'the content holds a mask such as [secret], which would take the place of the real value.' \
			'Change only the lines that you mean, as with sed, or edit a copy made with local_path'
	how=replaced
	if [ -e "$file" ]; then
		[ -w "$file" ] || fail "$file may not be written by this user"
		umask 077
		if create "${file%/*}/.panewire-$id"; then
			cp -a --attributes-only "$file" "$staged" 2>/dev/null
		else
			how=overwritten
			create "${TMPDIR:-/tmp}/.panewire-$id" || fail "no file can be made beside $file, or in ${TMPDIR:-/tmp}"
		fi
	else
		how=created
		mkdir -p "${file%/*}/" || exit 1
		[ -z "$private" ] || umask 077
		create "${file%/*}/.panewire-$id" || fail "no file can be made in ${file%/*}/"
	fi
	describe
	while request; do
		head -c "$n" | { tr -dc A-Za-z0-9+/= | base64 -d >>"$staged" || ! cat >/dev/null; } || exit 1
		say stored
	done
	[ "$(checksum <"$staged")" = "$sum" ] || fail 'the checksum came out wrong, so the file was left as it was'
	trap '' HUP INT QUIT TERM
	if [ "$how" = created ]; then
		[ -z "$executable" ] || chmod +x "$staged"
		mv -f "$staged" "$file" || exit 1
	elif [ "$how" = overwritten ] || ! replace 2>/dev/null; then
		how=overwritten data=$staged staged=
		cat "$data" >"$file" || fail "$file may be cut short, and all of the new content is in $data"
		staged=$data
	fi
	say "$how"
}

# Fails where a new file would differ: in its owner, its other names or its ACL, or as a mount point.
replace() {
	set -- $(attributes "$file")
	chown "$3:$4" "$staged"
	chmod "$(stat -c %a "$file" || stat -f %Mp%Lp "$file")" "$staged"
	[ "$(attributes "$staged")" = "$*" ] && mv -f "$staged" "$file"
}

# A lost link sends HUP twice, and the second must not stop this.
clean_up() { trap '' HUP; [ -z "$staged" ] || rm -f "$staged"; }

main() {
	exec >&0 2>&0
	export LC_ALL=C
	set -f
	staged=
	trap 'clean_up; stty "$modes"' EXIT
	trap 'clean_up; drain; fail it was interrupted' HUP INT QUIT TERM
	trap '' TSTP
	[ "$1" = 0 ] || printf '\033[%sA' "$1"
	printf '\r\033[2K%s\033[J\n' "$label" # tmux would save a screen that is cleared from its top
	for n in dd fold ls; do command -v $n >/dev/null || fail "that machine has no $n"; done
	command -v sha256sum >/dev/null || command -v shasum >/dev/null || fail 'that machine has no sha256sum'
	case $file in /*) ;; *) file=${PWD%/}/${file#./} ;; esac
	[ ! -e "$file" ] || [ -f "$file" ] || fail "$file is not a regular file"
	named=$file
	follow_links
	"$action"
	exit 0
}
