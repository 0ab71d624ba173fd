"""Text in pictures: posters, subtitles and signs."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from training.drawing import backdrops, controls, damage, ornaments, prose
from training.drawing.chance import BLACK, WHITE, Chance
from training.drawing.documents import any_size
from training.drawing.lettering import Room, display_writer, effects, scatter
from training.drawing.page import Page
from training.drawing.placing import band
from training.drawing.wording import SCRIPTS, Script
from training.drawing.writer import Writer, any_script


def poster(chance: Chance, photos: Sequence[Path]) -> Page:
    width, height = any_size(chance)
    pictured = chance.maybe(0.35)
    page = (
        backdrops.busy(chance, width, height, photos)
        if pictured
        else backdrops.calm(chance, width, height)
    )
    room, script = Room(page), SCRIPTS["chinese"] if chance.maybe(0.2) else any_script(chance)
    if not pictured and chance.maybe(0.6):
        inset = backdrops.busy(chance, width // 2, height // 2, photos)
        x, y = chance.randint(0, width // 2), chance.randint(0, height // 2)
        page.pixels[y : y + inset.height, x : x + inset.width] = inset.pixels
    sizes = [
        chance.spread(45, 200),
        chance.spread(28, 80),
        chance.spread(16, 40),
        chance.spread(9, 22),
    ]
    tilted = chance.choice([0, 0.1, 0.5])
    for size, count in zip(sizes, (1, 3, 7, 9), strict=True):
        writer = display_writer(chance, size, script if chance.maybe(0.75) else SCRIPTS["english"])
        for _ in range(count):
            scatter(page, room, writer, tilted=tilted, backed=0.5 if pictured else 0.22)
    for _ in range(chance.randint(0, 12)):
        x, y, reach = chance.uniform(0, width), chance.uniform(0, height), chance.spread(6, 36)
        if room.claim(band((x - reach, y - reach, x + reach, y + reach))):
            ornaments.icon(page, chance, x, y, reach, chance.colour())
    if chance.maybe(0.3):
        damage.blur(page, chance)
    damage.jpeg(page, chance.randint(45, 97))
    return page


def subtitles(chance: Chance, photos: Sequence[Path]) -> Page:
    """Outlined lines over a picture, in more rows than a film would have."""
    page, y = backdrops.busy(chance, *any_size(chance), photos), chance.uniform(10, 80)
    if chance.maybe(0.2):
        page = backdrops.calm(chance, *page.size)
    script = any_script(chance)
    while y < page.height - 70:
        writer = Writer.of(chance, chance.spread(16, 48), script)
        ink = chance.pick({WHITE: 6, (255, 235, 50): 2, chance.pale(): 1, chance.dark(): 1})
        edge = chance.pick({BLACK: 4, chance.dark(): 1}) if max(ink) > 128 else WHITE
        outline = edge, max(writer.size * chance.uniform(0.04, 0.13), 1.2)
        shadow = (edge, 2, 2, chance.choice([0, 1.5])) if chance.maybe(0.25) else None
        pitch = writer.size * script.height * chance.uniform(1.2, 1.6)
        for _ in range(min(chance.randint(1, 3), int((page.height - y) / pitch - 0.4))):
            y += pitch
            strip = writer.line(page.width * chance.uniform(0.4, 0.92))
            page.write(strip, page.width / 2, y, ink, align=0.5, outline=outline, shadow=shadow)
        y += chance.uniform(25, 110)
    if chance.maybe(0.25):
        damage.blur(page, chance, 0.035)
    damage.jpeg(page, chance.randint(50, 98))
    return page


def _sign(chance: Chance, size: float, script: Script, widest: float) -> Page:
    """A board with a few lines, seen from the front."""
    writer = display_writer(chance, size, script)
    if script.square and chance.maybe(0.2):
        strip = writer.column(min(size * chance.uniform(2.5, 7), widest))
        board = backdrops.calm(chance, round(1.7 * writer.size), round(strip.advance + size))
        look = effects(chance, size, board.colour_at((0, 0, *board.size)), 0.75)
        board.write(strip, board.width / 2, size / 2, **look)
        return board
    if size > 18 and chance.maybe(0.07):
        board = backdrops.calm(chance, round(min(7 * size, widest)), round(2.2 * size))
        block, box = (
            chance.choice([controls.display, prose.dot_matrix]),
            (4, 4, *np.subtract(board.size, 4)),
        )
        block(board, writer, box, chance.against(board.colour_at(box)))
        return board
    writers = [
        writer,
        *[writer.resized(max(size * chance.uniform(0.5, 1), 8))] * chance.randint(0, 3),
    ]
    strips = [one.line(min(widest, 13 * size), chance.randint(1, 3)) for one in writers]
    margin, gap = size * chance.uniform(0.3, 1.2), size * chance.uniform(0.12, 0.5)
    longest = max(strip.cover.shape[1] for strip in strips)
    radius = max(longest / chance.uniform(0.7, 2.2), 3 * size) if chance.maybe(0.12) else 0
    sag = radius and radius * (1 - np.cos(longest / radius / 2))
    height = sum(strip.cover.shape[0] + gap for strip in strips) - gap + sag
    board = backdrops.calm(chance, round(longest + 2 * margin), round(height + 2 * margin))
    look = effects(chance, size, board.colour_at((0, 0, *board.size)), 0.75)
    if chance.maybe(0.35):
        edge = margin / 3, margin / 3, board.width - margin / 3, board.height - margin / 3
        board.frame(edge, chance.colour(), max(round(size / 14), 1), chance.choice([0, margin]))
    y, align = margin, 0.5 if radius else chance.choice([0.5, 0.5, float(script.rtl)])
    for strip in strips:
        x = margin + align * longest
        board.write(strip, x, y + strip.pen[1], align=align, radius=radius, **look)
        y += strip.cover.shape[0] + gap
    return board


def scene(chance: Chance, photos: Sequence[Path]) -> Page:
    """Signs in perspective, among things that are not text."""
    page = backdrops.busy(chance, *any_size(chance), photos)
    room, script, roll = Room(page), any_script(chance), chance.choice([0, 0, chance.gauss(0, 25)])
    sizes = [chance.spread(30, 170), *(chance.spread(9, 50) for _ in range(chance.randint(4, 9)))]
    for size in sorted(sizes, reverse=True):
        one = script if chance.maybe(0.7) else SCRIPTS["english"]
        board = _sign(chance, size, one, 0.75 * page.width)
        corners = band((0, 0, *board.size))
        view = corners - corners.mean(0)
        depth = 1 + view @ (
            chance.gauss(0, 0.22) / board.width,
            chance.gauss(0, 0.08) / board.height,
        )
        view = view / depth.clip(0.7, 1.4)[:, None] * (chance.uniform(0.65, 1), 1)
        view[:, 0] += chance.gauss(0, 0.1) * view[:, 1]
        angle = chance.uniform(0, 360) if chance.maybe(0.15) else roll + chance.gauss(0, 7)
        view = view @ cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2].T
        for _ in range(10):
            placed = view + list(map(chance.uniform, -view.min(0), page.size - view.max(0)))
            if room.claim(placed):
                page.paste(board, cv2.getPerspectiveTransform(*np.float32([corners, placed])))
                break
    damage.photographed(page, chance)
    return page
