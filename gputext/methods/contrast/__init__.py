"""The contrast method."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from gputext import layout
from gputext.backends.numpy import edges, pyramid, strips as S
from gputext.found import Found, raster_starts
from gputext.layout import bands, words
from gputext.layout.chains import chain
from gputext.methods.contrast import evidence, ink, pooling, regions as R
from gputext.methods.rules import passes
from gputext.tables import Groups, Table, sets
from gputext.tune import T


def candidates(backend, images):
    xp = backend.xp
    pyr, planes = pyramid.build(images)
    first = np.flatnonzero(planes.level + planes.channel == 0)
    base = planes[first]
    base.plane = first
    planes.full_width, planes.full_height = base.width[planes.image], base.height[planes.image]
    floor = np.where(planes.channel > 0, np.where(planes.level >= T.cl(1), T.cfloor(16), 256), T.floor(16))
    labels, table = backend.label(pyramid.local_layers(pyr, floor, T.rule(48)))
    wanted = passes(R.shape_rules(table))
    regions = R.describe(table.where(wanted), edges.measure(pyr, labels, wanted), planes)
    T.all = regions
    regions = regions.where(passes(R.edge_rules(regions)))
    if not len(regions):
        return pyr, base, regions, None, None
    regions.group = regions.plane * 2 + regions.layer
    line, chains = chain(backend, regions, partial(R.alike, regions))
    evidence.summarise(chains, line, regions)
    return pyr, base, regions, line, chains


def choose(backend, regions, line, chains):
    xp = backend.xp
    evidence.score(chains)
    T.chains = chains
    rows = (chains.score >= T.weak(150)).nonzero()[0]
    if not len(rows):
        return None
    hopeful = chains[rows]
    rules, root = pooling.pool(backend, hopeful, T.acc(400))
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
    lines = bands.fit(group, bands.turned(members, best.vertical.take(group.of)))
    for name in ("image", "vertical", "score", "contrast", "ink0", "ink1", "ink2", "paper0", "paper1", "paper2", "stroke", "level", "channel"):
        setattr(lines, name, getattr(best, name))
    return lines.where(lines.length > 0)


def finish(backend, images, pyr, base, lines, mode, keep):
    xp = backend.xp
    size = raster_starts(images.shapes)[-1]
    T.lines = lines
    if lines is not None:
        table = ink.strips(lines, base[lines.image])
        strips, layers = S.cut(pyr, table)
        labels, parts = backend.label(layers)
        sums = S.measure(strips, labels, len(parts))
        parts.inner, parts.peak, parts.tops, parts.shade = sums.inner, sums.peak, sums.tops, sums.shade
        state = ink.judge(parts, table)
        mask, grey, boxes = S.paint(strips, labels, state, images.shapes, "ink" in keep)
        rows = state.nonzero()[0]
        if len(rows):
            kept = parts[rows]
            strip = table[kept.plane]
            clipped = state.take(rows) == ink.CLIPPED
            level = Table(u0=kept.x0, u1=kept.x1, layers=kept.tops,
                v0=xp.where(clipped, xp.maximum(kept.y0, strip.band0), kept.y0),
                v1=xp.where(clipped, xp.minimum(kept.y1, strip.band1), kept.y1))
            pieces = words.cut(level, Groups(kept.plane, len(lines)), mode, T.wide(150))
            return Found(layout.assemble(backend, boxes[rows], pieces, lines), mask, grey)
    return Found(layout.nothing(backend), xp.zeros(size, bool), xp.full(size, 255, np.uint8))


@dataclass(frozen=True)
class Contrast:
    def find(self, backend, images, *, mode, keep, explain):
        pyr, base, regions, line, chains = candidates(backend, images)
        lines = None if chains is None else choose(backend, regions, line, chains)
        return finish(backend, images, pyr, base, lines, mode, keep)
