#!/bin/sh
# Usage: demo.sh [WORD...]
# Runs each example of examples/demo.txt on a new lab: as a dry run, for real, and once more, which must change
# nothing. With words, it runs only what one of them names: a kind of server, or an example.
# Ansible's output goes to build/demo.log.
set -eu
cd "$(dirname "$0")/.."

log=build/demo.log
last=build/demo-last.log

# play TITLE PLAYBOOK [FLAG...] logs one run, and prints how many of its tasks changed something.
play() {
	printf '\n=== %s: %s\n' "$2" "$1" >>"$log"
	shift
	status=0
	ansible-playbook -i localhost, "$@" >"$last" 2>&1 || status=$?
	cat "$last" >>"$log"
	[ "$status" -eq 0 ] || exit "$status"
	awk -F ' changed=' '/ : ok=[0-9]+ / { sum += $2 } END { print sum }' "$last"
}

# first_diff prints the first task of the last run that has a diff.
first_diff() {
	awk '/^TASK / { task = $0; sub(/ \*+$/, "", task) }
		/^--- before/ { print task; inside = 1 }
		inside && /^$/ { exit }
		inside' "$last"
}

three_runs() {
	dry=$(play 'dry run' "examples/$2" --check --diff)
	[ -s build/demo.diff ] || first_diff >build/demo.diff
	real=$(play 'for real' "examples/$2" --diff)
	again=$(play again "examples/$2")
	row "$2" "$1" "$dry" "$real" "$again"
	if [ "$again" != 0 ]; then
		echo "$2 changed something on its second run" >>"$log"
		exit 1
	fi
}

row() { printf '%-20s %-8s %8s %9s %6s\n' "$@"; }

# wanted PLAYBOOKS MODE WORD...
wanted() {
	names=",$1,$2,"
	shift 2
	for word in "$@"; do
		case $names in *",$word,"* | *",$word.yml,"*) return 0 ;; esac
	done
	[ $# -eq 0 ]
}

fail() {
	printf '\nThe demo failed. The end of %s:\n\n' "$log" >&2
	tail -n 40 "$log" >&2
	exit 1
}

# The lab runs this script again, with the playbooks, once its server is up.
if [ "${1-}" = --on-lab ]; then
	for playbook in $(echo "$3" | tr , ' '); do
		three_runs "$2" "$playbook"
	done
	exit
fi

runs=$(while read -r playbooks modes; do
	case $playbooks in '' | '#'*) continue ;; esac
	for mode in $modes; do
		if wanted "$playbooks" "$mode" "$@"; then echo "$playbooks:$mode"; fi
	done
done <examples/demo.txt)
if [ -z "$runs" ]; then
	echo "examples/demo.txt has no example or kind of server named: $*" >&2
	exit 2
fi

mkdir -p build
rm -f "$log" build/demo.diff
echo "Building the collection and the simulated servers"
{
	scripts/install.sh build/collections &&
		go build -o build/plumb-lab ./cmd/plumb-lab &&
		go run ./tests/pack/ova >build/cloud.ova
} >>"$log" 2>&1 || fail

# The examples are for the lab alone, whatever server the caller's shell is set up for.
for variable in $(env | sed -n 's/^\(VMWARE_[A-Z_]*\)=.*/\1/p'); do
	unset "$variable"
done
export ANSIBLE_COLLECTIONS_PATH="$PWD/build/collections"
export CLOUD_IMAGE="$PWD/build/cloud.ova"
export ANSIBLE_TRANSPORT=local
# The output is read back, so it has to be Ansible's plain one.
export ANSIBLE_STDOUT_CALLBACK=default ANSIBLE_FORCE_COLOR=false ANSIBLE_NOCOWS=true

printf '\nTasks that changed something, in three runs of each example:\n\n'
row example server 'dry run' 'for real' again
for run in $runs; do
	playbooks=${run%:*} mode=${run#*:}
	printf '\n##### %s on a simulated server: %s\n' "$playbooks" "$mode" >>"$log"
	build/plumb-lab -mode "$mode" -- scripts/demo.sh --on-lab "$mode" "$playbooks" </dev/null 2>>"$log" || fail
done

printf '\nThe first diff of the first dry run:\n\n'
sed 's/^/    /' build/demo.diff
rm -f "$last" build/demo.diff
printf '\nEach example changed nothing the second time. All of the output is in %s.\n' "$log"
