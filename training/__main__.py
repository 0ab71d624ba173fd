"""Makes the shipped model from nothing: from images that it draws, and the labelled sets in DATA.

DATA holds a folder for each set, as `python -m bench.accuracy --help` describes. Part of each set
is held out, and `forms` and `curved` are not used. It needs the extra `training`. If it is stopped,
run it again with the same WORK, and it goes on from there.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from gputext.formats.atomic import replacing
from gputext.methods.contrast import model as models
from gputext.methods.contrast.model import Model
from training import course, examples, shading
from training.cores import on_all_cores
from training.networks import finding, inking, learning, turning
from training.split import MORE, images_of

SHIPPED = Path(models.__file__).with_name("model.npz")

_DRAWN, _RENDERED = 3000, 500
_VARIATIONS = {"cases": 8, "reported": 8, "hazards": 20}
_FIRST_SEED = 1000  # for the cases: the tests and the benchmarks draw theirs with lower ones
# The cases are labelled with upright boxes, which say too little about these.
_TURNED = "skewed", "slanted", "arcs", "sideways", "steep", "upside"
# For the inking network: how often each image of a set is shown, and how many lines each time.
_INKED = {
    "drawn": (2, 7),
    "rendered": (1, 6),
    "cases": (2, 4),
    "print": (30, 14),
    "handwriting": (50, 14),
}
_BUSY = (
    "subtitles",
    "poster",
    "scene",
    "watermarked",
    "giant",
)  # drawings that are shown twice as often
# For the turning network: how many ribbons are taken from an image of a set, at the most.
_UPRIGHT = {
    "drawn": 50,
    "rendered": 40,
    "cases": 20,
    "receipts": 150,
    "posters": 30,
    "born-digital": 20,
    "scene": 20,
}
_SCANS = "print", "handwriting"

Paths = dict[str, list[Path]]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("work", type=Path, metavar="WORK", help="for drawings and checkpoints")
    parser.add_argument("-o", "--out", type=Path, default=SHIPPED, help="default: the shipped file")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if missing := [name for name in examples.REAL if not images_of(args.data, name)]:
        parser.error(f"{args.data} lacks {', '.join(missing)}")
    cv2.setNumThreads(1)

    draw(args.work, args.data, args.seed)
    model = course.blank()
    for name, stage in stages(gather(args.data, args.work), args.work, args.seed).items():
        if not (checkpoint := args.work / f"{name}.npz").exists():
            _save(stage(model), checkpoint)
        with np.load(checkpoint) as arrays:
            model = Model.of(arrays)
    _save(model, args.out)


def draw(work: Path, data: Path, seed: int) -> None:
    photographs = "--backgrounds", data / MORE / "backgrounds" / "images"
    _make(work, "drawn", "training.drawing", "--count", _DRAWN, "--seed", seed, *photographs)
    _make(work, "rendered", "training.rendering", "--count", _RENDERED, "--seed", seed)
    for name, count in _VARIATIONS.items():
        options = "--set", name, "--variations", count, "--seed", _FIRST_SEED + seed
        _make(work / "cases", name, "bench.cases", *options)


def gather(data: Path, work: Path) -> Paths:
    paths = {name: examples.fitted_on(data, name) for name in examples.REAL}
    paths |= {name: sorted(work.glob(f"{name}/**/images/*")) for name in examples.MADE}
    return {
        name: [path for path in own if not path.name.startswith(_TURNED)]
        for name, own in paths.items()
    }


def stages(paths: Paths, work: Path, seed: int) -> dict[str, Callable[[Model], Model]]:
    """In order. Each takes the model that the one before gave."""
    shown = course.showings(paths, seed)
    masked = course.showings({name: paths[name] for name in _INKED}, seed)

    def fit(*names: str, shown: list[course.Showing] = shown) -> Callable[[Model], Model]:
        return partial(course.fit_decisions, names=list(names), shown=shown, seed=seed)

    def fit_shares(model: Model) -> Model:
        sets = paths["print"], paths["handwriting"], paths["drawn"][::75], paths["cases"][::17]
        return shading.fit_shares(model, [[*map(examples.load, own)] for own in sets])

    return {
        "finder": partial(train_finder, paths, work, seed),
        "turner": partial(train_turner, paths, work, seed),
        "inker": partial(train_inker, paths, work, seed),
        "core": fit("core"),
        "join": fit("join", shown=shown[::2]),
        "hard": fit("hard", shown=masked),
        "part": fit("part"),
        "shares": fit_shares,
        "gaps": fit("space", "end"),
        "line": fit("line"),
        "page": fit("page", shown=shown[::3]),
    }


def train_finder(paths: Paths, work: Path, seed: int, model: Model) -> Model:
    sets = [
        finding.Set([*map(examples.load, paths[name])], use.share)
        for name, use in examples.USES.items()
    ]
    finder = learning.train(finding.Finding(sets), seed, work / "finder")
    return replace(model, finder=finder)


def train_turner(paths: Paths, work: Path, seed: int, model: Model) -> Model:
    listed = [(path, lines) for name, lines in _UPRIGHT.items() for path in paths[name]]

    def cut(index: int) -> np.ndarray:
        (path, lines), rng = listed[index], np.random.default_rng([seed, index])
        return turning.pieces_of(examples.load(path), model, lines, rng)

    pieces = on_all_cores(cut, len(listed))
    return replace(model, turner=learning.train(turning.Turning(pieces), seed, work / "turner"))


def train_inker(paths: Paths, work: Path, seed: int, model: Model) -> Model:
    listed = [(name, path) for name in _INKED for path in paths[name]]

    def cut(index: int) -> list[inking.Piece]:
        (name, path), rng = listed[index], np.random.default_rng([seed, index])
        example, (times, lines) = examples.load(path), _INKED[name]
        times *= 2 if path.name.startswith(_BUSY) else 1
        copies = (
            examples.changed(example, rng) if name in _SCANS else example for _ in range(times)
        )
        return [piece for copy in copies for piece in inking.pieces_of(copy, model, lines, rng)]

    pieces = [piece for own in on_all_cores(cut, len(listed)) for piece in own]
    inker = learning.train(inking.Inking(pieces), seed, work / "inker")
    return replace(model, inker=inker)


def _make(work: Path, name: str, module: str, *options: object) -> None:
    """Run a module that writes a folder, unless an earlier run has finished that."""
    if not (work / name).exists():
        unfinished = work / f"{name}.partial"
        command = sys.executable, "-m", module, unfinished, *options
        subprocess.run([*map(str, command)], check=True)
        unfinished.rename(work / name)


def _save(model: Model, path: Path) -> None:
    with replacing(path) as file:
        model.save(file)


if __name__ == "__main__":
    main()
