"""The errors that gputext raises."""


class Error(Exception):
    """The base of gputext's own errors."""


class ImageError(Error, ValueError):
    """The input cannot be read as an image, or is past a limit."""


class BackendUnavailable(Error, RuntimeError):
    """The backend that was asked for cannot run here."""
