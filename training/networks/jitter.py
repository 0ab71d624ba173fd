"""Bands along labelled lines that are a little off, as the detector's are, and their tones."""

import numpy as np

from gputext.backends import choose
from gputext.backends.trees import LOGIT
from gputext.fitting.labels import TRAITS, UNKNOWN, Example, Label
from gputext.layout.angles import TURN
from gputext.layout.bands import PIXEL, Band
from gputext.methods.contrast.context import Context
from gputext.methods.contrast.cut.tones import Tones, measure_tones
from gputext.methods.contrast.model import Model
from gputext.methods.contrast.proposals import Proposal

_TURNED_OVER = 0.03  # the share of the bands that run the wrong way, unless all must be upright


def jittered_lines(
    example: Example, inverted: bool, blank: Model, rng: np.random.Generator, *, upright: bool
) -> tuple[Context, np.ndarray, Tones]:
    backend, count = choose("numpy"), len(example.lines)
    images = backend.load([example.pixels])
    context = Context(backend, images, backend.contrast.pyramids(images), blank.on(backend), "page")
    proposals, bands = backend.table(count, Proposal), backend.table(count, Band)
    for line, proposal, band in zip(example.lines, proposals, bands, strict=True):
        _jitter(line, band, 0 if upright else _TURNED_OVER, rng)
        dark = line.traits[TRAITS.index("dark")]
        vote = 0 if dark == UNKNOWN else 1 if dark != inverted else -1
        proposal[Proposal.dark] = vote * rng.normal(3, 2) * LOGIT
    return context, bands, measure_tones(context, proposals, bands)


def _jitter(line: Label, band: np.ndarray, turned_over: float, rng: np.random.Generator) -> None:
    at = rng.integers(len(line.top) - 1)
    (start, end), height = line.middle[at : at + 2] @ [1, 1j], line.height
    middle = (start + end) / 2 + height * complex(*rng.normal(0, 0.05, 2))
    length = max(abs(end - start) + height * rng.normal(0, 0.2), height)
    angle = np.angle(end - start) + rng.normal(0, 0.1) * height / length * (rng.random() < 0.5)
    band[[Band.x, Band.y, Band.length]] = middle.real * PIXEL, middle.imag * PIXEL, length * PIXEL
    band[Band.height] = height * 2 ** rng.normal(0.08, 0.16) * PIXEL
    band[Band.angle] = TURN * (angle / (2 * np.pi) + 0.5 * (rng.random() < turned_over))
