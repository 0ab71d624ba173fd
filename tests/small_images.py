"""Inputs that are small enough for the emulated GPU."""

import numpy as np
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont


def lettering(text="Bold 18", size=(150, 70), ink=(200, 20, 40), paper=(235, 240, 220)):
    image = Image.new("RGB", size, paper)
    font = ImageFont.load_default(18)
    ImageDraw.Draw(image).text((6, 4), text, ink, font, stroke_width=0.4)
    return np.array(image)


def blotches(rng, height, width, layers=3):
    """Overlapping rectangles, some hollow, and a few specks."""
    out = np.full((height, width), rng.integers(layers), np.uint8)
    for _ in range(rng.integers(1, 16)):
        y, x = rng.integers(-3, height).clip(0), rng.integers(-3, width).clip(0)
        patch = out[y : y + rng.integers(1, 14), x : x + rng.integers(1, 14)]
        hole = patch[3:-3, 3:].copy()
        patch[...] = rng.integers(layers)
        if rng.random() < 0.4:
            patch[3:-3, 3:] = hole
    specks = rng.random(out.shape) < rng.choice([0, 0.002, 0.02])
    out[specks] = rng.integers(layers, size=specks.sum())
    return out


layer_maps = st.builds(
    blotches,
    st.integers(0, 2**32).map(np.random.default_rng),
    st.sampled_from([40, 33, 24, 8, 1]),
    st.sampled_from([70, 64, 32, 31, 9, 1]),
    st.integers(2, 4),
)


def host(array):
    return array if isinstance(array, np.ndarray) else array.get()
