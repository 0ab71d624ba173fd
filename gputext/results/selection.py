"""Some of a result's lines, with all that belongs to them."""

from dataclasses import replace
from typing import Any

import numpy as np

from gputext.errors import OptionError
from gputext.results.boxes import Boxes, bands_of, changed
from gputext.results.contents import Contents
from gputext.results.geometry import extent
from gputext.results.ownership import owners
from gputext.support.devices import as_array, beside, device_of
from gputext.tables import Array, namespace, on_host


def select(contents: Contents, which: Any) -> Contents:
    blocks, lines = contents.blocks, contents.lines
    chosen = _chosen(which, len(lines))
    in_words, in_chars = (chosen[contents.rows_in("lines", of)] for of in ("words", "chars"))
    in_blocks = np.bincount(on_host(lines.block)[chosen], minlength=len(blocks)) > 0

    def picked(boxes: Boxes, rows: Array, above: Array | None = None) -> Boxes:
        boxes = boxes[beside(boxes.xyxy, np.flatnonzero(rows))]
        boxes = changed(boxes, block=_renumbered(boxes.block, in_blocks))
        return boxes if above is None else changed(boxes, parent=_renumbered(boxes.parent, above))

    kept = picked(lines, chosen)
    reduced = np.bincount(on_host(lines.block)[~chosen], minlength=len(blocks))[in_blocks] > 0
    some = replace(
        contents,
        blocks=_tightened(picked(blocks, in_blocks), reduced, kept),
        lines=kept,
        words=picked(contents.words, in_words, chosen),
        chars=picked(contents.chars, in_chars, in_words),
    )
    if not chosen.all():
        some.score = min(float(contents.score), float(on_host(kept.score).max(initial=0)))
    if contents.kept():
        pixels, char = owners(contents)
        stays = np.ones(contents.shape, bool)
        stays.flat[pixels] = np.append(in_chars, chosen.all())[char]
        for name in contents.kept():
            raster = contents.dense(name)
            blank = raster.dtype.type(255 if name == "ink" else 0)
            with device_of(raster):
                setattr(some, name, namespace(raster).where(beside(raster, stays), raster, blank))
    return some


def _chosen(which: Any, count: int) -> Array:
    """A mask of the lines, from a mask, row numbers or a slice."""
    if not isinstance(which, slice):
        which = as_array(which)
        which = which if which.size or which.dtype == bool else which.astype(int)
    chosen = np.zeros(count, bool)
    try:
        if getattr(which, "ndim", 1) != 1 and (which.ndim or which.dtype == bool):
            raise IndexError(f"its shape is {which.shape}")
        chosen[which] = True
    except IndexError as error:
        raise OptionError(
            f"lines must be a mask of the {count} lines, or their row numbers: {error}"
        ) from None
    return chosen


def _renumbered(rows: Array, kept: Array) -> Array:
    return (kept.cumsum(dtype=np.int32) - 1)[on_host(rows)]


def _tightened(blocks: Boxes, reduced: Array, lines: Boxes) -> Boxes:
    """The blocks, with the `reduced` ones drawn anew around the lines that they have left."""
    if not reduced.any():
        return blocks
    block, edges = on_host(lines.block), on_host(lines.xyxy).T.astype(float)
    xyxy = [extent(edge, block, len(blocks))[side // 2] for side, edge in enumerate(edges)]
    points, line = bands_of(lines).outlines()
    band, _ = bands_of(blocks).around(points, block[line]).columns()
    return changed(
        blocks,
        xyxy=np.stack(xyxy, axis=1).astype(np.int32),
        band=np.where(reduced[:, None], band, on_host(blocks.band)),
    )
