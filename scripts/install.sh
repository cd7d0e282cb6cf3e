#!/bin/sh
# Usage: install.sh FOLDER
# Packs the collection for this machine and installs it. FOLDER is then a value for
# ANSIBLE_COLLECTIONS_PATH.
set -eu

"$(dirname "$0")/pack.sh" "$1"
ANSIBLE_COLLECTIONS_PATH=$1 ansible-galaxy collection install --force -p "$1" "$1"/plumb-vmware-*.tar.gz
