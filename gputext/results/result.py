"""What was found in one image."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gputext.errors import NotKept, OptionError
from gputext.found import Stage
from gputext.images import resampling
from gputext.results import matches, phrases, removal, selection, spans, turning
from gputext.results.boxes import Boxes, bands_of
from gputext.results.contents import ALL_LEVELS, RASTERS, Contents
from gputext.results.ownership import owners
from gputext.results.plain_text import plain_text
from gputext.results.polygons import checked_boxes
from gputext.results.portrait import png_of
from gputext.results.rasters import pack
from gputext.results.rereading import pixels_of
from gputext.support.devices import beside, device_of
from gputext.tables import Array, on_host

PLACES = ("member", "row", "key", "time")  # where in a data set an image lies


@dataclass(repr=False, eq=False)
class Result:
    """The text of one image: its mask, its boxes and its ink, in the upright frame.

    The arrays are CuPy's if the image was on the GPU, and NumPy's otherwise. `source`, `dpi`
    and, for documents, `page` (from 1) and `page_count` describe the input. `backend` names what
    ran it. If `error` is set, reading what was found raises it. In a notebook it shows its ink
    and boxes.

    >>> import gputext
    >>> from PIL import Image, ImageDraw
    >>> image = Image.new("L", (260, 60), "white")
    >>> ImageDraw.Draw(image).text((12, 12), "Open house", font_size=32)
    >>> result = gputext.detect(image)
    >>> result.shape == result.mask.shape == (60, 260), 0.1 < result.coverage < 0.5
    (True, True)
    >>> len(result.lines), len(result.words), result.chars.xyxy.shape
    (1, 2, (9, 4))
    >>> explained = gputext.detect(image, explain=True)
    >>> "text" in explained.regions["verdict"], explained.stages[0].name
    (True, 'map')
    """

    _contents: Contents | None
    source: Any = None
    page: int | None = None
    page_count: int | None = None
    dpi: tuple[float, float] | None = None
    backend: str | None = None
    error: Exception | None = None
    # Where `source` is a data set: an archive's member, a table's row (from 0), the data's own
    # key for either, or a video frame's time in seconds.
    member: str | None = None
    row: int | None = None
    key: str | int | None = None
    time: float | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """The image's height and width."""
        return self._found.shape

    @property
    def blocks(self) -> Boxes:
        """The paragraphs, in reading order; `lines.block` says which each line is in."""
        return self._found.blocks

    @property
    def lines(self) -> Boxes:
        """The lines, in reading order."""
        return self._found.lines

    @property
    def words(self) -> Boxes:
        """The words; each one's parent is a line."""
        return self._found.boxes("words")

    @property
    def chars(self) -> Boxes:
        """The characters; each one's parent is a word."""
        return self._found.boxes("chars")

    @property
    def text(self) -> str:
        """With `read=`, what it says: a line to a line, and an empty one between paragraphs.

        A row of a table is one line, with a tab between its cells.
        """
        return plain_text(self._texts(), self.lines.block.tolist(), self.lines.cell.tolist())

    @property
    def rotation(self) -> float:
        """The degrees, clockwise, by which the page is turned; 0 if it has no main direction."""
        return round(float(self._found.rotation), 4)

    @property
    def score(self) -> float:
        """From 0 to 1: how surely the image holds any text."""
        return round(float(self._found.score), 6)

    @property
    def quick(self) -> bool:
        """Whether it is from a quick look, and so has no words, characters, mask or ink."""
        return self._found.quick

    @property
    def levels(self) -> tuple[str, ...]:
        """Which of "lines", "words" and "chars" it holds."""
        return self._found.levels()

    @property
    def kept(self) -> tuple[str, ...]:
        """Which of "mask" and "ink" it holds."""
        return self._found.kept()

    @property
    def mask(self) -> Array:
        """Bool (H, W): the pixels of the text."""
        mask = self._found.mask = self._found.dense("mask")
        return mask

    @property
    def regions(self) -> dict[str, Array] | None:
        """With `explain=True`, every region and its verdict, as columns on the host."""
        return self._found.explanation.regions if self._found.explanation else None

    @property
    def stages(self) -> tuple[Stage, ...] | None:
        """With `explain=True`, the planes that were cut into those regions."""
        return self._found.explanation.stages if self._found.explanation else None

    @property
    def coverage(self) -> float:
        """The share of the image that lies inside the lines' polygons."""
        covered = spans.area(bands_of(self._found.lines), self.shape)
        return round(covered, 3) / (self.shape[0] * self.shape[1])

    def ink(self, *, upright: bool = False) -> Array:
        """Uint8 (H, W): each line dark on white with its anti-aliasing, for an OCR engine.

        With `upright`, the page is turned back by `rotation`, on a canvas that holds all of it.

        >>> import gputext
        >>> int(gputext.detect("notebooks/samples/sign.jpg").ink()[0, 0])
        255
        """
        ink = self._found.dense("ink")
        if upright:
            return turning.upright(ink, self.rotation)
        held = ink is self._found.ink
        with device_of(ink):
            return ink.copy() if held else ink

    def removal_mask(self, grow: int | None = None) -> Array:
        """The mask grown over halos, outlines and shadows, for inpainting.

        It grows by `grow` pixels; by default by a fifth of each line's height, and at least 2.

        >>> import gputext
        >>> result = gputext.detect("notebooks/samples/sign.jpg")
        >>> bool(result.mask.sum() < result.removal_mask(grow=3).sum())
        True
        """
        mask = self.mask
        if grow is None:
            return removal.grown_mask(self._found, mask)
        if operator.index(grow) < 0:
            raise OptionError(f"grow must be 0 or more, not {grow}")
        with device_of(mask):
            return resampling.dilate(mask, grow)

    def crops(self, level: str = "lines", margin: int = 0, image: Any = None) -> list[Array]:
        """Each of the "blocks", "lines", "words" or "chars": level, the right way up and unbent.

        A crop holds its own ink and none of its neighbours', in a white `margin`. Given the
        `image` that `detect` was given, it is cut from that instead, margin and all, in 8-bit
        colour or grey. A column of upright characters stays standing.

        >>> import gputext
        >>> result = gputext.detect(image := "notebooks/samples/sign.jpg")
        >>> [crop.ndim for crop in result.crops("lines", margin=10, image=image)]
        [3, 3, 3]
        """
        plural = f"{level}".removesuffix("s") + "s"
        if plural not in ALL_LEVELS:
            raise OptionError(f"level must be one of {', '.join(ALL_LEVELS)}, not {level!r}")
        if operator.index(margin) < 0:
            raise OptionError(f"margin must be 0 or more, not {margin}")
        boxes = self._found.boxes(plural)
        if image is not None:
            source = pixels_of(self, image)
            crops = turning.image_crops(on_host(source), boxes, margin)
            return [beside(source, crop) for crop in crops]
        self._found.require_ink("ink to crop (pass image=)")
        source = self._found.dense("ink")
        pixels, char = owners(self._found)
        owner = np.append(self._found.rows_in(plural), -1)[char]
        crops = turning.ink_crops(on_host(source), boxes, pixels, owner)
        return [beside(source, np.pad(crop, margin, constant_values=255)) for crop in crops]

    def select(self, lines: Any) -> "Result":
        """A result of just some lines, given by a mask or row numbers. They keep their order.

        Their words, characters, blocks, mask, ink and coverage follow.

        >>> import gputext
        >>> result = gputext.detect("notebooks/samples/sign.jpg")
        >>> first = result.select([0])
        >>> len(first.lines), first.coverage < result.coverage
        (1, True)
        """
        return replace(self, _contents=selection.select(self._found, lines))

    def within(self, boxes: Any) -> "Result":
        """`select` the lines whose own box lies at least half in some (x0, y0, x1, y1) boxes.

        >>> import gputext
        >>> result = gputext.detect("notebooks/samples/sign.jpg")
        >>> result.within(result.lines.xyxy[:2]) == result.select([0, 1])
        True
        """
        inside = spans.boxed(checked_boxes(boxes, "boxes"), self.shape)
        own = (inside[y0:y1, x0:x1] for x0, y0, x1, y1 in self.lines.xyxy.tolist())
        return self.select([2 * np.count_nonzero(each) >= each.size for each in own])

    def matching(self, pattern: str | re.Pattern[str], level: str = "lines") -> "Result":
        """With `read=`, just the "lines" or "words" that a regular expression's matches touch.

        A match may run over the lines of a block: a space matches a line's end, and `.` does not.
        Each run of words is a line of the new result, and takes in neighbours that are unsure.

        >>> import gputext
        >>> result = gputext.detect("notebooks/samples/receipt.png", read="rapidocr")
        >>> result.matching("(?i)^total").lines.text
        ['TOTAL']
        >>> result.matching("(?i)thank", level="words").words.text
        ['Thank']
        """
        if level not in ("lines", "words"):
            raise OptionError(f"level must be 'lines' or 'words', not {level!r}")
        found = spans_of(pattern, self)
        if level == "words":
            return replace(self, _contents=phrases.select_phrases(self._found, found))
        return self.select([row for span in found for row in span.lines])

    def why(self, x: int, y: int) -> str:
        """With `explain=True`, what became of each region at a pixel, the most successful first.

        A dropped region's line gives its verdict, what was measured, and the limit. Where fitted
        trees decided, the features that counted most for and against it follow.

        >>> import gputext
        >>> result = gputext.detect("notebooks/samples/poster.png", method="classic", explain=True)
        >>> print(result.why(10, 10))  # doctest: +ELLIPSIS
        x=10, y=10 is not text, in no line's box.
        - high erosion resistance: 966 > 900 (thousandths left by erosion). Region 0, box ...
        """
        from gputext.results.why import why  # on use, since it imports the methods

        return why(self, x, y)

    def to_numpy(self) -> "Result":
        """A copy on the host.

        >>> import gputext
        >>> type(gputext.detect("notebooks/samples/sign.jpg").to_numpy().mask)
        <class 'numpy.ndarray'>
        """
        return self._copy(np.array)

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, tuple(vars(self._copy(pack)).values())

    def __eq__(self, other: object) -> bool:
        """Whether the same was found, wherever it came from and whichever backend ran."""
        if not isinstance(other, Result):
            return NotImplemented
        if self.error or other.error:
            return repr(self.error) == repr(other.error)
        facts = ("shape", "rotation", "score", "quick", "blocks", *self.levels)
        return all(getattr(self, name) == getattr(other, name) for name in facts) and all(
            np.array_equal(self._on_host(name), other._on_host(name)) for name in RASTERS
        )

    def __repr__(self) -> str:
        name = ("" if self.source is None else f" of {self.source!r}") + whereabouts(self)
        if self.error:
            cause = str(self.error).removeprefix(f"{self.source}: ")
            return f"<Result{name}: failed with {type(self.error).__name__}: {cause}>"
        counts = ", ".join(f"{len(getattr(self._found, level))} {level}" for level in self.levels)
        counts += ", quick" if self.quick else ""
        return f"<Result{name}: {self.shape[1]} x {self.shape[0]}, {counts}>"

    def _repr_png_(self) -> bytes | None:
        """For notebooks, which show a failed result's `repr` instead."""
        return None if self.error else png_of(self)

    @property
    def _found(self) -> Contents:
        if self._contents is None:
            assert self.error is not None
            raise self.error.with_traceback(None)
        return self._contents

    def _texts(self) -> list[str]:
        if self.lines.text is None:
            raise NotKept("this result has no text: detect with read='rapidocr' or another engine")
        return self.lines.text

    def _on_host(self, name: str) -> Array:
        return on_host(self._found.dense(name)) if name in self.kept else None

    def _copy(self, convert: Callable[[Array], Any]) -> "Result":
        return replace(self, _contents=self._contents and self._contents.on_host(convert))


def spans_of(pattern: str | re.Pattern[str], result: Result) -> set[matches.Span]:
    return matches.find(pattern, result._texts(), result.lines.block.tolist())


def whereabouts(result: Result) -> str:
    """What follows its source's name, if it lies in a data set or a document."""
    parts = ((part, getattr(result, part)) for part in ("member", "row", "time", "page"))
    return "".join(f", {part} {value!r}" for part, value in parts if value is not None)


def checked(result: object, advice: str, needing_ink: str = "") -> Result:
    """A caller's argument. If the caller names what it needs the ink for, it may not be quick."""
    if not isinstance(result, Result):
        raise OptionError(f"a {type(result).__name__} is no Result: {advice}")
    if needing_ink:
        result._found.require_ink(needing_ink)
    return result
