"""Teaches the turning network which way is up, from short ribbons and the same turned over."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from gputext.backends.columns import CELL_VALUES, TILE_CELLS
from gputext.fitting.labels import TRAITS, Example
from gputext.layout.angles import TURN
from gputext.layout.bands import Band
from gputext.methods.contrast.cut import ribbons
from gputext.methods.contrast.cut.uprights import TILES, sample_voters
from gputext.methods.contrast.model import Model
from training.networks.crops import recoloured
from training.networks.layers import Net, Plan
from training.networks.rough import rough_lines

# About 500 multiplications a pixel of a ribbon.
PLANS = (
    Plan(0, 32, size=1),
    Plan(1, 32, stride=2),
    Plan(2, 32),
    Plan(3, 48, stride=2),
    Plan(4, 48),
    Plan(5, 48, stride=2),
    Plan(6, 16, size=1, answers=True),
)

_RATES = {2000: 1, 9000: 0.01}
_PAIRS = 48  # in a batch
_SUREST = 0.995  # since some labels are wrong
_LEAST_HEIGHT = 6  # pixels
# A cell's values once it is turned over: its pixels come in the opposite order.
_TURNED_OVER = np.r_[15:-1:-1, 19:15:-1, 23:19:-1, 24:CELL_VALUES]


class Turning:
    plans, rates, rounded_steps = PLANS, _RATES, 400
    hardness = np.zeros(0)

    def __init__(self, pieces: Sequence[np.ndarray]) -> None:
        self._pieces = np.concatenate(pieces)

    def losses(self, net: Net, step: int, rng: np.random.Generator) -> torch.Tensor:
        upright = self._pieces[rng.integers(len(self._pieces), size=_PAIRS)]
        over = upright[:, ::-1, ::-1].take(_TURNED_OVER, axis=3)
        over[..., ribbons.DOWN] = upright[..., ribbons.DOWN]
        (said,) = net(torch.from_numpy(np.concatenate([upright, over])))
        wanted = torch.tensor([_SUREST, 1 - _SUREST]).repeat_interleave(_PAIRS)
        return functional.binary_cross_entropy_with_logits(said[:, 0].mean((1, 2)), wanted)[None]


def pieces_of(example: Example, blank: Model, most: int, rng: np.random.Generator) -> np.ndarray:
    """The cells of some upright ribbons, from anywhere along their lines."""
    pixels, inverted = recoloured(example.pixels, rng)
    lines = [
        line
        for line in example.lines
        if line.traits[TRAITS.index("forward")] == 1 and not line.ignore
        if _LEAST_HEIGHT <= line.height <= line.extent / 1.3
    ]
    chosen = [lines[at] for at in rng.integers(max(len(lines), 1), size=min(3 * len(lines), most))]
    scene, bands, tones = rough_lines(Example(pixels, chosen), inverted, blank, rng, upright=True)
    spare = (bands[:, Band.length] - 4 * bands[:, Band.height]).clip(0)
    moved = spare * rng.uniform(-0.5, 0.5, len(bands))
    way = moved * np.exp(2j * np.pi * bands[:, Band.angle] / TURN)
    bands[:, [Band.x, Band.y, Band.length]] += np.column_stack(
        [way.real, way.imag, -2 * abs(moved)]
    ).astype(np.int64)
    cells, _ = sample_voters(scene, bands, tones.channels)
    in_rows = cells.reshape(-1, TILES, TILE_CELLS, TILE_CELLS * CELL_VALUES).swapaxes(1, 2)
    return in_rows.reshape(-1, TILE_CELLS, TILES * TILE_CELLS, CELL_VALUES)
