"""The exception for invalid input, which commands print as one line."""


class InputError(Exception):
    """An input file or setting is invalid. The message names the file, flag or parameter, and the cause."""
