"""The redacted copy of each video of a run."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from tempfile import TemporaryFile
from typing import Any

from gputext.batch.inputs import Change, Input, Stamp, digest
from gputext.batch.items import item_of
from gputext.batch.many import stream
from gputext.batch.names import file_of, stem_of
from gputext.batch.outputs import IN_THE_WAY
from gputext.batch.progress import bar
from gputext.batch.shards import Place, Sampling, settle
from gputext.detection.settings import Settings
from gputext.errors import ImageError, OutputError
from gputext.formats.atomic import remove
from gputext.redaction import Redaction
from gputext.results.result import Result
from gputext.video import writing
from gputext.video.covers import Covers
from gputext.video.following import matching_throughout

_OURS = "gputext"


class RedactedVideo:
    """Its note has the words: ours, its input's state, the settings, the redaction, the matches."""

    def __init__(self, out: str, source: Input) -> None:
        self.source, self._stamp = source, Stamp.of(source)
        ending = source.name.rpartition(".")[2].lower()
        ending = ending if ending in writing.CONTAINERS else "mkv"
        stem = os.path.join(out, stem_of(source.name, Place(source), None))
        self.path = file_of(stem, f"redacted.{ending}")
        self._made_from = [_OURS, digest(self._stamp.file), self._stamp.settings]

    def change(self) -> Change:
        """What has made it false. The three words of 0.3.0 do not say what its input was."""
        note = self._note()
        if not note or note[:3] == self._made_from:
            return Change.NONE
        return Change.SETTINGS if note[1] == self._made_from[1] or not note[3:] else Change.FILE

    def remove_if_stale(self) -> None:
        if self.change() > Change.NONE:
            remove(self.path)

    def move(self, new: "RedactedVideo") -> None:
        if self._note() and not os.path.lexists(new.path):
            os.makedirs(os.path.dirname(new.path), exist_ok=True)
            os.replace(self.path, new.path)

    def matches(self, redaction: Redaction) -> int | None:
        """How many it hides. None if it has yet to be written."""
        if not (note := self._note()) and os.path.lexists(self.path):
            raise OutputError(f"{self.source}: {IN_THE_WAY.format(self.path)}")
        return int(note[4]) if note[:4] == self._described(redaction) else None

    def write(
        self,
        redaction: Redaction,
        settings: Settings,
        workers: int | None,
        client: Any,
        progress: bool | None,
    ) -> int:
        """Gives the number of matches. It decodes twice, so that no frames wait for detection."""
        if os.path.exists(location := self.source.location) and not os.path.isfile(location):
            raise ImageError(f"{self.source}: a pipe cannot be read again: save it to a file")
        keep = ["mask"] * (redaction.how == "inpaint")
        read = None if redaction.only is None else settings.read
        sampling = Sampling(every=0, max_pixels=settings.max_pixels)
        every_frame = [item_of(self.source, location, sampling)]
        results = stream(every_frame, replace(settings, keep=keep, read=read), workers, client)

        def sound_results() -> Iterator[Result]:
            for result in results:
                settle(result)
                advance(result)
                if result.error:
                    raise result.error
                yield result

        with closing(results), bar(None, progress) as advance, TemporaryFile() as spool:
            count, chosen = 0, sound_results()
            if redaction.only is not None and (engine := settings.engine):
                count, chosen = matching_throughout(chosen, redaction.only, engine.low, spool)
            redraw = Covers(chosen, redaction).applied
            note = " ".join([*self._described(redaction), str(count)])
            writing.rewrite(location, self.path, redraw, note, settings.max_pixels)
        return count

    def _note(self) -> list[str]:
        """Empty if there is no such file of ours."""
        note = writing.note_of(self.path) if os.path.isfile(self.path) else ""
        return note.split(" ") if note.startswith(f"{_OURS} ") else []

    def _described(self, redaction: Redaction) -> list[str]:
        """The file's digest, which the note does not show, keeps a pattern from being guessed."""
        engine = None if redaction.only is None else self._stamp.engine
        return [*self._made_from, digest(ascii((self._stamp.file, redaction, engine)))]
