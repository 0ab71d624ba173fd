"""Teaches the finding network: its layers, what it should say of a crop, and its losses."""

from collections import namedtuple
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch.nn import functional

from gputext.backends import choose
from gputext.backends.columns import BLANK, CELL, CELL_VALUES, TILE, TILE_CELLS, Tile
from gputext.fitting.labels import TRAITS, UNKNOWN
from gputext.methods.contrast.find import answers
from gputext.methods.contrast.find.answers import LEAST_HEIGHT, MOST_HEIGHT, Place, Trait
from gputext.methods.contrast.find.looking import USUAL_GAIN
from gputext.methods.contrast.find.tiles import FLAT
from gputext.methods.contrast.scene import UNIT
from training import examples
from training.examples import Paths
from training.networks.crops import CROP, Picture, Segments, any_crop
from training.networks.layers import Net, Plan
from training.networks.learning import Pace

# About 1,000 multiplications a pixel: down to a tile's size and up again.
PLANS = (
    Plan(0, 32, size=1),
    Plan(1, 32, stride=2),
    Plan(2, 32),
    Plan(3, 48, stride=2),
    Plan(4, 48),
    Plan(5, 64, stride=2),
    Plan(6, 64),
    Plan(7, 64),
    Plan(8, 48, onto=5),
    Plan(5, 32, onto=3),
    Plan(3, 32),
    Plan(1, 16, size=1),
    Plan(11, 16, size=1, onto=12),
    Plan(12, 16),
    Plan(11, 16, size=1, answers=True),
    Plan(14, 16, size=1, answers=True),
)

_AT_ONCE = 16  # crops that are made together
_ISLANDS = 0.15  # of the crops show only the tiles around their text, as a closer look does
_STRAY_TILES = 0.15  # of their other tiles are shown too
_UNSURE = 1.4  # by so much, a line may be too small or too large for a core, and count neither way
_LEAST_SEEN = 1.5  # pixels of height, from which text should at least be noticed
_HARD = 0.35  # of a crop's cores are missed, if it is as hard as can be
# Pixels of height under which a line needs a closer look: if its core is poor, always, and twice.
_SMALL, _TOO_SMALL, _FAR_TOO_SMALL = 13, 7.5, 4.8
_GOOD_OVERLAP = 0.6  # Dice's coefficient of a core that is not poor
_LOSS_WEIGHTS = {"core": 4, "overlap": 1, "text": 0.7, "height": 0.8, "axis": 0.4, "votes": 0.4}
_LOSS_WEIGHTS |= {"closer": 1, "closest": 0.4}
_WEIGHT = 32  # of a usual dot
_FRACTION_BITS = 4  # of the points that OpenCV fills
_VOTES = Trait.dark, Trait.standing, Trait.square
_RARITY = torch.tensor([1.0, 3, 1.5])[:, None, None]  # by which a yes counts more


class Wanted(NamedTuple):
    """For a crop: at half its size, for each cell, and for each 2 x 2 cells. NaN is unknown."""

    core: np.ndarray  # in 255ths
    weight: np.ndarray
    text: np.ndarray
    height: np.ndarray
    traits: np.ndarray


Lesson = namedtuple("Lesson", ["cells", "present", *Wanted._fields])


class Finding:
    plans, pace = PLANS, Pace(steps=120_000, batch=16, reuse=3)

    def __init__(self, paths: Paths) -> None:
        uses = {name: use for name, use in examples.USES.items() if use.share}
        self._sets = [examples.with_more_of(examples.RARE, paths[name]) for name in uses]
        self._shares = np.array([use.share for use in uses.values()])

    def samples(self, share: slice, rng: np.random.Generator) -> Iterator[Lesson]:
        numbers = rng.choice(len(self._sets), _AT_ONCE, p=self._shares / self._shares.sum())
        drawn = [examples.any_of(self._sets[number], share, rng) for number in numbers]
        crops = [any_crop(_picture(path), rng) for path in drawn]
        filled = cells_of([crop.pixels for crop in crops])
        for crop, cells, contrasts in zip(crops, *filled, strict=True):
            cells[crop.outside], wanted = BLANK, wanted_of(crop.segments)
            present = _any_in(~crop.outside, TILE_CELLS) & (contrasts > FLAT)
            if rng.random() < _ISLANDS:
                near = cv2.dilate(np.uint8(wanted.text != 0), np.ones((TILE_CELLS + 1,) * 2))
                present &= _any_in(near, TILE_CELLS) | (rng.random(present.shape) < _STRAY_TILES)
            yield Lesson(cells, present, *wanted)

    def losses(self, net: Net, batch: Lesson) -> tuple[torch.Tensor, torch.Tensor]:
        traits, places = net(batch.cells, batch.present)

        def shown(wanted: torch.Tensor, otherwise: float) -> torch.Tensor:
            side = wanted.shape[-1] // batch.present.shape[-1]
            present = batch.present.repeat_interleave(side, 1).repeat_interleave(side, 2)
            return wanted.float().where(
                present if wanted.ndim == 3 else present[:, None], otherwise
            )

        said = functional.pixel_shuffle(places[:, : Place.text], 2)[:, 0]
        core, weight = batch.core / 255, shown(batch.weight, 0) / _WEIGHT
        odds = _odds(said, core, weight, reduction="none")
        chance = said.sigmoid()
        shared, both = (weight * chance * core).sum((1, 2)), (weight * (chance + core)).sum((1, 2))
        missed = 1 - (2 * shared + 40) / (both + 40)
        text, height, wanted = (
            shown(own, np.nan) for own in (batch.text, batch.height, batch.traits)
        )
        heights = places[:, Place.height] * (UNIT / answers.OCTAVE)
        axes = traits[:, : Trait.dark] * (UNIT / answers.WHOLE_TURN)
        votes = traits[:, Trait.dark : len(Trait)]
        closer, closest = _closer_wanted(text, height, chance.detach(), core)
        losses = {
            "core": odds.mean(),
            "overlap": missed.mean(),
            "text": _where_known(_odds, places[:, Place.text], text),
            "height": _where_known(_distance, heights, height),
            "axis": _where_known(functional.mse_loss, axes, wanted[:, : Trait.dark]),
            "votes": _where_known(_rare_odds, votes, wanted[:, Trait.dark :]),
            "closer": _where_known(_odds, places[:, Place.closer], closer),
            "closest": _where_known(_odds, places[:, Place.closest], closest),
        }
        weighted = [_LOSS_WEIGHTS[name] * loss for name, loss in losses.items()]
        return torch.stack(weighted), missed / _HARD


def _closer_wanted(
    text: torch.Tensor, octaves: torch.Tensor, chance: torch.Tensor, core: torch.Tensor
) -> list[torch.Tensor]:
    """`Place.closer` and `Place.closest`. The first follows from the network's own errors."""
    shared, both = (
        functional.avg_pool2d(each[:, None], 10, 2, 4)[:, 0]
        for each in (chance * core, chance + core)
    )
    poor, height = 2 * shared < _GOOD_OVERLAP * both, answers.USUAL_HEIGHT * 2**octaves
    needs = (height < _TOO_SMALL) | (poor & (height < _SMALL)), height < _FAR_TOO_SMALL
    near = (functional.max_pool2d(need[:, None].float(), 3, 1, 1)[:, 0] for need in needs)
    return [each.where(~text.isnan(), np.nan) for each in near]


@cache
def _picture(path: Path) -> Picture:
    return Picture.of(examples.load(path))


def _any_in(flags: np.ndarray, side: int) -> np.ndarray:
    return flags.reshape(len(flags) // side, side, -1, side).any((1, 3))


def cells_of(crops: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The (N, rows, columns, values) cells as the detector makes them, and each tile's contrast."""
    backend, across = choose("numpy"), CROP // TILE
    pyramids = backend.contrast.pyramids(backend.load(crops))
    tiles = backend.table(len(crops) * across**2, Tile)
    places = np.indices((len(crops), across, across)).reshape(3, -1).T
    tiles[:, [Tile.image, Tile.row, Tile.column]] = places
    cells, contrasts = backend.contrast.fill_cells(pyramids, tiles, USUAL_GAIN)
    rows = cells.reshape(len(crops), across, across, TILE_CELLS, -1).swapaxes(2, 3)
    shape = len(crops), CROP // CELL, CROP // CELL, CELL_VALUES
    return rows.reshape(shape), contrasts.reshape(-1, across, across)


def wanted_of(segments: Segments) -> Wanted:
    height, way = segments.height, segments.way / abs(segments.way)
    sized = (height >= LEAST_HEIGHT) & (height <= MOST_HEIGHT)
    near = (height >= LEAST_HEIGHT / _UNSURE) & (height <= MOST_HEIGHT * _UNSURE)
    cored, unsure = sized & ~segments.ignored, near & (segments.ignored | ~sized)
    bands, cores = _fixed(segments.corners, 2), _fixed(_cores(segments), 1)

    core, owner = np.zeros((CROP, CROP), np.uint8), np.zeros((CROP // 2,) * 2, np.int32)
    for index in np.flatnonzero(cored):
        cv2.fillConvexPoly(core, cores[index], 255, shift=_FRACTION_BITS)
    for index in np.lexsort([-height, cored]):
        cv2.fillConvexPoly(owner, bands[index], int(index) + 1, shift=_FRACTION_BITS)
    core = cv2.resize(core, None, None, 0.5, 0.5, cv2.INTER_AREA)

    def painted(values: np.ndarray, elsewhere: float, owners: np.ndarray) -> np.ndarray:
        table = np.concatenate([np.full((1, *values.shape[1:]), elsewhere, values.dtype), values])
        return table.take(owners, axis=0)

    # A tiny letter may miss the middle of every cell, so any part of a cell counts.
    of_cells = np.maximum.reduce([owner[y::2, x::2] for y in (0, 1) for x in (0, 1)])
    noticed = ~segments.ignored & (height >= _LEAST_SEEN) & (height <= MOST_HEIGHT * _UNSURE)
    known = dict(
        zip(TRAITS, np.where(segments.traits == UNKNOWN, np.nan, segments.traits).T, strict=True)
    )
    # The shape of a lone character's label does not say how it runs.
    aspect = abs(segments.way) / height
    axis = np.where((aspect > 1.5) | (known["forward"] == 1), way**2, np.nan * 1j)
    columns = np.column_stack([axis.real, axis.imag, *(known[each.name] for each in _VOTES)])
    traits = np.where(cored[:, None], columns, np.nan).astype(np.float16)
    # Small text counts for more, and so does a short line.
    weights = (20 / height).clip(0.6, 2) * np.where(segments.outer.all(1), 4 / aspect, 1).clip(
        1, 3.5
    )
    octaves = np.log2(height / answers.USUAL_HEIGHT)
    return Wanted(
        core,
        painted(np.uint8(_WEIGHT * np.where(cored, weights, ~unsure)), _WEIGHT, owner),
        painted(np.float16(np.where(noticed, 1, np.nan)), 0, of_cells),
        painted(np.float16(np.where(noticed, octaves, np.nan)), np.nan, of_cells),
        painted(traits, np.nan, owner[2::4, 2::4]).transpose(2, 0, 1),
    )


def _cores(segments: Segments) -> np.ndarray:
    """Each is half a pixel smaller on every side, since OpenCV fills a polygon's edge too."""
    corners, height, length = segments.corners, segments.height[:, None], abs(segments.way)[:, None]
    shrink, way = answers.SHRINK / 100, segments.way[:, None] / length
    middle, half = (corners[:, :2] + corners[:, 2:]) / 2, (corners[:, 2:] - corners[:, :2]) / 2
    half = 1j * way * (half / way).imag * np.maximum(1 - 2 * shrink - 1 / height, 0)
    # Even the narrowest character has a square core.
    inwards = np.minimum(shrink * height, (length - (1 - 2 * shrink) * height) / 2) + 0.5
    middle = middle + segments.outer * inwards * way * [1, -1]
    return np.hstack([middle - half, middle + half])


def _fixed(corners: np.ndarray, pixel: int) -> np.ndarray:
    """As OpenCV takes polygons, in a picture whose pixels are so large."""
    ring = corners[:, [0, 1, 3, 2]] / pixel - (0.5 + 0.5j)
    return np.rint(np.stack([ring.real, ring.imag], 2) * 2**_FRACTION_BITS).astype(np.int32, "C")


def _where_known(loss: object, said: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    known = ~wanted.isnan()
    return (loss(said, wanted.nan_to_num(), reduction="none") * known).sum() / (known.sum() + 64)


_odds = functional.binary_cross_entropy_with_logits


def _rare_odds(said: torch.Tensor, wanted: torch.Tensor, reduction: str) -> torch.Tensor:
    return _odds(said, wanted, reduction=reduction, pos_weight=_RARITY)


def _distance(said: torch.Tensor, wanted: torch.Tensor, reduction: str) -> torch.Tensor:
    return functional.smooth_l1_loss(said, wanted, reduction=reduction, beta=0.1)
