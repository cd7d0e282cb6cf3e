# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Keep binaries in the user's cache, or for one run where there is no such place."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ansible.errors import AnsibleError

from .scratch import locked, run_file


def cached(name: str, write: Callable[[Path], None]) -> str:
    """Return the path of a binary whose name tells its content. If there is none yet, `write` makes it."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "plumb.vmware")
    # With no home, the ~ stays.
    folders = [] if user_cache.parts[0] == "~" else [user_cache.absolute()]
    folders.append(Path(run_file("cache")))

    for folder in folders:
        if _runnable(folder / name):
            return str(folder / name)
    problems = []
    for folder in folders:
        try:
            _store(folder / name, write)
        except OSError as error:
            problems.append(f"{folder}: {error.strerror}")
            continue
        if _runnable(folder / name):
            return str(folder / name)
        problems.append(f"{folder}: programs cannot run there")
    raise AnsibleError(
        f"Cannot store the plumb.vmware binary ({'; '.join(problems)}). "
        "Set XDG_CACHE_HOME to a folder that you can write to, on a file system that is not mounted noexec."
    )


def _runnable(binary: Path) -> bool:
    # The binary is handed passwords, so one that another user put into a shared folder will not do.
    return os.access(binary, os.X_OK) and binary.stat().st_uid in (0, os.geteuid())


def _store(binary: Path, write: Callable[[Path], None]) -> None:
    """Let one of many forks write, and show the file under its name only once it is whole."""
    binary.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    unfinished = binary.with_name(binary.name + ".part")
    with locked(str(binary.parent / "build.lock")):
        if _runnable(binary):
            return
        try:
            write(unfinished)
            unfinished.chmod(0o700)
            with unfinished.open("rb") as file:
                os.fsync(file.fileno())
            unfinished.replace(binary)
        finally:
            with suppress(FileNotFoundError):
                unfinished.unlink()
