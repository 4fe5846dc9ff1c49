"""The errors that are no fault of mbjax."""


class InputError(ValueError):
    """A setting, file or observation cannot be used. The command line shows the message and no traceback."""


class Terminated(Exception):
    """A job was asked to stop, as schedulers do before they kill it, and has saved its work."""
