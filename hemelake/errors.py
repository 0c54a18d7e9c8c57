"""Failures that a user can act on. The command line prints them without a traceback."""


class HemelakeError(Exception):
    """The message names the cause and, where there is one, the way out."""


class StructureError(HemelakeError):
    """A structure file cannot be used."""


class NoHemeError(StructureError):
    """A structure was read, and has no heme to measure."""


class SourceError(HemelakeError):
    """A source gave no reply, or one that cannot be trusted."""


class TooLittleDataError(HemelakeError):
    """A dataset is too small, or too uniform, for the work that was asked."""
