"""The options of a detection, checked once."""

import math
import numbers
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, get_args

from gputext.backends.choice import NAMES
from gputext.errors import OptionError
from gputext.found import Mode, Order
from gputext.images.reading import DPI, MAX_PIXELS
from gputext.methods.classic import Classic
from gputext.methods.contrast import Contrast
from gputext.methods.contrast.find.tiles import quick_level
from gputext.ocr.detectors import GivenLines, is_detector
from gputext.ocr.engines import Engine, Read, engine_of
from gputext.results.contents import RASTERS, WHY_NO_INK

METHODS = {"contrast": Contrast(), "classic": Classic()}
MODES, ORDERS = get_args(Mode), get_args(Order)


@dataclass
class Settings:
    method: Any = "contrast"
    mode: Mode = "page"
    backend: str = "auto"
    explain: bool = False
    dpi: float = DPI
    max_pixels: int = MAX_PIXELS
    max_side: int | None = None
    keep: Collection[str] | None = None
    order: Order = "auto"
    read: Read = None
    quick: bool = False
    lines: GivenLines = None
    engine: Engine | None = field(init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.method, Contrast | Classic):
            check_choice("method", self.method, METHODS)
            self.method = METHODS[self.method]
        check_choice("mode", self.mode, MODES)
        check_choice("order", self.order, ORDERS)
        check_choice("backend", self.backend, NAMES)
        keep: Any = self.keep
        if keep is None:
            keep = () if self.quick else RASTERS
        self.keep = (
            tuple(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else (keep,)
        )
        for name in self.keep:
            check_choice("each of keep", name, RASTERS)
        for name in ("dpi", "max_pixels"):
            value = getattr(self, name)
            if not (isinstance(value, numbers.Real) and 0 < float(value) < math.inf):
                raise OptionError(f"{name} must be a number above 0, not {value!r}")
        check_count("max_side", self.max_side)
        self.engine = engine_of(self.read)
        if self.quick:
            self._check_quick()
        if self.lines is not None:
            self._check_lines()

    def side_to_decode(self, width: int, height: int) -> int | None:
        """The longer side down to which a decoder may shrink an image, if any."""
        level = quick_level(width * height) if self.quick and not self.engine else 0
        side = math.ceil(max(width, height) / 2**level) if level > 0 else None
        return min(filter(None, (side, self.max_side)), default=None)

    def describe(self) -> dict[str, Any]:
        """What decides a result, as JSON holds it. The backend does not."""
        parameters = dict(vars(self.method))
        if model := parameters.get("model"):
            parameters["model"] = model.digest()
        return {
            "method": type(self.method).__name__.lower(),
            "parameters": parameters,
            "mode": self.mode,
            "order": self.order,
            "max_side": self.max_side,
            "dpi": float(self.dpi),
            **({"read": self.read} if self.read else {}),
            **({"quick": True} if self.quick else {}),
            **({"lines": self.lines} if isinstance(self.lines, str) else {}),
        }

    def _check_lines(self) -> None:
        is_detector(self.lines)
        finds_lines = {
            "the classic method": isinstance(self.method, Classic),
            f"mode={self.mode!r}": self.mode != "page",
            "explain": self.explain,
            "quick": self.quick,
        }
        for what, asked in finds_lines.items():
            if asked:
                raise OptionError(f"{what} is about lines that gputext finds: leave out lines")

    def _check_quick(self) -> None:
        needs_ink = {
            "the classic method": isinstance(self.method, Classic),
            f"mode={self.mode!r}": self.mode != "page",
            "explain": self.explain,
            f"keep={self.keep}": self.keep,
            f"reading with {self.read}": self.engine and self.engine.takes_ink,
        }
        for what, asked in needs_ink.items():
            if asked:
                raise OptionError(f"{what} needs the ink, and {WHY_NO_INK}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_count(name: str, value: object) -> None:
    if value is not None and not (isinstance(value, numbers.Integral) and int(value) >= 1):
        raise OptionError(f"{name} must be a whole number from 1, or None, not {value!r}")
