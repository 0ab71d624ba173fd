"""Show whether `ink()` changes what the text says, on drawn pages.

Tesseract reads each page twice: untouched, and from `ink()`. The figures are the shares of the
written words that it reads exactly, signs and marks included. Scripts without spaces count
characters. `marks` is the share of the true ink's connected pieces that the mask keeps.

Each script needs its Debian package tesseract-ocr-LANGUAGE.
"""

import argparse
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pytesseract
from tqdm import tqdm

import gputext
from bench import cases
from bench.cases import sheets
from bench.cases.canvas import Canvas
from bench.cases.dice import Dice
from bench.figures import match_marks, match_tokens
from bench.peers import tesseract_reads
from bench.speed.measuring import print_table
from gputext.metrics import Tally
from training.drawing.page import Page
from training.drawing.wording import SCRIPTS

LANGUAGES = {
    "english": "eng",
    "vietnamese": "vie",
    "greek": "ell",
    "cyrillic": "rus",
    "arabic": "ara",
    "hebrew": "heb",
    "devanagari": "hin",
    "bengali": "ben",
    "tamil": "tam",
    "telugu": "tel",
    "thai": "tha",
    "korean": "kor",
    "chinese": "chi_sim",
    "japanese": "jpn",
    "amharic": "amh",
    "georgian": "kat",
}
_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}", "---")


@dataclass(frozen=True)
class Subject:
    """A kind of page, and how it is read."""

    draw: Callable[[Dice], Canvas]
    language: str = "eng"
    spaced: bool = True

    def tokens(self, text: str) -> list[str]:
        words = unicodedata.normalize("NFKC", text).translate(_DASHES).split()
        return words if self.spaced else [*"".join(words)]


def paragraph(script: str, dice: Dice) -> Canvas:
    page, pen = Page(900, 520), replace(sheets.writer(dice, 22, 34, script), marks=0.1)
    sheets.fill(page, pen, (40, 35, 860, 490), pen.script.height * dice.uniform(1.35, 1.6))
    return sheets.finished(page)


SUBJECTS = {
    **{
        script: Subject(partial(paragraph, script), language, SCRIPTS[script].spaced)
        for script, language in LANGUAGES.items()
    },
    "code": Subject(cases.KINDS["code-braces"]),
    "operators": Subject(cases.KINDS["operators"]),
    "signed-tables": Subject(cases.KINDS["minus-signs"]),
    "subtitles": Subject(cases.KINDS["outlined-subtitles"]),
}


def measure(subject: Subject, dice: Dice) -> tuple[Tally, Tally, Tally]:
    """The words read from one untouched page and from its ink, and its marks."""
    case = subject.draw(dice)
    image = np.asarray(case.image())
    result = gputext.detect(image).to_numpy()
    written = subject.tokens(" ".join(line["text"] for line in case.lines))
    untouched, from_ink = (
        match_tokens(subject.tokens(tesseract_reads(each, subject.language)), written)
        for each in (image, result.ink())
    )
    return untouched, from_ink, match_marks(result.mask, case.mask)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.reading", description=__doc__)
    parser.add_argument("--limit", type=int, default=10, help="pages of each kind (%(default)s)")
    parser.add_argument("--kinds", nargs="+", choices=SUBJECTS, default=list(SUBJECTS))
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    needed = {SUBJECTS[kind].language for kind in args.kinds}
    if missing := sorted(needed - set(pytesseract.get_languages())):
        packages = (f"tesseract-ocr-{language.replace('_', '-')}" for language in missing)
        parser.error(f"Tesseract lacks languages: apt-get install {' '.join(packages)}")

    rows = []
    for kind in tqdm(args.kinds, leave=False, disable=None):
        pages = [
            measure(SUBJECTS[kind], Dice(f"{args.seed}/{kind}/{n}")) for n in range(args.limit)
        ]
        untouched, from_ink, marks = (sum(each, Tally()) for each in zip(*pages, strict=True))
        figures = (f"{tally.recall:.3f}" for tally in (untouched, from_ink, marks))
        rows.append((kind, untouched.wanted, *figures))
    print_table(["Pages", "Words", "Read untouched", "Read from ink()", "marks"], rows)


if __name__ == "__main__":
    main()
