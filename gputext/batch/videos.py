"""The redacted copy of each video of a run."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from gputext.batch.inputs import Input
from gputext.batch.items import item_of
from gputext.batch.many import stream
from gputext.batch.names import file_of, stem_of
from gputext.batch.outputs import IN_THE_WAY
from gputext.batch.progress import bar
from gputext.batch.shards import Place, Sampling, settle
from gputext.errors import ImageError, OutputError
from gputext.formats.atomic import remove
from gputext.redaction import Redaction
from gputext.results.result import Result
from gputext.settings import Settings
from gputext.video import writing
from gputext.video.covers import Covers


class RedactedVideo:
    """Its note says which state of its input it was made from, and how."""

    def __init__(self, out: str, source: Input, redaction: Redaction | None) -> None:
        self._source, self._redaction = source, redaction
        ending = source.name.rpartition(".")[2].lower()
        ending = ending if ending in writing.CONTAINERS else "mkv"  # which holds any sound
        stem = os.path.join(out, stem_of(source.name, Place(source), None))
        self._path = file_of(stem, f"redacted.{ending}")
        self._made_from = f"gputext {_digest(source.stamp)} "
        self._note = self._made_from + _digest((source.stamp, redaction))

    def review(self) -> bool:
        """Remove it if it is stale, and say whether it has to be written."""
        if os.path.lexists(self._path):
            note = writing.note_of(self._path)
            if note == self._note:
                return False
            if not note.startswith("gputext "):
                if self._redaction:
                    raise OutputError(f"{self._source}: {IN_THE_WAY.format(self._path)}")
            elif not note.startswith(self._made_from):
                remove(self._path)
        return bool(self._redaction)

    def write(
        self, settings: Settings, workers: int | None, client: Any, progress: bool | None
    ) -> None:
        """The video is decoded twice, so that no frames wait while the detection runs ahead."""
        redaction = self._redaction
        assert redaction
        if os.path.exists(location := self._source.location) and not os.path.isfile(location):
            raise ImageError(f"{self._source}: a pipe cannot be read again: save it to a file")
        keep = ["mask"] * (redaction.how == "inpaint")
        read = None if redaction.only is None else settings.read
        sampling = Sampling(every=0, max_pixels=settings.max_pixels)
        every_frame = [item_of(self._source, location, sampling)]
        results = stream(every_frame, replace(settings, keep=keep, read=read), workers, client)

        def chosen() -> Iterator[Result]:
            for result in results:
                settle(result)
                advance(result)
                if result.error:
                    raise result.error
                yield redaction.chosen(result)

        with closing(results), bar(None, progress) as advance:
            covers = Covers(chosen(), redaction.how)
            writing.rewrite(location, self._path, covers.applied, self._note, settings.max_pixels)


def _digest(thing: object) -> str:
    return hashlib.sha256(ascii(thing).encode()).hexdigest()[:16]
