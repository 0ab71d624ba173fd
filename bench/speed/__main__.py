"""Times gputext and its peers in one run, warm and on one core. It needs Linux."""

import os
import tempfile
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image

from bench import stream
from bench.speed import files, gil, growth, hard, pages, rivals, stages
from bench.speed.measuring import hardware, megapixels, pin
from gputext.backends import choose
from gputext.sources.folders import search


def main(
    folders: Annotated[list[str] | None, typer.Argument(help="By default it draws images.")] = None,
    backend: str = "numpy",
    limit: Annotated[int, typer.Option(help="Images from each folder.", min=1)] = 10,
    rounds: Annotated[int, typer.Option(help="The best of so many counts.", min=1)] = 3,
    peers: Annotated[str, typer.Option(help="Beside MSER.")] = "tesseract,pp-ocr,isauvola",
    largest: Annotated[float, typer.Option(help="Megapixels to grow an image to.")] = 16,
    hard_pictures: Annotated[bool, typer.Option("--hard", help="Also noise and the like.")] = False,
    gil_share: Annotated[bool, typer.Option("--gil", help="Also sample the GIL.")] = False,
    starts: Annotated[bool, typer.Option(help="Time a cold and a warm start.")] = True,
) -> None:
    print(hardware())
    cores = sorted(os.sched_getaffinity(0))
    pin({cores[0]})
    backend = choose(backend).name
    with tempfile.TemporaryDirectory() as scratch:
        if not folders:
            stream.draw(Path(scratch), limit)
        listed = map(search, folders or [scratch])
        paths = [found.location for files in listed for found in [*files][:limit]]
        images = [np.asarray(Image.open(path).convert("RGB")) for path in paths]
        size = megapixels(images)
        print(f"{len(images)} images, {size:.1f} Mpx; the {backend} backend.")

        rivals.finders(images, backend, [*filter(None, peers.split(","))], rounds)
        rivals.rules(images, rounds)
        stages.times([[image] for image in images], backend)
        peak = stages.peak_bytes([max(images, key=lambda image: image.size)], backend)
        print(f"\nAt its peak, the largest image takes {peak:.1f} bytes a pixel.")
        peak = stages.peak_bytes([pages.dense(2000, 1500)], backend)
        print(f"A page of dense print takes {peak:.1f}.")
        files.streams(paths, size, backend, cores, rounds)
        growth.with_size(backend, largest, rounds)
        growth.with_resolution(images, backend, rounds)
        growth.with_batch(backend, rounds)
        if hard_pictures:
            hard.growth(backend, rounds)
        if gil_share:
            pin(set(cores))
            gil.share(paths, backend)
            pin({cores[0]})
        if starts:
            files.starts(paths[0], backend, rounds)


typer.run(main)
