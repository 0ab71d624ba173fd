"""Results that are built by hand, so that their geometry is known exactly."""

import numpy as np
from PIL import Image, ImageDraw

from gputext import Boxes, Result
from gputext.results.contents import Contents

HEIGHT, PITCH, WIDTH = 20, 16, 12  # of a glyph
_FINER = 4
# An L: its stem is at the left and its foot at the bottom, so that any turn or flip shows.
_GLYPH = np.array([(0, 0), (4, 0), (4, 15), (12, 15), (12, 20), (0, 20)]) - (6, 10)


def line(x, y, angle=0, bend=0, words=(3, 4), standing=False, size=1):
    """A row of glyphs whose middle is at x, y. `words` holds each word's number of glyphs."""
    return locals()


def length_of(words=(3, 4)):
    return (sum(words) + len(words) - 2) * PITCH + WIDTH


def built(*lines, shape=(300, 400), blocks=None, rotation=0, xp=np):
    """`blocks` holds each line's block; by default all are in one."""
    blocks = blocks or [0] * len(lines)
    rows, ink = {"lines": [], "words": [], "chars": []}, np.full(shape, 255, np.uint8)
    for number, (each, block) in enumerate(zip(lines, blocks, strict=True)):
        start = -length_of(each["words"]) / 2
        common = each, block, 0.9 - number / 10
        line_ink = np.full(shape, 255, np.uint8)
        for count in each["words"]:
            word_ink = np.full(shape, 255, np.uint8)
            for at in start + PITCH * np.arange(count):
                glyph = _drawn(each, at + WIDTH / 2, shape)
                rows["chars"].append(_row(glyph, len(rows["words"]), at, WIDTH, *common))
                word_ink = np.minimum(word_ink, glyph)
            rows["words"].append(_row(word_ink, number, start, length_of([count]), *common))
            line_ink, start = np.minimum(line_ink, word_ink), start + (count + 1) * PITCH
        whole = length_of(each["words"])
        rows["lines"].append(_row(line_ink, -1, -whole / 2, whole, *common))
        ink = np.minimum(ink, line_ink)
    rows["blocks"] = [_block(rows["lines"], number) for number in sorted(set(blocks))]
    types = np.int32, np.int32, np.float32, np.float32, np.float32, np.int32, bool
    levels = {
        name: Boxes(*map(xp.asarray, map(np.array, zip(*level, strict=True), types)))
        for name, level in rows.items()
    }
    rasters = {"mask": xp.asarray(ink < 128), "ink": xp.asarray(ink)}
    page = {"rotation": xp.asarray(np.float32(rotation)), "score": xp.asarray(np.float32(0.95))}
    return Result(Contents(shape, **levels, **rasters, **page), "drawn.png")


def _on_arc(line, along):
    """The place, as a complex number, and the direction in degrees, at a point of a line."""
    turn = line["bend"] * along / length_of(line["words"])
    steps = np.exp(1j * np.radians(line["angle"] + turn * np.arange(0.5, 500) / 500))
    return line["x"] + 1j * line["y"] + steps.mean() * along * line["size"], line["angle"] + turn


def _drawn(line, along, shape):
    middle, angle = _on_arc(line, along)
    points = _GLYPH @ (1, 1j) * line["size"]
    if line["standing"]:  # as wide as the column, and upright
        points = (points.imag * WIDTH / HEIGHT) - 1j * (points.real * HEIGHT / WIDTH)
    points = (middle + points * np.exp(1j * np.radians(angle))) * _FINER
    # Pillow fills up to and including the far edge, so that is drawn in a little.
    points = middle * _FINER + (points - middle * _FINER) * 0.999
    fine = Image.new("L", (shape[1] * _FINER, shape[0] * _FINER), 255)
    ImageDraw.Draw(fine).polygon(list(zip(points.real, points.imag, strict=True)), 0)
    return np.asarray(fine.reduce(_FINER))


def _row(ink, parent, start, length, line, block, score):
    middle, angle = _on_arc(line, start + length / 2)
    bend = line["bend"] * length / length_of(line["words"])
    band = middle.real, middle.imag, length * line["size"], HEIGHT * line["size"], bend
    xyxy = Image.fromarray(ink < 128).getbbox()
    return xyxy, parent, score, 180 - (180 - angle) % 360, band, block, line["standing"]


def _block(lines, number):
    """The rectangle around its lines' ends, turned as its first line is."""
    own = [row for row in lines if row[5] == number]
    xyxy, turn = np.array([row[0] for row in own]), np.exp(1j * np.radians(own[0][3]))
    corners = np.array(
        [
            (x + 1j * y) / turn + sign * (length + 1j * height) / 2
            for *_, (x, y, length, height, _), _, _ in own
            for sign in (-1, 1)
        ]
    )
    low, high = (pick(corners.real) + 1j * pick(corners.imag) for pick in (min, max))
    middle, size = (low + high) / 2 * turn, high - low
    band = middle.real, middle.imag, size.real, size.imag, 0
    return (*xyxy[:, :2].min(0), *xyxy[:, 2:].max(0)), -1, *own[0][2:4], band, number, own[0][6]
