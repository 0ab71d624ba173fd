"""The words that matches touch. Each run of them, a phrase, becomes a line of its own."""

from dataclasses import replace

import numpy as np

from gputext.results.boxes import Boxes, bands_of, changed, columns_of
from gputext.results.contents import Contents
from gputext.results.geometry import grouped, stretches
from gputext.results.matches import Span
from gputext.results.removal import reaches
from gputext.results.selection import select
from gputext.tables import Array, on_host

_UNSURE = 0.5  # the confidence under which a word may hold a part of the match beside it


def select_phrases(contents: Contents, spans: set[Span]) -> Contents:
    """A line whose text cannot be traced to its words is taken whole."""
    lines, words = contents.lines.to_numpy(), contents.boxes("words").to_numpy()
    texts = lines.text or []
    glyphs = np.bincount(on_host(contents.chars.parent), minlength=len(words))
    members, parent = grouped(words.parent, len(lines)), words.parent.copy()
    parts: list[Boxes] = []
    chosen: list[int] = []
    matched = _matched(spans, texts)
    for row, (line, own) in enumerate(zip(lines, members, strict=True)):
        parent[own] = len(parts)
        parts.append(line)
        if row not in matched:
            continue
        touched = _touched(texts[row], matched[row], words[own], glyphs[own])
        if touched.all():
            chosen.append(len(parts) - 1)
            continue
        for phrase in stretches(touched):
            parent[own[phrase]] = len(parts)
            chosen.append(len(parts))
            parts.append(_as_line(line, words[own], phrase))
    if not chosen:
        return select(contents, chosen)
    columns = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in columns_of(lines)
    }
    del columns["text"]
    text = [each for part in parts for each in part.text or ()]
    split = replace(changed(contents.lines, **columns), text=text)
    return select(
        replace(contents, lines=split, words=changed(contents.words, parent=parent)), chosen
    )


def _matched(spans: set[Span], texts: list[str]) -> dict[int, Array]:
    """For each line that a span touches, a mask of its characters that lie in any."""
    matched: dict[int, Array] = {}
    for span in spans:
        for row in span.lines:
            start = span.start[1] if row == span.start[0] else None
            end = span.end[1] if row == span.end[0] else None
            matched.setdefault(row, np.zeros(len(texts[row]), bool))[start:end] = True
    return matched


def _touched(text: str, matched: Array, words: Boxes, glyphs: Array) -> Array:
    """A mask of the words that hold matched characters, or that may."""
    spelt = ["".join(each.split()) for each in words.text or ()]
    if not text or "".join(spelt) != "".join(text.split()):
        return np.ones(len(words), bool)
    lengths = np.array([len(each) for each in spelt])
    offsets = np.flatnonzero([not sign.isspace() for sign in text])
    owner = np.arange(len(words)).repeat(lengths)
    touched = np.isin(np.arange(len(words)), owner[matched[offsets]])
    after_space = np.isin(np.arange(len(words)), owner[1:][np.diff(offsets) > 1])
    rightwards = [(at, at + 1) for at in range(len(words) - 1)]
    for one, other in rightwards + [pair[::-1] for pair in reversed(rightwards)]:
        # A word with too few characters for its glyphs may have lost them to its neighbour.
        may_have_gained = lengths[one] > glyphs[one] or not after_space[max(one, other)]
        may_have_lost = lengths[other] < glyphs[other] and may_have_gained
        touched[other] |= touched[one] and (may_have_lost or words.confidence[other] < _UNSURE)
    return touched


def _as_line(line: Boxes, words: Boxes, phrase: slice) -> Boxes:
    """Its band takes in the gaps beside it, where a mark that was read may not have been cut."""
    band, own = bands_of(line), words[phrase]
    along, _ = band.locate(*words.band[:, :2].T)
    starts, ends = along - words.band[:, 2] / 2, along + words.band[:, 2] / 2
    start, end, clear = starts[phrase].min(), ends[phrase].max(), reaches(line)[0] + 1
    start = min(start, (ends[along < start] + clear).max(initial=-band.length[0] / 2))
    end = max(end, (starts[along > end] - clear).min(initial=band.length[0] / 2))
    corners = band.place(np.array([start, end]), band.height * (-0.5, 0.5))
    band_columns, angle = band.around(np.column_stack(corners), np.zeros(2, int)).columns()
    return replace(
        line,
        xyxy=np.hstack([own.xyxy[:, :2].min(axis=0), own.xyxy[:, 2:].max(axis=0)])[None],
        band=band_columns,
        angle=angle,
        text=[" ".join(filter(None, own.text or ()))],
        confidence=own.confidence.mean(keepdims=True).round(4),
    )
