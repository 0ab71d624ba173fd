"""Draw the sample images that the project ships, into notebooks/samples."""

from pathlib import Path

import numpy as np
from PIL import ImageFilter

from bench.cases.canvas import Canvas
from bench.cases.dice import SCALE, Dice
from training.drawing.chance import WHITE
from training.drawing.glyphs import Font

FOLDER = Path(__file__).parents[1] / "notebooks" / "samples"
SANS = "DejaVuSans.ttf"
BOLD = "DejaVuSans-Bold.ttf"
SERIF = "DejaVuSerif.ttf"
MONO = "DejaVuSansMono.ttf"
CHINESE, CHINESE_BOLD = "NotoSansCJK-Regular.ttc", "NotoSansCJK-Bold.ttc"
INK = 30, 30, 36

COLUMNS = (
    """The island ferry will run twice
a day from the first of May. The
morning boat leaves the north
quay at 7:40, and the crossing
takes about fifty minutes.

Bicycles travel free. Dogs are
welcome on the open deck, where
there are now benches out of the
wind and a tap for fresh water.""",
    """Work on the old lighthouse is
almost done. Its 112 steps have
a new rail, and the lamp room
will open to visitors on Sundays
throughout the summer.

The keeper's garden, long lost
under brambles, has been dug
again. It should give its first
potatoes by the end of July.""",
)


def _cup(page: Canvas) -> None:
    light = 0.72 + 0.28 * np.exp(-(((page.ramp(0) * page.width - 160) / 90) ** 2))
    glaze, halo = light * (130, 200, 170), (232, 240, 214)
    page.shape("ellipse", (40, 170, 370, 500), halo)
    page.shape("ellipse", (80, 400, 330, 450), light * (190, 220, 200))
    page.shape("ellipse", (262, 292, 344, 372), glaze)
    page.shape("ellipse", (277, 307, 329, 357), halo)
    turn = np.linspace(0, np.pi, 90)
    page.shape(
        "polygon", np.column_stack([205 + 100 * np.cos(turn), 288 + 137 * np.sin(turn)]), glaze
    )
    page.shape("ellipse", (105, 265, 305, 311), (215, 238, 225))
    page.shape("ellipse", (117, 273, 293, 305), (190, 170, 70))


def poster() -> Canvas:
    page, green, red = Canvas(800, 600, (252, 248, 232)), (16, 78, 56), (176, 24, 32)
    _cup(page)
    page.panel((0, 0, 800, 132), green)
    page.text(400, 92, "高山绿茶 春季上新", Font(CHINESE, 68, SCALE), WHITE, align=0.5)
    for row, text in enumerate(["清晨采摘 当天炒制", "汤色清亮 香气持久", "独立包装 随身携带"]):
        page.text(424, 208 + 58 * row, text, Font(CHINESE, 36, SCALE), green)
    page.shape("rounded_rectangle", (420, 366, 744, 504), red, radius=14)
    page.text(444, 406, "限时特价", Font(CHINESE, 26, SCALE), WHITE)
    page.text(444, 482, "¥68.50", Font(CHINESE, 72, SCALE), WHITE)
    page.panel((0, 536, 800, 600), green)
    for x, text in (140, "产地直发"), (400, "满额包邮"), (660, "放心退换"):
        page.text(x, 579, text, Font(CHINESE, 28, SCALE), WHITE, align=0.5)
    return page


def columns() -> Canvas:
    page = Canvas(760, 440, (253, 251, 246))
    page.text(
        380, 72, "News from the Harbour", Font("DejaVuSerif-Bold.ttf", 42, SCALE), INK, align=0.5
    )
    page.panel((44, 98, 716, 100), INK)
    for x, column in zip((44, 404), COLUMNS, strict=True):
        for row, text in enumerate(column.splitlines()):
            if text:
                page.text(x, 146 + 28 * row, text, Font(SERIF, 18, SCALE), INK)
    return page


def receipt() -> Canvas:
    page, font = Canvas(400, 440, (248, 246, 240)), Font(MONO, 18, SCALE)
    page.text(200, 58, "CORNER BAKERY", Font(BOLD, 30, SCALE), INK, align=0.5)
    page.text(200, 90, "Order 214, 08:35", font, INK, align=0.5)
    goods = {"Rye loaf": 4.2, "Almond bun": 2.75, "Plum tart": 3.6, "Oat biscuits": 3.15, "Tea": 2}
    rows = [*goods.items(), ("TOTAL", sum(goods.values()))]
    for y, (name, price) in zip([*range(152, 290, 32), 342], rows, strict=True):
        page.text(32, y, name, font, INK)
        page.text(368, y, f"{price:.2f}", font, INK, align=1)
    for y in 114, 304:
        page.panel((32, y, 368, y + 1), INK)
    page.text(200, 402, "Thank you, come again!", font, INK, align=0.5)
    return page


def screenshot() -> Canvas:
    page, bright, blue = Canvas(560, 360, (28, 30, 36)), (232, 234, 240), (50, 110, 230)
    page.text(28, 50, "Notifications", Font(BOLD, 24, SCALE), bright)
    settings = [
        ("Quiet hours", "Hold all alerts from 22:00 to 07:00", True),
        ("Weekly summary", "One message every Monday morning", False),
        ("Play a sound", "Only when the screen is locked", True),
    ]
    for y, (label, note, on) in zip(range(104, 260, 68), settings, strict=True):
        page.text(28, y, label, Font(SANS, 17, SCALE), bright)
        page.text(28, y + 22, note, Font(SANS, 14, SCALE), (158, 162, 172))
        page.shape(
            "rounded_rectangle", (486, y - 6, 532, y + 18), blue if on else (70, 72, 80), radius=12
        )
        page.shape("ellipse", (489 + 22 * on, y - 3, 507 + 22 * on, y + 15), bright)
        page.panel((28, y + 38, 532, y + 39), (56, 58, 66))
    page.shape("rounded_rectangle", (388, 300, 532, 338), blue, radius=7)
    page.text(460, 325, "Save changes", Font(SANS, 16, SCALE), WHITE, align=0.5)
    return page


def sign() -> Canvas:
    page, dice, cream = Canvas(720, 480, (196, 172, 140)), Dice(0), (245, 240, 220)
    shape = page.mask.shape
    page.pixels += 5 * dice.noise(shape, 70) + 3 * dice.noise(shape, 4)
    page.shape("rectangle", (96, 104, 644, 404), (90, 75, 60), blur=10)
    page.shape("rounded_rectangle", (84, 86, 636, 386), cream, radius=22)
    page.shape("rounded_rectangle", (94, 96, 626, 376), (24, 84, 132), radius=14)
    page.text(360, 196, "River Walk", Font(BOLD, 72, SCALE), cream, align=0.5)
    page.text(360, 268, "Old Mill 1.5 km", Font(SANS, 44, SCALE), cream, align=0.5)
    page.text(360, 332, "Please close the gate", Font(SANS, 30, SCALE), (250, 210, 90), align=0.5)
    page.pixels *= 1 - 0.25 * (1 + np.tanh(30 * (page.ramp(30) - 0.56)))
    page.pixels += 2 * dice.noise(shape)
    return page.stored_as(
        "jpg", lambda image: image.filter(ImageFilter.GaussianBlur(0.6)), quality=88
    )


def line() -> Canvas:
    page = Canvas(560, 100, (252, 244, 224))
    page.text(20, 66, "新鲜水果每天送到家", Font(CHINESE, 52, SCALE), (130, 30, 24))
    return page.trimmed(8)


def character() -> Canvas:
    page = Canvas(200, 200, (252, 244, 224))
    page.text(30, 150, "湖", Font(CHINESE_BOLD, 120, SCALE), (20, 60, 110))
    return page.trimmed(10)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for draw in poster, columns, receipt, screenshot, sign, line, character:
        draw().save(FOLDER / draw.__name__)


if __name__ == "__main__":
    main()
