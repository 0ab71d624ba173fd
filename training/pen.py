"""Finds the lines of a page that is labelled only by a mask of its ink."""

import numpy as np
from scipy import ndimage

from gputext.fitting.labels import Label, from_entry

_EIGHT = np.ones((3, 3))
_HELD = 0.93  # the share of the ink that the lines hold
_TRAITS = 1, 1, 0, 0, 0  # dark, the right way up, not standing, from the left, and not square


def lines_in(mask: np.ndarray) -> list[Label]:
    """Along the ridges of the ink, once that is smeared to the sides. The page must be level."""
    size = _letter_size(mask)
    smeared = ndimage.gaussian_filter(mask.astype(np.float32), (size / 2, 1.5 * size))
    ridge = smeared == ndimage.maximum_filter1d(smeared, 3 * size // 2, axis=0)
    ridge &= smeared > np.median(smeared[mask]) / 6
    ridge &= ndimage.maximum_filter(mask, (size, 2 * size))
    ridges, _ = ndimage.label(ndimage.maximum_filter(ridge, (size // 3 + 1, 3)), _EIGHT)
    away = ndimage.distance_transform_edt(~ridge)
    half = np.array([0, np.quantile(away[mask], _HELD)])
    lines = []
    for number, (rows, columns) in enumerate(ndimage.find_objects(ridges), 1):
        y, x = np.nonzero(ridges[rows, columns] == number)
        if np.ptp(x) < 2 * size:
            continue
        along = np.linspace(size / 2, np.ptp(x) - size / 2, 2 + np.ptp(x) // (8 * size))
        across = [y[abs(x - at) < 4 * size].mean() for at in along]
        middle = np.column_stack([along + columns.start, np.add(across, rows.start)])
        lines.append(Label(middle - half, middle + half, traits=_TRAITS))
    return lines + _left_over(mask & (away > 2 * half[1]))


def _left_over(ink: np.ndarray) -> list[Label]:
    """Ink that is far from every line is neither taught as text nor as anything else."""
    boxes = ndimage.find_objects(ndimage.label(ink, _EIGHT)[0])
    return [
        from_entry({"box": [x.start, y.start, x.stop, y.stop], "ignore": True}) for y, x in boxes
    ]


def _letter_size(mask: np.ndarray) -> int:
    """The height of the body of the usual piece of ink, which its loops and tails do not change."""
    labels, _ = ndimage.label(mask, _EIGHT)
    rows, owners = np.nonzero(mask)[0], labels[mask]
    areas, sums, squares = (np.bincount(owners, rows**power)[1:] for power in range(3))
    spreads = np.sqrt(squares / areas - (sums / areas) ** 2)
    return max(int(3 * np.quantile(spreads, 0.4, weights=areas**0.6, method="inverted_cdf")), 3)
