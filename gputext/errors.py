"""The errors that gputext raises.

>>> import gputext
>>> issubclass(gputext.errors.LabelError, gputext.Error)
True
"""


class Error(Exception):
    """The base of gputext's own errors.

    >>> import gputext
    >>> try:
    ...     gputext.Classic(scale=3)
    ... except gputext.Error as error:
    ...     print("scale" in str(error))
    True
    """


class ImageError(Error, ValueError):
    """The input cannot be read as an image, or is past a limit.

    >>> import gputext
    >>> gputext.detect(b"")
    Traceback (most recent call last):
    gputext.errors.ImageError: the file is empty: fetch or save it again
    """


class BackendUnavailable(Error, RuntimeError):
    """The backend that was asked for cannot run here.

    >>> import gputext
    >>> try:
    ...     results = gputext.detect_many([], backend="cupy")
    ... except gputext.BackendUnavailable as error:
    ...     cause_and_cure = str(error)
    """


class OptionError(Error, ValueError):
    """An option has a value that it cannot take."""


class NotKept(Error, ValueError):
    """The mask, ink, text or explanation was asked of a result that does not hold it."""


class ReadError(Error, RuntimeError):
    """The engine that reads the lines cannot run here, or has failed."""


class WorkerKilled(Error, RuntimeError):
    """Every Dask worker that took this input died."""


class FormatError(Error, ValueError):
    """A file of results is damaged, or is not one."""


class OutputError(Error):
    """The output cannot be written there, or would destroy something else."""


class MissingExtra(Error, ImportError):
    """An optional dependency is not installed."""


class LabelError(Error, ValueError):
    """The labels that were given to `fit` are missing, malformed or wrong."""
