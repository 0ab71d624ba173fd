"""Real words in many scripts, from the names in the Unicode CLDR, and figures to go with them."""

# ruff: noqa: RUF001

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from babel import Locale

from training.drawing.chance import Chance


@dataclass(frozen=True)
class Script:
    """A way of writing: the locales that its words come from, and the style of its fonts."""

    locales: str
    style: str
    share: float  # of the drawings, in per cent
    shaped: bool = True  # its letters join or carry marks, so they cannot be set one by one
    rtl: bool = False
    square: bool = False
    spaced: bool = True
    height: float = 1  # the room that a line needs, beside a Latin one's


SCRIPTS = {
    "english": Script("en", "text", 36, shaped=False),
    "latin": Script("de fr es pl cs tr fi pt it hu", "text", 12, shaped=False),
    "chinese": Script("zh", "cjk", 16, shaped=False, square=True, spaced=False, height=1.1),
    "japanese": Script("ja", "cjk", 4, shaped=False, square=True, spaced=False, height=1.1),
    "korean": Script("ko", "korean", 5, shaped=False, height=1.1),
    "arabic": Script("ar fa", "arabic", 7, rtl=True, height=1.35),
    "hebrew": Script("he yi", "hebrew", 3.5, rtl=True),
    "thai": Script("th", "thai", 2.5, spaced=False, height=1.35),
    "lao": Script("lo", "lao", 0.5, spaced=False, height=1.35),
    "khmer": Script("km", "khmer", 1, spaced=False, height=1.5),
    "myanmar": Script("my", "myanmar", 1, spaced=False, height=1.6),
    "devanagari": Script("hi mr ne", "devanagari", 5, height=1.25),
    "bengali": Script("bn", "bengali", 4, height=1.25),
    "tamil": Script("ta", "tamil", 1, height=1.2),
    "telugu": Script("te", "telugu", 1, height=1.4),
    "kannada": Script("kn", "kannada", 0.5, height=1.4),
    "malayalam": Script("ml", "malayalam", 0.5, height=1.25),
    "gujarati": Script("gu", "gujarati", 0.5, height=1.25),
    "gurmukhi": Script("pa", "gurmukhi", 0.5, height=1.25),
    "sinhala": Script("si", "sinhala", 0.5, height=1.25),
    "amharic": Script("am", "ethiopic", 1, shaped=False),
    "greek": Script("el", "wide", 1.5, shaped=False),
    "cyrillic": Script("ru uk", "wide", 2.5, shaped=False),
    "vietnamese": Script("vi", "wide", 1.5, shaped=False, height=1.15),
    "georgian": Script("ka", "georgian", 0.7, shaped=False),
    "armenian": Script("hy", "armenian", 0.7, shaped=False),
}

_COMMON = """
the of and to a in is it you that he was for on are with as I his they be at one have this from or
had by hot but some what there we can out other were all your when up use word how said an each she
which do their time if will way about many then them would write like so these her long make thing
see him two has look more day could go come did my sound no most number who over know water than
call first people may down side been now find any new work part take get place made live where after
back little only round man year came show every good me give our under name very through just form
much great think say help low line before turn cause same mean differ move right boy old too does
tell set three want air well also play small end put home read hand port large add even land here
must big high such follow act why ask change light kind off need house picture try us again point
world near build self earth total price sale free open exit stop shop street road hotel office
quality jump quick fill till still it's don't I'll well-known e.g. No. cash tax date item offer
"""
COMMON = _COMMON.split()
_SQUARE_EXTRA = "一 二 三 十 川 小 八 儿 心 人 工 口 日 的 了 是 我 不 在 有 个 品 中 大 上 下 新"
# The first level of GB 2312, which holds the commonest Chinese characters.
_HANZI = [
    bytes([row, cell]).decode("gb2312") for row in range(176, 215) for cell in range(161, 255)
]
_AFTER = [*",,,,,,.....::;!?", "...", "…", "*", "%", "'s", ".)", '."', "/", "-", "®"]
_AROUND = ["()", "()", "[]", '""', "''", "“”", "‘’", "«»", "<>", "{}", "__", "**"]
_ALONE = [*"-–—&+=/*•·|#@<>~:×÷", "->", "...", "==", "--"]


@cache
def vocabulary(locale: str) -> list[str]:
    """The distinct words of a locale's names for places, languages, money, units and dates."""
    data = Locale.parse(locale)
    names = [*data.territories.values(), *data.languages.values(), *data.currencies.values()]
    names += [*data.months["format"]["wide"].values(), *data.days["format"]["wide"].values()]
    names += [unit.get("long", "") for unit in data._data["unit_display_names"].values()]
    words = {word for name in names for word in re.split(r"[\s()（）,\-・]+", name)}
    latin = "a" <= data.months["format"]["wide"][1][0].lower() <= "ž"
    return sorted(
        word
        for word in words
        if 0 < len(word) < 13
        and all(unicodedata.category(char)[0] in "LM" for char in word)
        and (latin or min(word) > "ͯ")
    )


def words(chance: Chance, script: Script, count: int) -> list[str]:
    """Some words of one of the script's languages."""
    locale = chance.choice(script.locales.split())
    found = chance.choices(vocabulary(locale), k=count)
    if locale == "en":
        return [*chance.choices(COMMON, k=count), *found[::3], *map(str.lower, found[1::3])]
    if script.square:
        common = ["".join(chance.choices(_HANZI, k=2)) for _ in found]
        return found[::2] + common + chance.choices(_SQUARE_EXTRA.split(), k=count // 2)
    if script.shaped:
        return found + [min(chance.sample(vocabulary(locale), 6), key=len) for _ in found[::3]]
    return [word.lower()[: chance.choice([2, 3, 5, 12, 12])] for word in found] + found[::4]


def figure(chance: Chance) -> str:
    """A number as it stands in running text: a count, a price, a date, a time or a code."""
    pattern = chance.choice(
        "# ## ### 19## 20## #.## ##.## #,### $##.## €## ##% ##:## ##/##/## 20##-##-## ###-#### "  # noqa: SIM905
        "(###) -#.# +## #x A## No.# ¥### ##°C 1# 11 #.#.# ########".split()
    )
    return re.sub("#", lambda _: chance.choice("0123456789"), pattern)


def punctuated(chance: Chance, word: str, script: Script) -> str:
    """A word with a mark before, after or around it, or a sign in its place."""
    if script.square:
        return chance.choice([*(word + mark for mark in "，，，。。、：；！？"), f"《{word}》"])
    if script.shaped:
        return word + chance.choice({"arabic": "،.؟:", "devanagari": "।,"}.get(script.style, ",.:"))
    left, right = chance.choice(_AROUND)
    after = word + chance.choice(_AFTER)
    return chance.choice([after, after, after, after, left + word + right, chance.choice(_ALONE)])
