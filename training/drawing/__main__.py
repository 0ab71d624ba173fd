"""Write drawn training images to OUT/images, OUT/masks and OUT/boxes."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
from tqdm import tqdm

from gputext.support.machine import cores
from training.drawing import draw, name_of
from training.drawing.fonts import MissingFontsError, require_all
from training.split import held_out


def _write(out: Path, seed: int, backgrounds: list[Path], number: int) -> None:
    draw(seed, number, backgrounds).save(out, name_of(seed, number))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.drawing", description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=cores())
    parser.add_argument(
        "--backgrounds",
        type=Path,
        metavar="FOLDER",
        help="photographs without text; those that are held out are not used",
    )
    args = parser.parse_args()
    photos = []
    if args.backgrounds:
        photos = [path for path in sorted(args.backgrounds.glob("*.*")) if not held_out(path)]
        if not photos:
            parser.error(f"{args.backgrounds} holds no photograph that may be fitted on")
    try:
        require_all()
    except MissingFontsError as error:
        sys.exit(str(error))
    with ProcessPoolExecutor(args.workers, initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        write = partial(_write, args.out, args.seed, photos)
        list(tqdm(pool.map(write, range(args.count), chunksize=10), total=args.count, disable=None))


if __name__ == "__main__":
    main()
