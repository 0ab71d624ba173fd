"""The fonts to draw with, and the measures of text in them."""

from dataclasses import dataclass
from functools import cache, lru_cache

from PIL import ImageFont

SCALE = 4  # drawing is done this much larger and averaged down, so that hinting bends no glyph

STYLES = {
    "sans": "DejaVuSans LiberationSans-Regular FreeSans DejaVuSansCondensed",
    "serif": "DejaVuSerif LiberationSerif-Regular FreeSerif DejaVuSerifCondensed",
    "bold": "DejaVuSans-Bold LiberationSans-Bold FreeSansBold DejaVuSerif-Bold",
    "mono": "DejaVuSansMono LiberationMono-Regular",
    "thin": "DejaVuSans-ExtraLight",
    "chinese": "NotoSansCJK-Regular NotoSerifCJK-Regular wqy-zenhei",
    "chinese-bold": "NotoSansCJK-Bold NotoSerifCJK-Bold",
}


@lru_cache(64)
def _load(name: str, size: float) -> ImageFont.FreeTypeFont:
    simplified_chinese = 2 if "CJK" in name else 0
    return ImageFont.truetype(
        name, size * SCALE, simplified_chinese, layout_engine=ImageFont.Layout.BASIC
    )


@cache
def installed(style: str) -> list[str]:
    """The fonts of a style that Pillow finds in the system's folders."""
    found = []
    for name in STYLES[style].split():
        try:
            _load(name, 10)
        except OSError:
            continue
        found.append(name)
    if not found:
        raise FileNotFoundError(f"install one of these fonts: {STYLES[style]}")
    return found


@dataclass(frozen=True)
class Font:
    """A font file's name, and the size of its em in pixels."""

    name: str
    size: float

    @property
    def enlarged(self) -> ImageFont.FreeTypeFont:
        return _load(self.name, self.size)

    def width(self, text: str) -> float:
        return self.enlarged.getlength(text) / SCALE

    def advance(self, char: str, following: str) -> float:
        """The distance from one character to the next, kerning included."""
        return self.width(char + following) - self.width(following)
