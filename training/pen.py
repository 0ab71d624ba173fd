"""Finds the lines of a page that is labelled only by a mask of its ink."""

import numpy as np
from scipy import ndimage

from gputext.fitting.labels import Label

_EIGHT = np.ones((3, 3))
_TRAITS = 1, 1, 0, 0, 0  # dark, the right way up, not standing, from the left, and not square


def lines_in(mask: np.ndarray) -> list[Label]:
    """Along the ridges of the ink, once that is smeared to the sides. The page must be level."""
    labels, _ = ndimage.label(mask, _EIGHT)
    heights = np.array([rows.stop - rows.start for rows, _ in ndimage.find_objects(labels)])
    areas = np.bincount(labels.ravel())[1:]
    size = float(np.median(heights.repeat(areas)))
    smeared = ndimage.gaussian_filter(mask.astype(np.float32), (size / 3, size))
    ridge = smeared == ndimage.maximum_filter1d(smeared, int(size), axis=0)
    ridge &= (smeared > np.median(smeared[mask]) / 4) & ndimage.maximum_filter(
        mask, (int(size / 2), int(size))
    )
    ridges, _ = ndimage.label(ndimage.maximum_filter(ridge, (max(int(size / 4), 1), 3)), _EIGHT)
    lines = []
    for number, window in enumerate(ndimage.find_objects(ridges), 1):
        y, x = np.nonzero(ridges[window] == number)
        if np.ptp(x) < size:
            continue
        along = np.linspace(size / 3, np.ptp(x) - size / 3, 2 + int(np.ptp(x) / (6 * size)))
        across = [y[abs(x - at) < 3 * size].mean() for at in along]
        middle = np.column_stack([along + window[1].start, np.add(across, window[0].start)])
        half = np.array([0, 0.7 * size])
        lines.append(Label(middle - half, middle + half, traits=_TRAITS))
    return lines
