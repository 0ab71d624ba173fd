"""The images that the shipped tables are fitted on, and changed copies of them."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from gputext.fitting.labels import Example, Label, from_entry, lines_of
from gputext.images.reading import read
from training.pen import lines_in
from training.polarity import with_polarity, with_polarity_of_mask
from training.split import held_out, images_of

WORD_SETS = "born-digital", "scene", "street", "indic"


class Use(NamedTuple):
    """A set's share of the patches; how many images the trees see, and what each counts."""

    share: float
    shown: int
    weight: float


REAL = {
    "born-digital": Use(5, 260, 1.2),
    "scene": Use(7, 240, 1.5),
    "street": Use(9, 280, 1.5),
    "indic": Use(8, 260, 1),
    "posters": Use(20, 500, 1),
    "receipts": Use(5, 120, 1.5),
    "slanted": Use(8, 260, 1),
    "print": Use(0.5, 24, 2),
    "handwriting": Use(2, 120, 3),
    "no-text": Use(8, 530, 3),
    "backgrounds": Use(3, 200, 1),
}
MADE = {
    "drawn": Use(48, 3600, 1.5),
    "rendered": Use(11, 800, 1.5),
    "cases": Use(13, 0, 0),
    "fresh": Use(0, 1700, 3),
}
USES = REAL | MADE
SHARES = {name: use.share for name, use in USES.items() if use.share}
# Kinds of drawing that no real set has.
RARE = "columns", "fine_print", "marked", "sparse", "watermarked"

_MOST_PIXELS = 1_500_000  # of a changed copy
_FEW = 100

Paths = dict[str, list[Path]]  # the images of each set


def fitted_on(data: Path, name: str) -> list[Path]:
    return [path for path in images_of(data, name) if not held_out(path)]


def with_more_of(kinds: tuple[str, ...], paths: list[Path]) -> list[Path]:
    """Drawings of these kinds come three times."""
    return paths + 2 * [path for path in paths if path.name.startswith(kinds)]


def any_set(shares: dict[str, float], rng: np.random.Generator) -> str:
    return rng.choice([*shares], p=np.divide([*shares.values()], sum(shares.values())))


def any_of(paths: list[Path], share: slice, rng: np.random.Generator) -> Path:
    """From a share of them, or from all if they are too few to share out."""
    own = paths[share] if len(paths) > _FEW else paths
    return own[rng.integers(len(own))]


def cover_of(path: Path) -> np.ndarray | None:
    """How much of each pixel is ink, from 0 to 255, if the image has a mask."""
    file = path.parents[1] / "masks" / f"{path.stem}.png"
    return np.asarray(Image.open(file).convert("L")) if file.exists() else None


@cache
def kept(path: Path) -> Example:
    return load(path)


def load(path: Path) -> Example:
    folder, pixels, cover = path.parents[1], read(path), cover_of(path)
    mask = None if cover is None else cover > 127
    if pixels.ndim == 3 and not np.ptp(pixels, axis=2).any():  # grey takes a third of the memory
        pixels = pixels[..., 0].copy()
    if not (file := folder / "boxes" / f"{path.stem}.json").exists():
        return Example(pixels, [] if mask is None else lines_in(mask), False, mask)
    labels = [from_entry(entry) for entry in json.loads(file.read_text("utf-8"))]
    if mask is None:
        labels = [with_polarity(label, pixels) for label in labels]
    else:
        labels = [with_polarity_of_mask(label, pixels, mask) for label in labels]
    if folder.name in WORD_SETS:
        return Example(pixels, lines_of(labels), False, mask)
    return Example(pixels, list(_with_room(labels)), True, mask)


def _with_room(labels: list[Label]) -> Iterator[Label]:
    """A line of only a dash is given the height that a letter would have."""
    usual = np.median([label.height for label in labels] or [0])
    for label in labels:
        length = np.linalg.norm(label.top[-1] - label.top[0])
        wanted = min(length, usual)
        if label.height < wanted / 3:
            half = (label.bottom - label.top) * wanted / max(label.height, 0.1) / 2
            label = replace(label, top=label.middle - half, bottom=label.middle + half)
        yield label


def changed(example: Example, rng: np.random.Generator) -> Example:
    """Scaled, stretched and perhaps turned, with its colours swapped and perhaps inverted."""
    height, width = example.pixels.shape[:2]
    turn = rng.choice(
        [0, rng.uniform(-8, 8), rng.uniform(-180, 180), 90 * rng.integers(4)],
        p=[0.4, 0.35, 0.15, 0.1],
    )
    scale = min(2 ** rng.uniform(-0.8, 0.4), math.sqrt(_MOST_PIXELS / (height * width)))
    cos, sin = scale * math.cos(math.radians(turn)), scale * math.sin(math.radians(turn))
    linear = np.array([[cos, -sin], [sin, cos]]) @ np.diag([2 ** rng.uniform(-0.25, 0.25), 1])
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]]) @ linear.T
    matrix = np.column_stack([linear, -corners.min(axis=0)])
    size = tuple(np.ceil(np.ptp(corners, axis=0)).astype(int))
    back = np.linalg.inv(np.vstack([matrix, [0, 0, 1]]))[:2].ravel()

    def warped(array: np.ndarray, fill: object) -> np.ndarray:
        image = Image.fromarray(array)
        return np.asarray(
            image.transform(
                size, Image.Transform.AFFINE, back, Image.Resampling.BILINEAR, fillcolor=fill
            )
        )

    source = example.pixels
    if example.mask is None and rng.random() < 0.2:  # as if out of focus
        source = np.asarray(
            Image.fromarray(source).filter(ImageFilter.BoxBlur(rng.uniform(0.5, 1.5)))
        )
    usual = np.median(source[::8, ::8], axis=(0, 1)).astype(int)
    pixels = warped(source, tuple(usual.reshape(-1).tolist()))
    mask = None if example.mask is None else warped(example.mask * np.uint8(255), 0) > 127
    lines = [line.mapped(matrix) for line in example.lines]
    if mask is None:  # scans keep their colours
        pixels = pixels[..., rng.permutation(3)] if pixels.ndim == 3 else pixels
        pixels = ~pixels if rng.random() < 0.25 else pixels
        lines = [with_polarity(line, pixels) for line in lines]
    return Example(np.ascontiguousarray(pixels), lines, example.ends_known, mask)


def mirrored(example: Example) -> Example:
    """For an image with no text. The networks never see a mirror image, so to them it is new."""
    return example._replace(pixels=np.ascontiguousarray(example.pixels[:, ::-1]))


def cropped(example: Example, rng: np.random.Generator) -> Iterator[Example]:
    """One level word or line of an image that has a mask, with next to no margin."""
    level = [line for line in example.lines if not line.ignore and np.ptp(line.top[:, 1]) < 1]
    level = [line for line in level if line.top[0, 0] < line.top[-1, 0] and line.height >= 12]
    if level and example.mask is not None:
        line = max(level, key=lambda line: line.height)
        piece, margin = rng.choice(line.words or [line]), rng.choice([0, 0, 1, 3])
        (x0, y0) = (piece.top[0] - margin).clip(0).astype(int)
        (x1, y1) = (piece.bottom[-1] + margin).clip(0).astype(int)
        if (mask := example.mask[y0:y1, x0:x1]).any():
            moved = piece.mapped(np.array([[1, 0, -x0], [0, 1, -y0]]))
            yield Example(example.pixels[y0:y1, x0:x1].copy(), [moved], True, mask.copy())
