"""The contrast method's parameters, and its stages in order."""

import os
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

from gputext.backends.protocol import Backend, Images
from gputext.errors import OptionError
from gputext.found import Found, Request
from gputext.layout.assembly import assemble, fetch
from gputext.layout.bands import Band
from gputext.layout.glyphs import Part, gather
from gputext.layout.lines import links_within
from gputext.layout.segments import Text
from gputext.methods.contrast import given
from gputext.methods.contrast.cut.claims import settle_claims
from gputext.methods.contrast.cut.gaps import judge_gaps
from gputext.methods.contrast.cut.glances import glance
from gputext.methods.contrast.cut.orientation import orient
from gputext.methods.contrast.cut.painting import paint
from gputext.methods.contrast.cut.parts import judge_parts
from gputext.methods.contrast.cut.pieces import join_slices
from gputext.methods.contrast.cut.rules import find_rules
from gputext.methods.contrast.cut.scoring import score_segments
from gputext.methods.contrast.cut.strips import cut_strips
from gputext.methods.contrast.cut.tones import measure_tones
from gputext.methods.contrast.explanation import explain
from gputext.methods.contrast.find.choice import choose_cores
from gputext.methods.contrast.find.components import label_leftovers
from gputext.methods.contrast.find.cores import label_cores
from gputext.methods.contrast.find.crops import fill_crops
from gputext.methods.contrast.find.looking import USUAL_CONTRAST, look
from gputext.methods.contrast.find.shapes import fit_bands
from gputext.methods.contrast.joins import join_words
from gputext.methods.contrast.model import Model, shipped
from gputext.methods.contrast.model_files import load
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.quick import lay_out
from gputext.methods.contrast.scene import USUAL_MAX_GAP, Scene
from gputext.methods.contrast.work import Work
from gputext.methods.parameters import check_ranges
from gputext.tables import Table

_RANGES = {
    "min_contrast": (2, 170),
    "min_score": (1, 1000),
    "ink_threshold": (100, 900),
    "max_gap": (100, 100_000),
}


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """The parameters of the contrast method. The numbers are whole; ratios are in thousandths.

    Attributes:
        min_contrast: The least difference in grey, of 255, that text may have.
        min_score: The score that a line needs. Lower finds more, true and false.
        ink_threshold: How far from paper to ink a pixel must be to enter the mask.
        max_gap: About the gap that cuts a line in two, as a ratio to its height.
        model: What `gputext.fit` gave or wrote, in place of the shipped model. A file is read at
            once, so a cluster's workers do not need it.

    >>> Contrast(min_score=200).min_contrast
    16
    """

    min_contrast: int = USUAL_CONTRAST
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
        if request.quick:
            return Found(work.layout, None, None)
        least = 0 if work.scene.lines_known else self.min_score
        glyphs, links = work.glyphs.table, work.links
        layout, work.word_scores = assemble(backend, work.text, glyphs, links, least, request.order)
        mask, ink = paint(work, least, request.keep)
        model = self.model or shipped()
        why = explain(work, model, self.min_contrast, least) if request.explain else None
        return Found(layout, mask, ink, why)

    def stages(
        self, backend: Backend, images: Images, request: Request, work: Work
    ) -> Iterator[str]:
        """Fill in `work`, and name each fitted decision once it is made, so fitting can stop."""
        fitted = (self.model or shipped()).on(backend)
        pyramids, is_given = backend.contrast.pyramids(images), request.lines is not None
        work.scene = Scene(backend, images, pyramids, fitted, request.mode, is_given)
        if request.lines is None:
            proposals, bands = yield from self._find_lines(work, request.quick)
        else:
            proposals, bands = given.propose(work.scene, request.lines)
        if request.quick:
            work.layout = lay_out(work.scene, proposals, bands, self.min_score, request.order)
        else:
            yield from self._cut_ink(work, proposals, bands)
            yield from self._link_words(work)

    def _find_lines(
        self, work: Work, quick: bool
    ) -> Generator[str, None, tuple[Table[Proposal], Table[Band]]]:
        """Propose lines: the network's cores, and on paper the components that those leave."""
        scene, backend = work.scene, work.scene.backend
        work.map = found = look(scene, self.min_contrast, quick)
        yield "map"
        work.cores = label_cores(scene, found)
        work.bands = bands = fit_bands(scene, found, work.cores)
        work.choice = choice = choose_cores(scene, found, work.cores, bands)
        yield "core"
        if scene.cropped:
            work.proposed_cores, table, bands = fill_crops(scene, choice, bands)
            return table, bands
        sources, flags = [(choice.table, bands)], [choice.chosen]
        if found.on_paper.any() and not quick:
            left = label_leftovers(scene, found, choice.chosen, *sources[0], self.min_contrast)
            work.components = left
            sources.append((left.table, left.bands))
            flags.append(left.table[:, Proposal.evidence] >= 0)
        yield "component"
        work.proposed_cores, *_ = rows = backend.chosen(*flags)
        table, bands = (
            backend.xp.concatenate(
                [each[at].take(own, axis=0) for each, own in zip(sources, rows, strict=True)]
            )
            for at in range(2)
        )
        return table, bands

    def _cut_ink(self, work: Work, proposals: Table[Proposal], bands: Table[Band]) -> Iterator[str]:
        """Cut out and score the proposed lines' segments. It knows only these two tables."""
        scene = work.scene
        work.tones = tones = measure_tones(scene, proposals, bands)
        work.glances = glance(scene, proposals, bands, tones.channels)
        work.proposals = lines = orient(scene, proposals, bands, tones, work.glances)
        yield "hard"
        work.cuts = cut_strips(scene, lines.bands, tones, self.ink_threshold)
        work.pieces = pieces = join_slices(scene, work.cuts)
        work.parts = parts = judge_parts(scene, lines, tones, work.cuts, pieces, self.min_contrast)
        yield "part"
        work.claims = settle_claims(scene, lines, pieces.table, parts)
        work.glyphs = gather(scene.backend, pieces.table, len(lines.bands))
        work.gaps = judge_gaps(scene, lines, tones, parts.totals, work.glyphs, self.max_gap)
        yield from ("space", "end")
        work.scores = score_segments(work)
        yield from ("line", "page")

    def _link_words(self, work: Work) -> Iterator[str]:
        """Bring the words to the host, and say which of them make one line."""
        scene, lines, scores = work.scene, work.proposals, work.scores
        text = Text(lines.pages, lines.bands, lines.scripts, scores.segments, scores.words)
        find_rules(scene, text)
        text = fetch(scene.backend, text)
        work.text = text = given.with_every_line(text, scene.images.shapes) if scene.given else text
        if scene.lines_known:
            work.links = links_within(text.words[:, Part.band])
        else:
            work.joins = join_words(text, (self.model or shipped()).trees["join"], self.max_gap)
            work.links = work.joins.links
        yield "join"
