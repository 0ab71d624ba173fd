"""Compare `detect(read="rapidocr")` with RapidOCR's whole pipeline, and print a Markdown table.

DATA is as for bench.accuracy. The figures are the shares of the labelled words that were read,
whatever their case; each Chinese character is a word. Times are CPU time, on one thread.
"""

import logging
import os
import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import gputext
from bench import labels
from bench.figures import match_tokens
from bench.speed.measuring import hardware, print_table
from gputext.metrics import Tally

Reader = Callable[[np.ndarray], str]

SETS = ("born-digital", "scene", "street", "posters", "receipts", "forms")
_HAN = "\u4e00-\u9fff"


def with_gputext(image: np.ndarray) -> str:
    return gputext.detect(image, backend="numpy", keep=(), read="rapidocr").text


def whole_pipeline() -> Reader:
    import cv2

    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from rapidocr import RapidOCR

    cv2.setNumThreads(1)
    one_thread = {"EngineConfig.onnxruntime.intra_op_num_threads": 1}
    engine = RapidOCR(params={"Global.log_level": "error", **one_thread})
    return lambda image: " ".join(engine(image[..., ::-1].copy()).txts or ())


def words(text: str) -> list[str]:
    return re.findall(rf"[{_HAN}]|[^\W_{_HAN}]+", text.lower())


def measure(paths: Iterable[Path], readers: list[Reader]) -> tuple[list[Tally], np.ndarray]:
    """Each reader's words, and its mean seconds for an image."""
    tallies, seconds = [Tally() for _ in readers], []
    for path in paths:
        image, rows = labels.rgb(path), labels.boxes_of(path) or []
        written = words(" ".join(row["text"] for row in rows if not row["ignore"]))
        for at, reader in enumerate(readers):
            start = time.process_time()
            text = reader(image)
            seconds.append(time.process_time() - start)
            tallies[at] += match_tokens(words(text), written)
    return tallies, np.reshape(seconds, (-1, len(readers))).mean(axis=0)


def main() -> None:
    parser = labels.command("bench.recognition", __doc__)
    parser.add_argument("--sets", nargs="+", default=SETS, help="folders of DATA: %(default)s")
    args = parser.parse_args()
    logging.getLogger("gputext").setLevel(logging.ERROR)  # photographs have doubtful lines
    sample = labels.rgb(Path(__file__).parents[1] / "notebooks/samples/sign.jpg")
    with_gputext(sample)  # first, since it turns off ONNX Runtime's telemetry
    (alone := whole_pipeline())(sample)

    rows, gains = [], []
    for name in args.sets:
        paths = labels.images(args.data / name, args.limit, fitted=args.all)
        tallies, (ours, theirs) = measure(paths, [with_gputext, alone])
        gains.append(theirs / ours)
        shares = (f"{tally.recall:.3f}" for tally in tallies)
        rows.append([name, tallies[0].wanted, *shares, ours, theirs, gains[-1]])
    rows.append(["Geometric mean", *[""] * 5, geometric_mean(gains)])
    print(hardware())
    head = "Set", "Words", "Read", "Read alone", "Seconds", "Seconds alone", "Times as fast"
    print_table(head, rows)


if __name__ == "__main__":
    main()
