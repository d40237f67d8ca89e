"""A config for a newly added device or gateway, ready to run."""

import json
from pathlib import Path

from heartward_edge.config import is_exposed

_EXAMPLES = """
# Sounds in the room when a reading passes a hard limit and the server cannot be told.
# [offline]
# command = ["speaker-test", "--test", "sine", "--nloops", "1"]

# [[sources]]
# kind = "bluetooth"
# device = {device}
# address = "AA:BB:CC:DD:EE:FF"

# [[sources]]
# kind = "hl7"
# patients = {{ "IDENTIFIER-IN-PID-3" = {device} }}

# [[sources]]
# kind = "folder"
# device = {device}
# folder = "incoming"

# [[sources]]
# kind = "recording"
# device = {device}
# file = "recording.csv"
"""


def render_config(server: str, login: str, password: str, ca_file: Path | None = None) -> str:
    """As printed, the agent reads JSON lines from its input."""
    lines = [f"server = {_quoted(server)}", f"id = {_quoted(login)}", f"password = {_quoted(password)}"]
    if ca_file:
        lines.append(f"ca_file = {_quoted(str(ca_file))}  # Copy it to the agent's machine.")
    if is_exposed(server):
        lines.append("unencrypted = true  # The server has no TLS: use it only on a network that you trust.")
    lines += ["", "[[sources]]", 'kind = "stdin"', f"device = {_quoted(login)}"]
    heading = "# Run with: heartward edge run FILE. Keep this file private, because it holds a password."
    return "\n".join([heading, *lines, _EXAMPLES.format(device=_quoted(login))])


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
