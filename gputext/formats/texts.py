"""A result's text as a plain file."""

from pathlib import Path

from gputext.formats.atomic import replacing
from gputext.formats.pictures import State
from gputext.results.result import Result


def write_text(result: Result, path: str) -> None:
    with replacing(path) as file:
        file.write(_encoded(result.text))


def state_of(path: str, text: str | None) -> State:
    """Plain text bears no signature, so a file is ours only if it holds `text`."""
    if text is None:
        return "foreign"
    data = Path(path).read_bytes()
    if data == _encoded(text):
        return "whole"
    return "foreign" if data.strip(b"\0") else "outdated"  # a power cut may leave zeros


def _encoded(text: str) -> bytes:
    return (text and f"{text}\n").encode(errors="backslashreplace")
