# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Find the plumb binary for a machine."""

from __future__ import annotations

import os

from .scratch import run_file

COLLECTION_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

_GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "i386": "386", "i686": "386", "armv7l": "arm"}


def go_platform(system: str, machine: str) -> str:
    """Turn the two words of `uname -sm` into Go's names, as in linux-amd64."""
    return f"{system.lower()}-{_GO_ARCHITECTURES.get(machine, machine)}"


def find(platform: str | None = None) -> str:
    """Return the path of the binary for a platform, by default the controller's.

    One that the collection does not ship is built from its source. Raises AnsibleError
    if that cannot be done.
    """
    if platform is None:
        controller = os.uname()
        platform = go_platform(controller.sysname, controller.machine)
    shipped = os.path.join(COLLECTION_ROOT, "plugins", "bin", f"plumb-{platform}")
    if os.path.exists(shipped):
        return shipped

    # The link spares every later task of this run from hashing the source.
    link = run_file(platform)
    if not os.path.exists(link):
        from .source import link_build

        link_build(COLLECTION_ROOT, platform, link)
    return os.path.realpath(link)
