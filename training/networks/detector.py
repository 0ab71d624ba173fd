"""The detector's task: its layers, its targets for a patch, and its losses."""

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
from gputext.methods.contrast.context import UNIT
from gputext.methods.contrast.find import outputs
from gputext.methods.contrast.find.detector import USUAL_GAIN
from gputext.methods.contrast.find.outputs import LEAST_HEIGHT, MOST_HEIGHT, CellOutput, LineOutput
from gputext.methods.contrast.find.tiles import FLAT
from training import examples
from training.examples import Paths
from training.networks.layers import LayerPlan, Net
from training.networks.loop import Schedule
from training.networks.patches import PATCH, Picture, Segments, any_patch

# About 1,000 multiplications a pixel: down to a tile's size and up again.
PLANS = (
    LayerPlan(0, 32, size=1),
    LayerPlan(1, 32, stride=2),
    LayerPlan(2, 32),
    LayerPlan(3, 48, stride=2),
    LayerPlan(4, 48),
    LayerPlan(5, 64, stride=2),
    LayerPlan(6, 64),
    LayerPlan(7, 64),
    LayerPlan(8, 48, onto=5),
    LayerPlan(5, 32, onto=3),
    LayerPlan(3, 32),
    LayerPlan(1, 16, size=1),
    LayerPlan(11, 16, size=1, onto=12),
    LayerPlan(12, 16),
    LayerPlan(11, 16, size=1, is_output=True),
    LayerPlan(14, 16, size=1, is_output=True),
)

_AT_ONCE = 16  # patches that are made together
_ISLANDS = 0.15  # of the patches show only the tiles around their text, as a closer look does
_STRAY_TILES = 0.15  # of their other tiles are shown too
_UNSURE = (
    1.4  # by so much, a line may be too small or too large for a text kernel, and count neither way
)
_LEAST_SEEN = 1.5  # pixels of height, from which text should at least be noticed
_HARD = 0.35  # of a patch's text kernels are missed, if it is as hard as can be
# Pixels of height under which a line needs a closer look: if its mask is poor, always, and twice.
_SMALL, _TOO_SMALL, _FAR_TOO_SMALL = 13, 7.5, 4.8
_GOOD_OVERLAP = 0.6  # Dice's coefficient of a text kernel that is not poor
_LOSS_WEIGHTS = {"mask": 4, "overlap": 1, "text": 0.7, "height": 0.8, "axis": 0.4, "votes": 0.4}
_LOSS_WEIGHTS |= {"closer": 1, "closest": 0.4}
_WEIGHT = 32  # of a usual pixel of the mask
_USUAL_HEIGHT, _SIZE_WEIGHTS = 20, (0.6, 2)  # pixels; and the least and most that size counts
_SHORT, _SHORT_WEIGHT = 4, 3.5  # heights, under which a line counts for more; and the most
_FRACTION_BITS = 4  # of the points that OpenCV fills
_VOTES = LineOutput.dark, LineOutput.standing, LineOutput.square
_RARITY = torch.tensor([1.0, 3, 1.5])[:, None, None]  # by which a yes counts more


class Targets(NamedTuple):
    """For a patch: at half its size, for each cell, and for each 2 x 2 cells. NaN is unknown."""

    mask: np.ndarray  # in 255ths
    weight: np.ndarray
    text: np.ndarray
    height: np.ndarray
    traits: np.ndarray


Sample = namedtuple("Sample", ["cells", "present", *Targets._fields])


class DetectorTask:
    plans, schedule = PLANS, Schedule(steps=140_000, batch=16, reuse=3)

    def __init__(self, paths: Paths) -> None:
        self._sets = {
            name: examples.with_more_of(examples.RARE, paths[name]) for name in examples.SHARES
        }

    def samples(self, share: slice, rng: np.random.Generator) -> Iterator[Sample]:
        names = [examples.any_set(examples.SHARES, rng) for _ in range(_AT_ONCE)]
        drawn = [examples.any_of(self._sets[name], share, rng) for name in names]
        patches = [any_patch(_picture(path), rng) for path in drawn]
        filled = cells_of([patch.pixels for patch in patches])
        for patch, cells, contrasts in zip(patches, *filled, strict=True):
            cells[patch.outside], wanted = BLANK, targets_of(patch.segments)
            present = _any_in(~patch.outside, TILE_CELLS) & (contrasts > FLAT)
            if rng.random() < _ISLANDS:
                near = cv2.dilate(np.uint8(wanted.text != 0), np.ones((TILE_CELLS + 1,) * 2))
                present &= _any_in(near, TILE_CELLS) | (rng.random(present.shape) < _STRAY_TILES)
            yield Sample(cells, present, *wanted)

    def losses(self, net: Net, batch: Sample) -> tuple[torch.Tensor, torch.Tensor]:
        traits, cell_outputs = net(batch.cells, batch.present)

        def shown(wanted: torch.Tensor, otherwise: float) -> torch.Tensor:
            side = wanted.shape[-1] // batch.present.shape[-1]
            present = batch.present.repeat_interleave(side, 1).repeat_interleave(side, 2)
            return wanted.float().where(
                present if wanted.ndim == 3 else present[:, None], otherwise
            )

        logits = functional.pixel_shuffle(cell_outputs[:, : CellOutput.text], 2)[:, 0]
        mask, weight = batch.mask / 255, shown(batch.weight, 0) / _WEIGHT
        odds = _odds(logits, mask, weight, reduction="none")
        chance = logits.sigmoid()
        shared = (weight * chance * mask).sum((1, 2))
        both = (weight * (chance + mask)).sum((1, 2))
        missed = 1 - (2 * shared + 40) / (both + 40)
        text, height, wanted = (
            shown(own, np.nan) for own in (batch.text, batch.height, batch.traits)
        )
        heights = cell_outputs[:, CellOutput.height] * (UNIT / outputs.OCTAVE)
        axes = traits[:, : LineOutput.dark] * (UNIT / outputs.WHOLE_TURN)
        votes = traits[:, LineOutput.dark : len(LineOutput)]
        closer, closest = _closer_wanted(text, height, chance.detach(), mask)
        losses = {
            "mask": odds.mean(),
            "overlap": missed.mean(),
            "text": _where_known(_odds, cell_outputs[:, CellOutput.text], text),
            "height": _where_known(_distance, heights, height),
            "axis": _where_known(functional.mse_loss, axes, wanted[:, : LineOutput.dark]),
            "votes": _where_known(_rare_odds, votes, wanted[:, LineOutput.dark :]),
            "closer": _where_known(_odds, cell_outputs[:, CellOutput.closer], closer),
            "closest": _where_known(_odds, cell_outputs[:, CellOutput.closest], closest),
        }
        weighted = [_LOSS_WEIGHTS[name] * loss for name, loss in losses.items()]
        return torch.stack(weighted), missed / _HARD


def _closer_wanted(
    text: torch.Tensor, octaves: torch.Tensor, chance: torch.Tensor, mask: torch.Tensor
) -> list[torch.Tensor]:
    """Targets for `closer`, which follow from the network's own errors, and for `closest`."""
    shared, both = (
        functional.avg_pool2d(each[:, None], 10, 2, 4)[:, 0]
        for each in (chance * mask, chance + mask)
    )
    poor, height = 2 * shared < _GOOD_OVERLAP * both, outputs.USUAL_HEIGHT * 2**octaves
    needs = (height < _TOO_SMALL) | (poor & (height < _SMALL)), height < _FAR_TOO_SMALL
    near = (functional.max_pool2d(need[:, None].float(), 3, 1, 1)[:, 0] for need in needs)
    return [each.where(~text.isnan(), np.nan) for each in near]


@cache
def _picture(path: Path) -> Picture:
    return Picture.of(examples.load(path))


def _any_in(flags: np.ndarray, side: int) -> np.ndarray:
    return flags.reshape(len(flags) // side, side, -1, side).any((1, 3))


def cells_of(patches: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The (N, rows, columns, values) cells as the detector makes them, and each tile's contrast."""
    backend, across = choose("numpy"), PATCH // TILE
    pyramids = backend.contrast.pyramids(backend.load(patches))
    tiles = backend.table(len(patches) * across**2, Tile)
    cell_outputs = np.indices((len(patches), across, across)).reshape(3, -1).T
    tiles[:, [Tile.image, Tile.row, Tile.column]] = cell_outputs
    cells, contrasts = backend.contrast.fill_cells(pyramids, tiles, USUAL_GAIN)
    rows = cells.reshape(len(patches), across, across, TILE_CELLS, -1).swapaxes(2, 3)
    shape = len(patches), PATCH // CELL, PATCH // CELL, CELL_VALUES
    return rows.reshape(shape), contrasts.reshape(-1, across, across)


def targets_of(segments: Segments) -> Targets:
    height, way = segments.height, segments.way / abs(segments.way)
    sized = (height >= LEAST_HEIGHT) & (height <= MOST_HEIGHT)
    near = (height >= LEAST_HEIGHT / _UNSURE) & (height <= MOST_HEIGHT * _UNSURE)
    in_mask, unsure = sized & ~segments.ignored, near & (segments.ignored | ~sized)
    bands, shrunk = _fixed(segments.corners, 2), _fixed(_shrunk(segments), 1)

    mask, owner = np.zeros((PATCH, PATCH), np.uint8), np.zeros((PATCH // 2,) * 2, np.int32)
    for index in np.flatnonzero(in_mask):
        cv2.fillConvexPoly(mask, shrunk[index], 255, shift=_FRACTION_BITS)
    for index in np.lexsort([-height, in_mask]):
        cv2.fillConvexPoly(owner, bands[index], int(index) + 1, shift=_FRACTION_BITS)
    mask = cv2.resize(mask, None, None, 0.5, 0.5, cv2.INTER_AREA)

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
    traits = np.where(in_mask[:, None], columns, np.nan).astype(np.float16)
    # Small text counts for more, and so does a short line.
    weights = (_USUAL_HEIGHT / height).clip(*_SIZE_WEIGHTS)
    weights *= np.where(segments.outer.all(1), _SHORT / aspect, 1).clip(1, _SHORT_WEIGHT)
    octaves = np.log2(height / outputs.USUAL_HEIGHT)
    return Targets(
        mask,
        painted(np.uint8(_WEIGHT * np.where(in_mask, weights, ~unsure)), _WEIGHT, owner),
        painted(np.float16(np.where(noticed, 1, np.nan)), 0, of_cells),
        painted(np.float16(np.where(noticed, octaves, np.nan)), np.nan, of_cells),
        painted(traits, np.nan, owner[2::4, 2::4]).transpose(2, 0, 1),
    )


def _shrunk(segments: Segments) -> np.ndarray:
    """Each is half a pixel smaller on every side, since OpenCV fills a polygon's edge too."""
    corners, height, length = segments.corners, segments.height[:, None], abs(segments.way)[:, None]
    shrink, way = outputs.SHRINK / 100, segments.way[:, None] / length
    middle, half = (corners[:, :2] + corners[:, 2:]) / 2, (corners[:, 2:] - corners[:, :2]) / 2
    half = 1j * way * (half / way).imag * np.maximum(1 - 2 * shrink - 1 / height, 0)
    # Even the narrowest character has a square text kernel.
    inwards = np.minimum(shrink * height, (length - (1 - 2 * shrink) * height) / 2) + 0.5
    middle = middle + segments.outer * inwards * way * [1, -1]
    return np.hstack([middle - half, middle + half])


def _fixed(corners: np.ndarray, pixel: int) -> np.ndarray:
    """As OpenCV takes polygons, in a picture whose pixels are so large."""
    ring = corners[:, [0, 1, 3, 2]] / pixel - (0.5 + 0.5j)
    return np.rint(np.stack([ring.real, ring.imag], 2) * 2**_FRACTION_BITS).astype(np.int32, "C")


def _where_known(loss: object, logits: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    known = ~wanted.isnan()
    return (loss(logits, wanted.nan_to_num(), reduction="none") * known).sum() / (known.sum() + 64)


_odds = functional.binary_cross_entropy_with_logits


def _rare_odds(logits: torch.Tensor, wanted: torch.Tensor, reduction: str) -> torch.Tensor:
    return _odds(logits, wanted, reduction=reduction, pos_weight=_RARITY)


def _distance(logits: torch.Tensor, wanted: torch.Tensor, reduction: str) -> torch.Tensor:
    return functional.smooth_l1_loss(logits, wanted, reduction=reduction, beta=0.1)
