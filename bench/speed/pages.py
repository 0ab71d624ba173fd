"""Seeded RGB inputs of any size, drawn with the font inside Pillow."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bench.stream import WORDS


def flat(height: int, width: int, seed: int = 0) -> np.ndarray:
    return np.full((height, width, 3), 255 - seed % 256, np.uint8)


def noise(height: int, width: int, seed: int = 0) -> np.ndarray:
    """Eight colours, so that the classic method too cuts it into many layers."""
    return 255 * np.random.default_rng(seed).integers(0, 2, (height, width, 3), np.uint8)


def dense(height: int, width: int, seed: int = 0) -> np.ndarray:
    """Small print from edge to edge."""
    return _lettered(height, width, seed, sizes=(14, 15), leading=1.4)


def poster(height: int, width: int, seed: int = 0) -> np.ndarray:
    """Lines of many sizes and colours."""
    return _lettered(height, width, seed, sizes=(14, 56), leading=2)


def _lettered(
    height: int, width: int, seed: int, sizes: tuple[int, int], leading: float
) -> np.ndarray:
    random = np.random.default_rng(seed)
    image = Image.new("RGB", (width, height), tuple(random.integers(190, 256, 3).tolist()))
    pen, top = ImageDraw.Draw(image), 4
    while top < height - sizes[0]:
        size = int(random.integers(*sizes))
        text = " ".join(random.choice(WORDS, max(1, width // (3 * size))))
        colour = tuple(random.integers(0, 100, 3).tolist())
        pen.text((6, top), text, colour, ImageFont.load_default(size))
        top += round(leading * size)
    return np.array(image)


KINDS = {"flat": flat, "noise": noise, "dense": dense, "poster": poster}
