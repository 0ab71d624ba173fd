"""Fits the shipped tables again, from drawn images and the labelled sets in DATA.

DATA holds a folder for each set, as `python -m bench.accuracy --help` describes. A third of each
set is held out, and `forms` and `curved` are not used. It needs the extra `training`.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from gputext.fitting.labels import Example
from gputext.io.atomic import replacing
from gputext.methods.contrast import model as models
from training import course, examples, network, shading
from training.course import Source

SHIPPED = Path(models.__file__).with_name("model.npz")

_DRAWN, _VARIATIONS, _BATCHES = 1500, 4, 40_000
_BEADS_OF_REAL, _BEADS_OF_DRAWN = 1500, 700  # at the most, from one image
_FIRST_SEED = 1000  # for the cases: the tests and the benchmarks draw theirs with lower ones
# The cases are labelled with upright boxes, which say too little about these.
_TURNED = "skewed", "slanted", "arcs", "sideways", "steep", "upside"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("-o", "--out", type=Path, default=SHIPPED, help="default: the shipped file")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if missing := [name for name in examples.SETS if not (args.data / name / "images").is_dir()]:
        parser.error(f"{args.data} lacks {', '.join(missing)}")

    real = {
        name: list(map(examples.load, examples.fitted_on(args.data / name)))
        for name in examples.SETS
    }
    drawn, cases = _draw(args.data / "no-text" / "images", args.seed)
    model = fit(real, drawn, cases, args.seed)
    with replacing(args.out) as file:
        model.save(file)


def fit(
    real: dict[str, list[Example]], drawn: list[Example], cases: list[Example], seed: int
) -> models.Model:
    sources = [Source(real[name], use.weight) for name, use in examples.SETS.items()]
    sources += [Source(drawn[::2], 1), Source(cases, 1)]
    model = course.blank()
    for decision in ("letter", "link", "chain"):
        model = course.fit_decision(model, decision, sources, seed)
    pieces = course.gather_pieces(model, _shown(real, drawn + cases), seed)
    model = replace(model, network=network.train(pieces, _BATCHES, seed))
    del pieces

    # The network is too sure of the images that it has seen, so the trees also see new copies.
    rng = np.random.default_rng(seed + 1)
    for name, use in examples.SETS.items():
        sources.append(Source([examples.changed(each, rng) for each in real[name]], use.weight))
    for decision in ("join", "track", "part"):
        model = course.fit_decision(model, decision, sources, seed)
    model = shading.fit_shares(model, [real["print"], real["handwriting"], drawn[::30], cases[::5]])
    for decision in ("part", "space", "end", "line", "page"):
        model = course.fit_decision(model, decision, sources, seed)
    return model


def _draw(backgrounds: Path, seed: int) -> tuple[list[Example], list[Example]]:
    with tempfile.TemporaryDirectory() as scratch:
        drawn, cases = Path(scratch, "drawn"), Path(scratch, "cases")
        _run(
            "training.drawing",
            drawn,
            "--count",
            _DRAWN,
            "--seed",
            seed,
            "--backgrounds",
            backgrounds,
        )
        for kinds in ("cases", "reported"):
            _run(
                "bench.cases",
                cases,
                "--set",
                kinds,
                "--variations",
                _VARIATIONS,
                "--seed",
                _FIRST_SEED + seed,
            )
        level = (
            path for path in sorted(cases.glob("images/*")) if not path.name.startswith(_TURNED)
        )
        return list(map(examples.load, sorted(drawn.glob("images/*")))), list(
            map(examples.load, level)
        )


def _run(module: str, *arguments: object) -> None:
    subprocess.run([sys.executable, "-m", module, *map(str, arguments)], check=True)


def _shown(real: dict[str, list[Example]], drawn: list[Example]) -> list[tuple[Example, bool, int]]:
    shown = [
        (example, copy > 0, _BEADS_OF_REAL)
        for name, use in examples.SETS.items()
        for example in real[name]
        for copy in range(1 + use.copies)
    ]
    return shown + [(example, False, _BEADS_OF_DRAWN) for example in drawn]


if __name__ == "__main__":
    main()
