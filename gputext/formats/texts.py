"""A result's text as a plain file."""

from pathlib import Path

from gputext.formats.atomic import replacing
from gputext.formats.pictures import State
from gputext.results.result import Result


def write_text(result: Result, path: str) -> None:
    with replacing(path) as file:
        file.write(_encoded(result))


def state_of(path: str, result: Result | None) -> State:
    """Plain text bears no signature, so a file is ours only if it holds the text of `result`."""
    if result is None or result.lines.text is None:
        return "foreign"
    data = Path(path).read_bytes()
    if data == _encoded(result):
        return "whole"
    return "foreign" if data.strip(b"\0") else "outdated"  # a power cut may leave zeros


def _encoded(result: Result) -> bytes:
    return (result.text and f"{result.text}\n").encode(errors="backslashreplace")
