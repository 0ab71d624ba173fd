"""The samples that a network learns from: made on the other cores, and kept for a while."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import numpy as np
import torch
from torch.utils import data

from gputext.support.machine import cores

_BYTES = 2 << 30
_EASIEST = 0.25  # how often an easy sample is drawn, beside a hard one

Sample: TypeAlias = tuple[np.ndarray, ...]  # a named tuple, whose arrays have fixed shapes
# Gives some new samples. Each worker takes its images from its own slice, and loads no others.
Maker: TypeAlias = Callable[[slice, np.random.Generator], Iterable[Sample]]


class ReplayBuffer:
    """New samples take the places of the oldest. Each is drawn several times, a hard one more."""

    def __init__(self, make: Maker, at_once: int, seed: int) -> None:
        workers = max(cores() - 1, 1)
        next(_Stream(make, seed).of(slice(None)))  # so that the workers inherit what it compiles
        self._coming = iter(data.DataLoader(_Stream(make, seed), at_once, num_workers=workers))
        first = next(self._coming)
        self._coming = itertools.chain([first], self._coming)
        size = at_once * (_BYTES // sum(column.nbytes for column in first))
        self._columns = type(first)(*(own.new_empty((size, *own.shape[1:])) for own in first))
        self._chances = torch.zeros(size)
        self._starts = itertools.cycle(range(0, size, at_once))

    def take_in(self) -> None:
        fresh, start = next(self._coming), next(self._starts)
        rows = slice(start, start + len(fresh[0]))
        for column, own in zip(self._columns, fresh, strict=True):
            column[rows] = own
        self._chances[rows] = 1

    def draw(self, count: int) -> tuple[torch.Tensor, Sample]:
        """Some rows, and their samples as one."""
        rows = torch.multinomial(self._chances, count, replacement=True)
        return rows, type(self._columns)(*(own[rows] for own in self._columns))

    def note(self, rows: torch.Tensor, hardness: torch.Tensor) -> None:
        """`hardness` counts from 0 to 1."""
        self._chances[rows] = _EASIEST + (1 - _EASIEST) * hardness.clamp(0, 1)


class _Stream(data.IterableDataset):
    def __init__(self, make: Maker, seed: int) -> None:
        self._make, self._seed = make, seed

    def __iter__(self) -> Iterator[Sample]:
        worker = data.get_worker_info()
        return self.of(slice(worker.id, None, worker.num_workers))

    def of(self, share: slice) -> Iterator[Sample]:
        rng = np.random.default_rng([self._seed, share.start or 0])
        while True:
            yield from self._make(share, rng)
