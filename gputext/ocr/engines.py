"""The recognisers. Each takes level crops of lines, and gives a reading of each."""

import io
import os
import shutil
import subprocess
import tempfile
import threading
import unicodedata
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from gputext.errors import OptionError, ReadError
from gputext.ocr import rapid
from gputext.ocr.readings import Crop, Reading
from gputext.support.extras import require
from gputext.tables import Array

Read: TypeAlias = str | Callable[[list[Array]], Any] | None  # what `read=` takes

_TESSERACT_HEIGHT = 48  # pixels of a crop, at which it reads best
ONE_CALLER = threading.RLock()


class Engine:
    takes_ink = False  # whether it reads the ink better than it does the image
    drops_letters = False  # whether it passes over those that it lacks, and stays sure
    low = 0.7  # the confidence under which its readings are often wrong
    runs_in_parallel = True  # whether several threads may call it at once
    crops_a_call = 32, 128  # the fewest that are worth a call of their own, and the most

    def check(self) -> None:
        """Raise if it cannot run here."""

    def read(self, crops: list[Crop]) -> list[Reading]:
        raise NotImplementedError


def engine_of(read: Read) -> Engine | None:
    """The engine that `read=` names, once it is known to run here."""
    engine: Engine
    if read is None:
        return None
    if hasattr(read, "recognize_txt"):
        engine = UsersRapidOCR(read)
    elif callable(read):
        engine = Function(read)
    elif read == "rapidocr":
        engine = RapidOCR()
    elif isinstance(read, str) and read.partition(":")[0] == "tesseract":
        engine = Tesseract(read.partition(":")[2] or "eng")
    else:
        choices = "'rapidocr', 'tesseract', 'tesseract:LANGUAGE+LANGUAGE', a RapidOCR or a function"
        raise OptionError(f"read must be {choices}, not {read!r}")
    engine.check()
    return engine


class RapidOCR(Engine):
    drops_letters, low, crops_a_call = True, 0.9, (1, 1)

    def check(self) -> None:
        rapid.shipped_recogniser()

    def read(self, crops: list[Crop]) -> list[Reading]:
        return [rapid.read_squeezed(rapid.shipped_recogniser(), crop) for crop in crops]


@dataclass(frozen=True)
class UsersRapidOCR(RapidOCR):
    """Its model may not bear squeezing, and its runtime may not be safe for threads."""

    rapidocr: Any
    runs_in_parallel = False

    def check(self) -> None:
        with ONE_CALLER:
            rapid.recogniser_of(self.rapidocr)

    def read(self, crops: list[Crop]) -> list[Reading]:
        with ONE_CALLER:
            readings = [rapid.read(rapid.recogniser_of(self.rapidocr), crop) for crop in crops]
        module = require("rapidocr.ch_ppocr_rec.main", "read")
        if module.normalize_lang(self.rapidocr.cfg.Rec.lang_type) in module.RTL_LANGS:
            texts = module.reorder_bidi_for_display([each.text for each in readings])
            return [
                Reading(text, each.confidence) for text, each in zip(texts, readings, strict=True)
            ]
        return readings


@dataclass(frozen=True)
class Tesseract(Engine):
    languages: str  # joined by +
    takes_ink = True

    def check(self) -> None:
        if not shutil.which("tesseract"):
            raise ReadError("this needs the program tesseract: apt-get install tesseract-ocr")
        installed = _tesseract("--list-langs").splitlines()[1:]
        for language in self.languages.split("+"):
            if language not in installed:
                raise ReadError(
                    f"Tesseract has no language {language!r}, only {', '.join(installed)}: "
                    "install it, as with apt-get install tesseract-ocr-LANGUAGE"
                )

    def read(self, crops: list[Crop]) -> list[Reading]:
        """One process reads them all, as the pages of a TIFF."""
        first, *others = (crop.scaled(_TESSERACT_HEIGHT) for crop in crops)
        first.save(tiff := io.BytesIO(), "TIFF", save_all=True, append_images=others)
        # Only the table has boxes and confidences, and only the plain text has the true spaces.
        wanted = "tessedit_create_tsv", "tessedit_create_txt", "preserve_interword_spaces"
        options = ["-l", self.languages, "--psm", "7"]  # each page is a line
        options += [part for name in wanted for part in ("-c", f"{name}=1")]
        with tempfile.TemporaryDirectory() as folder:
            _tesseract("stdin", f"{folder}/lines", *options, data=tiff.getvalue())
            table, plain = (file.read_text("utf-8") for file in sorted(Path(folder).iterdir()))
        rows: list[list[list[str]]] = [[] for _ in crops]
        for row in table.split("\n")[1:-1]:
            _, page, *_, left, _, width, _, percent, word = row.split("\t")
            if word.strip():
                rows[int(page) - 1].append([word, left, width, percent])
        return [
            _tesseract_reading(text, own).placed(0, len(crop.pixels) / _TESSERACT_HEIGHT)
            for crop, text, own in zip(crops, plain.split("\f"), rows, strict=False)
        ]


def _tesseract_reading(text: str, words: list[list[str]]) -> Reading:
    """The characters of each of its words are spread evenly over that word's box."""
    chars = []
    for word, left, width, percent in words:
        count = len("".join(word.split()))
        is_leftward = {"R", "AL"} & set(map(unicodedata.bidirectional, word))
        shares = (np.arange(count)[:: -1 if is_leftward else 1] + 0.5) / count
        chars += [(int(left) + share * int(width), float(percent) / 100) for share in shares]
    confidence = fmean([float(percent) for *_, percent in words] or [0]) / 100
    agree = len(chars) == len("".join(text.split()))
    return Reading(" ".join(text.split()), confidence, np.array(chars) if agree and chars else None)


@dataclass(frozen=True)
class Function(Engine):
    """The user's own, which need not be safe for threads."""

    function: Callable[[list[Array]], Any]
    runs_in_parallel, crops_a_call = False, (128, 128)

    def read(self, crops: list[Crop]) -> list[Reading]:
        rgb = [np.array(Image.fromarray(crop.pixels).convert("RGB")) for crop in crops]
        with ONE_CALLER:
            given = self.function(rgb)
            given = list(given) if isinstance(given, Iterable) else [given]
        if len(given) == 2 and all(isinstance(each, Sized) for each in given):
            is_two_lists = all(isinstance(each, str | None) for each in given[0])
            given = list(zip(*given, strict=False)) if is_two_lists else given
        if len(given) != len(crops) or not all(map(_is_reading, given)):
            raise ReadError("read must give a text and a confidence from 0 to 1 for each crop")
        return [Reading(text or "", float(confidence)) for text, confidence in given]


def _is_reading(given: object) -> bool:
    match given:
        case (str() | None, Real() as confidence):
            return 0 <= float(confidence) <= 1
    return False


def _tesseract(*arguments: str, data: bytes = b"") -> str:
    one_core = os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(["tesseract", *arguments], input=data, capture_output=True, env=one_core)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ReadError(f"Tesseract failed with status {done.returncode}: {said}")
    return done.stdout.decode(errors="replace")
