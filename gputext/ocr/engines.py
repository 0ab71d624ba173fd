"""The recognisers. Each takes level crops of lines, and gives a text and a confidence for each."""

import functools
import io
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from gputext.errors import OptionError, ReadError
from gputext.extras import require
from gputext.tables import Array

Read: TypeAlias = str | Callable[[list[Array]], Any] | None  # what `read=` takes
Reading: TypeAlias = tuple[str, float]

_HEIGHT = 48  # pixels of a crop, at which both engines read best
ONE_CALLER = threading.RLock()


class Engine:
    takes_ink = False  # whether it reads the ink better than it does the image
    drops_letters = False  # whether it passes over those that it lacks, and stays sure
    low = 0.7  # the confidence under which its readings are often wrong

    def check(self) -> None:
        """Raise if it cannot run here."""

    def read(self, crops: list[Array]) -> list[Reading]:
        raise NotImplementedError


def engine_of(read: Read) -> Engine | None:
    """The engine that `read=` names, once it is known to run here."""
    engine: Engine
    if read is None:
        return None
    if callable(read):
        engine = Function(read)
    elif read == "rapidocr":
        engine = RapidOCR()
    elif isinstance(read, str) and read.partition(":")[0] == "tesseract":
        engine = Tesseract(read.partition(":")[2] or "eng")
    else:
        choices = "'rapidocr', 'tesseract', 'tesseract:LANGUAGE+LANGUAGE' or a function"
        raise OptionError(f"read must be {choices}, not {read!r}")
    engine.check()
    return engine


class RapidOCR(Engine):
    drops_letters, low = True, 0.9

    def check(self) -> None:
        _rapid_model()

    def read(self, crops: list[Array]) -> list[Reading]:
        bgr = [np.asarray(_scaled(crop).convert("RGB"))[..., ::-1] for crop in crops]
        read = _rapid_model().recognize_txt(bgr)
        return list(zip(map(str.strip, read.txts), read.scores, strict=True))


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

    def read(self, crops: list[Array]) -> list[Reading]:
        """One process reads them all, as the pages of a TIFF."""
        first, *others = map(_scaled, crops)
        first.save(tiff := io.BytesIO(), "TIFF", save_all=True, append_images=others)
        # Only the table has confidences, and only the plain text knows where spaces belong.
        wanted = "tessedit_create_tsv", "tessedit_create_txt", "preserve_interword_spaces"
        options = ["-l", self.languages, "--psm", "7"]  # each page is a line
        options += [part for name in wanted for part in ("-c", f"{name}=1")]
        with tempfile.TemporaryDirectory() as folder:
            _tesseract("stdin", f"{folder}/lines", *options, data=tiff.getvalue())
            table, plain = (file.read_text("utf-8") for file in sorted(Path(folder).iterdir()))
        percents: list[list[float]] = [[] for _ in crops]
        for row in table.split("\n")[1:-1]:
            _, page, *_, percent, word = row.split("\t")
            if word.strip():
                percents[int(page) - 1].append(float(percent))
        return [
            (" ".join(text.split()), fmean(own or [0]) / 100)
            for text, own in zip(plain.split("\f"), percents, strict=False)
        ]


@dataclass(frozen=True)
class Function(Engine):
    """The user's own, which need not be safe for threads."""

    function: Callable[[list[Array]], Any]

    def read(self, crops: list[Array]) -> list[Reading]:
        rgb = [np.array(Image.fromarray(crop).convert("RGB")) for crop in crops]
        with ONE_CALLER:
            given = self.function(rgb)
            given = list(given) if isinstance(given, Iterable) else [given]
        if len(given) == 2 and all(isinstance(each, Sized) for each in given):
            is_two_lists = all(isinstance(each, str | None) for each in given[0])
            given = list(zip(*given, strict=False)) if is_two_lists else given
        if len(given) != len(crops) or not all(map(_is_reading, given)):
            raise ReadError("read must give a text and a confidence from 0 to 1 for each crop")
        return [(text or "", float(confidence)) for text, confidence in given]


def _is_reading(given: object) -> bool:
    match given:
        case (str() | None, Real() as confidence):
            return 0 <= float(confidence) <= 1
    return False


@functools.cache
def _rapid_model() -> Any:
    """One for the process. Threads share it, and each call runs on its caller's core."""
    # Each crop runs alone at its own width. In a batch, the padding would be read too.
    model = new_rapidocr({"Rec.rec_batch_num": 1, "Rec.rec_img_shape": [3, _HEIGHT, _HEIGHT]})
    model.recognize_txt([np.zeros((_HEIGHT, _HEIGHT, 3), np.uint8)])  # which loads it
    return model


def new_rapidocr(params: dict[str, Any]) -> Any:
    """It runs on its caller's core, with the models that its package holds."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to its makers
    require("onnxruntime", "read")
    rapidocr = require("rapidocr", "read")
    models = Path(rapidocr.__file__).with_name("models")
    usual = {
        "Global.log_level": "error",
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        # A file that is named is never downloaded.
        "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
        "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
    }
    return rapidocr.RapidOCR(params=usual | params)


def _tesseract(*arguments: str, data: bytes = b"") -> str:
    one_core = os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(["tesseract", *arguments], input=data, capture_output=True, env=one_core)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ReadError(f"Tesseract failed with status {done.returncode}: {said}")
    return done.stdout.decode(errors="replace")


def _scaled(crop: Array) -> Image.Image:
    width = max(round(crop.shape[1] * _HEIGHT / crop.shape[0]), 1)
    return Image.fromarray(crop).resize((width, _HEIGHT), Image.Resampling.BICUBIC)
