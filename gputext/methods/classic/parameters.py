"""The classic method's parameters, with the published values as defaults."""

from dataclasses import dataclass

from gputext.errors import OptionError
from gputext.methods.parameters import check_ranges

_RANGES = {
    "scale": (1, 2),
    "power": (1, 4),
    "smoothing": (0, 10_000),
    "min_resistance": (0, 1000),
    "max_resistance": (0, 1000),
    "min_density": (0, 1 << 31),
    "neighbourhood": (1000, 100_000),
    "max_isolated_fill": (0, 1000),
    "min_votes": (1, 4),
}


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """`Classic` describes them."""

    scale: int = 2
    power: int = 2
    smoothing: int = 200
    min_resistance: int = 100
    max_resistance: int = 900
    min_density: int = 16
    neighbourhood: int = 3000
    max_isolated_fill: int = 750
    min_votes: int = 2

    def __post_init__(self) -> None:
        check_ranges(self, _RANGES)
        if self.min_resistance > self.max_resistance:
            raise OptionError("min_resistance must not be above max_resistance")
