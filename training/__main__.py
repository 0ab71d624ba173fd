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
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from gputext.formats.atomic import replacing
from gputext.methods.contrast import model as models
from gputext.methods.contrast.model import Model
from training import decisions, examples, shading
from training.examples import Paths
from training.networks import classifier, detector, loop, segmenter
from training.split import MORE, images_of

SHIPPED = Path(models.__file__).with_name("model.npz")

_DRAWN, _RENDERED = 4960, 1600
_VARIATIONS = {"cases": 20, "reported": 32, "hazards": 20}
_FRESH = {"cases": 12, "reported": 32, "hazards": 20}  # for the trees alone
_FIRST_SEED = 1000  # for the cases: the tests and the benchmarks draw theirs with lower ones
# The cases are labelled with upright boxes, which say too little about these.
_TURNED = "skewed", "slanted", "arcs", "steep", "upside", "sideways"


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
    model = decisions.blank()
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
        options = "--set", name, "--variations", _FRESH[name], "--seed", 2 * _FIRST_SEED + seed
        _make(work / "fresh", name, "bench.cases", *options)


def gather(data: Path, work: Path) -> Paths:
    paths = {name: examples.fitted_on(data, name) for name in examples.REAL}
    paths |= {name: sorted(work.glob(f"{name}/**/images/*")) for name in examples.MADE}
    labels = sorted(work.glob("fresh/*/images/sideways-labels-*"))  # the trees need no direction
    kept = {
        name: [path for path in own if not path.name.startswith(_TURNED)]
        for name, own in paths.items()
    }
    return kept | {"fresh": kept["fresh"] + labels}


def stages(paths: Paths, work: Path, seed: int) -> dict[str, Callable[[Model], Model]]:
    """In order. Each takes the model that the one before gave."""
    shown = cache(partial(decisions.weighted_examples, paths, seed))

    def fit(*names: str, one_in: int = 1) -> Callable[[Model], Model]:
        return lambda model: decisions.fit_decisions(model, list(names), shown()[::one_in], seed)

    def train(name: str, task: Callable[[Model], loop.Task]) -> Callable[[Model], Model]:
        def stage(model: Model) -> Model:
            shown.cache_clear()  # to leave the memory to the task's own images
            return replace(model, **{name: loop.train(task(model), seed, work / name)})

        return stage

    def fit_shares(model: Model) -> Model:
        sets = paths["print"], paths["handwriting"], paths["drawn"][::85], paths["cases"][::17]
        return shading.fit_shares(model, [[*map(examples.load, own)] for own in sets])

    return {
        "detector": train("detector", lambda _: detector.DetectorTask(paths)),
        "text_kernel": fit("text_kernel"),
        "leftover": fit("leftover"),
        "classifier": train("classifier", partial(classifier.ClassifierTask, paths)),
        "segmenter": train("segmenter", partial(segmenter.SegmenterTask, paths)),
        "hard": fit("hard"),
        "component": fit("component"),
        "shares": fit_shares,
        "gaps": fit("space", "end"),
        "line": fit("line"),
        "page": fit("page", one_in=3),
        "join": fit("join"),
    }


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
