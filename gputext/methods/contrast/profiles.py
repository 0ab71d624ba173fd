"""Sorts the beads along each strip, so that a step can ask how the text looks at any place."""

from typing import NamedTuple

import numpy as np

from gputext.layout.bands import Band, locate
from gputext.layout.glyphs import first_at_least, key_along
from gputext.methods.contrast.beads import Bead, Beads
from gputext.methods.contrast.orientation import Rows
from gputext.methods.contrast.scene import Scene
from gputext.methods.contrast.tracks import Tracks
from gputext.tables import HUGE, NONE, Array, Columns, Row, Table, Whole


class Glance(Columns):
    """A bead in the coordinates of its strip's band."""

    strip = "row of its strip, or NONE"
    u = "its middle"
    v = "its middle"
    length = "256ths of a pixel"
    height = "256ths of a pixel"
    look = "evidence that it is text"
    peak = "the greatest depth of the ink at it; filled in with the parts"


class Profiles(NamedTuple):
    glances: Table
    keys: Array
    order: Array


def sort_beads(scene: Scene, beads: Beads, tracks: Tracks, rows: Rows) -> Profiles:
    backend, count = scene.backend, len(beads.table)
    glances, keys = backend.table(count, Glance), backend.xp.empty(count, np.int64)
    owners = tracks.of_bead, rows.of_track, rows.bands
    backend.run(_locate_bead, count, beads.table, beads.bands, *owners, glances, keys)
    return Profiles(glances, keys, backend.order(keys))


def glance_at(glances: Table, keys: Array, order: Array, strip: Whole, u: Whole) -> Whole:
    """The row of the nearest of a strip's beads."""
    after = min(first_at_least(keys, order, key_along(strip, u)), len(order) - 1)
    before = max(after - 1, 0)
    one, other = glances[order[before]], glances[order[after]]
    nearer = one[Glance.strip] == strip and abs(one[Glance.u] - u) < abs(other[Glance.u] - u)
    return order[before if nearer or other[Glance.strip] != strip else after]


def beyond(glance: Row, u0: Whole, u1: Whole) -> Whole:
    """The gap between a bead and a stretch of its strip, or 0."""
    half = glance[Glance.length] // 2
    return max(max(u0 - glance[Glance.u] - half, glance[Glance.u] - half - u1), 0)


def _locate_bead(
    row: Whole,
    beads: Table,
    shapes: Table,
    track_of: Array,
    strip_of: Array,
    bands: Table,
    glances: Table,
    keys: Array,
) -> None:
    glance, shape = glances[row], shapes[row]
    strip = NONE if track_of[row] == NONE else strip_of[max(track_of[row], 0)]
    glance[Glance.strip], keys[row] = strip, HUGE
    if strip != NONE:
        u, v = locate(bands[strip], shape[Band.x], shape[Band.y])
        glance[Glance.u], glance[Glance.v], glance[Glance.look] = u, v, beads[row, Bead.look]
        glance[Glance.length], glance[Glance.height] = shape[Band.length], shape[Band.height]
        keys[row] = key_along(strip, u)
