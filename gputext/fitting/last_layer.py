"""Adjusts the finding network's last layer, so that it sees cores where the labels have lines."""

from dataclasses import replace

import numpy as np

from gputext.backends.columns import (
    CELL,
    MOST_ACTIVE,
    MOST_HALF,
    TILE,
    TILE_CELLS,
    Layer,
    Tile,
    half_sums,
)
from gputext.backends.protocol import Network
from gputext.fitting.labels import Example, Label
from gputext.fitting.teaching import work_until
from gputext.fitting.truth import Truth
from gputext.methods.contrast.find.answers import LEAST_HEIGHT, MOST_HEIGHT, SHRINK, Place
from gputext.methods.contrast.find.tiles import FLAT
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.scene import UNIT
from gputext.tables import Array

_CELLS = 400_000  # that are learnt from, of all images together
_MOST_CELLS = 20_000  # of one image
_STIFFNESS = 20  # how many dots' worth holds each weight to where it was
_ROUNDS = 30
# The middle of each, in pixels of its cell.
_DOTS = {Place.core00: (1, 1), Place.core01: (3, 1), Place.core10: (1, 3), Place.core11: (3, 3)}


def adjusted(model: Model, examples: list[Example], seed: int) -> Model:
    rng, most = np.random.default_rng(seed), min(_CELLS // len(examples), _MOST_CELLS)
    lessons = [_lesson(model, example, most, rng) for example in examples]
    features, wanted = map(np.concatenate, zip(*lessons, strict=True))
    layers, weights, biases, shifts = (table.copy() for table in model.finder)
    last = layers[-1]
    in_fours = weights[last[Layer.weights] :].reshape(-1, last[Layer.outputs], 4)
    for output, answers in zip(_DOTS, wanted.T, strict=True):
        at, known = last[Layer.biases] + output, ~np.isnan(answers)
        start = np.append(in_fours[:, output].ravel(), biases[at] / UNIT) / 2.0 ** shifts[at]
        *factors, bias = _regress(features[known], answers[known], start)
        while True:
            whole = np.rint(np.reshape(factors, (-1, 1, 4)) * 2.0 ** shifts[at])
            if abs(whole).max() <= MOST_ACTIVE and half_sums(whole).max() <= MOST_HALF:
                break
            shifts[at] -= 1
        in_fours[:, [output]], biases[at] = whole, round(bias * UNIT * 2.0 ** shifts[at])
    return replace(model, finder=Network(layers, weights, biases, shifts))


def _lesson(
    model: Model, example: Example, most: int, rng: np.random.Generator
) -> tuple[Array, ...]:
    """Some cells' features with a last one of 1, and whether each of their dots is in a core."""
    found = work_until(model, "map", example).map
    read = found.contrasts > FLAT
    tiles, features = found.tiles[read], np.concatenate(found.features)[read]
    cells = rng.permutation(len(tiles) * TILE_CELLS**2)[:most]
    tile, y, x = np.unravel_index(cells, features.shape[:3])
    corners = tiles[:, [Tile.column, Tile.row]][tile] * TILE + np.column_stack([x, y]) * CELL
    scale, truth = 2.0 ** tiles[tile, Tile.level], Truth([*map(_shortened, example.lines)])
    wanted = []
    for middle in _DOTS.values():
        match = truth.match(*(corners + middle).T * scale)
        in_core = (match.beyond == 0) & (abs(match.below) < 0.5 - SHRINK / 100)
        sized = (match.height >= LEAST_HEIGHT * scale) & (match.height <= MOST_HEIGHT * scale)
        wanted.append(np.where(match.ignored | (match.inside() & ~sized), np.nan, in_core))
    return np.column_stack([features[tile, y, x] / UNIT, np.ones(len(cells))]), np.transpose(wanted)


def _shortened(line: Label) -> Label:
    """To the length of its core."""
    top, bottom = line.top.copy(), line.bottom.copy()
    for end, following in (0, 1), (-1, -2):
        way = line.middle[following] - line.middle[end]
        way *= min(SHRINK / 100 * line.height / max(float(np.linalg.norm(way)), 1), SHRINK / 100)
        top[end] += way
        bottom[end] += way
    return replace(line, top=top, bottom=bottom)


def _regress(features: Array, answers: Array, start: Array) -> Array:
    """Logistic regression by Newton's steps, damped since the start may be sure and wrong."""
    weights, stiffness = start.copy(), _STIFFNESS * np.eye(len(start))
    for _ in range(_ROUNDS):
        chances = (1 + np.tanh(features @ weights / 2)) / 2
        curvature = np.maximum(chances * (1 - chances), abs(answers - chances) / 2)
        slope = features.T @ (answers - chances) + stiffness @ (start - weights)
        weights += np.linalg.solve((features.T * curvature) @ features + stiffness, slope)
    return weights
