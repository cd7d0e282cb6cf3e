#!/bin/sh
# Usage: pack.sh FOLDER [OS-ARCH...]
# Writes the collection's tarball into FOLDER, with a release binary for each platform named.
# With none it holds a binary for this machine, built in seconds from what `go test` has cached.
set -eu

mkdir -p "$1"
output=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."

# Packing a copy keeps binaries out of the checkout, where they would go stale.
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
for entry in *; do
	case $entry in
	build | dist) ;;
	*) cp -R "$entry" "$stage/" ;;
	esac
done
rm -rf "$stage/plugins/bin"

if [ $# -eq 0 ]; then
	go build -buildvcs=false -ldflags='-s -w' \
		-o "$stage/plugins/bin/plumb-$(go env GOHOSTOS)-$(go env GOHOSTARCH)" ./cmd/plumb
fi
for platform in "$@"; do
	echo "Building for $platform"
	CGO_ENABLED=0 GOOS=${platform%-*} GOARCH=${platform#*-} \
		go build -trimpath -ldflags='-s -w' -o "$stage/plugins/bin/plumb-$platform" ./cmd/plumb
done

rm -f "$output"/plumb-vmware-*.tar.gz
ansible-galaxy collection build --output-path "$output" "$stage"

galaxy_limit=20000000
size=$(cat "$output"/plumb-vmware-*.tar.gz | wc -c)
if [ "$size" -ge "$galaxy_limit" ]; then
	echo "The tarball has $size bytes, and Galaxy takes fewer than $galaxy_limit" >&2
	exit 1
fi
