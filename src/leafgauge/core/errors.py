"""Errors that are the input's fault, each with a message that a user can act on."""


class LeafgaugeError(Exception):
    """Nothing can be done with what was given. The command prints it as one line and exits with 2."""


class PhotoError(LeafgaugeError):
    """One photo can't be used. A batch records it and goes on."""


def first_line(error: BaseException) -> str:
    """Of a library's message, which may run to pages."""
    return str(error).strip().partition("\n")[0]
