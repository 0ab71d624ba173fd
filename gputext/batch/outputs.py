"""The files of each image.

The JSON is written last and carries the input's stamp, and the other files are removed before a
stale JSON is. So a picture beside a fresh JSON is fresh, wherever a run was killed.
"""

import contextlib
import os
import threading
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gputext.batch.done import Span
from gputext.batch.inputs import Change, Input, change_of, digest, recorded
from gputext.batch.names import ENDINGS, OUTPUT, PAGE_XML, TEXT, file_of, second_stem, stem_of
from gputext.batch.originals import Originals
from gputext.batch.shards import Place
from gputext.detection.settings import Settings
from gputext.errors import FormatError, OutputError
from gputext.formats import earlier, pagexml, pictures, records, texts
from gputext.formats.atomic import remove
from gputext.formats.pictures import REDACTED_PNG, REDACTED_TIFF
from gputext.images.reading import naming
from gputext.plot import overlay
from gputext.redaction import Redaction, redact
from gputext.results.result import PLACES, Result
from gputext.tables import Array

IN_THE_WAY = "another program's file is in the way: move {}, or choose another -o"

_START = b'{"format": '
_LOCKS = 64
_NOTE = 12  # characters


class Record(NamedTuple):
    """What a JSON file says of its image."""

    stem: str
    place: Place  # whose source is an `Input`
    span: Span
    settings: Any


class Files:
    """`endings` are those of the files to write beside each JSON."""

    def __init__(
        self, out: str, settings: Settings, endings: Collection[str], redaction: Redaction | None
    ) -> None:
        self._out, self._endings, self._redaction = out, endings, redaction
        self._described = settings.describe()
        self._originals = Originals(settings)
        self._locks = [threading.Lock() for _ in range(_LOCKS)]

    def records(self) -> Iterator[Record]:
        """All that runs into this folder wrote, but not runs into a folder within it."""
        for path in _json_files(self._out):
            try:
                with open(path, "rb") as file:
                    if file.read(len(_START)) != _START:
                        continue
                record = self._record(path.removesuffix(".json"))
            except (OSError, OutputError):
                continue  # if it is in an input's way, that input fails in its turn
            if record and self._belongs(record):
                yield record

    def is_complete(self, record: Record) -> bool:
        return not self._lacking(record.stem, record.place)

    def unasked(self, record: Record) -> list[str]:
        """The paths of an image's files, beside its JSON, that this run does not write."""
        asked = {*self._endings, *[REDACTED_TIFF] * (REDACTED_PNG in self._endings)}
        return [file_of(record.stem, each) for each in self._ours(record.stem) if each not in asked]

    def read(self, record: Record) -> Result:
        result = records.read_boxes(f"{record.stem}.json")
        result.source = record.place.source.source
        return result

    def move(self, record: Record, source: Input) -> Record | None:
        """Give the files their input's new path and name. None if anything lies in the way."""
        place, old = record.place._replace(source=source), record.stem
        stem = old
        if source.name != record.place.source.name:
            stem = self._stem(place, record.span.page)
            if any(os.path.lexists(file_of(stem, ending)) for ending in ENDINGS):
                return None
            os.makedirs(os.path.dirname(stem), exist_ok=True)
        record = record._replace(place=place)
        result = self.read(record)
        for ending in self._ours(old):
            os.replace(file_of(old, ending), file_of(stem, ending))
        if self._state(stem, PAGE_XML) == "whole":  # it names its image
            pagexml.write_page_xml(result, file_of(stem, PAGE_XML))
        _write_json(result, stem, place, record.settings)
        if stem != old:
            remove(f"{old}.json")
        return record._replace(stem=stem)

    def owner(self, place: Place, page: int | None) -> Input | None:
        """The input whose files lie where this image's belong."""
        with contextlib.suppress(OSError, OutputError):
            if held := self._record(self._stem(place, page)):
                return held.place.source
        return None

    def clear(self, stem: str) -> None:
        for ending in self._ours(stem):
            remove(file_of(stem, ending))
        remove(f"{stem}.json")

    def write(self, result: Result, place: Place) -> None:
        """Threads may call this at once, even for members of one name."""
        stem = self._stem(place, result.page)
        with self._locks[hash(stem.casefold()) % _LOCKS], naming(place, result.page):
            try:
                self._write(result, place, stem)
            except OutputError as error:
                raise OutputError(f"{place}: {error}") from None

    def close(self) -> None:
        self._originals.close()

    def _write(self, result: Result, place: Place, stem: str) -> None:
        source, held = place.source, self._record(stem)
        if held and held.place.source.path != source.path:
            raise OutputError(
                f"its output is taken: {stem}.json is from {held.place.source.path}: "
                "remove that, give a folder above both, or choose another -o"
            )
        second = second_stem(stem, place.entry)
        if (held and held.place.entry != place.entry) or os.path.exists(f"{second}.json"):
            stem, held = second, self._record(second)
        is_same = held and (held.place.entry, held.place.last) == (place.entry, place.last)
        change = change_of(held.place.source, source) if held and is_same else Change.FILE
        if change is Change.ENGINE:
            self._renew_text(result, stem)
        elif change > Change.ENGINE:
            self.clear(stem)
        for ending in self._lacking(stem, place, result):
            if ending == PAGE_XML:
                stored = _stored(stem) if change is Change.NONE else None  # which may have text
                page = replace(stored or result, source=result.source)
                pagexml.write_page_xml(page, self._free(stem, ending))
            elif ending == TEXT:
                texts.write_text(result, self._free(stem, ending, result))
            else:
                picture = self._picture(ending.removesuffix(".png"), result, place)
                path = self._free(stem, ending if pictures.fits_png(picture) else REDACTED_TIFF)
                pictures.write(picture, path, result.dpi, self._note(stem, ending, result))
        if change is not Change.NONE:
            _write_json(result, stem, place, self._described)

    def _renew_text(self, result: Result, stem: str) -> None:
        """The lines are the same, so the pictures stay."""
        ours = self._ours(stem)
        if TEXT in ours:
            remove(file_of(stem, TEXT))
        if PAGE_XML in ours:
            pagexml.write_page_xml(result, file_of(stem, PAGE_XML))

    def _ours(self, stem: str) -> list[str]:
        """The endings of the files beside a JSON that go with it."""
        return [each for each in ENDINGS[:-1] if self._state(stem, each) in ("whole", "outdated")]

    def _free(self, stem: str, ending: str, result: Result | None = None) -> str:
        """The path to write to."""
        if self._state(stem, ending, result) == "foreign":
            raise OutputError(IN_THE_WAY.format(file_of(stem, ending)))
        return file_of(stem, ending)

    def _picture(self, kind: str, result: Result, place: Place) -> Array:
        if kind == "overlay":
            return np.asarray(overlay(result, self._originals.document(place)))
        if kind == "redacted" and (redaction := self._redaction):
            original, chosen = self._originals.document(place), redaction.chosen(result)
            return redact(
                original, chosen, redaction.how, color=redaction.color, grow=redaction.grow
            )
        if kind == "mask":
            return result.mask
        return result.ink() if kind == "ink" else result.removal_mask()

    def _stem(self, place: Place, page: int | None) -> str:
        return os.path.join(self._out, stem_of(place.source.name, place, page))

    def _note(self, stem: str, ending: str, result: Result | None) -> str:
        """What a picture says of how it was made. A pattern would give away what it hides."""
        if ending not in (REDACTED_PNG, REDACTED_TIFF) or not (redaction := self._redaction):
            return ""
        if redaction == Redaction(redaction.how):
            return redaction.how
        hidden = None
        if redaction.only is not None:
            result, hidden = result or _stored(stem), []
            if result and result.lines.text:
                hidden = redaction.chosen(result).lines.xyxy.tolist()
        return digest(f"{redaction.how} {redaction.color} {redaction.grow} {hidden}")[:_NOTE]

    def _state(self, stem: str, ending: str, result: Result | None = None) -> pictures.State:
        """Whether a file is that of `result`, which by default is the one in the JSON."""
        if not os.path.exists(path := file_of(stem, ending)):
            return "missing"
        if ending == PAGE_XML:
            return pagexml.state_of(path)
        if ending == TEXT:
            return texts.state_of(path, result.text if result else _stored_text(stem))
        return pictures.state_of(path, self._note(stem, ending, result))

    def _lacking(self, stem: str, place: Place, result: Result | None = None) -> list[str]:
        lacking = [each for each in self._endings if self._state(stem, each, result) != "whole"]
        is_frame = place.time is not None  # a video is redacted as a whole
        if REDACTED_PNG in lacking and (
            is_frame or self._state(stem, REDACTED_TIFF, result) == "whole"
        ):
            lacking.remove(REDACTED_PNG)
        return lacking

    def _record(self, stem: str) -> Record | None:
        """None if there is no such JSON, or one of ours that was cut off."""
        head = records.read_head(path := f"{stem}.json")
        if head is None:
            return None
        try:
            notes = earlier.upgraded_notes(head["input"] | {"source": head["source"]})
            if notes["name"] is None:
                output = OUTPUT.fullmatch(os.path.relpath(path, self._out))[1]  # type: ignore[index]
                notes["name"] = earlier.name_of_input(notes["path"], output)
            source, entry, last = recorded(notes), notes["entry"], notes["last"]
            place = Place(source, *map(head.get, PLACES), entry, last)  # type: ignore[call-arg]
            span = Span(entry, 1, head["page"], head["page_count"], last)
            return Record(stem, place, span, head["settings"])
        except (KeyError, TypeError, AttributeError):
            raise OutputError(IN_THE_WAY.format(path)) from None

    def _belongs(self, record: Record) -> bool:
        stem = self._stem(record.place, record.span.page)
        return record.stem in (stem, second_stem(stem, record.place.entry))


def notes_of(place: Place) -> dict[str, Any]:
    """What a JSON file and a table's row both say of their input, for resuming."""
    whence = {note: getattr(place.source, note) for note in ("name", "path", "stamp", "mark")}
    return whence | {"entry": place.entry, "last": place.last}


def _stored(stem: str) -> Result | None:
    with contextlib.suppress(FileNotFoundError, FormatError):
        return records.read_boxes(f"{stem}.json")
    return None


def _stored_text(stem: str) -> str | None:
    """As it was written, since another version may join the same lines in another way."""
    head = records.read_head(f"{stem}.json")
    return head.get("text") if isinstance(head, dict) else None


def _write_json(result: Result, stem: str, place: Place, settings: Any) -> None:
    records.write_json(result, f"{stem}.json", settings=settings, input=notes_of(place))


def _json_files(out: str) -> Iterator[str]:
    """Links are followed if they lead out of the folder, as writing follows them."""
    inside, seen = os.path.join(os.path.realpath(out), ""), set()
    for folder, folders, names in os.walk(out, followlinks=True):
        seen.add(os.path.realpath(folder))
        for name in folders[:]:
            if os.path.islink(link := os.path.join(folder, name)):
                target = os.path.realpath(link)
                if target in seen or target.startswith(inside) or inside.startswith(target):
                    folders.remove(name)
        folders.sort()
        paths = (os.path.join(folder, name) for name in sorted(names) if name.endswith(".json"))
        yield from filter(os.path.isfile, paths)
