"""Takes vectors of interleaved values apart."""

from typing import Any

from gputext.backends.numpy.jit import inner
from gputext.backends.numpy.vectors import cast, every
from gputext.tables import Array


@inner
def split_rgb(rgb: Array, dtype: Any) -> tuple[Array, Array, Array]:
    """The red, green and blue, in a type that is wide enough to mix them."""
    red, green, blue = every(rgb, 3, 0), every(rgb, 3, 1), every(rgb, 3, 2)
    return cast(red, dtype), cast(green, dtype), cast(blue, dtype)


@inner
def add_pairs(values: Array) -> Array:
    return every(values, 2, 0) + every(values, 2, 1)
