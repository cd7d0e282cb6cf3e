#!/bin/sh
# Usage: with-tools.sh ansible|lint COMMAND...
# Runs COMMAND with a set of tools on PATH: the machine's own if it has them all, else a copy
# in .tools/, which is installed on first use. `with-tools.sh --install SET` only installs that copy.
set -eu

install_only=false
if [ "$1" = --install ]; then
	install_only=true
	shift
fi
tool_set=$1
shift
case $tool_set in
ansible)
	programs="ansible-playbook ansible-galaxy"
	conda_packages="ansible-core=2.20"
	pip_packages="ansible-core>=2.14,<2.21"
	;;
lint)
	programs="ansible-playbook ansible-lint golangci-lint mypy ruff"
	conda_packages="ansible-core=2.20 ansible-lint=26.3 golangci-lint=2.12 mypy=1.20 ruff=0.16"
	pip_packages="ansible-lint==26.3.* mypy==1.20.* ruff==0.16.*"
	;;
*)
	echo "with-tools.sh: no tool set is named '$tool_set'; use ansible or lint" >&2
	exit 2
	;;
esac
prefix=$(cd "$(dirname "$0")/.." && pwd)/.tools/$tool_set

missing() {
	for program in $programs; do
		command -v "$program" >/dev/null || printf ' %s' "$program"
	done
}

# The package lists are split into words on purpose, but are not file patterns.
set -f
install_tools() {
	if [ "$(cat "$prefix/.installed" 2>/dev/null)" = "$conda_packages" ]; then
		return
	fi
	echo "Installing $programs into $prefix"
	rm -rf "$prefix"
	if command -v micromamba >/dev/null; then
		micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge $conda_packages
	else
		python3 -m venv "$prefix"
		"$prefix/bin/pip" install --quiet $pip_packages
	fi
	echo "$conda_packages" >"$prefix/.installed"
}

if $install_only; then
	install_tools
	exit
fi
if [ -n "$(missing)" ]; then
	install_tools >&2
	PATH=$prefix/bin:$PATH
	if [ -n "$(missing)" ]; then
		echo "pip has no package of$(missing): install it on PATH" >&2
		exit 1
	fi
fi
exec "$@"
