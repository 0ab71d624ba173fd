"""A result as PAGE XML of 2019, as OCR-D, kraken and eScriptorium take it."""

import contextlib
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from gputext.formats.atomic import replacing
from gputext.formats.pictures import State
from gputext.results.boxes import Boxes, bands_of
from gputext.results.geometry import Bands, grouped, wrapped
from gputext.results.result import Result, checked
from gputext.tables import Array

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"

_CREATOR, _END = b"<Creator>gputext</Creator>", b"</PcGts>"
_HEAD = 256  # bytes, which take in the creator
# What XML cannot hold even as an entity, though a file's name or a line's text can.
_NO_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_page_xml(
    result: Result, path: str | os.PathLike[str], *, image_name: str | None = None
) -> None:
    """Write the blocks, lines, baselines and words, their reading order, and any text.

    `image_name` is the file that the XML says it describes; by default, the result's source, as
    seen from the XML's own folder.

    >>> import pathlib, tempfile, gputext
    >>> result = gputext.detect("notebooks/samples/line.png")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_page_xml(result, path := pathlib.Path(folder, "line.xml"))
    ...     path.read_text().count("<TextLine ")
    1
    """
    checked(result, "pass one for each file", needing_ink="words for PAGE XML")
    root = Element("PcGts", xmlns=NAMESPACE)
    metadata, now = _add(root, "Metadata"), datetime.now(UTC).isoformat(timespec="seconds")
    for tag, text in ("Creator", "gputext"), ("Created", now), ("LastChange", now):
        _add(metadata, tag).text = text
    name = image_name or result.member or _seen_from(path, result.source)
    page = _add(
        root,
        "Page",
        imageFilename=_escaped(name),
        imageWidth=result.shape[1],
        imageHeight=result.shape[0],
        orientation=_correction(result.rotation),
    )
    if result.dpi:
        x, y = map(str, result.dpi)
        page.attrib |= {"imageXResolution": x, "imageYResolution": y, "imageResolutionUnit": "PPI"}
    if len(result.lines):
        _add_text(page, result)
    ElementTree.indent(root)
    with replacing(path) as file:
        ElementTree.ElementTree(root).write(file, "utf-8", xml_declaration=True)


def state_of(path: str) -> State:
    """Whether `write_page_xml` wrote this file. It is outdated if it is cut off."""
    data = Path(path).read_bytes()
    if _CREATOR not in data[:_HEAD]:
        return "foreign" if data.strip(b"\0") else "outdated"  # a power cut may leave zeros
    return "whole" if data.endswith(_END) else "outdated"


def _seen_from(path: str | os.PathLike[str], source: Any) -> str:
    name = "" if source is None else str(source)
    if os.path.isabs(name) or not os.path.isfile(name):
        return name
    (folder, base), here = os.path.split(name), os.path.realpath(os.path.dirname(path))
    image = os.path.join(os.path.realpath(folder), base)
    with contextlib.suppress(ValueError):  # it may lie on another drive
        image = os.path.relpath(image, here)
    return image.replace(os.sep, "/")


def _add_text(page: Element, result: Result) -> None:
    levels = result.blocks, result.lines, result.words, result.chars
    blocks, lines, words, chars = (boxes.to_numpy() for boxes in levels)
    # PAGE wants each shape to lie within its parent's.
    word_bands = bands_of(words)
    line_bands = _holding(bands_of(lines), word_bands, words.parent)
    block_bands = _holding(bands_of(blocks), line_bands, lines.block)

    order = _add(_add(page, "ReadingOrder"), "OrderedGroup", id="order")
    regions = _shapes("TextRegion", "block", blocks, block_bands, result.shape)
    for row, region in enumerate(regions):
        _add(order, "RegionRefIndexed", index=row, regionRef=region.get("id"))
        region.set("orientation", _correction(blocks.angle[row] - 90 * blocks.standing[row]))
        page.append(region)
    rows = _shapes("TextLine", "line", lines, line_bands, result.shape)
    glyphs = grouped(words.parent[chars.parent], len(lines))
    feet = bands_of(chars).place(0, chars.band[:, 3] / 2)
    for row, line in enumerate(rows):
        band = line_bands.take(slice(row, row + 1))
        along, down = band.locate(feet[0][glyphs[row]], feet[1][glyphs[row]])
        if lines.standing[row]:
            line.set("readingDirection", "top-to-bottom")
        elif len(along) and along[-1] < along[0]:
            line.set("readingDirection", "right-to-left")
        # Most glyphs stand on the baseline. A column's runs through its middle.
        depth = 0.0 if lines.standing[row] or not len(down) else float(np.median(down))
        _add(line, "Baseline", points=_points(_baseline(band, depth), result.shape))
        regions[lines.block[row]].append(line)
    for row, word in enumerate(spelt := _shapes("Word", "word", words, word_bands, result.shape)):
        rows[words.parent[row]].append(word)
    for elements, boxes in (spelt, words), (rows, lines):
        for row, text in enumerate(boxes.text or ()):
            reading = _add(elements[row], "TextEquiv", conf=f"{boxes.confidence[row]:.3f}")
            _add(reading, "Unicode").text = _escaped(text)


def _holding(bands: Bands, children: Bands, parent: Array) -> Bands:
    """The bands, widened to hold their children."""
    (own, row), (theirs, child) = bands.outlines(), children.outlines()
    return bands.around(np.vstack([own, theirs]), np.concatenate([row, parent[child]]))


def _shapes(
    tag: str, name: str, boxes: Boxes, bands: Bands, shape: tuple[int, int]
) -> list[Element]:
    # A thinner shape might round to one that has no area.
    length, height = np.maximum([bands.length, bands.height], 2)
    points, owner = bands._replace(length=length, height=height).outlines()
    elements = []
    for row, own in enumerate(grouped(owner, len(boxes))):
        element = Element(tag, id=f"{name}{row}")
        outline = _points(_clipped(points[own], shape), shape)
        _add(element, "Coords", points=outline, conf=f"{boxes.score[row]:.3f}")
        elements.append(element)
    return elements


def _baseline(band: Bands, depth: float) -> Array:
    along = np.linspace(-0.5, 0.5, band.steps()[0] + 1) * band.length
    return np.stack(band.place(along, np.clip(depth, -band.height / 2, band.height / 2)), axis=1)


def _clipped(polygon: Array, shape: tuple[int, int]) -> Array:
    """The part of a polygon within the page, cut at each of its four sides in turn."""
    bottom, right = np.subtract(shape, 1)
    for axis, sign, limit in (0, 1, 0), (1, 1, 0), (0, -1, right), (1, -1, bottom):
        depth = sign * (polygon[:, axis] - limit)
        if depth.min() < 0 < depth.max():
            kept = []
            for start, end in enumerate(range(len(polygon)), -1):
                if depth[start] * depth[end] < 0:
                    share = depth[start] / (depth[start] - depth[end])
                    kept.append(polygon[start] + share * (polygon[end] - polygon[start]))
                if depth[end] >= 0:
                    kept.append(polygon[end])
            polygon = np.array(kept)
    return polygon


def _points(points: Array, shape: tuple[int, int]) -> str:
    """kraken drops a line that reaches past the last pixel."""
    whole = np.floor(points + 0.5).astype(int).clip(0, np.subtract(shape[::-1], 1))
    return " ".join(f"{x},{y}" for x, y in whole.tolist())


def _correction(degrees: float) -> str:
    """PAGE gives the clockwise turn that would set things right."""
    return f"{wrapped(-float(degrees)):.6g}"


def _escaped(text: str) -> str:
    return _NO_XML.sub(lambda sign: ascii(sign[0])[1:-1], text)


def _add(parent: Element, tag: str, **attributes: Any) -> Element:
    return ElementTree.SubElement(parent, tag, {k: str(v) for k, v in attributes.items()})
