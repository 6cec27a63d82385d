# Prints the ids of all processes that descend from those in $1.
__pw_descendants() {
	command -p ps -A -o pid= -o ppid= 2>/dev/null | command -p awk -v roots=" $1 " '
		{ pids[NR] = $1; parent[$1] = $2 }
		END {
			for (n = 1; n <= NR; n++) {
				above = parent[pids[n]]
				while (above > 1 && !index(roots, " " above " ")) above = parent[above]
				if (above > 1) print pids[n]
			}
		}'
}
