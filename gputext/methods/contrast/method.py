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
from gputext.layout.glyphs import Extent, gather
from gputext.layout.joins import USUAL_MAX_GAP, join_words
from gputext.layout.lines import links_within
from gputext.layout.rules import find_rules
from gputext.layout.segments import Text
from gputext.methods.contrast import given
from gputext.methods.contrast.context import Context
from gputext.methods.contrast.cut.claims import settle_claims
from gputext.methods.contrast.cut.classifier import classify_lines
from gputext.methods.contrast.cut.components import join_regions
from gputext.methods.contrast.cut.crops import cut_crops
from gputext.methods.contrast.cut.gaps import judge_gaps
from gputext.methods.contrast.cut.membership import judge_components
from gputext.methods.contrast.cut.orientation import orient
from gputext.methods.contrast.cut.painting import paint
from gputext.methods.contrast.cut.scoring import score_segments
from gputext.methods.contrast.cut.tones import measure_tones
from gputext.methods.contrast.explanation import explain
from gputext.methods.contrast.find.detector import USUAL_CONTRAST, run_detector
from gputext.methods.contrast.find.leftovers import label_leftovers
from gputext.methods.contrast.find.single_line import propose_one_line
from gputext.methods.contrast.find.suppression import suppress_duplicates
from gputext.methods.contrast.find.text_kernels import label_text_kernels
from gputext.methods.contrast.find.unclipping import unclip
from gputext.methods.contrast.model import Model, shipped
from gputext.methods.contrast.model_files import load
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.quick import lay_out
from gputext.methods.contrast.state import State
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
        state = State()
        for _ in self.stages(backend, images, request, state):
            pass
        if request.quick:
            return Found(state.layout, None, None)
        least = 0 if state.context.lines_known else self.min_score
        found = state.text, state.glyphs.table, state.links
        layout, state.word_scores = assemble(backend, *found, least, request.order)
        mask, ink = paint(state, least, request.keep)
        model = self.model or shipped()
        why = explain(state, model, self.min_contrast, least) if request.explain else None
        return Found(layout, mask, ink, why)

    def stages(
        self, backend: Backend, images: Images, request: Request, state: State
    ) -> Iterator[str]:
        """Fill in `state`, and name each fitted decision once it is made, so fitting can stop."""
        fitted = (self.model or shipped()).on(backend)
        pyramids, is_given = backend.contrast.pyramids(images), request.lines is not None
        state.context = Context(
            backend, images, pyramids, fitted, request.mode, is_given, request.explain
        )
        if request.lines is None:
            state.found = yield from self._find_lines(state, request.quick)
        else:
            state.found = given.propose(state.context, request.lines)
        yield "leftover"
        if request.quick:
            seen = state.context, state.maps, state.found
            state.layout = lay_out(*seen, self.min_score, request.order)
        else:
            yield from self._cut_ink(state, *state.found)
            yield from self._link_words(state)

    def _find_lines(
        self, state: State, quick: bool
    ) -> Generator[str, None, tuple[Table[Proposal], Table[Band]]]:
        """Propose lines: the detector's text kernels, and on paper the ink that those leave."""
        context, backend = state.context, state.context.backend
        state.maps = maps = run_detector(context, self.min_contrast, quick)
        yield "map"
        state.text_kernels = label_text_kernels(context, maps)
        state.bands = bands = unclip(context, maps, state.text_kernels)
        state.suppression = kept = suppress_duplicates(context, maps, state.text_kernels, bands)
        yield "text_kernel"
        if context.cropped:
            state.sources, table, bands = propose_one_line(context, kept, bands)
            return table, bands
        table, chosen = kept.table, kept.chosen
        if maps.on_paper.any() and not quick:
            state.leftovers = left = label_leftovers(context, maps, kept, bands, self.min_contrast)
            pairs = (table, left.table), (bands, left.bands), (chosen, left.chosen)
            table, bands, chosen = map(backend.concatenate, pairs)
        (state.sources,) = backend.chosen(chosen)
        return table.take(state.sources, axis=0), bands.take(state.sources, axis=0)

    def _cut_ink(self, state: State, table: Table[Proposal], bands: Table[Band]) -> Iterator[str]:
        """Cut out the proposed lines' ink, group it into words and segments, and score those."""
        context = state.context
        state.tones = tones = measure_tones(context, table, bands)
        classify_lines(context, table, bands, tones)
        state.proposals = lines = orient(context, table, bands, tones.looks)
        yield "hard"
        state.cuts = cuts = cut_crops(context, lines.bands, tones, self.ink_threshold)
        state.components = join_regions(context, cuts)
        ink = state.components.table
        state.membership = judge_components(context, lines, cuts, ink, self.min_contrast)
        yield "component"
        state.claims = settle_claims(context, lines, ink, state.membership)
        state.glyphs = gather(context.backend, ink, len(bands))
        state.gaps = judge_gaps(context, lines, state.membership.totals, state.glyphs)
        yield from ("space", "end")
        state.scores = score_segments(state)
        yield from ("line", "page")

    def _link_words(self, state: State) -> Iterator[str]:
        """Bring the words to the host, and say which of them make one line."""
        context, lines, scores = state.context, state.proposals, state.scores
        text = Text(lines.pages, lines.bands, lines.scripts, scores.segments, scores.words)
        find_rules(context.backend, context.pyramids, text)
        text = fetch(context.backend, text)
        if context.given:
            text = given.with_every_line(text, context.images.shapes)
        state.text = text
        if context.lines_known:
            state.links = links_within(text.words[:, Extent.band])
        else:
            state.joins = join_words(text, (self.model or shipped()).trees["join"], self.max_gap)
            state.links = state.joins.links
        yield "join"
