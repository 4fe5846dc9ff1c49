"""The command line: the only code that knows gin, prints or draws progress."""
