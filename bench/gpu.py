"""All that a GPU is needed for: the tests, a hunt for races, and the timings.

python .ci/env.py --dev python -m bench.gpu

It draws its own inputs. Where there is no GPU, `--emulate` tries this script on host memory.
"""

import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import gputext
from bench.speed import stages
from bench.speed.measuring import hardware, megapixels, print_table
from bench.speed.pages import KINDS
from gputext import classic
from gputext.backends import choose
from gputext.detection import pipeline
from gputext.detection.pages import LoadedPage, examine
from gputext.detection.settings import Settings
from gputext.tables import Array

ROOT = Path(__file__).parents[1]
DISTINCT = 4  # images of each kind; a batch repeats them, which spares the CPU
EMULATED = "This is host memory, not a GPU: the timings mean nothing."


def detect(images: Sequence[Array], backend: str, **options: Any) -> list[Any]:
    options |= {"backend": backend, "progress": False, "on_error": "raise"}
    return list(gputext.detect_many(images, **options))


def in_two_batches(images: Sequence[Array], method: str) -> list[Any]:
    """Straight to the backend, since a stream might hand it one batch at a time."""
    settings, backend = Settings(method), choose("cupy")
    weights = [pipeline.weight(image) for image in images]
    backend.capacity = lambda: sum(weights[: (len(weights) + 1) // 2])
    loaded = [LoadedPage(None, None, None, image.shape[:2], None, image) for image in images]
    return examine(loaded, settings, backend)


def filled(items: Sequence[Any], count: int) -> list[Any]:
    return [items[index % len(items)] for index in range(count)]


def differences(side: int, count: int, repeats: int) -> int:
    """How many results differ from the NumPy backend's, for images of all kinds and many sizes.

    They fill two batches, so that the second is uploaded while the first runs.
    """
    cupy, rows = choose("cupy").xp, []
    images = [
        draw(side - side * seed // 7, side + side * seed // 9, seed)
        for seed in range(DISTINCT)
        for draw in KINDS.values()
    ]
    images[::3] = [image[..., 1].copy() for image in images[::3]]
    for method in ("contrast", "classic"):
        wanted = filled(detect(images, "numpy", method=method), count)
        for place, inputs in (("host", images), ("device", [*map(cupy.asarray, images)])):
            runs = (in_two_batches(filled(inputs, count), method) for _ in range(repeats))
            wrong = sum(a != b for run in runs for a, b in zip(run, wanted, strict=True))
            rows.append((method, place, count * repeats, wrong))
    print_table(["Method", "Input", "Results", "Unlike the NumPy backend's"], rows)
    return sum(row[-1] for row in rows)


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The median time between two CUDA events, after a run to warm up."""
    cuda, spent = choose("cupy").xp.cuda, []
    for _ in range(repeats + 1):
        start, stop = cuda.Event(), cuda.Event()
        start.record()
        work()
        stop.record()
        stop.synchronize()
        spent.append(cuda.get_elapsed_time(start, stop) / 1e3)
    return float(np.median(spent[1:]))


def plain_pipeline(maps: Sequence[Array]) -> None:
    """What cuCIM alone offers: each image's regions with their areas and boxes, and no rules."""
    from cucim.skimage.measure import label, regionprops_table

    for layers in maps:
        regionprops_table(label(layers + 1), properties=("area", "bbox"))


def timings(side: int, count: int, repeats: int) -> None:
    cupy, rows = choose("cupy").xp, []
    for kind, draw in KINDS.items():
        on_host = [draw(side, side, seed) for seed in range(DISTINCT)]
        maps = [cupy.asarray(classic.split_layers(image)) for image in on_host]
        on_host = filled(on_host, count)
        images, stack = [*map(cupy.asarray, on_host)], cupy.stack(filled(maps, count))
        plain = megapixels(maps) / seconds(partial(plain_pipeline, maps), 1)
        jobs = {
            "classic.text_mask": partial(classic.text_mask, stack),
            "default": partial(detect, images, "cupy"),
            "default, host to host": partial(detect, on_host, "cupy"),
            "quick": partial(detect, images, "cupy", quick=True),
        }
        rates = {name: megapixels(images) / seconds(job, repeats) for name, job in jobs.items()}
        rates["plain cuCIM"] = plain
        rows += [(kind, name, rate / 1e3, rate / plain) for name, rate in rates.items()]
        if kind == "dense":
            stages.times([images], "cupy")
            peak = stages.peak_bytes(images, "cupy")
            print(f"\nThose are the stages of dense pages, which take {peak:.0f} bytes a pixel.")
    print_table(["Input", "Work", "Gpx/s", "Times as fast as plain cuCIM"], rows)


def latencies(side: int, repeats: int) -> None:
    cupy, rows = choose("cupy").xp, []
    for kind, draw in KINDS.items():
        image = draw(side, side, 0)
        jobs = (
            partial(gputext.detect, own, backend="cupy") for own in (cupy.asarray(image), image)
        )
        rows.append((kind, *(1e3 * seconds(job, 4 * repeats) for job in jobs)))
    print_table(["One image alone", "ms on the device", "ms from host to host"], rows)


def main(
    side: Annotated[int, typer.Option(help="Of an image, in pixels.", min=16)] = 1000,
    count: Annotated[int, typer.Option(help="Images in a run.", min=1)] = 96,
    repeats: Annotated[int, typer.Option(min=1)] = 5,
    tests: bool = True,
    emulate: Annotated[bool, typer.Option(help="Use host memory; keep the sizes tiny.")] = False,
) -> None:
    if emulate:
        sys.path.insert(0, str(ROOT / "tests"))
        import hostcupy

        hostcupy.install(sanitize=True)
    try:
        cuda = choose("cupy").xp.cuda
    except gputext.BackendUnavailable as error:
        sys.exit(str(error))
    device = cuda.runtime.getDeviceProperties(cuda.Device().id)["name"].decode()
    print(hardware(), EMULATED if emulate else f"{device}.", sep="\n", flush=True)

    command = [sys.executable, "-m", "pytest", "-q", "-k", "cupy"]
    failed = tests and subprocess.call(command, cwd=ROOT)
    wrong = differences(side, count, repeats)
    timings(side, count, repeats)
    latencies(side, repeats)
    if emulate:
        print(f"\n{EMULATED}")
    if failed or wrong:
        sys.exit("Tests failed." if failed else f"{wrong} results differ between the backends.")


if __name__ == "__main__":
    typer.run(main)
