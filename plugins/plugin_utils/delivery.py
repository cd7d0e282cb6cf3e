# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Put the plumb binary where another machine, or another user, can run it."""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
from shlex import quote

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from . import binary
from .scratch import locked, run_file

# The marker sets the answer apart from whatever a login script prints.
_SURVEY = (
    'cache="${XDG_CACHE_HOME:-$HOME/.cache}/plumb.vmware"; echo "plumb-survey $(uname -sm) $cache"; ls "$cache" 2>&1'
)
_SURVEY_ANSWER = re.compile(r"plumb-survey (\S+) (\S+) ([^\r\n]+)(.*)", re.DOTALL)


def deliver(action: ActionBase) -> str:
    """Return the binary's path on the task's target, copying it unless its name, which holds a hash, is found there."""
    platform, cache, cached_names = _survey(action)
    source = binary.find(platform)
    name = os.path.basename(source)
    cached = posixpath.join(cache, name)
    if name in cached_names:
        return cached

    # Many forks are often delegated to one machine: let the first do the copying.
    target = hashlib.sha256(str(action._play_context.remote_addr).encode()).hexdigest()[:16]
    with locked(run_file(f"delivery-{target}.lock")):
        if _shell(action, f"test -x {quote(cached)}")["rc"] == 0:
            return cached
        upload = _upload(action, source)
        unfinished = quote(cached) + ".$$"
        stored = _shell(
            action,
            f"umask 077 && mkdir -p {quote(cache)} && cp {quote(upload)} {unfinished} && chmod 700 {unfinished}"
            f" && mv -f {unfinished} {quote(cached)} || {{ rm -f {unfinished}; false; }}",
        )
    # A user with no home to write to runs the upload, which goes when the task ends.
    return cached if stored["rc"] == 0 else upload


def _survey(action: ActionBase) -> tuple[str, str, list[str]]:
    reply = _shell(action, _SURVEY)
    answer = _SURVEY_ANSWER.search(str(reply["stdout"]))
    if answer is None:
        said = f"{reply['stderr']} {reply['stdout']}".strip()
        raise AnsibleError(
            f"Cannot tell what kind of machine the task runs on: {said}. "
            "It needs a POSIX shell; `delegate_to: localhost` without `become` runs it on the controller."
        )
    system, machine, cache, listing = answer.groups()
    if not re.fullmatch(r"\w+ \w+", f"{system} {machine}") or system == "VMkernel":
        raise AnsibleError(
            f"The module cannot run on {system} {machine}. It talks to the server named in `hostname` "
            "over the network: add `delegate_to: localhost` to the task."
        )
    return binary.go_platform(system, machine), cache, listing.split()


def _upload(action: ActionBase, source: str) -> str:
    folder = action._connection._shell.tmpdir or action._make_tmp_path()
    upload = posixpath.join(folder, "plumb")
    action._transfer_file(source, upload)
    action._fixup_perms2([folder, upload])
    return upload


def _shell(action: ActionBase, script: str) -> dict[str, object]:
    reply: dict[str, object] = action._low_level_execute_command(f"/bin/sh -c {quote(script)}")
    return reply
