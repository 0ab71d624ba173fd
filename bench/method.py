"""Draw the contrast method in one picture: a sample at each of its stages."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import gputext
from gputext import backends
from gputext.backends.columns import TILE
from gputext.found import Request
from gputext.layout.assembly import assemble
from gputext.methods.contrast.fates import Fate, trace
from gputext.methods.contrast.find.tiles import Tile
from gputext.methods.contrast.state import State
from gputext.methods.rules import TEXT
from gputext.results.geometry import Bands, grouped
from gputext.results.portrait import View, portrait
from gputext.tables import Array, Table

PATH = Path(__file__).parents[1] / "docs" / "images" / "method.png"
METHOD, BACKEND = gputext.Contrast(), backends.choose("numpy")
SIZE = WIDTH, HEIGHT = 420, 300
FINER = 3  # outlines are drawn this much larger and then shrunk, to smooth them
GAP, CAPTION = 12, 46
TILES, KERNELS, LINES = "#c000c0", "#005aff", "#e07000"
WHITE, BLACK, RED, FLAT = (255, 255, 255), (0, 0, 0), (220, 30, 30), (150, 172, 196)


def sample() -> Image.Image:
    """Bent, turned, small and level lines on shaded paper, among things that are not text."""
    shade = np.linspace(1, 0.72, WIDTH)[None, :, None] * np.ones((HEIGHT, 1, 1))
    image = Image.fromarray((shade * (252, 238, 205)).astype(np.uint8))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 236, WIDTH, HEIGHT), "#1f4e6b")
    draw.text((24, 250), "Open daily, 7:15 to noon", "white", font_size=26)
    draw.line((24, 284, 396, 284), "white", 2)
    for x, y, radius in (350, 176, 24), (318, 204, 13), (384, 208, 11), (44, 160, 16):
        draw.circle((x, y), radius, "#e08a3c", "#7a3b12", 2)

    draw.text((16, 214), "Stalls 4 to 19, by the old slipway", "#333333", font_size=11)
    font, text, radius = ImageFont.load_default(36), "Harbour Fish Market", 250
    for at, letter in enumerate(text):
        along = font.getlength(text[:at]) + (font.getlength(letter) - font.getlength(text)) / 2
        turn = along / radius
        x, y = WIDTH / 2 + radius * np.sin(turn), 34 + radius * (1 - np.cos(turn))
        _stamp(image, letter, font, (x, y), np.degrees(turn), "#8c1c1c")
    _stamp(image, "Fresh mussels", ImageFont.load_default(30), (190, 150), -32, "#1d2b1f")
    return image


def _stamp(
    image: Image.Image,
    text: str,
    font: ImageFont.FreeTypeFont,
    middle: tuple[float, float],
    degrees: float,
    colour: str,
) -> None:
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).text(middle, text, 255, font, anchor="mm")
    image.paste(colour, mask=mask.rotate(-degrees, Image.Resampling.BICUBIC, center=middle))


def tiles(state: State, image: Image.Image) -> Image.Image:
    """Those of the closer look, at full size."""
    picture, closer = image.copy(), state.maps.tiles
    for column, row in TILE * closer[closer[:, Tile.level] == 0][:, [Tile.column, Tile.row]]:
        ImageDraw.Draw(picture).rectangle((column, row, column + TILE, row + TILE), outline=TILES)
    return picture


def text_kernels(result: gputext.Result, image: Image.Image) -> Image.Image:
    """Those that proposed a line, from whichever size."""
    picture, chosen = _paled(image), np.append(result.regions["verdict"] == "text", False)
    for _, scale, regions in result.stages[:-1]:
        mask = Image.fromarray(chosen[regions])
        picture.paste(KERNELS, (0, 0), mask.resize([round(scale * side) for side in mask.size]))
    return picture


def _paled(image: Image.Image) -> Image.Image:
    return image.point(lambda value: value // 3 + 170)


def crops(state: State) -> Image.Image:
    """The longest crops, one below the other."""
    kept = trace(state, METHOD.min_contrast, METHOD.min_score).components[:, Fate.verdict] == TEXT
    colours = np.where(kept[:, None], BLACK, RED)
    picture, top = Image.new("RGB", SIZE, FLAT), GAP
    for regions in sorted(BACKEND.region_maps(state.cuts.labels), key=lambda each: -each.shape[1]):
        crop = _painted(regions, colours, WHITE)
        crop.thumbnail((WIDTH - 2 * GAP, HEIGHT))
        if top + crop.height <= HEIGHT - GAP:
            picture.paste(crop, (GAP, top))
            top += crop.height + GAP
    return picture


def _painted(regions: Array, colours: Array, elsewhere: tuple[int, ...]) -> Image.Image:
    return Image.fromarray(np.vstack([colours, elsewhere]).astype(np.uint8)[regions])


def _outlined(picture: Image.Image, table: Table, colour: str, pen: float) -> Image.Image:
    points, row = Bands.of_table(table).outlines()
    film = Image.new("RGBA", (FINER * WIDTH, FINER * HEIGHT))
    for own in grouped(row, len(table)):
        outline = (FINER * points[own]).ravel().tolist()
        ImageDraw.Draw(film).line(outline + outline[:2], colour, round(FINER * pen), "curve")
    return Image.alpha_composite(picture.convert("RGBA"), film.reduce(FINER)).convert("RGB")


def panels(image: Image.Image) -> Iterator[tuple[str, str, Image.Image]]:
    """Each stage's title, caption and picture."""
    state, loaded = State(), BACKEND.load([np.asarray(image)])
    for _ in METHOD.stages(BACKEND, loaded, Request(explain=True), state):
        pass
    words = state.text, state.glyphs.table, state.links
    state.word_scores = assemble(BACKEND, *words, METHOD.min_score, "auto").scores
    result = gputext.detect(image, method=METHOD, explain=True)
    yield "The image", "A network reads it at half size, and at each half of that.", image
    yield (
        "A closer look",
        "It asks for tiles at full size where text is small.",
        tiles(state, image),
    )
    yield (
        "Text kernels",
        "It predicts a shrunk mask. Trees choose among the sizes.",
        text_kernels(result, image),
    )
    proposed = _outlined(_paled(image), state.proposals.bands, LINES, 2)
    yield "Proposed lines", "Each is grown back into a straight or bent band.", proposed
    yield "Rectified crops", "Their ink is labelled. Red components are dropped.", crops(state)
    caption = "The ink, with its lines (green) and words (blue)."
    yield "The result", caption, portrait(result, View.whole(result))


def main() -> None:
    across, down = WIDTH + GAP, CAPTION + HEIGHT + GAP
    sheet = Image.new("RGB", (3 * across + GAP, 2 * down + GAP), "white")
    draw = ImageDraw.Draw(sheet)
    for number, (title, caption, picture) in enumerate(panels(sample())):
        left, top = GAP + number % 3 * across, GAP + number // 3 * down + CAPTION
        draw.text((left, top - CAPTION), f"{number + 1}. {title}", "black", font_size=19)
        draw.text((left, top - 22), caption, "#444444", font_size=15)
        sheet.paste(picture, (left, top))
        draw.rectangle((left - 1, top - 1, left + WIDTH, top + HEIGHT), outline="silver")
    sheet.save(PATH, optimize=True)


if __name__ == "__main__":
    main()
