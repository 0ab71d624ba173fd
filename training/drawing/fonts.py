"""The Debian font packages to draw with, and which of their faces suit which script."""

from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from fontTools.ttLib import TTFont
from PIL import features

FOLDER = Path("/usr/share/fonts")

# Each package, with the patterns of its files by style. A style is a script or a kind of Latin.
PACKAGES = {
    "fonts-noto-core": {
        "text": "NotoSans-* NotoSerif-*",
        "wide": "NotoSans-* NotoSerif-*",
        "display": "NotoSerifDisplay-Bold* NotoSansDisplay-Bold*",
        "arabic": "NotoNaskhArabic-* NotoSansArabic-* NotoKufiArabic-*",
        "hebrew": "NotoS*Hebrew-*",
        "thai": "Noto*Thai-*",
        **{
            script.lower(): f"NotoSans{script}-* NotoSerif{script}-*"
            for script in """Devanagari Bengali Tamil Telugu Kannada Malayalam Gujarati Gurmukhi
            Sinhala Khmer Lao Myanmar Ethiopic Georgian Armenian""".split()  # noqa: SIM905
        },
    },
    "fonts-noto-cjk": {"cjk": "NotoS*CJK-*", "korean": "NotoS*CJK-*"},
    "fonts-wqy-zenhei": {"cjk": "wqy-zenhei*"},
    "fonts-arphic-ukai": {"cjk": "ukai*"},
    "fonts-smiley-sans": {"cjk": "SmileySans*"},
    "fonts-nanum": {"korean": "NanumGothic.* NanumMyeongjo.* NanumSquareRoundB.*"},
    "fonts-hosny-amiri": {"arabic": "Amiri-Regular.* Amiri-Bold.*"},
    "fonts-tlwg-garuda-ttf": {"thai": "Garuda.* Garuda-Bold.*"},
    "fonts-tlwg-purisa-ttf": {"thai": "Purisa.*", "hand": "Purisa.*"},
    "fonts-lohit-deva": {"devanagari": "Lohit-Devanagari.*"},
    "fonts-lohit-beng-bengali": {"bengali": "Lohit-Bengali.*"},
    "fonts-dejavu": {
        "text": "DejaVuSans.* DejaVuSerif.* DejaVuS*Condensed.* DejaVuS*-Bold.*",
        "wide": "DejaVuSans.* DejaVuSerif.* DejaVuSans-Bold.*",
        "mono": "DejaVuSansMono.* DejaVuSansMono-Bold.*",
        "display": "DejaVuSans-ExtraLight.* DejaVuSansCondensed-Bold.*",
        "arabic": "DejaVuSans.*",
        "hebrew": "DejaVuSans.*",
    },
    "fonts-liberation": {
        "text": "LiberationS*-Regular.* LiberationSans-* LiberationSerif-*",
        "mono": "LiberationMono-Regular.* LiberationMono-Bold.*",
        "display": "LiberationSans*-Bold.*",
    },
    "fonts-freefont-ttf": {
        "text": "FreeSans.* FreeSerif.*",
        "wide": "FreeSerif.* FreeSans.*",
        "mono": "FreeMono.* FreeMonoBold.*",
        "hebrew": "FreeSerif.* FreeSans.*",
    },
    "fonts-urw-base35": {
        "text": "C059-*.otf P052-*.otf NimbusRoman-*.otf NimbusSans*.otf URWBookman-Light.otf",
        "mono": "NimbusMonoPS-*.otf",
        "display": "URWGothic-*.otf URWBookman-Demi*.otf NimbusSans*-Bold.otf Z003-*.otf",
    },
    "fonts-dseg": {"segments": "DSEG7Classic-* DSEG7Modern-* DSEG14Classic-Regular.*"},
    "fonts-crosextra-carlito": {"text": "Carlito-*"},
    "fonts-open-sans": {"text": "OpenSans-Regular.* OpenSans-Light.*", "display": "OpenSans-[CE]*"},
    "fonts-roboto-unhinted": {"text": "Roboto-Regular.* Roboto-Medium.*", "display": "Roboto-Bl*"},
    "fonts-ebgaramond": {"text": "EBGaramond12-Regular.* EBGaramond12-Italic.*"},
    "fonts-oldstandard": {"text": "OldStandard-*"},
    "fonts-inconsolata": {"mono": "Inconsolata.*"},
    "fonts-ocr-b": {"mono": "OCRB.*"},
    "fonts-bebas-neue": {"display": "BebasNeue-Bold.* BebasNeue-Regular.*"},
    "fonts-league-spartan": {"display": "LeagueSpartan-B*"},
    "fonts-comfortaa": {"display": "Comfortaa-Bold.*"},
    "fonts-quicksand": {"display": "Quicksand-Medium.*"},
    "fonts-play": {"display": "Play-Bold.ttf"},
    "fonts-yanone-kaffeesatz": {"display": "YanoneKaffeesatz-Bold.*"},
    "fonts-blankenburg": {"display": "Blankenburg*"},
    "fonts-lobster": {"display": "[Ll]obster*"},
    "fonts-leckerli-one": {"display": "LeckerliOne*"},
    "fonts-comic-neue": {"display": "ComicNeue-Bold.*", "hand": "ComicNeue-Italic.*"},
    "fonts-kaushanscript": {"display": "KaushanScript*", "hand": "KaushanScript*"},
    "fonts-dancingscript": {"display": "DancingScript-Bold.*", "hand": "DancingScript*"},
    "fonts-dkg-handwriting": {"hand": "dkg.* dkgIt.*"},
    "fonts-breip": {"hand": "Breip.*"},
    "fonts-ecolier-court": {"hand": "Ecolier-court*"},
    "fonts-joscelyn": {"hand": "Joscelyn*"},
    "fonts-kristi": {"hand": "Kristi*"},
    "fonts-rufscript": {"hand": "Rufscript*"},
}


class MissingFontsError(FileNotFoundError):
    """A font package is not installed, or Pillow cannot shape text."""


@cache
def _files() -> dict[str, Path]:
    return {path.name: path for path in sorted(FOLDER.rglob("*.[ot]t[fc]"))}


@cache
def faces(style: str) -> list[str]:
    """The names of a style's font files. All are needed, so that a seed always draws the same."""
    require_all()
    patterns = " ".join(styles.get(style, "") for styles in PACKAGES.values()).split()
    return [name for pattern in patterns for name in _matching(pattern)]


@cache
def _matching(pattern: str) -> list[str]:
    return sorted(name for name in _files() if fnmatchcase(name, pattern))


@cache
def require_all() -> None:
    """Raise one error that names every package that is missing."""
    missing = [
        package
        for package, styles in PACKAGES.items()
        if not all(map(_matching, " ".join(styles.values()).split()))
    ]
    if missing:
        raise MissingFontsError(f"fonts are missing: apt-get install {' '.join(missing)}")
    if not features.check("raqm"):
        raise MissingFontsError("Pillow has no Raqm layout: apt-get install libfribidi0")


def path_of(face: str) -> Path:
    require_all()
    return _files()[face]


@cache
def characters(face: str) -> frozenset[str]:
    """The characters that a face has glyphs for."""
    with TTFont(path_of(face), fontNumber=0, lazy=True) as font:
        # Numbers for names spare reading the glyphs' real names, which is slow.
        font.setGlyphOrder([str(number) for number in range(font["maxp"].numGlyphs)])
        return frozenset(map(chr, font.getBestCmap()))
