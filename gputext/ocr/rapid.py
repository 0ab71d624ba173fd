"""RapidOCR's models, and reading with its recogniser.

The recogniser is a CTC network: it names a character, or a blank, for each
frame of a few columns. Its time goes with a crop's area, and most print needs less than it gets.
"""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from gputext.ocr.readings import Crop, Reading
from gputext.support.extras import require
from gputext.tables import Array

_HEIGHT, _SQUEEZED_HEIGHT = 48, 32  # pixels of a crop
_TRIMMED = 1 / 12  # of a squeezed crop's height, above and below: half of its margin
_FEWEST = 12  # glyphs. A shorter line is so often unsure that squeezing it saves nothing
_PITCH = 12.5  # columns for a glyph or a space. Under 12, letters are dropped with little doubt
_NARROWEST = 0.65  # of its full width, that a crop is squeezed to
_INTO_FRAME = 0.25  # of the frame that names a character, at which its middle lies on average
_SURE = 0.975  # the confidence under which a line is read again, at its full size


class Recogniser(NamedTuple):
    run: Callable[[Array], Array]  # from (1, 3, H, W) to the probabilities (1, frames, signs)
    signs: list[str]  # the first is the blank
    height: int = _HEIGHT
    least_width: int = _HEIGHT  # to which a crop is padded


def new_detector() -> Any:
    """A RapidOCR that runs on its caller's core. As its model is named, nothing is downloaded."""
    params = {
        "Det.model_path": str(_model("det")),
        "Global.log_level": "error",
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
    }
    return require("rapidocr", "read").RapidOCR(params=params)


@functools.cache
def shipped_recogniser() -> Recogniser:
    """One for the process. Threads share it, and each call runs on its caller's core."""
    model = _for_both_heights(_model("rec"))
    onnxruntime = require("onnxruntime", "read")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3  # errors only
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    signs = session.get_modelmeta().custom_metadata_map["character"].splitlines()
    return Recogniser(lambda batch: session.run(None, {"x": batch})[0], ["", *signs, " "])


def recogniser_of(rapidocr: Any) -> Recogniser:
    """That of a RapidOCR which the user has set up."""
    if rapidocr.text_rec is None:
        rapidocr.recognize_txt([np.zeros((_HEIGHT, _HEIGHT, 3), np.uint8)])  # which loads it
    own = rapidocr.text_rec
    return Recogniser(own.session, own.postprocess_op.character, *own.rec_image_shape[1:])


def read(recogniser: Recogniser, crop: Crop) -> Reading:
    """Read a crop at its full size."""
    reading = _recognise(recogniser, crop.scaled(recogniser.height))
    return reading.placed(0, len(crop.pixels) / recogniser.height)


def read_squeezed(recogniser: Recogniser, crop: Crop) -> Reading:
    """Read a crop as small as its count of glyphs allows, and at its full size if it is unsure."""
    if (glyphs := crop.words[:, 2].sum()) < _FEWEST:
        return read(recogniser, crop)
    height, width = crop.pixels.shape[:2]
    full, needed = width * _HEIGHT / height, _PITCH * (glyphs + len(crop.words) + 1)
    size = int(np.ceil(np.clip(needed, _NARROWEST * full, full))), _SQUEEZED_HEIGHT
    box = 0, _TRIMMED * height, width, (1 - _TRIMMED) * height
    squeezed = Image.fromarray(crop.pixels).resize(size, Image.Resampling.BICUBIC, box)
    reading = _recognise(recogniser, squeezed)
    if reading.confidence < _SURE:
        return read(recogniser, crop)
    return reading.placed(0, width / squeezed.width)


def _recognise(recogniser: Recogniser, image: Image.Image) -> Reading:
    """Best-path decoding: a sign that is repeated counts once, and blanks are dropped."""
    planes = np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)[::-1]  # blue first
    batch = np.zeros((1, 3, image.height, max(image.width, recogniser.least_width)), np.float32)
    batch[..., : image.width] = planes / np.float32(127.5) - 1
    (probabilities,) = recogniser.run(batch)
    labels = probabilities.argmax(axis=1)
    frames = np.flatnonzero((labels != 0) & (np.diff(labels, prepend=0) != 0))
    signs = [recogniser.signs[label] for label in labels[frames]]
    shown = frames.repeat([len(sign.strip()) for sign in signs])
    x = (shown + _INTO_FRAME) * round(batch.shape[3] / len(labels))
    sure = probabilities[shown, labels[shown]]
    return Reading("".join(signs).strip(), float(sure.sum()) / max(len(sure), 1), np.c_[x, sure])


def _for_both_heights(path: Path) -> bytes:
    """The model is convolutional. Only its stated shapes and one pooling hold it to 48 rows."""
    model = require("onnx", "read").load(path)
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"
    model.graph.ClearField("value_info")
    (pooling,) = (node for node in model.graph.node if node.op_type == "AveragePool")
    (pads,) = (attribute for attribute in pooling.attribute if attribute.name == "pads")
    pads.ints[2] = 1  # below, so that it takes the mean of two rows as well as that of three
    return model.SerializeToString()


def _model(task: str) -> Path:
    """A file that RapidOCR's package holds."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to its makers
    require("onnxruntime", "read")
    package = Path(require("rapidocr", "read").__file__)
    return package.with_name("models") / f"PP-OCRv6_{task}_small.onnx"
