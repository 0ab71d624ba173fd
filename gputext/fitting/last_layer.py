"""Fine-tunes the detector's last layer, so that its mask follows the labelled lines."""

from dataclasses import replace

import numpy as np

from gputext.backends.columns import (
    CELL,
    MOST_ACTIVE,
    MOST_HALF,
    TILE,
    TILE_CELLS,
    Conv,
    Tile,
    half_sums,
)
from gputext.backends.protocol import Network
from gputext.fitting.labels import Example, Label
from gputext.fitting.sampling import run_until
from gputext.fitting.truth import Truth
from gputext.methods.contrast.context import UNIT
from gputext.methods.contrast.find.outputs import LEAST_HEIGHT, MOST_HEIGHT, SHRINK, CellOutput
from gputext.methods.contrast.find.tiles import FLAT
from gputext.methods.contrast.model import Model
from gputext.tables import Array

_CELLS = 400_000  # that are learnt from, of all images together
_MOST_CELLS = 20_000  # of one image
_STIFFNESS = 20  # how many pixels' worth holds each weight to where it was
_ROUNDS = 30
# The middle of each, in pixels of its cell.
_QUARTERS = {
    CellOutput.mask00: (1, 1),
    CellOutput.mask01: (3, 1),
    CellOutput.mask10: (1, 3),
    CellOutput.mask11: (3, 3),
}


def adjusted(model: Model, examples: list[Example], seed: int) -> Model:
    """The model with the four mask outputs fitted again, by logistic regression."""
    rng, most = np.random.default_rng(seed), min(_CELLS // len(examples), _MOST_CELLS)
    sets = [_samples(model, example, most, rng) for example in examples]
    inputs, wanted = map(np.concatenate, zip(*sets, strict=True))
    layers, weights, biases, shifts = (table.copy() for table in model.detector)
    last = layers[-1]
    in_fours = weights[last[Conv.weights] :].reshape(-1, last[Conv.outputs], 4)
    for output, targets in zip(_QUARTERS, wanted.T, strict=True):
        at, known = last[Conv.biases] + output, ~np.isnan(targets)
        start = np.append(in_fours[:, output].ravel(), biases[at] / UNIT) / 2.0 ** shifts[at]
        *factors, bias = _regress(inputs[known], targets[known], start)
        while True:
            whole = np.rint(np.reshape(factors, (-1, 1, 4)) * 2.0 ** shifts[at])
            if abs(whole).max() <= MOST_ACTIVE and half_sums(whole).max() <= MOST_HALF:
                break
            shifts[at] -= 1
        in_fours[:, [output]], biases[at] = whole, round(bias * UNIT * 2.0 ** shifts[at])
    return replace(model, detector=Network(layers, weights, biases, shifts))


def _samples(
    model: Model, example: Example, most: int, rng: np.random.Generator
) -> tuple[Array, ...]:
    """Some cells' inputs with a last one of 1, and whether each quarter is in the shrunk mask."""
    found = run_until(model, "map", example).maps
    read = found.contrasts > FLAT
    tiles, inputs = found.tiles[read], np.concatenate(found.activations)[read]
    cells = rng.permutation(len(tiles) * TILE_CELLS**2)[:most]
    tile, y, x = np.unravel_index(cells, inputs.shape[:3])
    corners = tiles[:, [Tile.column, Tile.row]][tile] * TILE + np.column_stack([x, y]) * CELL
    scale, truth = 2.0 ** tiles[tile, Tile.level], Truth([*map(_shortened, example.lines)])
    wanted = []
    for middle in _QUARTERS.values():
        match = truth.match(*(corners + middle).T * scale)
        in_text_kernel = (match.beyond == 0) & (abs(match.below) < 0.5 - SHRINK / 100)
        sized = (match.height >= LEAST_HEIGHT * scale) & (match.height <= MOST_HEIGHT * scale)
        wanted.append(np.where(match.ignored | (match.inside() & ~sized), np.nan, in_text_kernel))
    return np.column_stack([inputs[tile, y, x] / UNIT, np.ones(len(cells))]), np.transpose(wanted)


def _shortened(line: Label) -> Label:
    """To the length of its text kernel."""
    top, bottom = line.top.copy(), line.bottom.copy()
    for end, following in (0, 1), (-1, -2):
        way = line.middle[following] - line.middle[end]
        way *= min(SHRINK / 100 * line.height / max(float(np.linalg.norm(way)), 1), SHRINK / 100)
        top[end] += way
        bottom[end] += way
    return replace(line, top=top, bottom=bottom)


def _regress(inputs: Array, targets: Array, start: Array) -> Array:
    """Logistic regression by Newton's steps, damped since the start may be sure and wrong."""
    weights, stiffness = start.copy(), _STIFFNESS * np.eye(len(start))
    for _ in range(_ROUNDS):
        chances = (1 + np.tanh(inputs @ weights / 2)) / 2
        curvature = np.maximum(chances * (1 - chances), abs(targets - chances) / 2)
        slope = inputs.T @ (targets - chances) + stiffness @ (start - weights)
        weights += np.linalg.solve((inputs.T * curvature) @ inputs + stiffness, slope)
    return weights
