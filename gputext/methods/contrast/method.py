"""The contrast method's parameters, and its stages in order."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gputext.backends.protocol import Backend, Images
from gputext.errors import OptionError
from gputext.found import Found, Request
from gputext.layout.assembly import assemble
from gputext.layout.glyphs import gather
from gputext.layout.lines import Text
from gputext.methods.contrast.beads import find_beads
from gputext.methods.contrast.chains import find_chains
from gputext.methods.contrast.claims import settle_claims
from gputext.methods.contrast.explanation import explain
from gputext.methods.contrast.gaps import judge_gaps
from gputext.methods.contrast.joins import join_beads
from gputext.methods.contrast.letters import find_letters
from gputext.methods.contrast.links import link_letters
from gputext.methods.contrast.model import Model, load, shipped
from gputext.methods.contrast.needs import drop_needless
from gputext.methods.contrast.orientation import orient
from gputext.methods.contrast.painting import paint
from gputext.methods.contrast.parts import judge_parts
from gputext.methods.contrast.profiles import sort_beads
from gputext.methods.contrast.repeats import drop_repeats
from gputext.methods.contrast.ribbons import cut_ribbons
from gputext.methods.contrast.scene import USUAL_MAX_GAP, Scene
from gputext.methods.contrast.scoring import score_lines
from gputext.methods.contrast.strips import cut_strips
from gputext.methods.contrast.tracks import find_tracks
from gputext.methods.contrast.work import Work
from gputext.methods.parameters import check_ranges

_RANGES = {
    "min_contrast": (2, 170),  # colour needs half as much again, which must fit in a byte
    "min_score": (1, 1000),
    "ink_threshold": (100, 900),
    "max_gap": (100, 100_000),
}


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """The parameters of the contrast method. The numbers are whole; ratios are in thousandths.

    Attributes:
        min_contrast: The least difference in grey, of 255, that counts as an edge.
        min_score: The score that a line needs. Lower finds more, true and false.
        ink_threshold: How far from paper to ink a pixel must be to enter the mask.
        max_gap: About the gap that cuts a line in two, as a ratio to its em.
        model: What `gputext.fit` gave or wrote, in place of the shipped tables. A file is read at
            once, so a cluster's workers do not need it.

    >>> Contrast(min_score=200).min_contrast
    16
    """

    min_contrast: int = 16
    min_score: int = 550
    ink_threshold: int = 460
    max_gap: int = USUAL_MAX_GAP
    model: Any = None

    def __post_init__(self) -> None:
        check_ranges(self, _RANGES)
        if isinstance(self.model, str | os.PathLike):
            object.__setattr__(self, "model", load(self.model))
        elif not isinstance(self.model, Model | None):
            raise OptionError(f"model must be a file that gputext fit wrote, not {self.model!r}")

    def find(self, backend: Backend, images: Images, request: Request) -> Found:
        """Run the method on a loaded batch. `gputext.detect` calls this."""
        work = Work()
        for _ in self.stages(backend, images, request, work):
            pass
        rows, model = work.rows, self.model or shipped()
        lines = work.scores.lines.take(backend.chosen(work.scores.kept), axis=0)
        text = Text(rows.pages, rows.bands, rows.scripts, work.glyphs.table, lines)
        layout, (mask, ink) = (
            assemble(backend, text, request.order),
            paint(work, lines, request.keep),
        )
        why = explain(work, model, self.min_contrast, self.min_score) if request.explain else None
        return Found(layout, mask, ink, why)

    def stages(
        self, backend: Backend, images: Images, request: Request, work: Work
    ) -> Iterator[str]:
        """Fill in `work`, and name each fitted decision once it is made, so fitting can stop."""
        fitted = (self.model or shipped()).on(backend)
        scene = Scene(backend, images, backend.contrast.pyramids(images), fitted, request.mode)
        work.scene, work.letters = scene, find_letters(scene, self.min_contrast, request.explain)
        yield "letter"
        work.links = link_letters(scene, work.letters)
        yield "link"
        work.chains = find_chains(scene, work.letters, work.links)
        yield "chain"
        neighbours = drop_repeats(scene, work.letters, work.chains)
        work.needs = drop_needless(scene, work.chains, neighbours)
        yield "need"
        work.ribbons = cut_ribbons(scene, work.chains)
        yield "ribbon"
        work.beads = find_beads(scene, work.chains, work.ribbons)
        work.joins = join_beads(scene, work.chains, work.beads, self.max_gap)
        yield "join"
        work.tracks = find_tracks(scene, work.chains, work.beads, work.joins)
        yield "track"
        work.rows = rows = orient(scene, work.tracks)
        work.cuts = cut_strips(scene, rows, self.ink_threshold)
        work.profiles = sort_beads(scene, work.beads, work.tracks, rows)
        work.parts = judge_parts(scene, rows, work.cuts, work.profiles)
        yield "part"
        work.claims = settle_claims(scene, rows, work.parts)
        work.glyphs = gather(backend, work.parts.table, len(rows.bands))
        work.gaps = judge_gaps(scene, rows, work.profiles, work.glyphs, self.max_gap)
        yield from ("space", "end")
        ink = work.cuts, work.profiles, work.parts, work.claims, work.glyphs
        work.scores = score_lines(scene, rows, *ink, self.min_score)
        yield from ("line", "page")
