"""What each image's files are called below the output folder."""

import hashlib
import os
import re

from gputext.batch.shards import Place
from gputext.formats import pictures

COCO, STALE_COCO = "coco.json", ".coco.json.stale"
PAGE_XML, TEXT = "page.xml", "txt"
ENDINGS = (*pictures.ENDINGS, PAGE_XML, TEXT, "json")  # the JSON must be last
OUTPUT = re.compile(rf"(.+?)(\.p\d{{4,}})?\.({'|'.join(map(re.escape, ENDINGS))})", re.DOTALL)

_LONGEST = 255  # bytes in a name, on all usual file systems
_KEPT = 200  # of a name that is too long
_UNSAFE = re.compile(r'[\x00-\x1f\\:*?"<>|]|\A[. ]+\Z')  # on any system; and "..", which climbs


def stem_of(name: str, place: Place, page: int | None) -> str:
    """The start of the names of an image's files, from its input's name and its place there."""
    parts = name.replace(os.sep, "/").split("/")
    parts = [_escaped(part) if part in ("", ".", "..") else part for part in parts]
    if within := _within(place):
        parts[-1] += ".d"  # the shard itself may lie in the output folder
        parts += within
    parts[-1] += f".p{page:04}" if page else ""
    # The JSON, the mask and the ink share their stem, as `read_json` goes from one to the others.
    parts[-1] = _fitting(parts[-1], ".mask.png")
    return os.path.join(*(_fitting(part, "") for part in parts))


def second_stem(stem: str, entry: int) -> str:
    """For an archive's member whose name another has taken."""
    folder, name = os.path.split(stem)
    return os.path.join(folder, _fitting(f"{name}~{entry}", ".mask.png"))


def file_of(stem: str, ending: str) -> str:
    folder, name = os.path.split(stem)
    return os.path.join(folder, f"{_fitting(name, f'.{ending}')}.{ending}")


def _within(place: Place) -> list[str]:
    if place.time is not None:
        return [f"{place.time:010.3f}s"]
    if place.row is not None:
        return [f"{place.row:08}"]
    parts = (place.member or "").split("/")
    return [_escaped(part) for part in parts if part not in ("", ".")]


def _escaped(part: str) -> str:
    return _UNSAFE.sub(lambda signs: "".join(f"%{ord(s):02X}" for s in signs[0]), part) or "%"


def _fitting(name: str, ending: str) -> str:
    encoded = os.fsencode(name)
    if len(encoded) + len(ending) <= _LONGEST:
        return name
    return f"{encoded[:_KEPT].decode(errors='ignore')}~{hashlib.sha256(encoded).hexdigest()[:16]}"
