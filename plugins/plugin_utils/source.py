# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Build the plumb binary from the collection's Go source, once, into the user's cache."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from .scratch import locked


def link_build(root: str, platform: str, link: str) -> None:
    """Point `link` at the binary of the source in `root`, building it unless the cache has it."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "plumb.vmware").absolute()
    binary = cache / f"plumb-{platform}-source-{_source_hash(Path(root))}"
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(str(cache / "build.lock")):
            if not binary.exists():
                _build(root, platform, binary)
            if not os.path.lexists(link):
                os.symlink(binary, link)
    except OSError as error:
        raise AnsibleError(
            f"Cannot build the plumb.vmware binary in {cache}: {error.strerror}. "
            "Set XDG_CACHE_HOME to a folder that you can write to."
        ) from error


def _source_hash(root: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted([*root.glob("go.*"), *root.glob("cmd/plumb/**/*"), *root.glob("internal/**/*")]):
        if path.is_file():
            content = path.read_bytes()
            digest.update(f"{path.relative_to(root)}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()[:16]


def _build(root: str, platform: str, binary: Path) -> None:
    go = shutil.which("go")
    if go is None:
        raise AnsibleError(
            f"This copy of plumb.vmware has no binary for {platform}, and there is no `go` on PATH to build one. "
            "Install Go 1.26 or later on the controller (https://go.dev/dl/), or install the release tarball "
            "plumb-vmware-VERSION.tar.gz, which has binaries for linux-amd64, linux-arm64 and darwin-arm64."
        )
    Display().display(f"plumb.vmware: building the binary for {platform}; this happens once", stderr=True)
    system, architecture = platform.split("-", 1)
    unfinished = binary.with_name(binary.name + ".part")
    build = subprocess.run(
        [go, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", str(unfinished), "./cmd/plumb"],
        cwd=root,
        env={**os.environ, "GOOS": system, "GOARCH": architecture, "CGO_ENABLED": "0", "GOWORK": "off"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if build.returncode != 0:
        raise AnsibleError(
            f"Building the plumb.vmware binary for {platform} failed. It takes Go 1.26 or later and access to "
            f"a Go module proxy; the release tarball needs neither. Go said: {build.stderr.decode(errors='replace')}"
        )
    unfinished.replace(binary)
