"""The line classifier's task, on scaled crops of labelled lines and of proposals."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from gputext.backends.columns import CELL_VALUES, TILE_CELLS
from gputext.backends.trees import LOGIT
from gputext.fitting.labels import TRAITS, UNKNOWN, Example
from gputext.fitting.sampling import run_until
from gputext.fitting.targets import letters_among, share_on_lines
from gputext.layout.angles import TURN
from gputext.layout.bands import Band
from gputext.methods.contrast.context import EVEN, Context
from gputext.methods.contrast.cut import scaled_crops
from gputext.methods.contrast.cut.classifier import OUTPUTS, TILES, plan_middle, sample_middles
from gputext.methods.contrast.cut.tones import measure_tones
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.proposals import Appearance, Proposal
from training import examples
from training.examples import Paths
from training.networks.jitter import jittered_lines
from training.networks.layers import LayerPlan, Net
from training.networks.loop import Schedule
from training.networks.patches import recoloured

# About 500 multiplications a pixel of a scaled crop.
PLANS = (
    LayerPlan(0, 32, size=1),
    LayerPlan(1, 32, stride=2),
    LayerPlan(2, 32),
    LayerPlan(3, 48, stride=2),
    LayerPlan(4, 48),
    LayerPlan(5, 48, stride=2),
    LayerPlan(6, 16, size=1, is_output=True),
)

# How many upright scaled crops are taken from an image of a set, at the most.
_UPRIGHT = {"drawn": 16, "rendered": 16, "cases": 10, "receipts": 30, "posters": 12}
_UPRIGHT |= {"born-digital": 8, "scene": 8}
_RARITY = torch.tensor([1.0, 1, 2, 1])  # by which a yes counts more, by `Appearance`
_MOST_PROPOSALS = 10  # on lines, and as many others, from one image
_SUREST = 0.995  # since some labels are wrong
_LEAST_HEIGHT = 6  # pixels
_CHANGED = 0.5  # the share of the real images that are scaled and turned
# A cell's values once it is turned over: its pixels come in the opposite order.
_TURNED_OVER = np.r_[15:-1:-1, 19:15:-1, 23:19:-1, 24:CELL_VALUES]


class Samples(NamedTuple):
    """The cells of one scaled crop or of several, and each output's target: 1, 0 or NaN."""

    cells: np.ndarray
    targets: np.ndarray


class ClassifierTask:
    plans, schedule = PLANS, Schedule(steps=48_000, batch=128, reuse=6)

    def __init__(self, paths: Paths, model: Model) -> None:
        self._paths, self._model = paths, model

    def samples(self, share: slice, rng: np.random.Generator) -> Iterator[Samples]:
        name = examples.any_set(examples.SHARES, rng)
        example = examples.kept(examples.any_of(self._paths[name], share, rng))
        lines = samples_of_lines(example, self._model, _UPRIGHT.get(name, 0), rng)
        if name in examples.REAL and rng.random() < _CHANGED:
            example = examples.changed(example, rng)
        proposals = samples_of_proposals(example, self._model, rng)
        for samples in lines, _turned_over(lines), _turned_over(proposals), proposals:
            yield from map(Samples, *samples)

    def losses(self, net: Net, batch: Samples) -> tuple[torch.Tensor, torch.Tensor]:
        (outputs,) = net(
            batch.cells, batch.cells.new_ones((len(batch.cells), 1, TILES), dtype=bool)
        )
        outputs, known = outputs[:, :OUTPUTS].mean((2, 3)), ~batch.targets.isnan()
        targets = batch.targets.nan_to_num().clamp(1 - _SUREST, _SUREST).float()
        losses = functional.binary_cross_entropy_with_logits(
            outputs, targets, known.float(), pos_weight=_RARITY, reduction="none"
        )
        return losses.sum(0) / known.sum(0).clamp(min=1), losses.amax(1) / 2


def _turned_over(samples: Samples) -> Samples:
    cells, targets = samples.cells[:, ::-1, ::-1].take(_TURNED_OVER, axis=3), samples.targets.copy()
    cells[..., scaled_crops.DOWN] = samples.cells[..., scaled_crops.DOWN]
    targets[:, Appearance.forward] = 1 - targets[:, Appearance.forward]
    return Samples(cells, targets)


def samples_of_proposals(example: Example, model: Model, rng: np.random.Generator) -> Samples:
    """Some true and some false ones. The more the trees err about one, the likelier it is taken."""
    example = example._replace(pixels=recoloured(example.pixels, rng)[0])
    state = run_until(model, "leftover", example)
    table, bands = state.found
    on_line, ignored = share_on_lines(bands, example)
    true, false, left = on_line >= 0.6, on_line + ignored == 0, table[:, Proposal.leftover] == 1
    lettered, known = letters_among(bands[left], example)
    true[left], false[left] = known & lettered, known & ~lettered
    wrong = (table[:, Proposal.logit] - EVEN) / LOGIT * np.where(true, -1, 1)
    order = np.argsort(-wrong / 2 - rng.gumbel(size=len(wrong)))
    rows = np.concatenate([order[kind[order]][:_MOST_PROPOSALS] for kind in (true, false)])
    targets = np.full((len(rows), OUTPUTS), np.nan)
    targets[:, Appearance.text] = true[rows]
    tones = measure_tones(state.context, table[rows], bands[rows])
    return Samples(_cells(state.context, bands[rows], tones.channels), targets)


def samples_of_lines(
    example: Example, blank: Model, most: int, rng: np.random.Generator
) -> Samples:
    """Some upright scaled crops, from anywhere along their lines."""
    pixels, inverted = recoloured(example.pixels, rng)
    lines = [
        line
        for line in example.lines
        if line.traits[TRAITS.index("forward")] == 1 and not line.ignore
        if _LEAST_HEIGHT <= line.height <= line.extent / 1.3
    ]
    chosen = [lines[at] for at in rng.integers(max(len(lines), 1), size=min(3 * len(lines), most))]
    context, bands, tones = jittered_lines(
        Example(pixels, chosen), inverted, blank, rng, upright=True
    )
    spare = (bands[:, Band.length] - 4 * bands[:, Band.height]).clip(0)
    moved = spare * rng.uniform(-0.5, 0.5, len(bands))
    way = moved * np.exp(2j * np.pi * bands[:, Band.angle] / TURN)
    bands[:, [Band.x, Band.y, Band.length]] += np.column_stack(
        [way.real, way.imag, -2 * abs(moved)]
    ).astype(np.int64)
    traits = np.reshape([line.traits for line in chosen], (-1, len(TRAITS)))
    targets = np.full((len(chosen), OUTPUTS), np.nan)
    for output in Appearance.forward, Appearance.leftward, Appearance.square:
        known = traits[:, TRAITS.index(output.name)]
        targets[:, output] = np.where(known == UNKNOWN, np.nan, known)
    return Samples(_cells(context, bands, tones.channels), targets)


def _cells(context: Context, bands: np.ndarray, channels: np.ndarray) -> np.ndarray:
    crops = context.backend.table(len(bands), scaled_crops.ScaledCrop)
    for crop, band in zip(crops, bands, strict=True):
        plan_middle(crop, band)
    cells, _ = sample_middles(context, bands, channels, crops)
    in_rows = cells.reshape(-1, TILES, TILE_CELLS, TILE_CELLS * CELL_VALUES).swapaxes(1, 2)
    return in_rows.reshape(-1, TILE_CELLS, TILES * TILE_CELLS, CELL_VALUES)
