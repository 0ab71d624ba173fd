"""The default and the classic rules beside their peers, on decoded images."""

from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np

import gputext
from bench.classic import opencv_text_mask
from bench.peers import PEERS
from bench.speed.measuring import best, megapixels, print_table
from gputext import classic

OURS = "gputext"


def finders(images: Sequence[np.ndarray], backend: str, peers: Sequence[str], rounds: int) -> None:
    cv2.setNumThreads(1)
    greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images]
    detect = partial(gputext.detect, backend=backend)
    work = {
        OURS: (partial(detect, keep=("mask",)), images),
        "OpenCV MSER": (cv2.MSER_create().detectRegions, greys),
        f"{OURS}, quick": (partial(detect, quick=True), images),
        f"{OURS}, with ink": (detect, images),
        f"{OURS}, classic": (partial(detect, method="classic", keep=("mask",)), images),
        **{name: (PEERS[name], images) for name in peers},
    }
    rates = dict(zip(work, _rates(list(work.values()), rounds), strict=True))
    rows = [(name, rate, 1e3 / rate, rates[OURS] / rate) for name, rate in rates.items()]
    print_table(["Finder", "Mpx/s", "ms/Mpx", f"Times the time of {OURS}"], rows)


def rules(images: Sequence[np.ndarray], rounds: int) -> None:
    maps = [classic.split_layers(classic.prepare(image)) for image in images]
    ours, theirs = _rates([(classic.text_mask, maps), (opencv_text_mask, maps)], rounds)
    rows = [("classic.text_mask", ours, 1.0), ("From OpenCV calls", theirs, ours / theirs)]
    print_table(["The classic rules", "Mpx/s", "Times the time"], rows)


def _rates(work: Sequence[tuple[Callable, Sequence[np.ndarray]]], rounds: int) -> list[float]:
    for function, inputs in work:
        function(inputs[0])
    # They take turns on each image, since a shared machine's speed changes within seconds.
    count = len(work[0][1])
    jobs = [partial(function, inputs[at]) for at in range(count) for function, inputs in work]
    seconds = np.reshape(best(jobs, rounds), (count, -1)).sum(axis=0)
    return (megapixels(work[0][1]) / seconds).tolist()
