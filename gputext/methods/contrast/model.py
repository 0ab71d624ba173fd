"""The fitted tables, and the file that holds them."""

import functools
import hashlib
import os
import zipfile
from dataclasses import dataclass, field
from importlib import resources
from typing import IO, Any, NamedTuple

import numpy as np

from gputext.backends.protocol import Backend, Network
from gputext.errors import FormatError
from gputext.methods.contrast.measures import DECISIONS, InkShare
from gputext.tables import Array
from gputext.trees import CHANCES, LEAVES, MEASURE_BITS

FORMAT = 2


class Fitted(NamedTuple):
    """A model's tables, where a backend works."""

    trees: dict[str, Array]
    network: Network
    ink_shares: Array
    chances: Array


@dataclass(frozen=True, eq=False)
class Model:
    """For each of the `DECISIONS`, its `trees` and the evidence `expected` at their nodes."""

    trees: dict[str, Array]
    expected: dict[str, Array]
    network: Network
    ink_shares: Array
    _placed: dict[Any, Fitted] = field(default_factory=dict, init=False, repr=False)

    def on(self, backend: Backend) -> Fitted:
        xp = backend.xp
        device = None if xp is np else xp.cuda.Device().id
        if device not in self._placed:
            layers, weights, biases = self.network
            self._placed[device] = Fitted(
                {name: xp.asarray(trees) for name, trees in self.trees.items()},
                Network(layers, xp.asarray(weights), xp.asarray(biases)),
                xp.asarray(self.ink_shares),
                xp.asarray(CHANCES),
            )
        return self._placed[device]

    def save(self, file: IO[bytes]) -> None:
        arrays = {f"{name}.trees": trees for name, trees in self.trees.items()}
        arrays |= {f"{name}.expected": expected for name, expected in self.expected.items()}
        arrays |= self.network._asdict() | {"ink_shares": self.ink_shares, "format": FORMAT}
        np.savez_compressed(file, **arrays)

    def digest(self) -> str:
        tables = (*self.trees.values(), *self.network, self.ink_shares)
        return hashlib.sha256(b"".join(table.tobytes() for table in tables)).hexdigest()[:16]

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.trees, self.expected, self.network, self.ink_shares)


@functools.cache
def shipped() -> Model:
    with resources.files(__package__).joinpath("model.npz").open("rb") as file:
        return _read(file)


def load(path: str | os.PathLike[str]) -> Model:
    """A user's file. Its numbers serve as indices in compiled code, so all are checked."""
    try:
        with open(path, "rb") as file:
            model = _read(file)
        _check(model, shipped())
    except (KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise FormatError(f"{path}: not a model ({error}): make one with gputext fit") from None
    return model


def _read(file: IO[bytes]) -> Model:
    if not zipfile.is_zipfile(file):
        raise ValueError("it is no whole .npz file")
    file.seek(0)
    with np.load(file, allow_pickle=False) as arrays:
        if int(arrays["format"]) != FORMAT:
            raise ValueError(f"its format is {arrays['format']}, and this version reads {FORMAT}")
        return Model(
            {name: np.ascontiguousarray(arrays[f"{name}.trees"], np.int32) for name in DECISIONS},
            {name: arrays[f"{name}.expected"] for name in DECISIONS},
            Network(*(arrays[name] for name in Network._fields)),
            arrays["ink_shares"].astype(np.int64),
        )


def _check(model: Model, like: Model) -> None:
    for name, measures in DECISIONS.items():
        trees = model.trees[name]
        if trees.shape[1:] != (2 * LEAVES,) or trees.shape != model.expected[name].shape:
            raise ValueError(f"its {name} trees have the wrong shape")
        if (trees[:, :LEAVES] & ((1 << MEASURE_BITS) - 1) >= len(measures)).any():
            raise ValueError(f"its {name} trees ask for an unknown measure")
        if abs(trees[:, LEAVES:].astype(np.int64)).max(axis=1).sum() > np.iinfo(np.int32).max:
            raise ValueError(f"its {name} trees give too much evidence")
    for own, wanted in zip(model.network, like.network, strict=True):
        if (own.shape, own.dtype) != (wanted.shape, wanted.dtype):
            raise ValueError("its network has the wrong shape")
    if not np.array_equal(model.network.layers, like.network.layers):
        raise ValueError("its network has other layers")
    shares = model.ink_shares
    if shares.shape != (len(InkShare),) or shares.min() < 0 or shares.max() > 256:
        raise ValueError("its shares of ink are not from 0 to 256")
