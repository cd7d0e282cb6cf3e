# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The body of every module file, for tasks that Ansible must run itself: async, become, remote.

It makes no AnsibleModule, which would write the arguments to syslog and return them as
`invocation`: only the binary knows which of them are secret.
"""

from __future__ import annotations

import json
import sys
from typing import Any, NoReturn

from ansible.module_utils.basic import _load_params

from . import process


def launch(module: str) -> NoReturn:
    """Run the module as the action plugin asked, print its result and exit."""
    result = _run(module, _load_params().get("_plumb_launch"))
    sys.stdout.write(json.dumps(result) + "\n")
    sys.exit(1 if result.get("failed") else 0)


def _run(module: str, request: dict[str, Any] | None) -> dict[str, Any]:
    if request is None:
        return {
            "failed": True,
            "msg": f"{module} was run without its action plugin. Install the whole collection "
            f"and call it as plumb.vmware.{module}.",
        }
    arguments = {**request["arguments"], "_ansible_module_name": module}
    result = process.run(request["binary"], arguments, request["environment"], caller_fd=sys.stdout.fileno())
    if request["detached"]:
        # The result goes to async_status, not to the action plugin that keeps the predictions.
        result.pop("_plumb_planned", None)
        result.pop("_plumb_read", None)
    return result
