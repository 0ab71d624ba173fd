"""Teaches the glancing network, from short ribbons of labelled lines and of the finder's cores."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from gputext.backends.columns import CELL_VALUES, TILE_CELLS
from gputext.fitting.labels import TRAITS, UNKNOWN, Example
from gputext.fitting.lines import share_on_lines
from gputext.fitting.teaching import work_until
from gputext.layout.angles import TURN
from gputext.layout.bands import Band
from gputext.methods.contrast.cut import ribbons
from gputext.methods.contrast.cut.glances import TILES, Glance, sample_middles
from gputext.methods.contrast.cut.tones import measure_tones
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.scene import Scene
from gputext.trees import EVIDENCE
from training import examples
from training.examples import Paths
from training.networks.crops import recoloured
from training.networks.layers import Net, Plan
from training.networks.learning import Pace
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

# How many upright ribbons are taken from an image of a set, at the most.
_UPRIGHT = {"drawn": 16, "rendered": 16, "cases": 10, "receipts": 30, "posters": 12}
_UPRIGHT |= {"born-digital": 8, "scene": 8}
_RARITY = torch.tensor([1.0, 1, 2, 1])  # by which a yes counts more, by `Glance`
_MOST_CORES = 10  # on lines, and as many others, from one image
_SUREST = 0.995  # since some labels are wrong
_LEAST_HEIGHT = 6  # pixels
_CHANGED = 0.5  # the share of the real images that are scaled and turned
# A cell's values once it is turned over: its pixels come in the opposite order.
_TURNED_OVER = np.r_[15:-1:-1, 19:15:-1, 23:19:-1, 24:CELL_VALUES]


class Pieces(NamedTuple):
    """The cells of some ribbons or of one, and each `Glance` that they should give: 1, 0 or NaN."""

    cells: np.ndarray
    wanted: np.ndarray


class Glancing:
    plans, pace = PLANS, Pace(steps=24_000, batch=128, reuse=6)

    def __init__(self, paths: Paths, model: Model) -> None:
        self._paths, self._model = paths, model
        self._shares = {name: use.share for name, use in examples.USES.items() if use.share}

    def samples(self, share: slice, rng: np.random.Generator) -> Iterator[Pieces]:
        shares = np.divide([*self._shares.values()], sum(self._shares.values()))
        name = rng.choice([*self._shares], p=shares)
        example = examples.kept(examples.any_of(self._paths[name], share, rng))
        lines = pieces_of_lines(example, self._model, _UPRIGHT.get(name, 0), rng)
        if name in examples.REAL and rng.random() < _CHANGED:
            example = examples.changed(example, rng)
        cores = pieces_of_cores(example, self._model, rng)
        for pieces in lines, _turned_over(lines), _turned_over(cores), cores:
            yield from map(Pieces, *pieces)

    def losses(self, net: Net, batch: Pieces) -> tuple[torch.Tensor, torch.Tensor]:
        (said,) = net(batch.cells, batch.cells.new_ones((len(batch.cells), 1, TILES), dtype=bool))
        said, known = said[:, : len(Glance)].mean((2, 3)), ~batch.wanted.isnan()
        wanted = batch.wanted.nan_to_num().clamp(1 - _SUREST, _SUREST).float()
        losses = functional.binary_cross_entropy_with_logits(
            said, wanted, known.float(), pos_weight=_RARITY, reduction="none"
        )
        return losses.sum(0) / known.sum(0).clamp(min=1), losses.amax(1) / 2


def _turned_over(pieces: Pieces) -> Pieces:
    cells, wanted = pieces.cells[:, ::-1, ::-1].take(_TURNED_OVER, axis=3), pieces.wanted.copy()
    cells[..., ribbons.DOWN] = pieces.cells[..., ribbons.DOWN]
    wanted[:, Glance.forward] = 1 - wanted[:, Glance.forward]
    return Pieces(cells, wanted)


def pieces_of_cores(example: Example, model: Model, rng: np.random.Generator) -> Pieces:
    """The likelier the finder thinks a core, the likelier it is taken."""
    example = example._replace(pixels=recoloured(example.pixels, rng)[0])
    work = work_until(model, "core", example)
    on_line, ignored = share_on_lines(work.bands, example)
    luck = work.choice.table[:, Proposal.surety] / EVIDENCE * (on_line == 0) + rng.gumbel(
        size=len(on_line)
    )
    order = np.argsort(-luck)
    rows = np.concatenate(
        [order[kind[order]][:_MOST_CORES] for kind in (on_line >= 0.6, on_line + ignored == 0)]
    )
    wanted, bands = np.full((len(rows), len(Glance)), np.nan), work.bands[rows]
    wanted[:, Glance.text] = on_line[rows] > 0
    tones = measure_tones(work.scene, work.choice.table[rows], bands)
    return Pieces(_cells(work.scene, bands, tones.channels), wanted)


def pieces_of_lines(example: Example, blank: Model, most: int, rng: np.random.Generator) -> Pieces:
    """Some upright ribbons, from anywhere along their lines."""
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
    traits = np.reshape([line.traits for line in chosen], (-1, len(TRAITS)))
    wanted = np.full((len(chosen), len(Glance)), np.nan)
    for answer in Glance.forward, Glance.leftward, Glance.square:
        known = traits[:, TRAITS.index(answer.name)]
        wanted[:, answer] = np.where(known == UNKNOWN, np.nan, known)
    return Pieces(_cells(scene, bands, tones.channels), wanted)


def _cells(scene: Scene, bands: np.ndarray, channels: np.ndarray) -> np.ndarray:
    cells, _ = sample_middles(scene, bands, channels, np.ones(len(bands), bool))
    in_rows = cells.reshape(-1, TILES, TILE_CELLS, TILE_CELLS * CELL_VALUES).swapaxes(1, 2)
    return in_rows.reshape(-1, TILE_CELLS, TILES * TILE_CELLS, CELL_VALUES)
