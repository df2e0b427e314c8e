"""The one exception that is shown to users without a traceback."""


class UserError(Exception):
    """A mistake that the user can mend. The message names the place, the cause and the mend."""
