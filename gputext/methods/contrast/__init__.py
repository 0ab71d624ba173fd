"""The contrast method."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from gputext import layout
from gputext.found import Found, raster_starts
from gputext.layout import bands, words
from gputext.layout.chains import chain
from gputext.methods.contrast import evidence, ink, pooling, regions as R
from gputext.methods.rules import passes
from gputext.tables import Groups, Table, sets
from gputext.tune import T


def candidates(backend, images):
    xp = backend.xp
    pyr, planes = backend.pyramids(images)
    first = np.flatnonzero(planes.level + planes.channel == 0)
    base = planes[first]
    base.plane = first
    planes.full_width, planes.full_height = base.width[planes.image], base.height[planes.image]
    labels, table = backend.label(
        backend.local_layers(pyr, T.floor(16), T.cfloor(16), T.rule(48) // 2 * 2)
    )
    wanted = passes(R.shape_rules(table, backend.side_steps(pyr, labels, len(table)))).nonzero()[0]
    regions = R.describe(
        table[wanted], backend.outline_sums(pyr, labels, len(table), wanted), planes
    )
    T.all = regions
    regions = regions.where(passes(R.edge_rules(regions)))
    if not len(regions):
        return pyr, base, regions, None, None
    regions.group = regions.plane * 2 + regions.layer
    line, chains = chain(backend, regions, partial(R.alike, regions))
    evidence.summarise(chains, line, regions)
    evidence.surround(backend, pyr, chains, base)
    return pyr, base, regions, line, chains


def choose(backend, regions, line, chains):
    xp = backend.xp
    evidence.score(chains)
    T.chains = chains
    rows = (chains.score >= T.weak(150)).nonzero()[0]
    if not len(rows):
        return None
    hopeful = chains[rows]
    rules, root = pooling.pool(backend, hopeful, T.acc(470))
    won = passes(rules)
    T.dbg = hopeful, rules
    # Refit from the regions.
    number = xp.full(len(chains), -1, xp.int64)
    number[rows] = xp.where(won, root, -1)
    of = number.take(line.of)
    members = regions.where(of >= 0)
    if not len(members):
        return None
    merged = sets(root)
    group = Groups(merged.of.take(of[of >= 0]), merged.count)
    best = hopeful[merged.best(hopeful.weight)]
    boxes = bands.turned(members, best.vertical.take(group.of))
    lines = bands.fit(group, boxes)
    bands.trim(lines, group, boxes, boxes.u1 - boxes.u0)
    for name in (
        "image",
        "vertical",
        "score",
        "contrast",
        "ink0",
        "ink1",
        "ink2",
        "paper0",
        "paper1",
        "paper2",
        "square",
        "depth_of_ink",
        "stroke",
        "level",
        "channel",
    ):
        setattr(lines, name, getattr(best, name))
    return lines.where(lines.length > 0)


def finish(backend, images, pyr, base, lines, mode, keep):
    xp = backend.xp
    size = raster_starts(images.shapes)[-1]
    T.lines = lines
    if lines is not None:
        table = ink.strips(lines, base[lines.image])
        strips, layers = backend.cut_strips(pyr, table)
        labels, parts = backend.label(layers)
        sums = backend.measure_parts(strips, labels, len(parts))
        parts.inner, parts.peak, parts.tops = sums.inner, sums.peak, sums.tops
        state = ink.judge(parts, table)
        mask, boxes = backend.paint_parts(strips, labels, state, images.shapes)
        style = Table(
            faint=table.size * 0 + T.faint(60),
            faint0=table.band0,
            faint1=table.band1,
            bridge=table.size,
        )
        tones = np.round(255 * (1 - np.arange(256) / 255) ** (T.gamma(15) / 10)).astype(np.uint8)
        grey = (
            backend.paint_ink(strips, labels, state, images.shapes, style, tones)
            if "ink" in keep
            else None
        )
        rows = state.nonzero()[0]
        if len(rows):
            kept = parts[rows]
            strip = table[kept.plane]
            clipped = state.take(rows) == ink.CLIPPED
            level = Table(
                u0=kept.x0,
                u1=kept.x1,
                layers=kept.tops,
                v0=xp.where(clipped, xp.maximum(kept.y0, strip.band0), kept.y0),
                v1=xp.where(clipped, xp.minimum(kept.y1, strip.band1), kept.y1),
            )
            pieces = words.cut(level, Groups(kept.plane, len(lines)), mode, T.wide(130))
            return Found(layout.assemble(backend, boxes[rows], pieces, lines), mask, grey)
    return Found(layout.nothing(backend), xp.zeros(size, bool), xp.full(size, 255, np.uint8))


@dataclass(frozen=True)
class Contrast:
    def find(self, backend, images, *, mode, keep, explain):
        pyr, base, regions, line, chains = candidates(backend, images)
        lines = None if chains is None else choose(backend, regions, line, chains)
        return finish(backend, images, pyr, base, lines, mode, keep)
