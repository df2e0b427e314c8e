"""The exceptions that are shown to users without a traceback."""

import errno
import tempfile

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class UserError(Exception):
    """A mistake that the user can mend. The message names the place, the cause and the mend."""


class Busy(UserError):
    """Another process holds the lock."""


class Untrained(UserError):
    """The model lacks the part that would answer."""


class Damaged(UserError):
    """A file of the workspace cannot be read."""

    @classmethod
    def of(cls, file: object) -> "Damaged":
        return cls(
            f"{file}: damaged or missing. `prag run` makes it again. "
            "If that finds no fault, delete the file and run it once more."
        )


def cause(error: Exception) -> str:
    """The first line of a library's message."""
    return str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__


def explained(error: OSError) -> str:
    """The message for a full disk, a folder without permission or an unreachable store."""
    if error.errno in NO_ROOM:
        return (
            "No space is left on the disk of the workspace, of the output or of "
            f"{tempfile.gettempdir()} (which TMPDIR moves). Free some, and run the command again."
        )
    return f"{error}. Mend that and run the command again."
