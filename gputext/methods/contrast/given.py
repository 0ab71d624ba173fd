"""Lines that the caller gives in place of those that would be found. Each makes one line."""

from collections.abc import Sequence

import numpy as np

from gputext.backends import choose
from gputext.backends.columns import Picture
from gputext.backends.trees import LOGIT
from gputext.layout.bands import Band
from gputext.layout.glyphs import Extent
from gputext.layout.segments import Segment, Text, Word
from gputext.methods.contrast.context import EVEN, Context
from gputext.methods.contrast.proposals import Proposal
from gputext.methods.contrast.quick import span_band
from gputext.tables import Array, Table

_LOGIT = EVEN + 3 * LOGIT
_INKED = 0.7  # of a band's length. With less ink than that, its line keeps the band's outline
_FILLED = 0.35  # the same, of its height


def propose(context: Context, given: Sequence[Array]) -> tuple[Table[Proposal], Table[Band]]:
    """Make a sure proposal of each band in the host's tables, of which each image has one."""
    bands = np.concatenate(given)
    bands[:, Band.image] = np.arange(len(given)).repeat([*map(len, given)])
    proposals = np.zeros((len(bands), len(Proposal)), np.int64)
    proposals[:, [Proposal.logit, Proposal.mask_logit, Proposal.duplicates]] = _LOGIT, EVEN, 100
    return context.backend.xp.asarray(proposals), context.backend.xp.asarray(bands)


def with_every_line(text: Text, shapes: Sequence[tuple[int, int]]) -> Text:
    """On the host, add a word of no characters that fills each band in which little ink was cut."""
    host, count = choose("numpy"), len(text.bands)
    pictures = host.table(len(shapes), Picture)
    pictures[:, Picture.height], pictures[:, Picture.width] = np.transpose(shapes)
    segments: Array = host.table(count, Segment)
    words: Array = host.table(count, Word)
    inked = np.zeros((count, 2))
    host.run(span_band, count, text.bands, pictures, segments, words)
    ends = text.segments[:, [Extent.u1, Extent.v1]]
    starts = text.segments[:, [Extent.u0, Extent.v0]]
    inked[text.segments[:, Extent.band]] = ends - starts
    bare = (inked < text.bands[:, [Band.length, Band.height]] * (_INKED, _FILLED)).any(axis=1)
    words[:, Word.segment] = len(text.segments) + bare.cumsum() - 1
    return text._replace(
        segments=np.vstack([np.asarray(text.segments), segments[bare]]),
        words=np.vstack([np.asarray(text.words), words[bare]]),
    )
