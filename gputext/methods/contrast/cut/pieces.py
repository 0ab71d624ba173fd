"""Makes whole pieces of a strip's ink, which its line's upper and lower edges have cut in slices.

Ink stays cut only where it runs out of the strip, as where two lines touch, or where more than a
letter's width of it lies beside the line, as of a stamp's ring.
"""

from typing import NamedTuple

from gputext.backends.columns import CORE, MARGIN, Ink, Region, Strip
from gputext.layout.glyphs import OfParts, Part
from gputext.methods.contrast.cut.strips import Cuts, Lattice, in_band
from gputext.methods.contrast.scene import Scene
from gputext.tables import Array, Row, Table, Whole, Wholes, add_to, lower_to, raise_to


class Piece(OfParts):
    """It lies in the row of its first slice. The rows of the others have an `area` of 0."""

    strip = "its row, which `band` is too until the piece is dropped"
    layer = "CORE if any of it lies in the line; else MARGIN or RULED"
    runs = "level stretches"
    peak = "its greatest depth"
    depth = "the sum of its depths"
    under_ink = "pixels with other ink above them"
    over_ink = "pixels with other ink below them"
    runs_out = "1 if it reaches the top or the bottom of its strip"
    runs_on = "1 if it reaches an end of its strip"


class Pieces(NamedTuple):
    """`of_slices` has the row of each region's piece."""

    table: Table[Piece | Part]
    of_slices: Array


def join_slices(scene: Scene, cuts: Cuts) -> Pieces:
    backend, count = scene.backend, len(cuts.regions)
    table: Table[Piece | Part] = backend.table(count, Piece)
    joinable = backend.xp.empty(count, bool)
    backend.run(
        _take_slice, count, cuts.regions, cuts.inks, cuts.table, cuts.lattices, table, joinable
    )
    of_slices = backend.touching(cuts.labels, count)(joinable)
    backend.run(_add_slice, count, of_slices, table)
    return Pieces(table, of_slices)


def _take_slice(
    row: Whole,
    regions: Table[Region],
    inks: Table[Ink],
    strips: Table[Strip],
    lattices: Table[Lattice],
    pieces: Table[Piece | Part],
    joinable: Array,
) -> None:
    region, ink, piece = regions[row], inks[row], pieces[row]
    index, layer = region[Region.plane], region[Region.layer]
    strip, lattice = strips[index], lattices[index]
    u0, v0 = in_band(lattice, region[Region.x0], region[Region.y0])
    u1, v1 = in_band(lattice, region[Region.x1], region[Region.y1])
    piece[Part.band], piece[Piece.strip], piece[Piece.layer] = index, index, layer
    piece[Part.u0], piece[Part.u1], piece[Part.v0], piece[Part.v1] = u0, u1, v0, v1
    piece[Part.x0], piece[Part.y0] = ink[Ink.x0], ink[Ink.y0]
    piece[Part.x1], piece[Part.y1] = ink[Ink.x1], ink[Ink.y1]
    piece[Part.area], piece[Piece.runs] = region[Region.area], region[Region.runs]
    piece[Piece.peak], piece[Piece.depth] = ink[Ink.peak], ink[Ink.depth]
    runs_out = region[Region.y0] == 0 or region[Region.y1] == strip[Strip.height]
    runs_on = region[Region.x0] == 0 or region[Region.x1] == strip[Strip.width]
    piece[Piece.runs_out], piece[Piece.runs_on] = Whole(runs_out), Whole(runs_on)

    narrow = region[Region.x1] - region[Region.x0] <= lattice[Lattice.size]
    is_tip = layer == MARGIN and narrow and not runs_out
    joinable[row] = layer == CORE or is_tip
    # Both slices count their seam as an edge, so this one takes it off for both.
    seam = _seam(region, ink, strip) if is_tip else Whole(0)
    piece[Part.tops] = ink[Ink.tops] - seam
    piece[Piece.under_ink] = ink[Ink.under_ink] - seam
    piece[Piece.over_ink] = ink[Ink.over_ink] - seam


def _seam(region: Row[Region], ink: Row[Ink], strip: Row[Strip]) -> Whole:
    """The pixels along which a slice beside the line touches ink in the line."""
    if region[Region.y1] == strip[Strip.core0]:
        return ink[Ink.over_ink]
    return ink[Ink.under_ink] if region[Region.y0] == strip[Strip.core1] else Whole(0)


def _add_slice(row: Whole, of_slices: Wholes, pieces: Table[Piece | Part]) -> None:
    if of_slices[row] == row:
        return
    own, piece = pieces[row], pieces[of_slices[row]]
    lower_to(piece, Part.u0, own[Part.u0])
    lower_to(piece, Part.v0, own[Part.v0])
    lower_to(piece, Part.x0, own[Part.x0])
    lower_to(piece, Part.y0, own[Part.y0])
    lower_to(piece, Piece.layer, own[Piece.layer])
    raise_to(piece, Part.u1, own[Part.u1])
    raise_to(piece, Part.v1, own[Part.v1])
    raise_to(piece, Part.x1, own[Part.x1])
    raise_to(piece, Part.y1, own[Part.y1])
    raise_to(piece, Piece.peak, own[Piece.peak])
    raise_to(piece, Piece.runs_on, own[Piece.runs_on])
    add_to(piece, Part.area, own[Part.area])
    add_to(piece, Part.tops, own[Part.tops])
    add_to(piece, Piece.runs, own[Piece.runs])
    add_to(piece, Piece.depth, own[Piece.depth])
    add_to(piece, Piece.under_ink, own[Piece.under_ink])
    add_to(piece, Piece.over_ink, own[Piece.over_ink])
    own[Part.area] = 0
