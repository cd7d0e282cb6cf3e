#!/bin/sh
# Runs each example of examples/demo.txt on a new lab: as a dry run, for real, and once more,
# which must change nothing.
set -eu
cd "$(dirname "$0")/.."

three_runs() {
	printf '\n=== %s: dry run\n' "$1"
	ansible-playbook -i localhost, --check --diff "$1"
	printf '\n=== %s: for real\n' "$1"
	ansible-playbook -i localhost, --diff "$1"
	printf '\n=== %s: again\n' "$1"
	status=0
	output=$(ansible-playbook -i localhost, "$1") || status=$?
	printf '%s\n' "$output"
	[ "$status" -eq 0 ] || exit "$status"
	if printf '%s\n' "$output" | grep -q ' changed=[1-9]'; then
		echo "$1 changed something on its second run" >&2
		exit 1
	fi
}

# The lab runs this script again, with the playbooks, once its server is up.
if [ $# -eq 1 ]; then
	for playbook in $(echo "$1" | tr , ' '); do
		three_runs "examples/$playbook"
	done
	exit
fi

scripts/install.sh build/collections
go build -o build/plumb-lab ./cmd/plumb-lab
go run ./tests/pack/ova >build/cloud.ova

# The examples are for the lab alone, whatever server the caller's shell is set up for.
for variable in $(env | sed -n 's/^\(VMWARE_[A-Z_]*\)=.*/\1/p'); do
	unset "$variable"
done
export ANSIBLE_COLLECTIONS_PATH="$PWD/build/collections"
export CLOUD_IMAGE="$PWD/build/cloud.ova"
export ANSIBLE_TRANSPORT=local

while read -r playbooks modes; do
	case $playbooks in '' | '#'*) continue ;; esac
	for mode in $modes; do
		printf '\n##### %s on a simulated server: %s\n' "$playbooks" "$mode"
		build/plumb-lab -mode "$mode" -- scripts/demo.sh "$playbooks" </dev/null
	done
done <examples/demo.txt
printf '\nEvery example ran, and changed nothing the second time.\n'
