"""Which labelled images may be fitted on, and which are kept for measuring."""

import zlib
from pathlib import Path

NEVER_FITTED = "forms", "curved", "cases", "reported", "everyday", "ordinary"
MORE = "more"  # the folder of DATA that has further images of some sets


def held_out(path: Path) -> bool:
    """Whether SET/images/NAME is kept from fitting: a third of a set, or a fifth of its `MORE`."""
    one_in = 5 if path.parents[2].name == MORE else 3
    return path.parents[1].name in NEVER_FITTED or zlib.crc32(path.stem.encode()) % one_in == 0


def held_out_pdf(path: Path) -> bool:
    """A fifth of the PDFs that `training.rendering` could draw on."""
    return zlib.crc32(path.name.encode()) % 5 == 0


def images_of(data: Path, name: str) -> list[Path]:
    """All of a set, held out or not."""
    folders = data / name, data / MORE / name
    return [path for folder in folders for path in sorted(folder.glob("images/[!.]*"))]
