"""Teaches the finding network: its layers, what it should say of a crop, and its losses."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch.nn import functional

from gputext.backends import choose
from gputext.backends.columns import BLANK, CELL, CELL_VALUES, TILE, TILE_CELLS
from gputext.fitting.labels import TRAITS, UNKNOWN, Example
from gputext.methods.contrast.find import answers
from gputext.methods.contrast.find.answers import LEAST_HEIGHT, MOST_HEIGHT, Place, Trait
from gputext.methods.contrast.find.cells import USUAL_CONTRAST, fill_cells, squeezing
from gputext.methods.contrast.find.tiles import Tile
from gputext.methods.contrast.scene import UNIT
from training.networks.crops import CROP, Picture, Segments, any_crop
from training.networks.layers import Net, Plan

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

# From this step on, it also sees whole images from afar, and crops with no margin.
_LATE = 46_000
_RATES = {18_862: 1, _LATE: 0.3690, 72_000: 0.01}
_BATCH = 16
_UNSURE = 1.4  # by so much, a line may be too small or too large for a core, and count neither way
_LEAST_SEEN = 1.5  # pixels of height, from which text should at least be noticed
_MEMORY = 0.7  # of an image's hardness that is left after each crop of it
_FRACTION_BITS = 4  # of the points that OpenCV fills
_VOTES = [Trait.dark, Trait.standing, Trait.leftward, Trait.square]
_RARITY = torch.tensor([1.0, 3, 3, 1.5])[:, None, None]  # by which a yes counts more


class Wanted(NamedTuple):
    """For a crop: at half its size, for each cell, and for each 2 x 2 cells. NaN is unknown."""

    core: np.ndarray
    weight: np.ndarray
    text: np.ndarray
    height: np.ndarray
    traits: np.ndarray


class Set(NamedTuple):
    examples: Sequence[Example]
    share: float  # of the crops


class Finding:
    """Within a set, hard images are drawn more often."""

    plans, rates, rounded_steps = PLANS, _RATES, 1500

    def __init__(self, sets: Sequence[Set]) -> None:
        self._pictures = [Picture.of(each) for own in sets for each in own.examples]
        self._starts = np.cumsum([0, *(len(own.examples) for own in sets)])
        self._shares = np.array([own.share for own in sets]) / sum(own.share for own in sets)
        areas = np.array([np.prod(each.levels[0].shape[:2]) for each in self._pictures])
        self._sizes = np.sqrt(areas / CROP**2).clip(0.7, 2)
        self.hardness = np.ones(len(self._pictures))

    def losses(self, net: Net, step: int, rng: np.random.Generator) -> torch.Tensor:
        drawn = [
            self._any_of(each, rng)
            for each in rng.choice(len(self._shares), _BATCH, p=self._shares)
        ]
        crops = [any_crop(self._pictures[index], step >= _LATE, rng) for index in drawn]
        cells = cells_of([crop.pixels for crop in crops])
        cells[np.stack([crop.outside for crop in crops])] = BLANK
        wanted = zip(*(wanted_of(crop.segments) for crop in crops), strict=True)
        core, weight, text, height, traits = (torch.from_numpy(np.stack(each)) for each in wanted)
        said_traits, places = net(torch.from_numpy(cells))

        said = functional.pixel_shuffle(places[:, : Place.text], 2)[:, 0]
        odds = functional.binary_cross_entropy_with_logits(said, core, weight, reduction="none")
        chance, core = said.sigmoid() * weight, core * weight
        missed = 1 - (2 * (chance * core).sum((1, 2)) + 40) / ((chance + core).sum((1, 2)) + 40)
        self.hardness[drawn] += (1 - _MEMORY) * (missed.detach().numpy() - self.hardness[drawn])
        vectors = said_traits[:, : Trait.dark] * (UNIT / answers.WHOLE_TURN)
        return torch.stack(
            [
                4 * odds.mean(),
                missed.mean(),
                0.7 * _where_known(_odds, places[:, Place.text], text),
                0.6
                * _where_known(_distance, places[:, Place.height] * UNIT / answers.OCTAVE, height),
                0.6 * _where_known(functional.mse_loss, vectors, traits[:, : Trait.dark]),
                0.4 * _where_known(_rare_odds, said_traits[:, _VOTES], traits[:, _VOTES]),
            ]
        )

    def _any_of(self, number: int, rng: np.random.Generator) -> int:
        """Mistakes on images with no text, such as rows of windows, bring those back most."""
        own = slice(*self._starts[number : number + 2])
        running = np.cumsum(self._sizes[own] * (0.04 + self.hardness[own].clip(0, 0.4)))
        return own.start + int(running.searchsorted(rng.random() * running[-1]))


def cells_of(crops: list[np.ndarray]) -> np.ndarray:
    """(N, rows, columns, values), made by the detector's own step."""
    backend, across = choose("numpy"), CROP // TILE
    pyramids = backend.contrast.pyramids(backend.load(crops))
    tiles = backend.table(len(crops) * across**2, Tile)
    places = np.indices((len(crops), across, across)).reshape(3, -1).T
    tiles[:, [Tile.image, Tile.row, Tile.column]] = places
    cells = np.empty((len(tiles), TILE_CELLS, TILE_CELLS, CELL_VALUES), np.int8)
    planes = pyramids.pixels, pyramids.pictures, pyramids.planes
    squeezed, words = squeezing(USUAL_CONTRAST), cells.view(np.int64)
    backend.run(fill_cells, len(tiles) * TILE_CELLS, tiles, *planes, squeezed, words)
    rows = cells.reshape(len(crops), across, across, TILE_CELLS, -1).swapaxes(2, 3)
    return rows.reshape(len(crops), CROP // CELL, CROP // CELL, CELL_VALUES)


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
    core = cv2.resize(core, None, None, 0.5, 0.5, cv2.INTER_AREA) / np.float32(255)

    def painted(values: np.ndarray, elsewhere: float, step: int) -> np.ndarray:
        table = np.concatenate([np.full((1, *values.shape[1:]), elsewhere), values])
        return table.astype(np.float32).take(owner[step // 2 :: step, step // 2 :: step], axis=0)

    noticed = ~segments.ignored & (height >= _LEAST_SEEN) & (height <= MOST_HEIGHT * _UNSURE)
    known = dict(
        zip(TRAITS, np.where(segments.traits == UNKNOWN, np.nan, segments.traits).T, strict=True)
    )
    # The shape of a lone character's label does not say how it runs.
    forward = way * known["forward"]
    axis = np.where((abs(segments.way) > 1.5 * height) | ~np.isnan(forward), way**2, np.nan * 1j)
    columns = (
        axis.real,
        axis.imag,
        forward.real,
        forward.imag,
        *(known[each.name] for each in _VOTES),
    )
    traits = np.where(cored[:, None], np.column_stack(columns), np.nan)
    weights = np.where(cored, (20 / height).clip(0.6, 2), ~unsure)  # small text counts for more
    return Wanted(
        core,
        painted(weights, 1, 1),
        painted(np.where(noticed, 1, np.nan), 0, 2),
        painted(np.where(noticed, np.log2(height / answers.USUAL_HEIGHT), np.nan), np.nan, 2),
        painted(traits, np.nan, 4).transpose(2, 0, 1),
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
