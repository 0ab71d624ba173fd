"""Score `gputext.subtitles` and `--redact fill` on drawn clips, and print a Markdown table.

Each clip is 720p at 25 frames a second, and has 8 subtitles over the held-out photographs
DATA/no-text/images/large-*. --limit is the number of clips. Times are CPU time, less that of
decoding alone. The first clip is also redacted, and Tesseract reads each frame of it.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections import Counter
from pathlib import Path

import av
import cv2
import numpy as np
from tqdm import tqdm

import gputext
from bench import clips, labels
from bench.cases.dice import Dice
from bench.clips import RATE, Subtitle
from bench.speed.measuring import hardware, print_table
from gputext.ocr.engines import Tesseract
from gputext.ocr.lines import read_crops
from gputext.ocr.readings import Crop
from training.split import held_out

READABLE = ("english", "chinese", "german", "japanese")  # by RapidOCR
TOLERANCE = 0.1  # seconds
_BRIGHT = 200  # the grey above which a subtitle's letters lie


def score(path: Path, truth: list[Subtitle], is_read: bool) -> Counter[str]:
    start = time.process_time()
    with av.open(path) as container:
        frames = sum(1 for _ in container.decode(video=0))
    decoding = time.process_time() - start
    cues = list(gputext.subtitles(path, "rapidocr" if is_read else None, backend="numpy"))
    counts: Counter = Counter(length=frames / RATE, subtitles=len(truth))
    counts["seconds"] = time.process_time() - start - 2 * decoding
    for first, stop, _, text, _ in truth:
        gaps = [max(abs(cue.start - first / RATE), abs(cue.end - stop / RATE)) for cue in cues]
        counts["readable"] += is_read
        if gaps and min(gaps) <= TOLERANCE:
            cue = cues.pop(int(np.argmin(gaps)))
            counts["on time"] += 1
            counts["right"] += is_read and _plain(cue.text or "") == _plain(text)
    counts["extra"] = len(cues)
    return counts


def legible_frames(path: Path, truth: list[Subtitle]) -> int:
    """In how many frames Tesseract reads a word of the subtitle, from its bright pixels."""
    crops, wanted = [], []
    with av.open(path) as container:
        for number, frame in enumerate(container.decode(video=0)):
            for first, stop, _, text, leading in truth:
                if first <= number < stop:
                    grey = frame.to_ndarray(format="gray")
                    for above, line in enumerate(text.split("\n")[::-1]):
                        foot = clips.FOOT - above * leading
                        rows = slice(foot - leading, foot)
                        crops.append(np.uint8(255) * (grey[rows, 200:-200] < _BRIGHT))
                        wanted.append((number, {word for word in line.split() if len(word) > 3}))
    readings = zip(wanted, read_crops([*map(Crop, crops)], Tesseract("eng")), strict=True)
    return len({number for (number, words), read in readings if words & {*read.text.split()}})


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def _row(name: str, counts: Counter[str]) -> list[object]:
    right = f"{counts['right'] / counts['readable']:.3f}" if counts["readable"] else ""
    on_time, extra = (f"{counts[key] / counts['subtitles']:.3f}" for key in ("on time", "extra"))
    return [name, counts["subtitles"], on_time, right, extra, counts["length"] / counts["seconds"]]


def main() -> None:
    parser = labels.command("bench.subtitles", __doc__)
    args = parser.parse_args()
    photos = sorted((args.data.resolve() / labels.NO_TEXT).glob("images/large-*"))
    photos = [path for path in photos if args.all or held_out(path)]
    cv2.setNumThreads(1)
    list(gputext.subtitles(Path(__file__).parents[1] / "notebooks/samples/ferry.mp4", "rapidocr"))

    totals: dict[str, Counter[str]] = {name: Counter() for name in (*clips.EDGES, "all")}
    scripts = list(clips.SCRIPTS)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for number in tqdm(range(args.limit or 21), leave=False, disable=None):
            script, edge = scripts[number % len(scripts)], clips.EDGES[number % len(clips.EDGES)]
            truth = clips.draw(
                path := Path("clip.mp4"), Dice(f"clip {number}"), script, edge, photos
            )
            counts = score(path, truth, script in READABLE)
            totals[edge].update(counts)
            totals["all"].update(counts)
            if number == 0:
                command = "-m", "gputext", "detect", path, "-o", "out", "--redact", "fill"
                subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
                filled = Path("out/clip.mp4.redacted.mp4")
                before, after = (legible_frames(each, truth) for each in (path, filled))
    print(hardware())
    head = "Edge", "Subtitles", "On time", "Right", "Extra", "Times real time"
    print_table(head, [_row(name, counts) for name, counts in totals.items() if counts])
    print(f"\nTesseract reads a subtitle in {before} frames of a clip, and in {after} after fill.")


if __name__ == "__main__":
    main()
