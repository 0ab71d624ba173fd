"""The ink segmenter's task, on scaled crops of the lines of images that have masks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch.nn import functional

from gputext.backends.columns import BLANK, CELL, CELL_VALUES, TILE, TILE_CELLS
from gputext.fitting.labels import Example
from gputext.layout.angles import TURN
from gputext.layout.bands import PIXEL, Band
from gputext.methods.contrast.cut.scaled_crops import (
    ScaledCrop,
    plan_scaled_crop,
    sample_scaled_crops,
)
from gputext.methods.contrast.model import Model
from training import examples
from training.examples import Paths
from training.networks.jitter import jittered_lines
from training.networks.layers import LayerPlan, Net
from training.networks.loop import Schedule
from training.networks.patches import recoloured

# About 1,300 multiplications a pixel of a scaled crop.
PLANS = (
    LayerPlan(0, 32, size=1),
    LayerPlan(1, 32, stride=2),
    LayerPlan(2, 32),
    LayerPlan(3, 48, stride=2),
    LayerPlan(4, 48),
    LayerPlan(5, 32, onto=3),
    LayerPlan(3, 32, onto=1),
    LayerPlan(1, 32),
    LayerPlan(8, CELL * CELL, size=1, is_output=True),
)

# How often each set is drawn from. The scans are few, so they are also scaled and turned.
_SHARES = {"drawn": 76, "rendered": 4, "cases": 4, "print": 5, "handwriting": 11}
_SCANS = "print", "handwriting"
_BUSY = ("subtitles", "poster", "scene", "watermarked", "giant", "burned_in", "crop", "fine_print")
_LINES = 20  # of an image
_ROWS, _COLUMNS = 2, 3  # of tiles, in a sample of a scaled crop
_SAMPLES = 3  # of a long scaled crop
_LEAST_HEIGHT = 5  # pixels
_TIGHT = 0.15  # the share of the lines that are shown as crops with no margin
_HARD = 0.4  # of a sample's ink is wrong, if it is as hard as can be


class Sample(NamedTuple):
    cells: np.ndarray
    present: np.ndarray
    cover: np.ndarray  # of each pixel, from 0 to 255


class SegmenterTask:
    plans, schedule = PLANS, Schedule(steps=72_000, batch=32, reuse=8)

    def __init__(self, paths: Paths, blank: Model) -> None:
        self._blank = blank
        self._sets = {name: examples.with_more_of(_BUSY, paths[name]) for name in _SHARES}

    def samples(self, share: slice, rng: np.random.Generator) -> list[Sample]:
        name = examples.any_set(_SHARES, rng)
        path = examples.any_of(self._sets[name], share, rng)
        if name in _SCANS:
            example = examples.changed(examples.kept(path), rng)
            example = example._replace(mask=example.mask * np.uint8(255))
        else:  # in grey, so that the network learns to keep the edges of small letters soft
            example = examples.kept(path)._replace(mask=examples.cover_of(path))
        return _samples_of(example, self._blank, rng)

    def losses(self, net: Net, batch: Sample) -> tuple[torch.Tensor, torch.Tensor]:
        (outputs,) = net(batch.cells, batch.present)
        outputs, cover = functional.pixel_shuffle(outputs, CELL)[:, 0], batch.cover / 255
        shown = functional.interpolate(batch.present[:, None].float(), scale_factor=TILE)[:, 0]
        odds = functional.binary_cross_entropy_with_logits(outputs, cover, shown, reduction="sum")
        wrong = ((outputs.sigmoid() - cover).abs() * shown).sum((1, 2)) / (cover.sum((1, 2)) + TILE)
        return (4 * odds / shown.sum())[None], wrong / _HARD


def _samples_of(example: Example, blank: Model, rng: np.random.Generator) -> list[Sample]:
    """Of some lines, whose bands are a little off, as the detector's are."""
    pixels, inverted = recoloured(example.pixels, rng)
    lines = [line for line in example.lines if not line.ignore and line.height >= _LEAST_HEIGHT]
    chosen, samples = [lines[index] for index in rng.permutation(len(lines))[:_LINES]], []
    for line in chosen:
        if line.words and rng.random() < 0.5:
            line = replace(line.words[rng.integers(len(line.words))], traits=line.traits)
        (x0, y0), (x1, y1) = line.top[0].astype(int).clip(0), np.ceil(line.bottom[-1]).astype(int)
        window = np.s_[y0 : max(y1, 0), x0 : max(x1, 0)]
        if rng.random() < _TIGHT and np.ptp(line.top[:, 1]) < 1 and example.mask[window].any():
            moved = line.mapped(np.array([[1, 0, -x0], [0, 1, -y0]]))
            tight = Example(pixels[window].copy(), [moved], True, example.mask[window])
            samples += _cut(tight, inverted, blank, rng)
    return samples + list(_cut(Example(pixels, chosen, True, example.mask), inverted, blank, rng))


def _cut(
    example: Example, inverted: bool, blank: Model, rng: np.random.Generator
) -> Iterator[Sample]:
    context, bands, tones = jittered_lines(example, inverted, blank, rng, upright=False)
    backend, count = context.backend, len(bands)
    crops = backend.table(count, ScaledCrop)
    tiles = np.array([plan_scaled_crop(*pair, 1) for pair in zip(crops, bands, strict=True)], int)
    starts = backend.starts(tiles)
    cells, _ = sample_scaled_crops(context, bands, tones.channels, crops, starts, int(starts[-1]))
    for crop, band, start, end in zip(crops, bands, starts, starts[1:], strict=False):
        rows, columns = crop[ScaledCrop.rows], crop[ScaledCrop.columns]
        whole = cells[start:end].reshape(columns, rows * TILE_CELLS, TILE_CELLS, CELL_VALUES)
        firsts = rng.permutation(max(columns - _COLUMNS, 0) + 1)
        for first in firsts[: min(columns // _COLUMNS, _SAMPLES) or 1]:
            sample = Sample(
                np.full((_ROWS * TILE_CELLS, _COLUMNS * TILE_CELLS, CELL_VALUES), BLANK, np.int8),
                np.zeros((_ROWS, _COLUMNS), bool),
                np.zeros((_ROWS * TILE, _COLUMNS * TILE), np.uint8),
            )
            shown = np.hstack(whole[first : first + _COLUMNS])
            height, width, _ = shown.shape
            sample.cells[:height, :width], sample.present[:rows, :columns] = shown, True
            cover = _cover(example.mask, band, crop, first, width * CELL)
            sample.cover[: height * CELL, : width * CELL] = cover
            yield sample


def _cover(
    mask: np.ndarray, band: np.ndarray, crop: np.ndarray, first: int, width: int
) -> np.ndarray:
    """The mask under a crop's tiles from column `first` on, sampled finely and then averaged."""
    finer = int(np.clip(crop[ScaledCrop.pitch] // PIXEL + 1, 1, 3))
    height = crop[ScaledCrop.rows] * TILE
    step = crop[ScaledCrop.pitch] / PIXEL / finer * np.exp(2j * np.pi * band[Band.angle] / TURN)
    corner = (
        complex((first - crop[ScaledCrop.columns] / 2) * TILE, -height / 2) * finer + 0.5 + 0.5j
    )
    start = complex(band[Band.x], band[Band.y]) / PIXEL + corner * step - (0.5 + 0.5j)
    matrix = np.array([[step.real, -step.imag, start.real], [step.imag, step.real, start.imag]])
    how = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(mask, matrix, (width * finer, height * finer), flags=how)
    return cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)
