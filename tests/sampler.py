"""Small pictures that together reach every step and every verdict of both methods.

Those in `scripts` were drawn with Noto Sans CJK and DejaVu Sans, so the tests need no fonts.
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from small_images import blotches, lettering


def _script(name):
    return np.array(Image.open(Path(__file__).with_name("scripts") / f"{name}.png"))


def _written(size, *texts):
    """Each text is (x, y, string, size), in black on white."""
    image = Image.new("L", size, 255)
    for x, y, text, font_size in texts:
        ImageDraw.Draw(image).text((x, y), text, 0, font_size=font_size, stroke_width=0.4)
    return image


def turned(degrees, text="Turned line"):
    line = _written((130, 34), (6, 4, text, 22))
    return np.array(line.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255))


def bent(way=1):
    image = Image.new("L", (170, 90), 255)
    for letter, angle in zip("ROUNDHOUSE", np.linspace(-0.85, 0.85, 10), strict=True):
        stamp = Image.new("L", (36, 36))
        ImageDraw.Draw(stamp).text(
            (18, 18), letter, 255, anchor="mm", font_size=21, stroke_width=0.6
        )
        stamp = stamp.rotate(-way * np.degrees(angle), Image.Resampling.BICUBIC)
        image.paste(
            0, (round(67 + 90 * np.sin(angle)), round(27 + way * (72 - 90 * np.cos(angle)))), stamp
        )
    return np.array(image)


def page():
    """A title over two columns, with a paragraph's indent, an underline and a wide gap."""
    image = _written(
        (250, 150),
        (50, 2, "Daily news, 4.20", 20),
        (4, 34, "Big jumpy pigs\nfly high.\n     Then they\nland quietly", 14),
        (140, 34, "Rain is due\nby night", 14),
        (4, 124, "Total        19", 16),
    )
    ImageDraw.Draw(image).line((135, 50, 245, 50), 0, 1)
    return np.array(image)


def journal():
    """A running head over two columns, a ruled table, and numbered clauses."""
    prose = (
        "the old kettle sings all day",
        "when the wind is in the east",
        "and boats lie at the quay",
    )
    texts = [(8, 2, "Harbour News", 14), (320, 2, "Page 12", 14)]
    texts += [(x, 44 + 17 * row, prose[(row + x) % 3], 14) for x in (8, 220) for row in range(6)]
    texts += [(8, 156, "the kettle and the boats are all that the town has to tell of", 14)]
    for row, name in enumerate(["Apples", "Bread", "Honey", "Tea"]):
        cells = zip((12, 90, 130, 170), (name, str(row + 3), f"{row}.5", "1200"), strict=True)
        texts += [(x, 198 + 22 * row, cell, 14) for x, cell in cells]
    for row in range(3):
        texts += [(8, 300 + 40 * row, f"4.{row}", 14), (60, 300 + 40 * row, prose[row] + ",", 14)]
        texts += [(60, 317 + 40 * row, "and so on", 14)]
    image = _written((410, 420), *texts)
    for x in (8, 80, 120, 162, 215):
        ImageDraw.Draw(image).line((x, 195, x, 283), 0)
    for y in range(195, 284, 22):
        ImageDraw.Draw(image).line((8, y, 215, y), 0)
    return image


def large():
    return np.array(_written((170, 100), (2, -10, "Big", 96)))


def cramped():
    """Lines that run into one another, with marks between and beside them."""
    image = _written(
        (150, 84), (6, 0, "Jolly gypsy", 24), (10, 19, "Little kilt", 22), (60, 46, "of a", 12)
    )
    pen = ImageDraw.Draw(image)
    pen.text((44, 40), "X 7", 0, font_size=36)
    pen.line((140, 0, 143, 84), 0, 2)
    pen.ellipse((124, 30, 127, 33), 0)
    return np.array(image)


def crossword():
    """Each letter belongs to a row and to a column."""
    rows = enumerate(["SHORE", "HOMES", "OMEGA", "REGAN"])
    return np.array(
        _written(
            (110, 92),
            *(
                (6 + 20 * x, 2 + 21 * y, letter, 22)
                for y, row in rows
                for x, letter in enumerate(row)
            ),
        )
    )


def shapes():
    """What is no text: a square, a thin ring, a faint smear, a fence, a grid, specks and a ramp."""
    image = Image.new("L", (160, 110), 230)
    pen = ImageDraw.Draw(image)
    pen.ellipse((110, 70, 150, 100), 205)
    image = image.filter(ImageFilter.GaussianBlur(1.5))
    pen = ImageDraw.Draw(image)
    pen.ellipse((4, 4, 44, 44), outline=0)
    pen.line((10, 50, 40, 20), 0)
    pen.rectangle((52, 6, 75, 29), 30)
    for x in range(88, 156, 8):
        pen.rectangle((x, 6, x + 2, 24), 0)
    for y, x in np.ndindex(2, 6):
        pen.ellipse((70 + 14 * x, 36 + 14 * y, 79 + 14 * x, 45 + 14 * y), outline=0, width=2)
    pixels = np.array(image)
    pixels[56:106, 4:64] = 110 * blotches(np.random.default_rng(1), 50, 60)
    pixels[76:100, 70:100] = 8 * np.arange(30)
    return pixels


def clutter(seed):
    """Words and strokes of any colour, size and slant over one another, on a mottled ground."""
    rng = np.random.default_rng(seed)
    ground = Image.fromarray(rng.integers(90, 256, (12, 20, 3), np.uint8))
    image = ground.resize((140, 84), Image.Resampling.BICUBIC)
    for _ in range(5):
        pen, colour = ImageDraw.Draw(image), tuple(rng.integers(0, 120, 3).tolist())
        text = "".join(rng.choice(list("agjiB8%. lWO"), rng.integers(1, 9)))
        pen.text(
            rng.integers(-5, [90, 60]).tolist(), text, colour, font_size=int(rng.integers(10, 40))
        )
        pen.line(rng.integers(0, 140, 4).tolist(), colour, int(rng.integers(1, 4)))
        image = image.rotate(rng.choice([0, 0, 12]), Image.Resampling.BICUBIC, fillcolor=(200,) * 3)
    return np.array(image)


BLANK = np.zeros((1, 1), np.uint8)
COLUMNS, CHINESE, ARABIC = map(_script, ("columns", "chinese", "arabic"))
PAGES = [
    page(),
    BLANK,
    lettering("Bold 18", (90, 32)),
    lettering("Red on green", (130, 32), (220, 60, 60), (40, 150, 60)),
    np.dstack([255 - turned(0, "Night shift")] * 3),
    *map(turned, (-28, 13, 90, 180)),
    *(bent(1), bent(-1), COLUMNS, CHINESE, ARABIC, cramped(), shapes()),
    *map(clutter, range(3)),
]
CROPS = [
    lettering("Bold 18", (90, 32)),
    BLANK,
    CHINESE[:, :30].copy(),
    COLUMNS[:, :50].copy(),
    turned(15),
    bent(-1),
    cramped()[:50],
    shapes()[50:, 60:].copy(),
]
