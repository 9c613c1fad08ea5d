"""Errors that are the input's fault, each with a message that a user can act on."""

import sys
from importlib.util import find_spec


class LeafgaugeError(Exception):
    """The input can't be used, and the message says why and what to do about it.

    The `leafgauge` command prints it as one line and exits with status 2.
    """


class PhotoError(LeafgaugeError):
    """One photo can't be used. A batch records it and goes on."""


def first_line(error: BaseException) -> str:
    """Return the first line of a library's error message, which may run to pages."""
    return str(error).strip().partition("\n")[0]


def missing_extra(extra: str, needer: str = "This") -> str:
    """Return a message with the command that installs an extra into the running Python."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if find_spec("pip"):
        install = f"{python} -m pip install"
    else:  # uv's environments have no pip. With `auto` it fetches CUDA only where there is a GPU for it.
        install = f"uv pip install --python {python} --torch-backend auto"
    return f'{needer} needs the {extra} extra. Install it with: {install} "leafgauge[{extra}]"'
