"""Checks a method's parameters."""

import operator

import numpy as np

from gputext.errors import OptionError


def check_ranges(method: object, ranges: dict[str, tuple[int, int]]) -> None:
    """Make each named field of a frozen dataclass a plain int within its range, or raise."""
    for name, (low, high) in ranges.items():
        value = getattr(method, name)
        if not isinstance(value, int | np.integer) or not low <= value <= high:
            raise OptionError(
                f"{name} must be a whole number from {low} to {high}, not {value!r}"
                + (" (it is in thousandths)" if 900 <= high <= 100_000 else "")
            )
        object.__setattr__(method, name, operator.index(value))
