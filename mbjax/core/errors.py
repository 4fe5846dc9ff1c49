"""The one error that is the user's to fix."""


class InputError(ValueError):
    """A setting, file or observation cannot be used. The command line shows the message and no traceback."""
