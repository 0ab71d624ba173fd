"""The contrast method's parameters, and its stages in order."""

import os
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

from gputext.backends.protocol import Backend, Images
from gputext.errors import OptionError
from gputext.found import Found, Request
from gputext.layout.assembly import assemble
from gputext.layout.bands import Band
from gputext.layout.glyphs import gather
from gputext.layout.lines import Text
from gputext.methods.contrast.cut.claims import make_claims, settle, withdraw
from gputext.methods.contrast.cut.gaps import judge_gaps
from gputext.methods.contrast.cut.glances import glance
from gputext.methods.contrast.cut.orientation import orient
from gputext.methods.contrast.cut.painting import paint
from gputext.methods.contrast.cut.parts import judge_parts
from gputext.methods.contrast.cut.pieces import join_slices
from gputext.methods.contrast.cut.scoring import score_lines
from gputext.methods.contrast.cut.strips import cut_strips
from gputext.methods.contrast.cut.tones import measure_tones
from gputext.methods.contrast.explanation import explain
from gputext.methods.contrast.find.cells import USUAL_CONTRAST
from gputext.methods.contrast.find.choice import choose_cores
from gputext.methods.contrast.find.cores import label_cores
from gputext.methods.contrast.find.crops import fill_crops
from gputext.methods.contrast.find.joins import join_cores
from gputext.methods.contrast.find.looking import look
from gputext.methods.contrast.find.shapes import fit_bands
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
        proposed, model = work.proposals, self.model or shipped()
        lines = work.scores.lines.take(backend.chosen(work.scores.kept), axis=0)
        text = Text(proposed.pages, proposed.bands, proposed.scripts, work.glyphs.table, lines)
        layout, (mask, ink) = (
            assemble(backend, text, request.order),
            paint(work, request.keep),
        )
        why = explain(work, model, self.min_contrast, self.min_score) if request.explain else None
        return Found(layout, mask, ink, why)

    def stages(
        self, backend: Backend, images: Images, request: Request, work: Work
    ) -> Iterator[str]:
        """Fill in `work`, and name each fitted decision once it is made, so fitting can stop."""
        fitted = (self.model or shipped()).on(backend)
        work.scene = Scene(backend, images, backend.contrast.pyramids(images), fitted, request.mode)
        proposals, bands = yield from self._find_lines(work, request.quick)
        if request.quick:
            work.layout = lay_out(work.scene, proposals, bands, self.min_score, request.order)
        else:
            yield from self._cut_ink(work, proposals, bands)

    def _find_lines(
        self, work: Work, quick: bool
    ) -> Generator[str, None, tuple[Table[Proposal], Table[Band]]]:
        """Gives a `Proposal` and a `Band` for each line."""
        scene = work.scene
        work.map = look(scene, self.min_contrast, quick)
        yield "map"
        work.cores = label_cores(scene, work.map)
        work.bands = fit_bands(scene, work.map, work.cores)
        work.choice = choose_cores(scene, work.map, work.cores, work.bands, self.max_gap)
        yield "core"
        work.joins = joins = join_cores(scene, work.choice, work.bands, self.max_gap)
        yield "join"
        if scene.cropped:
            work.leaders, table, bands = fill_crops(scene, joins)
        else:
            work.leaders = rows = scene.backend.chosen(joins.is_line)
            table, bands = joins.table.take(rows, axis=0), joins.bands.take(rows, axis=0)
        return table, bands

    def _cut_ink(self, work: Work, proposals: Table[Proposal], bands: Table[Band]) -> Iterator[str]:
        """It knows nothing of the first half but these two tables."""
        scene = work.scene
        tones = measure_tones(scene, proposals, bands)
        glances = glance(scene, proposals, bands, tones.channels)
        work.glanced = proposals[:, Proposal.evidence]
        rows = scene.backend.chosen(work.glanced >= 0)
        proposals, bands = proposals.take(rows, axis=0), bands.take(rows, axis=0)
        work.tones, work.glances = tones, glances = tones.take(rows), glances.take(rows, axis=0)
        work.proposals = lines = orient(scene, proposals, bands, tones, glances)
        yield "hard"
        work.cuts = cut_strips(scene, lines.bands, tones, self.ink_threshold)
        work.pieces = pieces = join_slices(scene, work.cuts)
        work.parts = parts = judge_parts(scene, lines, tones, work.cuts, pieces, self.min_contrast)
        yield "part"
        work.claims = make_claims(scene, lines, pieces.table, parts)
        self._make_lines(work)
        yield from ("space", "end", "line")
        if withdraw(scene, work.claims, lines, pieces.table, work.scores.inked):
            self._make_lines(work)
        yield "page"

    def _make_lines(self, work: Work) -> None:
        scene, lines, pieces, parts = work.scene, work.proposals, work.pieces.table, work.parts
        work.shares = settle(scene, work.claims, pieces, parts)
        work.glyphs = gather(scene.backend, pieces, len(lines.bands))
        work.gaps = judge_gaps(scene, lines, work.tones, parts.totals, work.glyphs, self.max_gap)
        work.scores = score_lines(work, self.min_score)
