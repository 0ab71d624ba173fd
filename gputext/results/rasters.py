"""Masks and ink in their compact form."""

from typing import NamedTuple

import numpy as np

from gputext.tables import Array


class Packed(NamedTuple):
    """A mask as bits, or ink as the bits of what is not white and the values there. Host only."""

    shape: tuple[int, int]
    bits: Array
    values: Array | None = None

    def unpack(self) -> Array:
        count = self.shape[0] * self.shape[1]
        marked = np.unpackbits(self.bits, count=count).view(bool).reshape(self.shape)
        if self.values is None:
            return marked
        ink = np.full(self.shape, 255, np.uint8)
        ink[marked] = self.values
        return ink


def pack(dense: Array) -> Packed:
    if dense.dtype == bool:
        return Packed(dense.shape, np.packbits(dense))
    marked = dense < 255
    return Packed(dense.shape, np.packbits(marked), dense[marked])
