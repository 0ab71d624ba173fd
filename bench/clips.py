"""Draws clips of subtitles over moving photographs, with a logo and lettering in the scene."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bench.cases.dice import CHINESE, ENGLISH, Dice
from training.drawing.fonts import path_of
from training.drawing.wording import vocabulary

WIDTH, HEIGHT, RATE = 1280, 720, 25
EDGES = ("outline", "shadow", "panel")
_LATIN = "DejaVuSans.ttf LiberationSans-Bold.ttf Roboto-Medium.ttf"
SCRIPTS = {  # each one's locale and faces
    "english": ("en", _LATIN),
    "chinese": ("zh", "NotoSansCJK-Regular.ttc NotoSansCJK-Bold.ttc"),
    "german": ("de", _LATIN),
    "japanese": ("ja", "NotoSansCJK-Regular.ttc NotoSansCJK-Bold.ttc"),
    "arabic": ("ar", "NotoNaskhArabic-Bold.ttf"),
    "russian": ("ru", _LATIN),
    "hindi": ("hi", "NotoSansDevanagari-Bold.ttf"),
}
FOOT = 670  # the row below the last line
_LEADING = 1.4  # ems
_SCENE = 1920, 1080


class Subtitle(NamedTuple):
    first: int  # frame
    stop: int
    fade: int  # frames at each end
    text: str
    leading: int  # pixels from one line to the next


def script_of(dice: Dice, script: str, count: int, leading: int) -> list[Subtitle]:
    """A third follow on with no gap, and of those some keep a line of the one before."""
    locale = SCRIPTS[script][0]
    words = {"en": ENGLISH, "zh": CHINESE}.get(locale) or vocabulary(locale)
    space, longest = ("", 16) if locale in ("zh", "ja") else (" ", 38)

    def line() -> str:
        chosen = dice.choices(words, k=dice.randint(2, 7))
        while len(space.join(chosen)) > longest:
            chosen.pop()
        return space.join(chosen)

    subtitles, at, lines = [], 0, [line()]
    for _ in range(count):
        follows_on = bool(subtitles) and dice.maybe(1 / 3)
        at += 0 if follows_on else dice.randint(2, 25)
        kept = lines[:1] if follows_on and dice.maybe(0.3) else [line()] * dice.maybe(0.4)
        lines, length = [*kept, line()], dice.randint(20, 60)
        fade = dice.randint(3, 7) if not follows_on and dice.maybe(0.35) else 0
        subtitles.append(Subtitle(at, at := at + length, fade, "\n".join(lines), leading))
    return subtitles


def draw(path: Path, dice: Dice, script: str, edge: str, photos: Sequence[Path]) -> list[Subtitle]:
    """Write a clip of 8 subtitles as H.264."""
    font = ImageFont.truetype(
        path_of(dice.choice(SCRIPTS[script][1].split())), dice.randint(28, 44)
    )
    subtitles = script_of(dice, script, 8, round(font.size * _LEADING))
    colour = dice.choice(["white", "white", "yellow"])
    layers = [_lettering(each.text, font, colour, edge) for each in subtitles]
    logo = _lettering("TV 24", _bold(34), "white", "shadow")
    corner = dice.choice([(1120, 30), (40, 30), (1120, 640), (20, 650)])
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "superfast", "threads": "1"})
        stream.width, stream.height = WIDTH, HEIGHT
        for number, frame in zip(
            range(subtitles[-1].stop + 10), _shots(dice, photos), strict=False
        ):
            frame.paste(logo, corner, logo)
            for (first, stop, fade, *_), layer in zip(subtitles, layers, strict=True):
                if first <= number < stop:
                    opacity = min((min(number - first, stop - 1 - number) + 1) / (fade + 1), 1)
                    alpha = layer.getchannel("A").point(np.arange(256) * opacity)
                    frame.paste(
                        layer, ((WIDTH - layer.width) // 2, FOOT + 10 - layer.height), alpha
                    )
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(frame))))
        container.mux(stream.encode())
    return subtitles


def _bold(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path_of("DejaVuSans-Bold.ttf"), size)


def _lettering(text: str, font: ImageFont.FreeTypeFont, colour: str, edge: str) -> Image.Image:
    lines, leading = text.split("\n"), round(font.size * _LEADING)
    size = round(max(map(font.getlength, lines))) + 20, leading * len(lines) + 10
    layer = Image.new("RGBA", size, (0, 0, 0, 150 * (edge == "panel")))
    pen = ImageDraw.Draw(layer)
    for row, line in enumerate(lines):
        x, y = size[0] // 2, leading * row + round(font.size * 1.1)
        if edge == "shadow":
            pen.text((x + 2, y + 2), line, "black", font, "ms")
        outline = 2 * (edge == "outline")
        pen.text((x, y), line, colour, font, "ms", stroke_width=outline, stroke_fill="black")
    return layer


def _shots(dice: Dice, photos: Sequence[Path]) -> Iterator[Image.Image]:
    """Each pans and zooms over a photograph with a sign in it, at any speed down to none."""
    for path in cycle(dice.sample(photos, len(photos))):
        with Image.open(path) as photo:
            scene = photo.convert("RGB").resize(_SCENE)
        velocity = np.array([dice.uniform(-1, 1), dice.uniform(-0.5, 0.5)])
        speed, zoom = dice.choice([0, 0.5, 1.5, 3]), dice.uniform(-2e-4, 2e-4)
        sign = _lettering(dice.word().upper(), _bold(dice.randint(28, 50)), "white", "panel")
        scene.paste(sign, (dice.randint(400, 1300), dice.randint(250, 620)), sign)
        pixels = np.asarray(scene)
        for number in range(dice.randint(60, 110)):
            scale, (x, y) = 1 + zoom * speed * number, velocity * speed * number - (320, 180)
            warp = np.array([[scale, 0, x], [0, scale, y]])
            yield Image.fromarray(cv2.warpAffine(pixels, warp, (WIDTH, HEIGHT), borderMode=2))
