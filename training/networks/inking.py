"""Teaches the inking network, from ribbons along the lines of images that have masks."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch
from torch.nn import functional

from gputext.backends.columns import BLANK, CELL, CELL_VALUES, TILE, TILE_CELLS
from gputext.fitting.labels import Example
from gputext.layout.angles import TURN
from gputext.layout.bands import PIXEL, Band
from gputext.methods.contrast.cut.ribbons import Ribbon, plan_ribbon, sample_ribbons
from gputext.methods.contrast.model import Model
from training.networks.crops import recoloured
from training.networks.layers import Net, Plan
from training.networks.rough import rough_lines

# About 1,300 multiplications a pixel of a ribbon.
PLANS = (
    Plan(0, 32, size=1),
    Plan(1, 32, stride=2),
    Plan(2, 32),
    Plan(3, 48, stride=2),
    Plan(4, 48),
    Plan(5, 32, onto=3),
    Plan(3, 32, onto=1),
    Plan(1, 32),
    Plan(8, CELL * CELL, size=1, answers=True),
)

_RATES = {7073: 1, 23_040: 0.01}
_COLUMNS = 3  # of tiles, in a piece of a ribbon
_BATCH = 64  # rows of tiles
_LEAST_HEIGHT = 5  # pixels
_TIGHT = 0.08  # the share of the lines that are shown as crops with no margin

Piece = tuple[np.ndarray, np.ndarray]  # some cells, and the cover of their pixels from 0 to 255


class Inking:
    plans, rates, rounded_steps = PLANS, _RATES, 960
    hardness = np.zeros(0)

    def __init__(self, pieces: Sequence[Piece]) -> None:
        heights = sorted({len(cover) for _, cover in pieces})
        self._groups = [[each for each in pieces if len(each[1]) == height] for height in heights]

    def losses(self, net: Net, step: int, rng: np.random.Generator) -> torch.Tensor:
        sizes = np.array([len(group) for group in self._groups])
        group = self._groups[rng.choice(len(sizes), p=sizes / sizes.sum())]
        pieces = [
            group[at] for at in rng.integers(len(group), size=_BATCH * TILE // len(group[0][1]))
        ]
        cells, covers = (torch.from_numpy(np.stack(each)) for each in zip(*pieces, strict=True))
        (said,) = net(cells)
        said = functional.pixel_shuffle(said, CELL)[:, 0]
        return 4 * functional.binary_cross_entropy_with_logits(said, covers / 255)[None]


def pieces_of(example: Example, blank: Model, most: int, rng: np.random.Generator) -> list[Piece]:
    """A piece each of some lines, whose bands are a little off, as the finder's are."""
    pixels, inverted = recoloured(example.pixels, rng)
    lines = [line for line in example.lines if not line.ignore and line.height >= _LEAST_HEIGHT]
    chosen, pieces = [lines[index] for index in rng.permutation(len(lines))[:most]], []
    for line in chosen:
        line = (
            line.words[rng.integers(len(line.words))] if line.words and rng.random() < 0.5 else line
        )
        (x0, y0), (x1, y1) = line.top[0].astype(int).clip(0), np.ceil(line.bottom[-1]).astype(int)
        window = np.s_[y0 : max(y1, 0), x0 : max(x1, 0)]
        if rng.random() < _TIGHT and np.ptp(line.top[:, 1]) < 1 and example.mask[window].any():
            crop = Example(
                pixels[window].copy(),
                [line.mapped(np.array([[1, 0, -x0], [0, 1, -y0]]))],
                True,
                example.mask[window],
            )
            pieces += _cut(crop, inverted, blank, rng)
    return pieces + list(_cut(Example(pixels, chosen, True, example.mask), inverted, blank, rng))


def _cut(
    example: Example, inverted: bool, blank: Model, rng: np.random.Generator
) -> Iterator[Piece]:
    scene, bands, tones = rough_lines(example, inverted, blank, rng, upright=False)
    backend, count = scene.backend, len(bands)
    ribbons, tiles = backend.table(count, Ribbon), np.empty(count, np.int64)
    backend.run(plan_ribbon, count, bands, tones.table, ribbons, tiles)
    starts = backend.starts(tiles)
    cells, _ = sample_ribbons(scene, bands, tones.channels, ribbons, starts, int(starts[-1]))
    for ribbon, band, start, end in zip(ribbons, bands, starts, starts[1:], strict=False):
        rows, columns = ribbon[Ribbon.rows], ribbon[Ribbon.columns]
        whole = cells[start:end].reshape(columns, rows * TILE_CELLS, TILE_CELLS, CELL_VALUES)
        first = rng.integers(max(columns - _COLUMNS, 0) + 1)
        shown = np.hstack(whole[first : first + _COLUMNS])
        cover = _cover(example.mask, band, ribbon, first, shown.shape[1] * CELL)
        missing = _COLUMNS * TILE_CELLS - shown.shape[1]
        yield (
            np.pad(shown, [(0, 0), (0, missing), (0, 0)], constant_values=BLANK),
            np.pad(cover, [(0, 0), (0, missing * CELL)]),
        )


def _cover(
    mask: np.ndarray, band: np.ndarray, ribbon: np.ndarray, first: int, width: int
) -> np.ndarray:
    """The mask under a ribbon's tiles from column `first` on, sampled finely and then averaged."""
    finer, height = (
        int(np.clip(ribbon[Ribbon.pitch] // PIXEL + 1, 1, 3)),
        ribbon[Ribbon.rows] * TILE,
    )
    step = ribbon[Ribbon.pitch] / PIXEL / finer * np.exp(2j * np.pi * band[Band.angle] / TURN)
    corner = complex((first - ribbon[Ribbon.columns] / 2) * TILE, -height / 2) * finer + 0.5 + 0.5j
    start = complex(band[Band.x], band[Band.y]) / PIXEL + corner * step - (0.5 + 0.5j)
    matrix = np.array([[step.real, -step.imag, start.real], [step.imag, step.real, start.imag]])
    how = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(mask * np.uint8(255), matrix, (width * finer, height * finer), flags=how)
    return cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)
