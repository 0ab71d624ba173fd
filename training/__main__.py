"""Fits the shipped tables again, from drawn images and the labelled sets in DATA.

DATA holds a folder for each set, as `python -m bench.accuracy --help` describes. A third of each
set is held out, and `forms` and `curved` are not used. It needs the extra `training`.
"""

import argparse
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gputext.fitting.labels import Example
from gputext.formats.atomic import replacing
from gputext.methods.contrast import model as models
from training import course, examples, network, shading
from training.course import Source

SHIPPED = Path(models.__file__).with_name("model.npz")

_DRAWN, _BATCHES = 2400, 40_000
_VARIATIONS = {"cases": 8, "reported": 8, "hazards": 20}
_BEADS_OF_REAL, _BEADS_OF_DRAWN = 1500, 600  # at the most, from one image
_FIRST_SEED = 1000  # for the cases: the tests and the benchmarks draw theirs with lower ones
# The cases are labelled with upright boxes, which say too little about these.
_TURNED = "skewed", "slanted", "arcs", "sideways", "steep", "upside"


class Images(NamedTuple):
    real: dict[str, list[Example]]
    drawn: list[Example]
    cases: list[Example]
    crops: list[Example]
    sideways: list[Example]

    def sources(self) -> list[Source]:
        """For the trees, which need fewer drawn images than the network does."""
        real = [Source(self.real[name], use.weight) for name, use in examples.SETS.items()]
        return [
            *real,
            Source(self.drawn[::3], 1),
            Source(self.cases, 1),
            Source(self.crops[::3], 1),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("-o", "--out", type=Path, default=SHIPPED, help="default: the shipped file")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if missing := [name for name in examples.SETS if not (args.data / name / "images").is_dir()]:
        parser.error(f"{args.data} lacks {', '.join(missing)}")

    with tempfile.TemporaryDirectory() as scratch:
        draw(Path(scratch), args.data, args.seed)
        images = gather(args.data, Path(scratch), args.seed)
    model = fit_lines(fit_proposals(images, args.seed), images, args.seed)
    with replacing(args.out) as file:
        model.save(file)


def draw(folder: Path, data: Path, seed: int) -> None:
    photographs = "--backgrounds", data / "no-text" / "images"
    _run("training.drawing", folder / "drawn", "--count", _DRAWN, "--seed", seed, *photographs)
    cases = "bench.cases", folder / "cases", "--seed", _FIRST_SEED + seed
    with ThreadPoolExecutor() as pool:
        for running in [
            pool.submit(_run, *cases, "--set", name, "--variations", count)
            for name, count in _VARIATIONS.items()
        ]:
            running.result()


def gather(data: Path, folder: Path, seed: int) -> Images:
    rng = np.random.default_rng(seed)
    real = {name: [*map(examples.load, examples.fitted_on(data / name))] for name in examples.SETS}
    drawn = [*map(examples.load, sorted(folder.glob("drawn/images/*")))]
    crops = [crop for example in drawn for crop in examples.cropped(example, rng)]
    paths = (
        path for path in sorted(folder.glob("cases/images/*")) if not path.name.startswith(_TURNED)
    )
    sideways = map(examples.load, sorted(folder.glob("cases/images/sideways*")))
    return Images(real, drawn, [*map(examples.load, paths)], crops, [*sideways])


def fit_proposals(images: Images, seed: int) -> models.Model:
    """The decisions up to the network, and the network."""
    model = course.blank()
    for decision in ("letter", "link", "chain"):
        model = course.fit_decision(model, decision, images.sources(), seed)
    shown = [
        (example, copy > 0, _BEADS_OF_REAL)
        for name, use in examples.SETS.items()
        for example in images.real[name]
        for copy in range(1 + use.copies)
    ]
    shown += [(each, False, _BEADS_OF_DRAWN) for each in images.drawn + images.cases + images.crops]
    pieces = course.gather_pieces(model, shown, seed)
    return replace(model, network=network.train(pieces, _BATCHES, seed))


def fit_lines(model: models.Model, images: Images, seed: int) -> models.Model:
    """The network is too sure of the images that it has seen, so these also see new copies."""
    sources, rng = images.sources(), np.random.default_rng(seed + 1)
    # These count again: exact truth of the hardest kinds, and what is most easily confused.
    again = images.cases + images.sideways + images.real["handwriting"] + images.crops[1::3]
    sources.append(Source(again, 1.5))
    for name, use in examples.SETS.items():
        sources.append(
            Source([examples.changed(each, rng) for each in images.real[name]], use.weight)
        )
    for decision in ("join", "track", "part"):
        model = course.fit_decision(model, decision, sources, seed)
    masked = images.real["print"], images.real["handwriting"], images.drawn[::40], images.cases[::7]
    model = shading.fit_shares(model, masked)
    for decision in ("part", "space", "end", "line", "page"):
        model = course.fit_decision(model, decision, sources, seed)
    return course.fit_needs(model, sources, seed)


def _run(module: str, *arguments: object) -> None:
    subprocess.run([sys.executable, "-m", module, *map(str, arguments)], check=True)


if __name__ == "__main__":
    main()
