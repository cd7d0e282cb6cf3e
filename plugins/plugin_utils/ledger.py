# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the earlier tasks of a dry run would have done. Only the binary reads the records."""

from __future__ import annotations

import json
from collections.abc import Sequence

from .scratch import locked, run_file

_FILE = "planned.jsonl"


def read() -> list[object]:
    """Return the records of this run so far, oldest first."""
    with locked(run_file(_FILE)) as ledger:
        return [json.loads(line) for line in ledger]


def append(records: Sequence[object]) -> None:
    """Add the records of one task."""
    with locked(run_file(_FILE)) as ledger:
        ledger.write("".join(json.dumps(record) + "\n" for record in records))
