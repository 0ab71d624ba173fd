"""Write variations of the kinds of case to OUT/images, OUT/masks and OUT/boxes."""

import argparse
import itertools
import json
from pathlib import Path

from PIL import Image
from tqdm import tqdm

from bench.cases import KINDS, SETS, draw


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.cases", description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--variations", type=int, default=1, help="images of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", choices=SETS, default="cases", help="default: %(default)s")
    parser.add_argument(
        "--kinds", nargs="+", choices=KINDS, metavar="KIND", help="in place of a set"
    )
    args = parser.parse_args()
    for part in ("images", "masks", "boxes"):
        (args.out / part).mkdir(parents=True, exist_ok=True)
    for number, kind in tqdm(
        [*itertools.product(range(args.variations), args.kinds or sorted(SETS[args.set]))],
        disable=None,
    ):
        case, name = draw(kind, number, args.seed), f"{kind}-{number}"
        case.save(args.out / "images" / name)
        Image.fromarray(case.mask).convert("L").save(args.out / "masks" / f"{name}.png")
        truth = json.dumps(case.lines, ensure_ascii=False)
        (args.out / "boxes" / f"{name}.json").write_text(truth, "utf-8")


if __name__ == "__main__":
    main()
