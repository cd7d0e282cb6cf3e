# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Files that the forks of one Ansible run share."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from ansible import constants


def run_file(name: str) -> str:
    """Return a path in the private folder that Ansible makes for this run and removes after it."""
    return os.path.join(constants.DEFAULT_LOCAL_TMP, f"plumb-{name}")


@contextmanager
def locked(path: str) -> Iterator[IO[str]]:
    """Open a private file for reading and appending, which no other process holds meanwhile."""
    with open(path, "a+", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        yield file
