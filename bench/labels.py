"""The labelled sets: which of their images are measured, and what is true of each."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tqdm import tqdm

from gputext.images.reading import read
from training.split import held_out, images_of

NO_TEXT = "no-text"


def command(module: str, description: str | None) -> argparse.ArgumentParser:
    """The arguments that every benchmark on labelled sets takes."""
    parser = argparse.ArgumentParser(
        f"python -m {module}",
        description=description,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--limit", type=int, metavar="N", help="at most N images of each set")
    parser.add_argument("--all", action="store_true", help="also the images that are fitted on")
    return parser


def images(folder: Path, limit: int | None = None, *, fitted: bool = False) -> Iterable[Path]:
    """A set's held-out images, with the `fitted` ones if asked. A `limit` spreads over them all."""
    paths = [path for path in images_of(folder.parent, folder.name) if fitted or held_out(path)]
    if not paths:
        raise SystemExit(f"{folder / 'images'} has no {'' if fitted else 'held-out '}images")
    count = min(limit or len(paths), len(paths))
    chosen = [paths[place * len(paths) // count] for place in range(count)]
    return tqdm(chosen, folder.name, leave=False, disable=None)


def rgb(path: Path) -> np.ndarray:
    pixels = read(path)
    return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)


def boxes_of(path: Path) -> list[dict[str, Any]] | None:
    """An image's labelled lines or words, if its set has any."""
    file = path.parents[1] / "boxes" / f"{path.stem}.json"
    return json.loads(file.read_text("utf-8")) if file.exists() else None


def mask_of(path: Path) -> np.ndarray | None:
    """An image's true ink, if its set has that."""
    file = path.parents[1] / "masks" / f"{path.stem}.png"
    if not file.exists():
        return None
    with Image.open(file) as mask:
        return np.asarray(mask.convert("L")) > 127


def corners(boxes: Any) -> np.ndarray:
    """Upright boxes as (n, 4, 2) polygons."""
    return np.reshape(boxes, (-1, 4))[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)
