"""Which labelled images may be fitted on, and which are kept for measuring."""

import zlib
from pathlib import Path

NEVER_FITTED = "forms", "curved", "cases", "reported"


def held_out(path: Path) -> bool:
    """Whether SET/images/NAME is kept from fitting: a third of each set, and all of some sets."""
    return path.parent.parent.name in NEVER_FITTED or zlib.crc32(path.stem.encode()) % 3 == 0
