# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Build the plumb binary from the collection's Go source, once, into the user's cache."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from .cache import cached


def built(root: str, platform: str) -> str:
    """Return the path of the binary of the source in `root`, building it unless the cache has it."""
    return cached(f"plumb-{platform}-source-{_source_hash(Path(root))}", partial(_build, root, platform))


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
    build = subprocess.run(
        [go, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", str(binary), "./cmd/plumb"],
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
