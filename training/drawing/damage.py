"""What printers, scanners, cameras and time do to a page. The mask stays as it was drawn."""

import cv2
import numpy as np

from training.drawing.backdrops import shaded
from training.drawing.chance import BLACK, WHITE, Chance, mixed
from training.drawing.page import Page


def _small_print(page: Page) -> float:
    return float(np.percentile([line.size for line in page.lines] or [20], 20))


def blur(page: Page, chance: Chance, most: float = 0.07) -> None:
    """Defocus or shake, by up to `most` of the small print's size."""
    sigma = min(max(_small_print(page) * chance.uniform(0.02, most), 0.4), 2.5)
    across, down = chance.choice([(1, 1), (1, 1), (1.4, 0.5), (0.5, 1.3)])
    page.pixels = cv2.GaussianBlur(page.pixels, (0, 0), sigma * across, sigmaY=sigma * down)
    for line in page.lines:
        line.ignore |= line.size < 7.5 * sigma


def noise(page: Page, chance: Chance) -> None:
    grain = chance.field(page.cover.shape, chance.choice([1, 1.5, 2]))
    page.pixels = shaded(page.pixels, chance.spread(1.5, 9) * grain)


def uneven_light(page: Page, chance: Chance) -> None:
    """A slow change of brightness, or the edge of a shadow."""
    field = chance.field(page.cover.shape, chance.uniform(200, 500))
    shade = 127 + 127 * np.tanh(field * chance.choice([0.7, 0.7, 2, 15]))
    page.tint(shade.astype(np.uint8), mixed(WHITE, chance.dark(), chance.uniform(0.15, 0.65)))


def fade(page: Page, chance: Chance) -> None:
    """Less contrast, as from haze or glare."""
    kept = chance.uniform(0.35, 0.8)
    page.pixels = cv2.convertScaleAbs(page.pixels, None, kept, (1 - kept) * chance.uniform(40, 240))
    for line in page.lines:
        line.contrast *= kept


def specks(page: Page, chance: Chance) -> None:
    """Dust, and now and then a scratch or a scanner's dark edge."""
    ink, largest = mixed(BLACK, WHITE, chance.uniform(0, 0.4)), chance.choice([1, 2, 2, 3])
    for _ in range(int(chance.spread(15, 1500))):
        x, y = chance.randrange(page.width), chance.randrange(page.height)
        page.panel((x, y, x + chance.randint(1, largest), y + chance.randint(1, largest)), ink)
    if chance.maybe(0.3):
        x = chance.uniform(0, page.width)
        page.stroke([(x, 0), (x + chance.gauss(0, 20), page.height)], ink)
    if chance.maybe(0.3):
        page.stroke(
            [(0, 0), (chance.uniform(0, 12), 0), (4, page.height), (0, page.height)], ink, 0
        )


def stains(page: Page, chance: Chance) -> None:
    shape = page.cover.shape
    wet = chance.field(shape, chance.uniform(60, 200)) + 0.15 * chance.field(shape, 12) - 0.6
    cover = (wet * chance.spread(150, 3000)).clip(0, 255).astype(np.uint8)
    page.tint(cover, mixed(WHITE, (130, 85, 30), chance.uniform(0.15, 0.6)))


def blots(page: Page, chance: Chance) -> None:
    """Soft dark spots, a good deal smaller than the letters."""
    for _ in range(chance.randint(3, 30)):
        radius = _small_print(page) * chance.uniform(0.08, 0.3) + 1
        away = np.arange(-int(3 * radius), int(3 * radius) + 1) / radius
        cover = np.uint8(255 * np.exp(-np.add.outer(away**2, away**2)))
        colour = mixed(WHITE, (30, 20, 10), chance.uniform(0.3, 0.75))
        page.tint(cover, colour, chance.randrange(page.width), chance.randrange(page.height))


def show_through(page: Page, chance: Chance) -> None:
    back = np.roll(page.cover[:, ::-1], chance.randint(4, 40), 0)
    back = cv2.GaussianBlur(back, (0, 0), chance.uniform(0.8, 2))
    page.tint(back, mixed(WHITE, (40, 30, 20), chance.uniform(0.1, 0.4)))


def worn(page: Page, chance: Chance) -> None:
    """Ink that is patchy, as from a dry ribbon or a thermal printer."""
    paper = tuple(np.median(page.pixels[::16, ::16], (0, 1)).astype(int).tolist())
    grain = chance.field(page.cover.shape, 2, chance.choice([0.5, 1, 6]))
    loss = 40 + 35 * grain + 25 * chance.field(page.cover.shape, 90)
    page.paint(loss.clip(0, 190).astype(np.uint8) * (page.cover > 0), paper)


def fax(page: Page, chance: Chance) -> None:
    """One bit a pixel, with ragged edges. Lines that mostly vanish are marked to be ignored."""
    grey = cv2.GaussianBlur(cv2.cvtColor(page.pixels, cv2.COLOR_RGB2GRAY), (0, 0), 0.5)
    level = np.median(grey[::8, ::8]) * chance.uniform(0.62, 0.8)
    black = grey + chance.uniform(2, 12) * chance.field(grey.shape, 1.5) < level
    page.pixels = cv2.cvtColor(255 * (~black).view(np.uint8), cv2.COLOR_GRAY2RGB)
    for line in page.lines:
        x0, y0, x1, y1 = (max(round(edge), 0) for edge in line.box)
        ink, found = page.cover[y0:y1, x0:x1] > 127, black[y0:y1, x0:x1]
        line.ignore |= line.size < 9 or (ink == found).sum() < 0.6 * ink.size
        line.ignore |= line.contrast < 0 and (ink & found).sum() < 0.6 * ink.sum()


def jpeg(page: Page, quality: int) -> None:
    """Compress the page. This comes last, as the page is saved from these very bytes."""
    bgr = cv2.cvtColor(page.pixels, cv2.COLOR_RGB2BGR)
    data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    page.jpeg = data.tobytes()
    page.pixels = cv2.cvtColor(cv2.imdecode(data, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


def scanned(page: Page, chance: Chance) -> None:
    """A few of the things that happen to paper."""
    if chance.maybe(0.2) and page.pixels[::8, ::8].mean() > 170 and _small_print(page) > 10:
        if chance.maybe(0.7):
            specks(page, chance)
        return fax(page, chance)
    steps = {worn: 0.2, show_through: 0.15, stains: 0.12, specks: 0.3, uneven_light: 0.3}
    for step, probability in (steps | {blots: 0.15, fade: 0.15, blur: 0.55, noise: 0.5}).items():
        if chance.maybe(probability):
            step(page, chance)
    jpeg(page, chance.randint(30, 95))


def copied(page: Page, chance: Chance) -> None:
    """A clean sheet through a cheap scanner."""
    page.pixels = cv2.GaussianBlur(page.pixels, (0, 0), chance.uniform(0.3, 0.8))
    page.pixels = cv2.convertScaleAbs(page.pixels, None, chance.uniform(0.65, 0.9), 25)
    noise(page, chance)
    jpeg(page, chance.randint(40, 85))


def photographed(page: Page, chance: Chance) -> None:
    for step, probability in (uneven_light, 0.6), (fade, 0.3):
        if chance.maybe(probability):
            step(page, chance)
    blur(page, chance, 0.11)
    if chance.maybe(0.7):
        noise(page, chance)
    jpeg(page, chance.randint(40, 92))
