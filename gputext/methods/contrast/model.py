"""The fitted tables: three networks, the trees of each decision, and the shares of ink."""

import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import resources
from typing import IO, Any, NamedTuple

import numpy as np

from gputext.backends.protocol import Backend, Network
from gputext.backends.trees import CHANCES, renumbered
from gputext.methods.contrast.features import DECISIONS
from gputext.tables import Array

FORMAT = 4
NETWORKS = "detector", "classifier", "segmenter"


class Fitted(NamedTuple):
    """A model's tables, where a backend works."""

    trees: dict[str, Array]
    detector: Network
    classifier: Network
    segmenter: Network
    ink_shares: Array
    chances: Array


@dataclass(frozen=True, eq=False)
class Model:
    """For each of the `DECISIONS` its `trees` and their nodes' `expected` logits."""

    trees: dict[str, Array]
    expected: dict[str, Array]
    detector: Network
    classifier: Network
    segmenter: Network
    ink_shares: Array
    _placed: dict[Any, Fitted] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> "Model":
        """From what `save` wrote. Its trees ask for features by name, wherever those lie today."""
        trees, expected = {}, {name: arrays[f"{name}.expected"] for name in DECISIONS}
        for name, features in DECISIONS.items():
            columns = [features[each] for each in arrays[f"{name}.features"]]
            trees[name] = renumbered(arrays[f"{name}.trees"], expected[name], columns)
        detector, classifier, segmenter = (
            Network(*(np.ascontiguousarray(arrays[f"{name}.{part}"]) for part in Network._fields))
            for name in NETWORKS
        )
        return cls(
            trees, expected, detector, classifier, segmenter, arrays["ink_shares"].astype(np.int64)
        )

    def with_more_trees(self, name: str, trees: Array, expected: Array) -> "Model":
        return replace(
            self,
            trees=self.trees | {name: np.vstack([self.trees[name], trees])},
            expected=self.expected | {name: np.vstack([self.expected[name], expected])},
        )

    def on(self, backend: Backend) -> Fitted:
        xp = backend.xp
        device = None if xp is np else xp.cuda.Device().id
        if device not in self._placed:
            detector, classifier, segmenter = (
                Network(layers, *map(xp.asarray, tables))
                for layers, *tables in (self.detector, self.classifier, self.segmenter)
            )
            trees = {name: xp.asarray(trees) for name, trees in self.trees.items()}
            shares, chances = xp.asarray(self.ink_shares), xp.asarray(CHANCES)
            self._placed[device] = Fitted(trees, detector, classifier, segmenter, shares, chances)
        return self._placed[device]

    def save(self, file: IO[bytes]) -> None:
        arrays = {"format": np.array(FORMAT), "ink_shares": self.ink_shares}
        for name, features in DECISIONS.items():
            arrays[f"{name}.trees"] = self.trees[name]
            arrays[f"{name}.expected"] = self.expected[name]
            arrays[f"{name}.features"] = np.array(list(features.__members__))
        for name in NETWORKS:
            arrays |= {f"{name}.{part}": own for part, own in getattr(self, name)._asdict().items()}
        np.savez_compressed(file, **arrays)

    def digest(self) -> str:
        tables = (
            *self.trees.values(),
            *self.detector,
            *self.classifier,
            *self.segmenter,
            self.ink_shares,
        )
        return hashlib.sha256(b"".join(table.tobytes() for table in tables)).hexdigest()[:16]

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (
            self.trees,
            self.expected,
            self.detector,
            self.classifier,
            self.segmenter,
            self.ink_shares,
        )


@functools.cache
def shipped() -> Model:
    """The model that comes with the package."""
    with (
        resources.files(__package__).joinpath("model.npz").open("rb") as file,
        np.load(file) as arrays,
    ):
        return Model.of(arrays)
