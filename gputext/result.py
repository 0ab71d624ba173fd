"""What was found in one image."""

import copy
import io
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gputext import resampling
from gputext.boxes import Boxes, union_area
from gputext.errors import NotKept, OptionError
from gputext.found import Explanation, Stage
from gputext.io.arrays import device_of
from gputext.methods.rules import on_host
from gputext.rasters import Packed, pack
from gputext.tables import Array, namespace

LEVELS = ("lines", "words", "chars")

_SHOWN = 900, 700  # the most pixels that a result takes in a notebook, across and down
_LEVEL_ENOUGH = 0.5  # degrees; turning by less would only blur


@dataclass(repr=False, eq=False)
class Contents:
    """A result's data. The rasters may be packed, and smaller than `shape`, until they are read."""

    shape: tuple[int, int]
    lines: Boxes
    words: Boxes
    chars: Boxes
    mask: Array | Packed | None = None
    ink: Array | Packed | None = None
    explanation: Explanation | None = None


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
    (True, 'grey')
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
    def lines(self) -> Boxes:
        """The lines, in reading order."""
        return self._found.lines

    @property
    def words(self) -> Boxes:
        """The words; each one's parent is a line."""
        return self._found.words

    @property
    def chars(self) -> Boxes:
        """The characters; each one's parent is a word."""
        return self._found.chars

    @property
    def mask(self) -> Array:
        """Bool (H, W): the pixels of the text."""
        mask = self._found.mask = self._dense("mask")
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
        """The share of the image that lies inside line boxes."""
        return union_area(on_host(self.lines.xyxy)) / (self.shape[0] * self.shape[1])

    def ink(self) -> Array:
        """Uint8 (H, W): each line dark on white with its anti-aliasing, for an OCR engine.

        >>> import gputext
        >>> int(gputext.detect("notebooks/samples/sign.jpg").ink()[0, 0])
        255
        """
        ink = self._dense("ink")
        held = ink is self._found.ink
        with device_of(ink):
            return ink.copy() if held else ink

    def removal_mask(self, grow: int | None = None) -> Array:
        """The mask grown over halos and outlines, for inpainting.

        It grows by `grow` pixels; by default by an eighth of each line's letters, and at least 2.

        >>> import gputext
        >>> result = gputext.detect("notebooks/samples/sign.jpg")
        >>> bool(result.mask.sum() < result.removal_mask(grow=3).sum())
        True
        """
        mask = self.mask
        if grow is not None and operator.index(grow) < 0:
            raise OptionError(f"grow must be 0 or more, not {grow}")
        with device_of(mask):
            grown = resampling.dilate(mask, 2 if grow is None else grow)
            if grow is not None:
                return grown
            chars, line = self._chars_in("lines")
            size = np.zeros(len(self.lines), np.int32)
            np.maximum.at(size, line, chars[:, 3] - chars[:, 1])
            radii = -(-size // 8)
            for (x0, y0, x1, y1), radius in zip(
                on_host(self.lines.xyxy)[radii > 2].tolist(), radii[radii > 2].tolist(), strict=True
            ):
                top, left = max(y0 - radius, 0), max(x0 - radius, 0)
                around = grown[top : y1 + radius, left : x1 + radius]
                own = namespace(mask).zeros(around.shape, bool)
                own[y0 - top : y1 - top, x0 - left : x1 - left] = mask[y0:y1, x0:x1]
                around |= resampling.dilate(own, radius)
            return grown

    def crops(self, level: str = "lines", *, margin: int = 0) -> list[Array]:
        """The ink of each of the "lines", "words" or "chars", in a white `margin`.

        A slanted piece is turned level, and holds none of its neighbours. A line that is read
        downwards stays standing, and loses only its slant.

        >>> import gputext
        >>> len(gputext.detect("notebooks/samples/sign.jpg").crops("lines", margin=10))
        3
        """
        plural = f"{level}".removesuffix("s") + "s"
        if plural not in LEVELS:
            raise OptionError(f"level must be one of {', '.join(LEVELS)}, not {level!r}")
        if operator.index(margin) < 0:
            raise OptionError(f"margin must be 0 or more, not {margin}")
        ink, boxes = self._dense("ink"), getattr(self, plural).to_numpy()
        xp = namespace(ink)
        chars, owner = self._chars_in(plural)
        chars = chars[owner.argsort(kind="stable")]
        starts = np.sort(owner).searchsorted(np.arange(len(boxes) + 1))
        slants = ((boxes.angle + 45) % 90 - 45).tolist()
        crops = []
        with device_of(ink):
            for row, (x0, y0, x1, y1) in enumerate(boxes.xyxy.tolist()):
                crop = ink[y0:y1, x0:x1]
                if abs(slants[row]) >= _LEVEL_ENOUGH:
                    own = np.zeros(crop.shape, bool)
                    for a, b, c, d in chars[starts[row] : starts[row + 1]] - (x0, y0, x0, y0):
                        own[b:d, a:c] = True
                    own = xp.asarray(resampling.dilate(own, 1))  # with the anti-aliasing
                    crop = resampling.level(xp.where(own, crop, np.uint8(255)), slants[row])
                crops.append(xp.pad(crop, margin, constant_values=255) if margin else crop.copy())
        return crops

    def why(self, x: int, y: int) -> str:
        """With `explain=True`, what became of each region at a pixel, the most successful first.

        A dropped region's line gives the rule, what it measured, and the threshold.

        >>> import gputext
        >>> result = gputext.detect("notebooks/samples/poster.png", method="classic", explain=True)
        >>> print(result.why(10, 10))  # doctest: +ELLIPSIS
        x=10, y=10 is not text, in no line's box.
        - high erosion resistance: 966 > 900 (thousandths left by erosion). Region 0, box ...
        """
        from gputext.plot.verdicts import why

        return why(self, x, y)

    def to_numpy(self) -> "Result":
        """A copy on the host.

        >>> import gputext
        >>> type(gputext.detect("notebooks/samples/sign.jpg").to_numpy().mask)
        <class 'numpy.ndarray'>
        """
        return self._copy(lambda dense: np.array(on_host(dense)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, tuple(vars(self._copy(lambda dense: pack(on_host(dense)))).values())

    def __eq__(self, other: object) -> bool:
        """Whether the same was found, wherever it came from and whichever backend ran."""
        if not isinstance(other, Result):
            return NotImplemented
        if self.error or other.error:
            return repr(self.error) == repr(other.error)
        return all(
            getattr(self, name) == getattr(other, name) for name in ("shape", *LEVELS)
        ) and all(
            np.array_equal(*(result._on_host(name) for result in (self, other)))
            for name in ("mask", "ink")
        )

    def __repr__(self) -> str:
        name = "" if self.source is None else f" of {self.source!r}"
        for part in ("member", "row", "time", "page"):
            if getattr(self, part) is not None:
                name += f", {part} {getattr(self, part)!r}"
        if self.error:
            cause = str(self.error).removeprefix(f"{self.source}: ")
            return f"<Result{name}: failed with {type(self.error).__name__}: {cause}>"
        counts = ", ".join(f"{len(getattr(self, level))} {level}" for level in LEVELS)
        return f"<Result{name}: {self.shape[1]} x {self.shape[0]}, {counts}>"

    def _repr_png_(self) -> bytes | None:
        """For notebooks, which show a failed result's `repr` instead."""
        from gputext.plot.drawing import View, portrait

        if self.error:
            return None
        portrait(self, View.whole(self).within(*_SHOWN)).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    @property
    def _found(self) -> Contents:
        if self._contents is None:
            assert self.error is not None
            raise self.error.with_traceback(None)
        return self._contents

    def _dense(self, name: str) -> Array:
        raster = getattr(self._found, name)
        if raster is None:
            raise NotKept(f"this result has no {name}: detect with {name!r} in keep")
        if isinstance(raster, Packed):
            raster = raster.unpack()
        if raster.shape == self.shape:
            return raster
        with device_of(raster):
            return resampling.enlarge(raster, self.shape)

    def _on_host(self, name: str) -> Array:
        return None if getattr(self._found, name) is None else on_host(self._dense(name))

    def _chars_in(self, level: str) -> tuple[Array, Array]:
        """On the host, the characters' boxes and the row of `level` that each belongs to."""
        owner = np.arange(len(self.chars))
        for below in LEVELS[: LEVELS.index(level) : -1]:
            owner = on_host(getattr(self, below).parent)[owner]
        return on_host(self.chars.xyxy), owner

    def _copy(self, convert: Callable[[Array], Any]) -> "Result":
        contents = copy.copy(self._contents)
        if contents:
            for level in LEVELS:
                setattr(contents, level, getattr(contents, level).to_numpy())
            for name in ("mask", "ink"):
                raster = getattr(contents, name)
                if not (raster is None or isinstance(raster, Packed)):
                    setattr(contents, name, convert(raster))
        return replace(self, _contents=contents)
