"""Cases in which the way that the file stores its pixels is the difficulty."""

import numpy as np
from PIL import ExifTags, Image, ImageChops, ImageOps

from bench.cases.canvas import Canvas
from bench.cases.dice import Dice
from training.drawing.chance import BLACK, WHITE, Colour


def _tinted(dice: Dice) -> Canvas:
    return Canvas(640, 320, dice.pale()).paragraph(dice, dice.body(), dice.dark())


def _headed(dice: Dice, ink: Colour) -> Canvas:
    page, font = Canvas(640, 360, dice.pale()), dice.font("bold", 28, 36)
    page.text(30, 56, dice.line(font, 580), font, dice.vivid())
    return page.paragraph(dice, dice.body(19, 24), ink, (30, 80, 610, 340))


def _in_alpha(dice: Dice, colour: Colour) -> Canvas:
    def encode(image: Image.Image) -> Image.Image:
        flat = Image.new("RGB", image.size, colour)
        flat.putalpha(ImageOps.invert(image.convert("L")))
        return flat

    return Canvas(640, 320).paragraph(dice, dice.body()).stored_as("png", encode)


def alpha_only(dice: Dice) -> Canvas:
    return _in_alpha(dice, BLACK)


def white_on_transparent(dice: Dice) -> Canvas:
    return _in_alpha(dice, WHITE)


def opaque_alpha(dice: Dice) -> Canvas:
    return _tinted(dice).stored_as("png", lambda image: image.convert("RGBA"))


def palette_gif(dice: Dice) -> Canvas:
    page, font = Canvas(560, 300, dice.pale()), dice.font("bold", 26, 32)
    page.panel((0, 0, 560, 70), dice.dark())
    page.text(26, 46, dice.line(font, 510), font, dice.pale())
    page.paragraph(dice, dice.body(), dice.dark(), (26, 86, 534, 285))
    order = dice.sample(range(32), 32)
    return page.stored_as("gif", lambda image: image.quantize(32).remap_palette(order))


def grey_16bit(dice: Dice) -> Canvas:
    paper, ink = dice.randint(190, 245), dice.randint(15, 45)
    page = Canvas(640, 320, (paper,) * 3).paragraph(dice, dice.body(), (ink,) * 3)
    levels = 16 * page.pixels[..., 0] + 8 * dice.noise(page.mask.shape)[..., 0]
    return page.stored_as("png", lambda _: Image.fromarray(levels.astype(np.uint16)))


def cmyk_jpeg(dice: Dice) -> Canvas:
    def encode(image: Image.Image) -> Image.Image:
        *colours, _ = image.convert("CMYK").split()
        black = Image.fromarray(np.array(colours).min(axis=0))
        return Image.merge("CMYK", [*(ImageChops.subtract(c, black) for c in colours), black])

    return _headed(dice, (20, 20, 20)).stored_as("jpg", encode, quality=92)


def exif_rotated(dice: Dice) -> Canvas:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return _tinted(dice).stored_as(
        "jpg", lambda image: image.rotate(90, expand=True), quality=92, exif=exif
    )


def heavy_jpeg(dice: Dice) -> Canvas:
    return _headed(dice, dice.dark()).stored_as("jpg", quality=25)
