"""Random words, fonts, colours and noise, all from one seed."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from training.drawing.chance import Chance
from training.drawing.glyphs import Font
from training.drawing.strips import width_of

SCALE = 4  # drawing is done this much larger and averaged down, so that hinting bends no glyph
STYLES = {
    "sans": "DejaVuSans.ttf LiberationSans-Regular.ttf FreeSans.ttf DejaVuSansCondensed.ttf",
    "serif": "DejaVuSerif.ttf LiberationSerif-Regular.ttf FreeSerif.ttf DejaVuSerifCondensed.ttf",
    "bold": "DejaVuSans-Bold.ttf LiberationSans-Bold.ttf FreeSansBold.ttf DejaVuSerif-Bold.ttf",
    "mono": "DejaVuSansMono.ttf LiberationMono-Regular.ttf",
    "thin": "DejaVuSans-ExtraLight.ttf",
    "chinese": "NotoSansCJK-Regular.ttc NotoSerifCJK-Regular.ttc wqy-zenhei.ttc",
    "chinese-bold": "NotoSansCJK-Bold.ttc NotoSerifCJK-Bold.ttc",
}

_ENGLISH = """
a an and as at by for from in is it of on or the to up we with acorn almost barley beacon
biscuit blanket breeze button cactus camera carpet castle cherry chimney cloud cotton crayon
desert dolphin eagle eleven equal evening feather flute fox frozen ginger giraffe grape hammer
hazel honey icy ivory jungle juniper kayak kitchen lagoon lily little magnet melon minute monkey
morning napkin needle ocean olive onion otter oxygen parcel pepper pillow puzzle quick quilt
rabbit railway rocket salmon school square sugar swim temple thirty tulip tunnel umbrella until
violet voyage waffle whistle willow yesterday yoghurt zero zigzag
"""
_CHINESE = """
春天 湖水 小路 灯火 村庄 白云 草原 月亮 门口 大雁 桃花 朋友 故事 图书 市场 火车 早餐 音乐 北方
森林 阳光 田野 学校 回家 心情 时间 川流 儿童 八月 一起 三角 工人 城墙 咖啡 散步 晚霞 渔船 松树
"""
_DOTTED = """
ink jail idiom jiggle ninja hiking join civil tiny mimic jujitsu vigil rigid finite pianist
digit juice injury initial visit jinx lilies majority
"""
ENGLISH, CHINESE, DOTTED = _ENGLISH.split(), _CHINESE.split(), _DOTTED.split()


class Dice(Chance):
    """Adds the cases' own fonts and words to `Chance`."""

    def font(self, styles: str, smallest: int, largest: int) -> Font:
        style = self.choice(styles.split())
        return Font(self.choice(STYLES[style].split()), self.randint(smallest, largest), SCALE)

    def body(self, smallest: int = 19, largest: int = 26) -> Font:
        return self.font("sans serif", smallest, largest)

    def word(self) -> str:
        return self.choice(ENGLISH)

    def words(self, count: int) -> str:
        return " ".join(self.choices(ENGLISH, k=count)).capitalize()

    def dotted(self) -> str:
        if self.random() < 0.2:
            return f"{self.randint(1, 99)}{self.choice('.:')}{self.randint(10, 59)}"
        return self.choice(DOTTED) + self.choice(["", "", "", "", *",,.:;!?"])

    def chinese(self, count: int) -> str:
        return "".join(self.choices(CHINESE, k=count))[:count]

    def line(
        self, font: Font, width: float, word: Callable[[], str] | None = None, space: str = " "
    ) -> str:
        """Words that fill `width`, as far as a few tries at the last one allow."""
        text, misses = "", 0
        while misses < 3 or not text:
            longer = f"{text}{space}{(word or self.word)()}".lstrip()
            if width_of(longer, font) <= width:
                text = longer
            else:
                misses += 1
        return text[0].upper() + text[1:] if self.random() < 0.4 else text

    def noise(self, shape: tuple[int, ...], grain: int = 1) -> np.ndarray:
        """Gaussian noise of shape (H, W, 1), whose blobs are `grain` pixels across."""
        height, width = shape[:2]
        coarse = self.array().standard_normal((-(-height // grain), -(-width // grain)), np.float32)
        smooth = Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)
        return np.asarray(smooth)[..., None]
