"""Tells from the pixels whether a labelled line is dark or light, where they plainly show it."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from gputext.fitting.labels import UNKNOWN, Label

_ALONG = np.linspace(0.03, 0.97, 32)
_ACROSS = np.array([-0.03, 1.03, 0.3, 0.4, 0.5, 0.6, 0.7])  # both edges, then the inside
_PLAIN = 0.35  # standard deviations of the inside, by which it differs from both edges


def with_polarity(label: Label, pixels: np.ndarray) -> Label:
    steps = np.linspace(0, 1, len(label.top))
    top, bottom = (np.interp(_ALONG, steps, edge @ [1, 1j]) for edge in (label.top, label.bottom))
    places = top + _ACROSS[:, None] * (bottom - top)
    y = places.imag.astype(int).clip(0, pixels.shape[0] - 1)
    x = places.real.astype(int).clip(0, pixels.shape[1] - 1)
    grey = pixels[y, x] @ [0.3, 0.59, 0.11] if pixels.ndim == 3 else pixels[y, x].astype(float)
    lighter = (grey[:2].mean(axis=1) - grey[2:].mean()) / (grey[2:].std() + 4)
    dark = 1 if lighter.min() > _PLAIN else 0 if lighter.max() < -_PLAIN else UNKNOWN
    return replace(label, traits=(dark, *label.traits[1:]))


def with_polarity_of_mask(label: Label, pixels: np.ndarray, mask: np.ndarray) -> Label:
    """For a level label: whether its ink is darker than what touches it."""
    (x0, y0), (x1, y1) = label.top[0].astype(int), label.bottom[-1].astype(int)
    ink, grey = mask[y0:y1, x0:x1], np.atleast_3d(pixels[y0:y1, x0:x1]).mean(axis=2)
    if label.traits[0] != UNKNOWN or ink.all() or not ink.any():
        return label
    lighter = grey[ndimage.binary_dilation(ink, iterations=2) & ~ink].mean() - grey[ink].mean()
    return replace(label, traits=(int(lighter > 0), *label.traits[1:]))
