"""What the network should say of each bead of an image's ribbons."""

from typing import NamedTuple

import numpy as np

from gputext.backends.columns import BEAD_COLUMNS, DARK, Plane
from gputext.fitting.labels import TRAITS, UNKNOWN, Example
from gputext.fitting.truth import Bands, Truth
from gputext.layout.bands import PIXEL, Band
from gputext.methods.contrast.chains import Chain
from gputext.methods.contrast.ribbons import CHAIN_ROWS, Reading
from gputext.methods.contrast.work import Work

LONGEST = 12  # beads in a piece of ribbon

_USUAL_TEXT = 600  # beads of text in an image


class Pieces(NamedTuple):
    """Pieces of ribbon of one length, and for each bead its `Reading`, or NaN where unknown."""

    values: np.ndarray
    wanted: np.ndarray
    weights: np.ndarray  # how often each piece is shown


def pieces_of(
    work: Work, example: Example, most: int, rng: np.random.Generator
) -> dict[int, Pieces]:
    """About `most` beads at the most, by the length of their pieces."""
    starts, wanted = work.ribbons.starts, _wanted(work, example)
    firsts: dict[int, list[int]] = {}
    for start, end in zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True):
        length = min(end - start, LONGEST)
        for first in np.linspace(start, end - length, -(-(end - start) // length)):
            if rng.random() * len(wanted) < most:
                firsts.setdefault(length, []).append(int(first))
    beads = {length: np.add.outer(own, np.arange(length)) for length, own in firsts.items()}
    is_text = wanted[:, Reading.text] == 1
    # A photograph has a few beads of text among many others, which would drown them.
    boost = np.clip(np.sqrt(_USUAL_TEXT / (is_text.sum() + 1)), 0.7, 4)
    return {
        length: Pieces(
            work.ribbons.values[own], wanted[own], np.where(is_text[own].any(axis=1), boost, 1)
        )
        for length, own in beads.items()
    }


def _wanted(work: Work, example: Example) -> np.ndarray:
    rows, starts, _ = work.ribbons
    lengths = np.diff(starts)
    chain = rows.repeat(lengths)
    bands = Bands.of(work.chains.bands[chain])
    radius = work.chains.bands[chain, Band.radius] / PIXEL
    place = np.arange(len(chain)) + 0.5 - (starts[:-1] + lengths / 2).repeat(lengths)
    u = place * bands.height * BEAD_COLUMNS / CHAIN_ROWS
    angle = bands.angle + np.divide(u, radius, out=np.zeros(len(u)), where=radius != 0)
    points = bands.place(u, 0 * u, radius)
    match = Truth(example.lines).match(points)

    size, askew = bands.height / match.height, match.askew(angle)
    on_line = (match.beyond < 0.1) & (abs(match.below) < 0.45) & (askew < 25)
    on_line &= (size > 0.5) & (size < 1.5)
    near_line = (match.beyond < 0.25) & (abs(match.below) < 0.6) & (askew < 40)
    near_line &= (size > 0.38) & (size < 2)
    wanted = np.full((len(u), len(Reading)), np.nan, np.float16)
    wanted[:, Reading.text] = np.where(on_line, 1, np.where(near_line, np.nan, 0))

    forward = np.cos(angle - match.angle) > 0
    middle, half = np.where(forward, -1, 1) * match.below / size, 0.5 / size
    dark = work.chains.table[chain, Chain.layer] == DARK
    in_grey = work.scene.pyramids.planes[work.chains.table[chain, Chain.plane], Plane.channel] == 0
    traits = dict(
        zip(TRAITS, np.where(match.traits == UNKNOWN, np.nan, match.traits).T, strict=True)
    )
    traits["dark"] = np.where(in_grey, np.where(dark, traits["dark"], 1 - traits["dark"]), np.nan)
    traits["forward"] = traits["forward"] * forward
    traits |= {"top": 4 * (middle - half + 0.5), "bottom": 4 * (middle + half - 0.5)}
    for name, values in traits.items():
        known = near_line if name in ("top", "bottom", "dark") else on_line
        wanted[known, Reading[name]] = values[known]
    wanted[match.ignored] = np.nan
    return wanted
